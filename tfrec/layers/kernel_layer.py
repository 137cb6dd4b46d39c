"""GLocal-K's dense layer, whose weights a local kernel thins out."""

import dataclasses
import math
from typing import Any

import keras
import tensorflow as tf

from tfrec.errors import InputError
from tfrec.layers.affine import Matrix, affine
from tfrec.layers.local_kernel import Kernel, kernel_name, local_kernel, named_kernel
from tfrec.layers.seeds import seeds, uniform


@dataclasses.dataclass(frozen=True)
class Thinned:
    """A layer's W * K. It is wrapped, or Keras would take it for a second input."""

    weights: tf.Tensor


@keras.saving.register_keras_serializable("tfrec")
class KernelLayer(keras.Layer):
    """activation(x W' + b), where W'_ij = W_ij K(u_i, v_j) (Han et al., 2021, equation 3).

    Each input unit has a learned position u_i, and each output unit a position v_j. A call adds
    lambda_s/2 |K|^2 + lambda_2/2 |W|^2 to the model's losses. The default strengths are the authors' for
    ML-100K, and go with a loss that is summed over the ratings, not averaged.

    Args:
        n_hid: The size of the output.
        n_dim: The dimensions of the positions.
        activation: Any Keras activation.
        lambda_s: The weight of 1/2 |K|^2.
        lambda_2: The weight of 1/2 |W|^2.
        seed: The seed of the starting weights. Unset, they follow `keras.utils.set_random_seed`.
        kernel: Another K than the paper's `local_kernel`: a function from u [n_in, 1, n_dim] and
            v [1, n_hid, n_dim] to [n_in, n_hid], or the name under which Keras's registry has one.

    Call arguments:
        inputs: [..., n_in], as a tensor, a `tf.SparseTensor` or a `tfrec.layers.SparseMatrix`.
        thinned: The result of `thin()`, where one step passes through the layer twice.
        factored: Return a `FactoredMatrix`, which computes only the entries that are asked of it.

    Example:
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
        kernel: Kernel | str | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.n_hid, self.n_dim, self.seed = n_hid, n_dim, seed
        self.lambda_s, self.lambda_2 = lambda_s, lambda_2
        self.activation = keras.activations.get(activation)
        self.local_kernel = named_kernel(kernel) if isinstance(kernel, str) else kernel or local_kernel

    def build(self, input_shape: tuple[int, ...]) -> None:
        n_in, (w, u, v, b) = input_shape[-1], seeds(self.seed, 4)
        near_zero = keras.initializers.TruncatedNormal
        self.W = self.add_weight((n_in, self.n_hid), keras.initializers.GlorotUniform(w), name="W")
        self.u = self.add_weight((n_in, 1, self.n_dim), near_zero(stddev=1e-3, seed=u), name="u")
        self.v = self.add_weight((1, self.n_hid, self.n_dim), near_zero(stddev=1e-3, seed=v), name="v")
        self.b = self.add_weight((self.n_hid,), uniform(math.sqrt(3 / self.n_hid), b), name="b")

    @property
    def bias(self) -> keras.Variable:
        """`b`, under the name that Keras's layers give it."""
        return self.b

    def nearness(self) -> tf.Tensor:
        """K, [n_in, n_hid]."""
        K = self.local_kernel(tf.convert_to_tensor(self.u), tf.convert_to_tensor(self.v))
        if tuple(K.shape) != tuple(self.W.shape):
            raise InputError(
                f"the kernel gave the shape {tuple(K.shape)} for u {self.u.shape} and v {self.v.shape}, "
                f"but it must give {self.W.shape}"
            )
        return K

    def thin(self) -> Thinned:
        """W' = W * K. This adds the layer's penalty to its losses."""
        W, K = tf.convert_to_tensor(self.W), self.nearness()
        W_norm, K_norm = (tf.nn.l2_loss(tf.cast(matrix, self.variable_dtype)) for matrix in (W, K))
        self.add_loss(self.lambda_s * K_norm + self.lambda_2 * W_norm)
        return Thinned(W * K)

    def call(self, inputs: Matrix, thinned: Thinned | None = None, factored: bool = False) -> Matrix:
        weights = (thinned or self.thin()).weights
        return affine(inputs, weights, self.b, self.activation, factored)

    def compute_output_shape(self, input_shape: tuple[int, ...]) -> tuple[int, ...]:
        return (*input_shape[:-1], self.n_hid)

    def get_config(self) -> dict[str, Any]:
        config = {name: getattr(self, name) for name in ("n_hid", "n_dim", "lambda_s", "lambda_2", "seed")}
        config["activation"] = keras.activations.serialize(self.activation)
        config["kernel"] = kernel_name(self.local_kernel)
        return super().get_config() | config
