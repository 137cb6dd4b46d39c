"""GLocal-K's convolution of the rating matrix."""

from collections.abc import Sequence

import keras
import tensorflow as tf

from tfrec.layers.affine import Matrix
from tfrec.sparse.convolution import convolve
from tfrec.sparse.matrix import SparseMatrix


def global_conv(input: tf.Tensor, W: tf.Tensor) -> tf.Tensor:
    """ReLU of the cross-correlation of [items, users] with W [size, size, 1, 1], with SAME padding."""
    image = tf.convert_to_tensor(input, W.dtype)[None, :, :, None]
    return tf.nn.relu(tf.nn.conv2d(image, W, strides=1, padding="SAME"))[0, :, :, 0]


@keras.saving.register_keras_serializable("tfrec")
class GlobalConv(keras.Layer):
    """Mixes each rating with its neighbours: R (*) GK (Han et al., 2021, equation 6).

    As in the authors' code, this is a cross-correlation that keeps the matrix's shape, followed by ReLU.

    Args:
        **kwargs: The name and dtype of `keras.Layer`.

    Call arguments:
        inputs: `[matrix, kernel]`, of shapes [items, users] and [size, size, 1, 1]. A
            `tfrec.layers.SparseMatrix` gives a sparse result.

    Example:
        >>> GlobalConv()([tf.ones([20, 30]), tf.ones([3, 3, 1, 1])]).shape
        TensorShape([20, 30])
    """

    def call(self, inputs: Sequence[Matrix]) -> Matrix:
        matrix, kernel = inputs
        return convolve(matrix, kernel) if isinstance(matrix, SparseMatrix) else global_conv(matrix, kernel)
