"""GLocal-K: pre-train a kernelised autoencoder, then fine-tune it behind a global convolution."""

from typing import Any

import numpy as np

from tfrec.data.interactions import Interactions
from tfrec.layers import GlobalKernel, KernelLayer
from tfrec.layers.local_kernel import local_kernel
from tfrec.layers.seeds import seeds
from tfrec.models.autoencoder.model import AutoencoderModel
from tfrec.models.autoencoder.network import centred_sigmoid
from tfrec.models.autoencoder.problem import Problem
from tfrec.models.autoencoder.trainer import Stage
from tfrec.models.glocalk.config import GLocalKConfig
from tfrec.models.glocalk.network import GLocalKNetwork


class GLocalK(AutoencoderModel):
    """Predicts ratings. Settings: `GLocalKConfig`.

    >>> model = GLocalK(gk_size=3).fit(tfrec.load_dataset("ml-100k").train)  # doctest: +SKIP
    """

    config_class = GLocalKConfig
    config: GLocalKConfig

    @property
    def keeps_cold(self) -> bool:  # type: ignore[override]
        """The notebook scores catalogue entries with no rating by the network too."""
        return not self.config.centre and self.config.preset == "official"

    def new_network(self, shape: tuple[int, int], n_ratings: int) -> GLocalKNetwork:
        config = self.config
        start = iter(seeds(config.seed, config.n_layers + 1 + config.n_conv))
        lambda_2 = self.penalty(config.lambda_2, shape, n_ratings)
        lambda_s = 3e-4 * lambda_2 if config.lambda_s is None else config.lambda_s

        def layer(name: str, units: int, activation: Any, strength: float) -> KernelLayer:
            return KernelLayer(units, config.n_dim, activation, lambda_s, strength, next(start), name=name)

        activation = centred_sigmoid if config.centre else "sigmoid"
        stack = [
            layer(str(number), config.n_hid, activation, lambda_2 * config.lambda_hidden)
            for number in range(config.n_layers)
        ]
        stack.append(layer("out", shape[1], "linear", lambda_2))
        identity = config.conv_start == "identity"
        global_kernels = [
            GlobalKernel(
                config.gk_size,
                config.dot_scale,
                0.0 if identity else 0.1,
                next(start),
                name=f"conv_kernel{n or ''}",
            )
            for n in range(config.n_conv if config.epoch_f else 0)
        ]
        return GLocalKNetwork(stack, global_kernels, identity)

    def stages(self, network: GLocalKNetwork, problem: Problem) -> list[Stage]:
        config = self.config
        return [
            Stage(
                "pre-training",
                config.epoch_p * config.iter_p,
                config.iter_p,
                lambda: problem.plain_encoder,
                config.restart,
            ),
            Stage(
                "fine-tuning",
                config.epoch_f * config.iter_f,
                config.iter_f,
                lambda: network.fine_tuning_encoder(problem),
                config.restart,
            ),
        ]

    def portrait(self) -> dict[str, Any]:
        network, pictures = self.network, {}
        problem = self._as_chosen(self.config).problem(self.seen)
        for number, kernel in enumerate(network.applied_kernels(problem, network.affines()[0])):
            pictures[f"global kernel {number + 1}"] = np.asarray(kernel)[..., 0, 0]
        for layer in network.stack:
            K = np.asarray(local_kernel(layer.u, layer.v))
            pictures[f"local kernel {layer.name}: {(K == 0).mean():.0%} zero\n(first 60 x 60)"] = K[:60, :60]
        return pictures

    def network_bytes(self, shape: tuple[int, int], n_ratings: int) -> float:
        config, (n_rows, n_columns) = self.config, shape
        weights = config.n_hid * (
            (2 + config.two_channels) * n_columns + (config.n_layers - 1) * config.n_hid
        )
        vectors = self._vectors_needed(max(config.iter_p, config.iter_f) if config.restart else None) + 4
        needed = 4 * weights * vectors + 4 * 12 * config.n_hid * max(shape) + 60 * n_ratings + 2e8
        entries, cells = (
            float(n_ratings) * (1 + config.two_channels),
            n_rows * n_columns * (1 + config.two_channels),
        )
        for _ in range(config.n_conv if config.epoch_f else 0):
            products = entries * config.gk_size**2
            entries = products * cells / (products + cells)
            needed += 8 * products + 14 * entries
        return needed

    def memory_advice(self, data: Interactions, free: float) -> str:
        n_hid = self._largest_fitting("n_hid", self.config.n_hid, data, free)
        return f"--n_hid={n_hid} would fit" if n_hid else "try --epoch_f=0 with a small --n_hid, or less data"
