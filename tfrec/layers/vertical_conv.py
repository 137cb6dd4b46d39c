"""Caser's vertical convolution."""

from typing import Any

import keras
import tensorflow as tf

from tfrec.layers.seeds import seeds, uniform


@keras.saving.register_keras_serializable("tfrec")
class VerticalConv(keras.Layer):
    """`nv` weighted sums of a sequence's embeddings, one after another: [batch, L, d] to [batch, nv * d].

    >>> VerticalConv(nv=4)(tf.ones([2, 5, 50])).shape
    TensorShape([2, 200])
    """

    def __init__(self, nv: int = 4, seed: int | None = None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.nv, self.seed = nv, seed

    def build(self, input_shape: tuple[int, int, int]) -> None:
        L, (kernel, bias) = input_shape[1], seeds(self.seed, 2)
        self.kernel = self.add_weight((self.nv, L), uniform(L**-0.5, kernel), name="kernel")
        self.bias = self.add_weight((self.nv,), uniform(L**-0.5, bias), name="bias")

    def call(self, inputs: tf.Tensor) -> tf.Tensor:
        _, L, d = inputs.shape
        # A matrix product this narrow is several times slower than the sum written out.
        rows = tf.unstack(tf.reshape(tf.transpose(inputs, [1, 0, 2]), [L, -1]))
        sums = (
            tf.add_n([self.kernel[:, place, None] * row for place, row in enumerate(rows)])
            + self.bias[:, None]
        )
        return tf.reshape(tf.transpose(tf.reshape(sums, [self.nv, -1, d]), [1, 0, 2]), [-1, self.nv * d])

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"nv": self.nv, "seed": self.seed}
