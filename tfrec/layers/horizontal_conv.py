"""Caser's horizontal convolutions."""

from typing import Any

import keras
import numpy as np
import tensorflow as tf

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

    def call(self, inputs: tf.Tensor) -> tf.Tensor:
        _, L, d = inputs.shape
        # Side by side, with zeros below the shorter ones, the filters are a block-triangular matrix. Its
        # corner holds those that still fit at a later position, so each position is one product.
        heights = tf.split(self.kernel, list(range(1, L + 1)))
        filters = tf.concat(
            [
                tf.pad(tf.reshape(rows, [-1, self.nh]), [[0, (L - rows.shape[0]) * d], [0, 0]])
                for rows in heights
            ],
            1,
        )
        flat, bias, best = tf.reshape(inputs, [-1, L * d]), tf.reshape(self.bias, [-1]), None
        for top in range(L):
            width = (L - top) * self.nh
            responses = self.activation(flat[:, top * d :] @ filters[: (L - top) * d, :width] + bias[:width])
            responses = tf.pad(responses, [[0, 0], [0, top * self.nh]], constant_values=responses.dtype.min)
            best = responses if best is None else tf.maximum(best, responses)
        return best

    def get_config(self) -> dict[str, Any]:
        activation = keras.activations.serialize(self.activation)
        return super().get_config() | {"nh": self.nh, "activation": activation, "seed": self.seed}
