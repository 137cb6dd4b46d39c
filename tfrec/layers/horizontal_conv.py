"""Caser's horizontal convolutions."""

from typing import Any

import keras
import numpy as np
import tensorflow as tf

from tfrec.layers.seeds import seeds, uniform


@keras.saving.register_keras_serializable("tfrec")
class HorizontalConv(keras.Layer):
    """`nh` filters of each height 1..L, each at its best position: [batch, L, d] to [batch, L * nh].

    `kernel` [L (L + 1) / 2, d, nh] stacks the rows of the filters of height 1, then 2, and so on.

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

        def start(seed: int, limits: np.ndarray) -> Any:
            return lambda shape, dtype: uniform(1.0, seed)(shape, dtype) * limits

        limits = (heights * d) ** -0.5
        shape = (heights.sum().item(), d, self.nh)
        self.kernel = self.add_weight(
            shape, start(kernel, limits.repeat(heights)[:, None, None]), name="kernel"
        )
        self.bias = self.add_weight((L, self.nh), start(bias, limits[:, None]), name="bias")

    def call(self, inputs: tf.Tensor) -> tf.Tensor:
        _, L, d = inputs.shape
        # Every filter at every position is one column of a banded matrix, so all are one product.
        placements = [(height, top) for height in range(1, L + 1) for top in range(L - height + 1)]
        blank = self.kernel.shape[0]
        rows = [
            [
                height * (height - 1) // 2 + row - top if 0 <= row - top < height else blank
                for height, top in placements
            ]
            for row in range(L)
        ]
        band = tf.gather(tf.pad(self.kernel, [[0, 1], [0, 0], [0, 0]]), rows)
        band = tf.reshape(tf.transpose(band, [0, 2, 1, 3]), [L * d, -1])
        responses = tf.reshape(tf.reshape(inputs, [-1, L * d]) @ band, [-1, len(placements), self.nh])
        responses = self.activation(
            responses + tf.gather(self.bias, [height - 1 for height, _ in placements])
        )
        by_height = tf.split(responses, list(range(L, 0, -1)), axis=1)
        return tf.concat([tf.reduce_max(positions, axis=1) for positions in by_height], axis=1)

    def get_config(self) -> dict[str, Any]:
        activation = keras.activations.serialize(self.activation)
        return super().get_config() | {"nh": self.nh, "activation": activation, "seed": self.seed}
