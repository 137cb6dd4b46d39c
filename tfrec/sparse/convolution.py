"""`tfrec.layers.GlobalConv` for a sparse matrix, at a cost that grows with its entries."""

import itertools
from collections.abc import Callable

import numpy as np
import tensorflow as tf
from scipy import sparse

from tfrec.sparse.gradients import custom_gradient
from tfrec.sparse.matrix import Pattern, SparseMatrix, captured, has_gpu


def _compiled(loop: Callable[..., tf.Tensor]) -> Callable[..., tf.Tensor]:
    """Compiled, these loops are several times faster than TensorFlow's ops for single numbers."""
    graph = tf.function(loop, autograph=False, jit_compile=True)
    # Each matrix needs a graph of its own. Asking for it by name keeps TensorFlow from warning of that.
    return lambda *inputs: graph.get_concrete_function(*inputs)(*inputs)


@_compiled
def _scatter(values: tf.Tensor, taps: tf.Tensor, landing: tf.Tensor, size: int, n_groups: int) -> tf.Tensor:
    groups = zip(tf.split(taps[:, None] * values, n_groups), tf.split(landing, n_groups), strict=True)
    return tf.nn.relu(tf.add_n([tf.math.unsorted_segment_sum(*group, size) for group in groups]))


def _landed(upstream: tf.Tensor, out: tf.Tensor, landing: tf.Tensor) -> tf.Tensor:
    return tf.gather(tf.pad(tf.where(out > 0, upstream, 0.0), [[1, 0]]), landing + 1)


@_compiled
def _to_taps(upstream: tf.Tensor, out: tf.Tensor, values: tf.Tensor, landing: tf.Tensor) -> tf.Tensor:
    return tf.reduce_sum(_landed(upstream, out, landing) * values, axis=1)


@_compiled
def _to_values(upstream: tf.Tensor, out: tf.Tensor, taps: tf.Tensor, landing: tf.Tensor) -> tf.Tensor:
    return tf.reduce_sum(_landed(upstream, out, landing) * taps[:, None], axis=0)


def convolve(matrix: SparseMatrix, kernel: tf.Tensor) -> SparseMatrix:
    """ReLU of the SAME cross-correlation with `kernel` [size, size, 1, 1]."""
    return matrix.pattern.derived(_Convolution, kernel.shape[0])(matrix.values, kernel)


class _Convolution:
    """Each tap moves every entry by a fixed offset, so where the products land is worked out once."""

    def __init__(self, source: Pattern, size: int) -> None:
        n_rows, n_columns = source.shape
        offsets = range(-((size - 1) // 2), size // 2 + 1)

        def band(n: int) -> sparse.csr_array:
            inside = [offset for offset in offsets if abs(offset) < n]
            return sparse.diags_array([True] * len(inside), offsets=inside, shape=(n, n), dtype=bool).tocsr()

        reached = band(n_rows) @ (source.holding(np.ones(len(source), bool)) @ band(n_columns).T)
        reached.sort_indices()
        self.pattern = Pattern(reached)
        keys = self.pattern.rows() * np.int64(n_columns) + self.pattern.indices
        source_rows = source.rows()
        landing = np.empty((size * size, len(source)), np.int32)
        for tap, (down, right) in enumerate(itertools.product(offsets, offsets)):
            row, column = source_rows - down, source.indices - right
            inside = (row >= 0) & (row < n_rows) & (column >= 0) & (column < n_columns)
            places = np.searchsorted(keys, row * np.int64(n_columns) + column)
            landing[tap] = np.where(inside, places, -1)  # a segment sum drops what falls off the edge
        self._landing = captured(landing)

    def __call__(self, values: tf.Tensor, kernel: tf.Tensor) -> SparseMatrix:
        """Convolve the source matrix that holds `values`."""
        landing, size = self._landing, len(self.pattern)

        @custom_gradient
        def convolved(values: tf.Tensor, taps: tf.Tensor) -> tuple[tf.Tensor, Callable]:
            # One tap's products all land apart, so a GPU that takes a tap at a time adds in a fixed order.
            out = _scatter(values, taps, landing, size, taps.shape[0] if has_gpu() else 1)

            def gradient(upstream: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
                return _to_values(upstream, out, taps, landing), _to_taps(upstream, out, values, landing)

            return out, gradient

        return SparseMatrix(self.pattern, convolved(values, tf.reshape(kernel, [-1])), rectified=True)
