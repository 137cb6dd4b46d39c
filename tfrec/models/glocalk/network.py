"""GLocal-K's network: kernel layers, and the global convolution in front of them."""

from collections.abc import Sequence
from typing import Any, Self

import keras

from tfrec.layers import GlobalConv, GlobalKernel, KernelLayer
from tfrec.layers.affine import Matrix
from tfrec.layers.kernel_layer import Thinned
from tfrec.layers.seeds import seeds
from tfrec.models.autoencoder.network import Autoencoder
from tfrec.models.glocalk.config import GLocalKSettings
from tfrec.sparse.share import Share, own_rows


@keras.saving.register_keras_serializable("tfrec")
class GLocalKNetwork(Autoencoder):
    """Predicts every entry of the items x users matrix R (Han et al., 2021).

    The autoencoder A of equation 1 is a stack of kernel layers. Pre-training predicts A(R). Fine-tuning
    pools a global kernel GK from A(R) (equations 4 and 5), and predicts A(R (*) GK) (equation 6).

    Args:
        stack: The kernel layers. The last is linear, and has a unit for each user.
        global_kernels: One for each convolution. With none, the network is SparseFC.

    Call arguments:
        ratings: R, with 0 for missing, as a tensor or a `tfrec.layers.SparseMatrix`.
        fine_tuning: False gives the prediction of pre-training.
        factored: Return a `FactoredMatrix`, which computes only the entries that are asked of it.
        share: The rows to predict, where several workers each have some.

    Example:
        >>> network = GLocalKNetwork([KernelLayer(8), KernelLayer(30, activation=None)], [GlobalKernel(3)])
        >>> network(tf.ones([20, 30])).shape
        TensorShape([20, 30])
    """

    def __init__(
        self, stack: Sequence[KernelLayer], global_kernels: Sequence[GlobalKernel] = (), **kwargs: Any
    ) -> None:
        super().__init__(stack, **kwargs)
        self.global_kernels = list(global_kernels)
        self.global_conv = GlobalConv(dtype=self.dtype_policy)

    @classmethod
    def of(cls, settings: GLocalKSettings, n_users: int, lambda_2: float, lambda_s: float, seed: int) -> Self:
        """The notebook's network, not yet built."""
        start = iter(seeds(seed, settings.n_layers + 1 + settings.n_conv))
        shared: dict[str, Any] = {
            "kernel": settings.kernel,
            "lambda_2": lambda_2,
            "lambda_s": lambda_s,
            "dtype": "float32",
        }
        hidden = [(str(number), settings.n_hid, "sigmoid") for number in range(settings.n_layers)]
        stack = [
            KernelLayer(units, settings.n_dim, activation, seed=next(start), name=name, **shared)
            for name, units, activation in [*hidden, ("out", n_users, "linear")]
        ]
        names = [f"conv_kernel{number or ''}" for number in range(settings.n_conv if settings.epoch_f else 0)]
        global_kernels = [
            GlobalKernel(settings.gk_size, settings.dot_scale, seed=next(start), name=name, dtype="float32")
            for name in names
        ]
        return cls(stack, global_kernels)

    def build(self, input_shape: tuple[int, int]) -> None:
        super().build(input_shape)
        for layer in self.global_kernels:
            if not layer.built:
                layer.build(input_shape)

    def call(
        self, ratings: Matrix, fine_tuning: bool = True, factored: bool = False, share: Share | None = None
    ) -> Matrix:
        # Both passes use the same W * K, and each layer's penalty counts once.
        thinned = [layer.thin() for layer in self.stack]
        prediction = self.autoencode(own_rows(ratings, share), thinned, factored)
        if fine_tuning and self.global_kernels:
            for global_kernel in self.global_kernels:
                ratings = self.global_conv([ratings, global_kernel(prediction, share=share)])
            prediction = self.autoencode(own_rows(ratings, share), thinned, factored)
        return prediction

    def autoencode(self, x: Matrix, thinned: Sequence[Thinned], factored: bool) -> Matrix:
        """A(x), with each layer's `thinned` weights."""
        for layer, weights in zip(self.stack, thinned, strict=True):
            x = layer(x, thinned=weights, factored=factored and layer is self.stack[-1])
        return x

    def named_weights(self) -> dict[str, keras.Variable]:
        return super().named_weights() | {layer.name: layer.conv_kernel for layer in self.global_kernels}

    def get_config(self) -> dict[str, Any]:
        global_kernels = keras.saving.serialize_keras_object(list(self.global_kernels))
        return super().get_config() | {"global_kernels": global_kernels}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        # Files of format 1 have this argument of the global kernels in the network's own config.
        network = super().from_config({name: value for name, value in config.items() if name != "identity"})
        for layer in network.global_kernels:
            layer.identity |= config.get("identity", False)
        return network
