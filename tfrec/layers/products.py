"""A matrix product whose gradient XLA computes quickly on the CPU."""

from collections.abc import Callable

import keras
import tensorflow as tf

from tfrec.sparse.gradients import custom_gradient


def transposed(matrices: tf.Tensor) -> tf.Tensor:
    """The transpose. The maximum changes no value, but keeps XLA from folding it into the next product."""
    return tf.maximum(tf.linalg.matrix_transpose(matrices), matrices.dtype.min)


@custom_gradient
def product(a: tf.Tensor, b: tf.Tensor) -> tuple[tf.Tensor, Callable[..., tuple[tf.Tensor, tf.Tensor]]]:
    """a @ b. XLA takes three times as long over a product whose left side is transposed, so none is."""

    def gradients(upstream: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        is_a_smaller = a.shape[-1] <= b.shape[-1]
        of_b = transposed(a) @ upstream if is_a_smaller else transposed(transposed(upstream) @ a)
        return tf.matmul(upstream, b, transpose_b=True), of_b

    return a @ b, gradients


def matmul(a: tf.Tensor, b: tf.Tensor, training: bool) -> tf.Tensor:
    """a @ b. Only training takes `product`, since a SavedModel would have to carry its custom gradient."""
    return product(a, b) if training else tf.matmul(a, b)


class Dense(keras.layers.Dense):
    """Keras's layer, with the faster gradient of `product`."""

    def call(self, inputs: tf.Tensor, training: bool = False) -> tf.Tensor:
        return self.activation(matmul(inputs, tf.convert_to_tensor(self.kernel), training) + self.bias)
