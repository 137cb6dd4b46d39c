"""`tfrec.GLocalK`."""

import dataclasses
from typing import Any

import numpy as np

from tfrec.base.signatures import takes
from tfrec.layers.local_kernel import kernel_name
from tfrec.models.autoencoder.training import Stage
from tfrec.models.glocalk import training
from tfrec.models.glocalk.network import GLocalKNetwork
from tfrec.recipes.autoencoder.inputs import matrices
from tfrec.recipes.autoencoder.member import Member
from tfrec.recipes.autoencoder.model import AutoencoderModel
from tfrec.recipes.glocalk.config import GLocalKConfig
from tfrec.sparse.matrix import SparseMatrix


class GLocalKMember(Member):
    """One GLocal-K network."""

    config: GLocalKConfig

    def paper_network(self, n_columns: int, usual_lambda_2: float) -> GLocalKNetwork:
        config = self.config
        lambda_2 = config.lambda_scale * (usual_lambda_2 if config.lambda_2 is None else config.lambda_2)
        lambda_s = 3e-4 * lambda_2 if config.lambda_s is None else config.lambda_s
        network = GLocalKNetwork.of(config, n_columns, lambda_2, lambda_s, config.seed)
        if config.conv_start == "identity":
            for layer in network.global_kernels:
                layer.identity, layer.stddev = True, 0.0
        return network

    def stages(self) -> list[Stage]:
        stages = training.stages(self.config)
        return [dataclasses.replace(stage, restart=self.config.restart) for stage in stages]

    def bytes_needed(self, shape: tuple[int, int], n_ratings: int) -> float:
        config, (n_rows, n_columns) = self.config, shape
        channels = 1 + config.two_channels
        weights = config.n_hid * ((1 + channels) * n_columns + (config.n_layers - 1) * config.n_hid)
        pre_training, fine_tuning = (
            self.weight_bytes(weights, iterations if config.restart else None, n_more_copies=4)
            for iterations in (config.iter_p, config.iter_f)
        )
        entries, cells = float(n_ratings) * channels, n_rows * n_columns * channels
        for _ in range(config.n_conv if config.epoch_f else 0):
            products = entries * config.gk_size**2
            entries = products * cells / (products + cells)
            fine_tuning += 8 * products + 14 * entries
        return max(pre_training, fine_tuning) + 4 * 12 * config.n_hid * max(shape) + 60 * n_ratings + 2e8


class GLocalK(AutoencoderModel):
    """Predicts ratings with GLocal-K (Han, Lim, Long, Burgstaller and Poon, CIKM 2021).

    It pre-trains a kernelised autoencoder, and then fine-tunes it behind a global convolution. The network
    is `tfrec.models.glocalk.network.GLocalKNetwork`. `GLocalKConfig` describes each setting.

    Example:
        >>> model = GLocalK(gk_size=3).fit(tfrec.load_dataset("ml-100k").train)  # doctest: +SKIP
    """

    config_class = GLocalKConfig
    member_class = GLocalKMember
    size_settings = ("n_hid",)
    config: GLocalKConfig

    @takes(GLocalKConfig)
    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)

    @property
    def keeps_cold(self) -> bool:  # type: ignore[override]
        """The notebook scores catalogue entries with no rating by the network too."""
        return not self.config.centre and self.config.preset == "official"

    def summaries(self) -> dict[str, Any]:
        network, pictures = self._autoencoder(0), {}
        inputs = SparseMatrix.of(matrices(self._parts()[0].member.config, self._ratings(), None)[0])
        first_pass = network(inputs, fine_tuning=False, factored=True)
        for number, layer in enumerate(network.global_kernels):
            pictures[f"global kernel {number + 1}"] = np.asarray(layer(first_pass))[..., 0, 0]
        for layer in network.stack:
            K = np.asarray(layer.nearness())
            pictures[f"local kernel {layer.name}: {(K == 0).mean():.0%} zero\n(first 60 x 60)"] = K[:60, :60]
        return pictures

    def _saved_config(self) -> GLocalKConfig:
        kernel = self.config.kernel
        return (
            dataclasses.replace(self.config, kernel=kernel_name(kernel)) if callable(kernel) else self.config
        )
