"""Sparse matrices whose entries stay in place while their values change, and their two products."""

import dataclasses
from collections.abc import Callable
from functools import cached_property, partial
from typing import Any, ClassVar, Self

import numpy as np
import tensorflow as tf
from scipy import sparse

from tfrec.sparse import chunked, kernels
from tfrec.sparse.gradients import custom_gradient


def has_gpu() -> bool:
    """Where this is true, training uses TensorFlow ops only."""
    return bool(tf.config.get_visible_devices("GPU"))


def captured(array: np.ndarray) -> tf.Tensor:
    """A tensor that graphs refer to, where an array would be copied into each of them."""
    with tf.init_scope():
        return tf.constant(array)


def _on_host(kernel: Callable[..., np.ndarray], inputs: list[tf.Tensor], shape: list[int]) -> tf.Tensor:
    return tf.ensure_shape(tf.numpy_function(kernel, inputs, tf.float32, stateful=False), shape)


class Pattern:
    """Where a CSR matrix has entries. `SparseMatrix` and `sampled` add gradients to its products."""

    def __init__(self, matrix: sparse.csr_array) -> None:
        self.indptr = matrix.indptr.astype(np.int64)
        self.indices = matrix.indices.astype(np.int32, copy=False)
        self.shape = matrix.shape
        self._derived: dict[Any, Any] = {}

    def derived[T](self, make: Callable[..., T], *arguments: Any) -> T:
        """`make(self, *arguments)`, worked out once for this pattern."""
        if (key := (make, arguments)) not in self._derived:
            self._derived[key] = make(self, *arguments)
        return self._derived[key]

    def between(self, first: int, last: int) -> Pattern:
        """The pattern of the rows from `first` up to `last`."""
        return Pattern(self.holding(np.ones(len(self), bool))[first:last])

    def __len__(self) -> int:
        return len(self.indices)

    def rows(self) -> np.ndarray:
        """The row of each entry."""
        return np.repeat(np.arange(self.shape[0], dtype=np.int32), np.diff(self.indptr))

    def holding(self, values: np.ndarray) -> sparse.csr_array:
        """The SciPy matrix with these values."""
        return sparse.csr_array((values, self.indices, self.indptr.astype(np.int32)), self.shape)

    @cached_property
    def _transposed(self) -> tuple[Pattern, np.ndarray]:
        places = self.holding(np.arange(len(self), dtype=np.int32)).T.tocsr()
        return Pattern(places), places.data

    @cached_property
    def _coordinates(self) -> tuple[tf.Tensor, tf.Tensor]:
        return captured(self.rows().astype(np.int64)), captured(self.indices.astype(np.int64))

    def multiply(self, values: tf.Tensor, dense: tf.Tensor, order: np.ndarray | None = None) -> tf.Tensor:
        """The matrix with these values, taken in this `order`, times `dense`."""
        if has_gpu():
            values = values if order is None else tf.gather(values, captured(order))
            return chunked.multiply(*self._coordinates, values, dense, self.shape[0])
        kernel = partial(kernels.multiply, self.indptr, self.indices, order=order)
        return _on_host(kernel, [values, dense], [self.shape[0], dense.shape[1]])

    def multiply_transposed(self, values: tf.Tensor, dense: tf.Tensor) -> tf.Tensor:
        """The transpose of the matrix with these values, times `dense`."""
        pattern, places = self._transposed
        return pattern.multiply(values, dense, places)

    def sample(self, left: tf.Tensor, right: tf.Tensor, wanted: tf.Tensor | None = None) -> tf.Tensor:
        """`left @ right.T` at the entries; 0 where `wanted` is 0."""
        if not has_gpu():
            inputs = [left, right] if wanted is None else [left, right, wanted]
            return _on_host(partial(kernels.sample, self.indptr, self.indices), inputs, [len(self)])
        products = chunked.sample(*self._coordinates, left, right)
        return products if wanted is None else tf.where(wanted != 0, products, 0.0)


@dataclasses.dataclass(frozen=True, eq=False)
class SparseMatrix:
    """A sparse matrix that the autoencoders' layers take as they do a tensor. Make one with `of`.

    `matrix @ dense` has gradients for both sides. The zeros of `rectified` values need none.
    """

    pattern: Pattern
    values: tf.Tensor
    rectified: bool = False

    is_tensor_like: ClassVar = True
    dtype: ClassVar = tf.float32

    @classmethod
    def of(cls, matrix: sparse.sparray | np.ndarray) -> Self:
        """From a SciPy matrix, whose stored zeros stay entries, or from the non-zeros of an array."""
        matrix = sparse.csr_array(matrix)
        if not matrix.has_canonical_format:
            matrix = matrix.copy()
            matrix.sum_duplicates()
        return cls(Pattern(matrix), captured(matrix.data.astype(np.float32, copy=False)))

    @property
    def shape(self) -> tf.TensorShape:
        """Rows by columns."""
        return tf.TensorShape(self.pattern.shape)

    def rows(self, rows: slice) -> SparseMatrix:
        """A range of the rows."""
        entries = slice(*self.pattern.indptr[[rows.start, rows.stop]])
        pattern = self.pattern.derived(Pattern.between, rows.start, rows.stop)
        return SparseMatrix(pattern, self.values[entries], self.rectified)

    def __matmul__(self, dense: Any) -> tf.Tensor:
        pattern = self.pattern

        @custom_gradient
        def product(values: tf.Tensor, dense: tf.Tensor) -> tuple[tf.Tensor, Callable]:
            def gradient(upstream: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
                wanted = values if self.rectified else None
                return pattern.sample(upstream, dense, wanted), pattern.multiply_transposed(values, upstream)

            return pattern.multiply(values, dense), gradient

        return product(self.values, tf.convert_to_tensor(dense))


def sampled(pattern: Pattern, left: tf.Tensor, right: tf.Tensor) -> tf.Tensor:
    """`left @ right.T` at the entries of `pattern` only, with gradients."""

    @custom_gradient
    def product(left: tf.Tensor, right: tf.Tensor) -> tuple[tf.Tensor, Callable]:
        def gradient(upstream: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
            return pattern.multiply(upstream, right), pattern.multiply_transposed(upstream, left)

        return pattern.sample(left, right), gradient

    return product(left, right)
