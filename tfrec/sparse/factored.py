"""A layer's output that is never multiplied out, because only some of its entries are wanted."""

import dataclasses
from collections.abc import Callable
from functools import cached_property
from typing import ClassVar

import tensorflow as tf

from tfrec.sparse.matrix import Pattern, sampled


@dataclasses.dataclass(frozen=True, eq=False)
class FactoredMatrix:
    """Stands for activation(codes kernel + bias). Keras layers take it and return it as they do a tensor."""

    codes: tf.Tensor
    kernel: tf.Tensor
    bias: tf.Tensor
    activation: Callable[[tf.Tensor], tf.Tensor]

    is_tensor_like: ClassVar = True
    dtype: ClassVar = tf.float32

    @property
    def shape(self) -> tf.TensorShape:
        """Rows by columns."""
        return tf.TensorShape([self.codes.shape[0], self.kernel.shape[1]])

    @cached_property
    def decoder(self) -> tf.Tensor:
        """[columns, code size + 1]: each column's weights, and then its bias."""
        return tf.transpose(tf.concat([self.kernel, self.bias[None]], 0))

    def at(self, pattern: Pattern) -> tf.Tensor:
        """The entries that `pattern` has."""
        # As the weight of a constant code, the bias needs no pass of its own over the entries.
        codes = tf.pad(self.codes, [[0, 0], [0, 1]], constant_values=1)
        return self.activation(sampled(pattern, codes, self.decoder))

    def row_means(self) -> tf.Tensor:
        """The mean of each row, for a linear activation: mean(h W + b) = h mean(W) + mean(b)."""
        return tf.linalg.matvec(self.codes, tf.reduce_mean(self.kernel, 1)) + tf.reduce_mean(self.bias)
