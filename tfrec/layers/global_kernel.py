"""GLocal-K's global kernel."""

from typing import Any

import keras
import tensorflow as tf

from tfrec.layers.seeds import seeds


@keras.saving.register_keras_serializable("tfrec")
class GlobalKernel(keras.Layer):
    """Pools a whole [items, users] matrix to one convolution kernel, [gk_size, gk_size, 1, 1].

    The kernel is dot_scale times the sum of the rows of `conv_kernel` [items, gk_size^2], each weighted by
    its item's mean. So the number of rows is fixed: in a functional model, give `keras.Input` a `batch_size`.

    >>> GlobalKernel(gk_size=3)(tf.ones([20, 30])).shape
    TensorShape([3, 3, 1, 1])
    """

    def __init__(
        self,
        gk_size: int = 3,
        dot_scale: float = 1.0,
        stddev: float = 0.1,
        seed: int | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.gk_size, self.dot_scale, self.stddev, self.seed = gk_size, dot_scale, stddev, seed

    def build(self, input_shape: tuple[int, int]) -> None:
        if input_shape[0] is None:
            raise ValueError("GlobalKernel has weights for each row, so it needs a fixed batch_size")
        start = keras.initializers.TruncatedNormal(stddev=self.stddev, seed=seeds(self.seed, 1)[0])
        self.conv_kernel = self.add_weight((input_shape[0], self.gk_size**2), start, name="conv_kernel")

    def from_means(self, means: tf.Tensor, rows: slice = slice(None)) -> tf.Tensor:
        """The part of the kernel that comes from `rows`, given their means."""
        kernel = tf.linalg.matvec(self.conv_kernel[rows], means, transpose_a=True) * self.dot_scale
        return tf.reshape(kernel, [self.gk_size, self.gk_size, 1, 1])

    def call(self, inputs: tf.Tensor) -> tf.Tensor:
        return self.from_means(tf.reduce_mean(inputs, axis=1))

    def get_config(self) -> dict[str, Any]:
        names = ("gk_size", "dot_scale", "stddev", "seed")
        return super().get_config() | {name: getattr(self, name) for name in names}
