"""GLocal-K's convolution of the rating matrix."""

from collections.abc import Sequence

import keras
import tensorflow as tf

from tfrec.layers.affine import Matrix
from tfrec.sparse.convolution import convolve
from tfrec.sparse.matrix import SparseMatrix


def global_conv(input: tf.Tensor, W: tf.Tensor) -> tf.Tensor:
    """ReLU of the cross-correlation of [items, users] with W [size, size, 1, 1], with SAME padding."""
    matrix, size = tf.convert_to_tensor(input, W.dtype), W.shape[1]
    n_users, padded = tf.shape(matrix)[1], tf.pad(matrix, [[0, 0], [(size - 1) // 2, size // 2]])

    # This is conv2d, which is six times slower with one channel: each column of W runs down the users'
    # columns as if they were channels, and the results, moved sideways by one each, are summed.
    def down_columns(offset: int) -> tf.Tensor:
        columns = padded[None, :, None, offset : offset + n_users]
        filters = tf.tile(W[:, offset : offset + 1], [1, 1, n_users, 1])
        return tf.nn.depthwise_conv2d(columns, filters, [1] * 4, "SAME")

    sums = tf.add_n([down_columns(offset) for offset in range(size)])
    return tf.ensure_shape(tf.nn.relu(tf.squeeze(sums, [0, 2])), matrix.shape)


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
