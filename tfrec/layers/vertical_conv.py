"""Caser's vertical convolution."""

from typing import Any

import keras
import tensorflow as tf

from tfrec.layers.seeds import seeds, uniform


@keras.saving.register_keras_serializable("tfrec")
class VerticalConv(keras.Layer):
    """`nv` weighted sums of a sequence's embeddings, one after another: [batch, L, d] to [batch, nv * d].

    A filter F gives sum_l F_l E_l (Tang and Wang, 2018, equations 7 and 8), plus a bias as in their code.

    Args:
        nv: The number of filters.
        seed: The seed of the starting weights. Unset, they follow `keras.utils.set_random_seed`.

    Example:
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
        # A matrix product this narrow is several times slower than the sums written out.
        rows, sums = tf.split(tf.reshape(inputs, [-1, L * d]), L, axis=1), []
        for weights, bias in zip(tf.unstack(self.kernel), tf.unstack(self.bias), strict=True):
            sums.append(tf.add_n([w * row for w, row in zip(tf.unstack(weights), rows, strict=True)]) + bias)
        return tf.concat(sums, axis=1)

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"nv": self.nv, "seed": self.seed}
