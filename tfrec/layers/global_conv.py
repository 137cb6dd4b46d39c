"""GLocal-K's convolution of the rating matrix."""

from collections.abc import Sequence

import keras
import tensorflow as tf


def global_conv(input: tf.Tensor, W: tf.Tensor) -> tf.Tensor:
    """ReLU of the cross-correlation of [items, users] with W [size, size, 1, 1], with SAME padding."""
    image = tf.convert_to_tensor(input, W.dtype)[None, :, :, None]
    return tf.nn.relu(tf.nn.conv2d(image, W, strides=1, padding="SAME"))[0, :, :, 0]


@keras.saving.register_keras_serializable("tfrec")
class GlobalConv(keras.Layer):
    """Mixes each rating with its neighbours. Takes `[matrix, kernel]`, and keeps the matrix's shape.

    >>> GlobalConv()([tf.ones([20, 30]), tf.ones([3, 3, 1, 1])]).shape
    TensorShape([20, 30])
    """

    def call(self, inputs: Sequence[tf.Tensor]) -> tf.Tensor:
        return global_conv(*inputs)
