"""GLocal-K's network: kernel layers, and the global convolution in front of them."""

from collections.abc import Sequence
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from tfrec.layers import GlobalConv, GlobalKernel, KernelLayer
from tfrec.models.autoencoder.network import Affine, Autoencoder, encode
from tfrec.models.autoencoder.problem import Encoder, Problem
from tfrec.sparse.convolution import SparseConvolution
from tfrec.sparse.matrix import SparseMatrix


@keras.saving.register_keras_serializable("tfrec")
class GLocalKNetwork(Autoencoder):
    """A(global_conv(R, global_kernel(A(R)))) for the items x users matrix R; A(R) with no global kernels.

    With `identity`, each kernel is added to the one that leaves R as it is.
    """

    def __init__(
        self,
        stack: Sequence[KernelLayer],
        global_kernels: Sequence[GlobalKernel] = (),
        identity: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(stack, **kwargs)
        self.global_kernels, self.global_conv, self.identity = list(global_kernels), GlobalConv(), identity

    def build(self, input_shape: tuple[int, int]) -> None:
        super().build(input_shape)
        for layer in self.global_kernels:
            if not layer.built:
                layer.build(input_shape)

    def affines(self) -> tuple[list[Affine], tf.Tensor]:
        kernels, penalties = zip(*(layer.kernel_and_penalty() for layer in self.stack), strict=True)
        layers = zip(kernels, self.stack, strict=True)
        return [Affine(kernel, layer.b.value, layer.activation) for kernel, layer in layers], tf.add_n(
            penalties
        )

    def shifted(self, kernel: tf.Tensor) -> tf.Tensor:
        """The kernel that is applied, given a global kernel's output."""
        centre = np.arange(kernel.shape[0]) == (kernel.shape[0] - 1) // 2
        return kernel + np.outer(centre, centre).reshape(kernel.shape) if self.identity else kernel

    def reconstruct(self, ratings: tf.Tensor, affines: Sequence[Affine]) -> tf.Tensor:
        first_pass = super().reconstruct(ratings, affines)
        for layer in self.global_kernels:
            ratings = self.global_conv([ratings, self.shifted(layer(first_pass))])
        return super().reconstruct(ratings, affines) if self.global_kernels else first_pass

    def applied_kernels(self, problem: Problem, affines: Sequence[Affine]) -> list[tf.Tensor]:
        """The kernels of `reconstruct`'s convolutions, for a sparse matrix."""
        kernel, bias, _ = affines[-1]
        # Only the first pass's row means are used, and mean(h W + b) = h mean(W) + mean(b).
        means = tf.linalg.matvec(problem.plain_encoder(affines), tf.reduce_mean(kernel, 1)) + tf.reduce_mean(
            bias
        )
        return [
            self.shifted(problem.cluster.sum(layer.from_means(means, problem.rows)))
            for layer in self.global_kernels
        ]

    def fine_tuning_encoder(self, problem: Problem) -> Encoder:
        """The codes of `reconstruct`'s second pass, for a sparse matrix."""
        source = problem.inputs if problem.cluster.size == 1 else SparseMatrix.of(problem.all_inputs)
        convolutions, pattern = [], source.pattern
        for layer in self.global_kernels:
            rows = problem.rows if layer is self.global_kernels[-1] else slice(None)
            convolutions.append(SparseConvolution(pattern, layer.gk_size, rows))
            pattern = convolutions[-1].pattern

        def encoder(affines: Sequence[Affine]) -> tf.Tensor:
            matrix = source
            for convolution, kernel in zip(convolutions, self.applied_kernels(problem, affines), strict=True):
                matrix = convolution(matrix.values, kernel)
            return encode(matrix, affines)

        return encoder

    def named_weights(self) -> dict[str, keras.Variable]:
        return super().named_weights() | {layer.name: layer.conv_kernel for layer in self.global_kernels}

    def get_config(self) -> dict[str, Any]:
        global_kernels = keras.saving.serialize_keras_object(list(self.global_kernels))
        return super().get_config() | {"global_kernels": global_kernels, "identity": self.identity}
