"""tfrec's form of Caser's vertical convolution, at every position of a history."""

from typing import Any

import keras
import numpy as np
import tensorflow as tf

from tfrec.layers.products import matmul


@keras.saving.register_keras_serializable("tfrec")
class CausalVerticalConv(keras.Layer):
    """`nv` weighted sums of the last `window` embeddings, at each of a sequence's last n positions.

    With w_l = exp(F_l), a filter F gives sum_l w_l E_(t - l) / sqrt(sum_l w_l) at position t. Both sums run
    over the lags l below the window and below the position's depth, so they never reach into padding or
    into another history. The filters start as decays, with lengths from half an item to the whole window.

    Args:
        nv: The number of filters.
        window: The number of items that a filter covers.

    Call arguments:
        inputs: `[embeddings, depths]`, of shapes [batch, window - 1 + n, d] and [batch, n]. A position's
            depth is the number of items of its history up to it. The output is [batch, n, nv * d].

    Example:
        >>> CausalVerticalConv(nv=4, window=6)([tf.ones([2, 8, 50]), tf.constant([[7, 1, 2]] * 2)]).shape
        TensorShape([2, 3, 200])
    """

    def __init__(self, nv: int = 4, window: int = 48, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.nv, self.window = nv, window

    def build(self, input_shape: Any = None) -> None:
        decays = -np.arange(self.window) / np.geomspace(0.5, self.window, self.nv)[:, None]
        self.kernel = self.add_weight(
            decays.shape, lambda _, dtype: tf.constant(decays, dtype), name="kernel"
        )

    def call(self, inputs: list[tf.Tensor], training: bool = False) -> tf.Tensor:
        embeddings, depths = inputs
        (_, length, d), n = embeddings.shape, depths.shape[1]
        # Row t of a banded matrix holds the filters at position t, so one product convolves a whole sequence.
        lags = np.arange(length - n, length)[:, None] - np.arange(length)
        weights, dtype = tf.exp(self.kernel), embeddings.dtype
        band = tf.einsum("tjl,kl->tkj", tf.one_hot(lags, self.window, dtype=dtype), weights)
        depths = tf.cast(depths, tf.int32)[..., None]
        band *= tf.cast(lags < depths, dtype)[:, :, None]
        totals = tf.einsum("btl,kl->btk", tf.cast(tf.range(self.window) < depths, dtype), weights)
        sums = matmul(tf.reshape(band, [-1, n * self.nv, length]), embeddings, training)
        scales = tf.math.rsqrt(tf.reshape(totals, [-1, n * self.nv, 1]) + 1e-6)
        return tf.reshape(sums * scales, [-1, n, self.nv * d])

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"nv": self.nv, "window": self.window}
