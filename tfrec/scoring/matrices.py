"""Dense and sparse matrices as variables of a scoring graph, behind the same operations."""

import numpy as np
import tensorflow as tf
from scipy import sparse

from tfrec.scoring.scorer import Holder, entries, take, with_unknown


class DenseMatrix:
    """`holder` keeps the variable."""

    def __init__(self, matrix: np.ndarray, holder: Holder) -> None:
        self._matrix = holder.keep(matrix)

    def left_product(self, cells: tf.Tensor, values: tf.Tensor, n: tf.Tensor) -> tf.Tensor:
        """A times this, where A has `n` rows and holds `values` at `cells` [entries, 2], in row order."""
        # The product divides by the number of rows, so without a spare one an empty batch kills the process.
        shape = tf.cast(tf.stack([tf.maximum(n, 1), self._matrix.shape[0]]), tf.int64)
        A = tf.raw_ops.SparseTensorToCSRSparseMatrix(
            indices=tf.cast(cells, tf.int64), values=values, dense_shape=shape
        )
        return tf.raw_ops.SparseMatrixMatMul(a=A, b=self._matrix.read_value())[:n]

    def at(self, rows: tf.Tensor, columns: tf.Tensor) -> tf.Tensor:
        """The entries at these places."""
        return tf.gather_nd(self._matrix.read_value(), tf.stack([rows, columns], axis=1))


class CsrMatrix:
    """A sparse matrix with sorted indices. The row after its last is empty, and stands for anyone unknown."""

    def __init__(self, matrix: sparse.csr_array, holder: Holder) -> None:
        self._indptr = holder.keep(with_unknown(matrix.indptr))
        # One spare entry makes the place at which a search ends safe to read.
        self._indices = holder.keep(np.append(matrix.indices, np.int32(-1)).astype(np.int32, copy=False))
        self._data = holder.keep(np.append(matrix.data, np.float32(0)))
        self._n_columns = matrix.shape[1]
        self._search_steps = int(np.diff(matrix.indptr).max(initial=0)).bit_length()

    def places(self, rows: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """For each entry of `rows`: its row's place among them, and its own place among all entries."""
        return entries(self._indptr, rows)

    def entries_at(self, places: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """The columns and the values of these entries."""
        return take(self._indices, places), take(self._data, places)

    def rows(self, rows: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
        """For each entry of `rows`: its row's place among them, its column, and its value."""
        owners, places = self.places(rows)
        return owners, *self.entries_at(places)

    def left_product(self, cells: tf.Tensor, values: tf.Tensor, n: tf.Tensor) -> tf.Tensor:
        """As `DenseMatrix.left_product`."""
        owners, columns, weights = self.rows(cells[:, 1])
        flat = tf.gather(tf.cast(cells[:, 0], tf.int64) * self._n_columns, owners) + tf.cast(
            columns, tf.int64
        )
        size = tf.cast(n, tf.int64) * self._n_columns
        sums = tf.math.unsorted_segment_sum(weights * tf.gather(values, owners), flat, size)
        return tf.reshape(sums, [n, self._n_columns])

    def at(self, rows: tf.Tensor, columns: tf.Tensor) -> tf.Tensor:
        """The entries at these places, each found by a binary search in its row."""
        low = take(self._indptr, rows)
        end = high = take(self._indptr, rows + 1)
        for _ in range(self._search_steps):
            middle = low + (high - low) // 2
            is_before = (middle < high) & (take(self._indices, middle) < columns)
            low, high = tf.where(is_before, middle + 1, low), tf.where(is_before, high, middle)
        return tf.where((low < end) & (take(self._indices, low) == columns), take(self._data, low), 0.0)
