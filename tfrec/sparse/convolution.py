"""`tfrec.layers.GlobalConv` for a sparse matrix, at a cost that grows with its entries."""

import itertools

import numpy as np
import tensorflow as tf
from scipy import sparse

from tfrec.sparse.matrix import Pattern, SparseMatrix, captured


class SparseConvolution:
    """ReLU of the SAME cross-correlation with a `size` x `size` kernel, for the output rows `rows`.

    Each tap moves every entry by a fixed offset, so where the products land is worked out once.
    """

    def __init__(self, source: Pattern, size: int, rows: slice = slice(None)) -> None:
        n_rows, n_columns = source.shape
        first, last, _ = rows.indices(n_rows)
        offsets = range(-((size - 1) // 2), size // 2 + 1)

        def band(n: int) -> sparse.csr_array:
            inside = [offset for offset in offsets if abs(offset) < n]
            return sparse.diags_array([True] * len(inside), offsets=inside, shape=(n, n), dtype=bool).tocsr()

        reached = band(n_rows)[rows] @ (source.holding(np.ones(len(source), bool)) @ band(n_columns).T)
        reached.sort_indices()
        self.pattern = Pattern(reached)
        keys = self.pattern.rows() * np.int64(n_columns) + self.pattern.indices
        source_rows = source.rows()
        landing = np.empty((size * size, len(source)), np.int32)
        for tap, (down, right) in enumerate(itertools.product(offsets, offsets)):
            row, column = source_rows - down, source.indices - right
            inside = (row >= first) & (row < last) & (column >= 0) & (column < n_columns)
            places = np.searchsorted(keys, (row - first) * np.int64(n_columns) + column)
            landing[tap] = np.where(inside, places, len(keys))
        self._landing = captured(landing)

    def __call__(self, values: tf.Tensor, kernel: tf.Tensor) -> SparseMatrix:
        """Convolve the source matrix that holds `values`."""
        products = tf.reshape(kernel, [-1, 1]) * values
        # One spare segment takes what falls off the edge.
        sums = tf.math.unsorted_segment_sum(products, self._landing, len(self.pattern) + 1)
        return SparseMatrix(self.pattern, tf.nn.relu(sums[:-1]), rectified=True)
