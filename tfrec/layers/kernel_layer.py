"""GLocal-K's dense layer, whose weights a local kernel thins out."""

import math
from typing import Any

import keras
import tensorflow as tf

from tfrec.layers.local_kernel import local_kernel
from tfrec.layers.seeds import seeds, uniform


@keras.saving.register_keras_serializable("tfrec")
class KernelLayer(keras.Layer):
    """activation(x (W * K) + b) with K = local_kernel(u, v), from [..., n_in] to [..., n_hid].

    A call adds lambda_s/2 |K|^2 + lambda_2/2 |W|^2 to the model's losses. The default strengths are the
    paper's for ML-100K, and go with a loss that is summed over ratings, not averaged.

    >>> KernelLayer(8)(tf.ones([2, 30])).shape
    TensorShape([2, 8])
    """

    def __init__(
        self,
        n_hid: int = 500,
        n_dim: int = 5,
        activation: Any = "sigmoid",
        lambda_s: float = 0.006,
        lambda_2: float = 20.0,
        seed: int | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.n_hid, self.n_dim, self.lambda_s, self.lambda_2, self.seed = (
            n_hid,
            n_dim,
            lambda_s,
            lambda_2,
            seed,
        )
        self.activation = keras.activations.get(activation)

    def build(self, input_shape: tuple[int, ...]) -> None:
        n_in, (w, u, v, b) = input_shape[-1], seeds(self.seed, 4)
        near_zero = keras.initializers.TruncatedNormal
        self.W = self.add_weight((n_in, self.n_hid), keras.initializers.GlorotUniform(w), name="W")
        self.u = self.add_weight((n_in, 1, self.n_dim), near_zero(stddev=1e-3, seed=u), name="u")
        self.v = self.add_weight((1, self.n_hid, self.n_dim), near_zero(stddev=1e-3, seed=v), name="v")
        self.b = self.add_weight((self.n_hid,), uniform(math.sqrt(3 / self.n_hid), b), name="b")

    def kernel_and_penalty(self) -> tuple[tf.Tensor, tf.Tensor]:
        """W * K, and the layer's penalty."""
        W, K = tf.convert_to_tensor(self.W), local_kernel(self.u, self.v)
        return W * K, self.lambda_s * tf.nn.l2_loss(K) + self.lambda_2 * tf.nn.l2_loss(W)

    def call(self, inputs: tf.Tensor) -> tf.Tensor:
        kernel, penalty = self.kernel_and_penalty()
        self.add_loss(penalty)
        return self.activation(keras.ops.matmul(inputs, kernel) + self.b)

    def compute_output_shape(self, input_shape: tuple[int, ...]) -> tuple[int, ...]:
        return (*input_shape[:-1], self.n_hid)

    def get_config(self) -> dict[str, Any]:
        names = ("n_hid", "n_dim", "lambda_s", "lambda_2", "seed")
        activation = keras.activations.serialize(self.activation)
        return (
            super().get_config() | {name: getattr(self, name) for name in names} | {"activation": activation}
        )
