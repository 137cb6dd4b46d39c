"""EASER's scores, X B + Z D, as one sparse product."""

from collections.abc import Callable

import numpy as np
import tensorflow as tf
from scipy import sparse

from tfrec.scoring.scorer import History, Scorer, entries, take, with_unknown


class EASERScorer(Scorer):
    """`features` is [X, Z] for the known users and `weights` is B on top of D.

    Both hold only the catalogue's items `kept`. `signal` turns stars into entries of X.
    """

    may_be_blank = True

    def __init__(
        self,
        features: sparse.csr_array,
        weights: np.ndarray,
        pairs: np.ndarray,
        kept: np.ndarray,
        n_items: int,
        signal: Callable[[tf.Tensor], tf.Tensor],
    ) -> None:
        super().__init__()
        indptr, shape = with_unknown(features.indptr), np.add(features.shape, (1, 0))
        self.features = sparse.csr_array((features.data, features.indices, indptr), tuple(shape))
        self._indptr = self.keep(indptr)
        self._features, self._values = self.keep(features.indices.astype(np.int32)), self.keep(features.data)
        self._weights, self._signal = self.keep(weights), signal
        self._pairs = self.keep(pairs) if len(pairs) else None
        self._n_kept, self._keeps_all = len(kept), len(kept) == n_items
        column = np.full(n_items, len(kept), np.int32)
        column[kept] = np.arange(len(kept))
        self._column = self.keep(column)

    def _product(self, places: tf.Tensor, values: tf.Tensor, n: tf.Tensor) -> tf.Tensor:
        # The product divides by the number of rows, so without a spare one an empty batch kills the process.
        shape = tf.cast(tf.stack([tf.maximum(n, 1), self._weights.shape[0]]), tf.int64)
        matrix = tf.raw_ops.SparseTensorToCSRSparseMatrix(
            indices=tf.cast(places, tf.int64), values=values, dense_shape=shape
        )
        scores = tf.raw_ops.SparseMatrixMatMul(a=matrix, b=self._weights.read_value())[:n]
        return (
            scores if self._keeps_all else tf.gather(tf.pad(scores, [[0, 0], [0, 1]]), self._column, axis=1)
        )

    def of_users(self, users: tf.Tensor) -> tf.Tensor:
        rows, places = entries(self._indptr, users)
        features = tf.stack([rows, take(self._features, places)], axis=1)
        return self._product(features, take(self._values, places), tf.size(users))

    def of_histories(self, users: tf.Tensor, history: History) -> tf.Tensor:
        at = tf.cast(tf.where(history.latest), tf.int32)
        cells = tf.stack([at[:, 0], take(self._column, tf.gather_nd(history.items, at))], axis=1)
        signal = self._signal(tf.gather_nd(history.stars, at))
        x = tf.scatter_nd(cells, signal, [tf.size(users), self._n_kept + 1])[:, :-1]
        if self._pairs is not None:
            z = tf.reduce_all(tf.gather(x > 0, self._pairs, axis=1), axis=2)
            x = tf.concat([x, tf.cast(z, tf.float32)], axis=1)
        features = tf.where(x != 0)
        return self._product(features, tf.gather_nd(x, features), tf.size(users))

    def of_pairs(self, users: tf.Tensor, items: tf.Tensor) -> tf.Tensor:
        rows, places = entries(self._indptr, users)
        columns = tf.gather(take(self._column, items), rows)
        cells = tf.stack([take(self._features, places), tf.minimum(columns, self._n_kept - 1)], axis=1)
        terms = tf.gather_nd(self._weights.read_value(), cells) * take(self._values, places)
        return tf.math.unsorted_segment_sum(
            tf.where(columns < self._n_kept, terms, 0.0), rows, tf.size(users)
        )
