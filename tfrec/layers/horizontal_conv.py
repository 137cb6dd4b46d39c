"""Caser's horizontal convolutions."""

from typing import Any

import keras
import numpy as np
import tensorflow as tf

from tfrec.layers.products import matmul
from tfrec.layers.seeds import seeds, uniform


@keras.saving.register_keras_serializable("tfrec")
class HorizontalConv(keras.Layer):
    """`nh` filters of each height 1..L, each at its best position: [batch, L, d] to [batch, L * nh].

    A filter F of height h gives c_i = activation(E[i : i + h] . F + bias) at position i, and the output is
    max_i c_i (Tang and Wang, 2018, equations 3 to 5). The variable `kernel` [L (L + 1) / 2, d, nh] stacks the
    rows of the filters of height 1, then 2, and so on.

    Args:
        nh: The number of filters of each height.
        activation: Any Keras activation.
        seed: The seed of the starting weights. Unset, they follow `keras.utils.set_random_seed`.

    Example:
        >>> HorizontalConv(nh=16)(tf.ones([2, 5, 50])).shape
        TensorShape([2, 80])
    """

    def __init__(
        self, nh: int = 16, activation: Any = "relu", seed: int | None = None, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.nh, self.activation, self.seed = nh, keras.activations.get(activation), seed

    def build(self, input_shape: tuple[int, int, int]) -> None:
        (_, L, d), (kernel, bias) = input_shape, seeds(self.seed, 2)
        heights = np.arange(1, L + 1)

        def start(seed: int | None, limits: np.ndarray) -> Any:
            return lambda shape, dtype: uniform(1.0, seed)(shape, dtype) * limits

        limits = (heights * d) ** -0.5
        shape = (heights.sum().item(), d, self.nh)
        self.kernel = self.add_weight(
            shape, start(kernel, limits.repeat(heights)[:, None, None]), name="kernel"
        )
        self.bias = self.add_weight((L, self.nh), start(bias, limits[:, None]), name="bias")

    def _at_every_position(self, L: int, d: int) -> tf.Tensor:
        """[L * d, L (L + 1) / 2 * nh]: for each position, the filters that fit there, among zeros."""
        heights = [tf.reshape(rows, [-1, self.nh]) for rows in tf.split(self.kernel, list(range(1, L + 1)))]
        first = tf.concat([tf.pad(rows, [[0, L * d - rows.shape[0]], [0, 0]]) for rows in heights], axis=1)
        moved = [
            tf.pad(first[: (L - top) * d, : (L - top) * self.nh], [[top * d, 0], [0, 0]]) for top in range(L)
        ]
        return tf.concat(moved, axis=1)

    def call(self, inputs: tf.Tensor, training: bool = False) -> tf.Tensor:
        _, L, d = inputs.shape
        widths, bias = [(L - top) * self.nh for top in range(L)], tf.reshape(self.bias, [-1])
        # Half of this one product is zeros, and it is still faster than a product for each position.
        sums = matmul(tf.reshape(inputs, [-1, L * d]), self._at_every_position(L, d), training)
        best = None
        for width, part in zip(widths, tf.split(sums, widths, axis=1), strict=True):
            responses = self.activation(part + bias[:width])
            responses = tf.pad(responses, [[0, 0], [0, widths[0] - width]], constant_values=part.dtype.min)
            best = responses if best is None else tf.maximum(best, responses)
        return best

    def get_config(self) -> dict[str, Any]:
        activation = keras.activations.serialize(self.activation)
        return super().get_config() | {"nh": self.nh, "activation": activation, "seed": self.seed}
