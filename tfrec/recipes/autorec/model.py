"""`tfrec.AutoRec`."""

import itertools
from typing import Any

from tfrec.base.signatures import takes
from tfrec.models.autoencoder.training import Stage
from tfrec.models.autorec import training
from tfrec.models.autorec.network import AutoRecNetwork
from tfrec.recipes.autoencoder.member import Member
from tfrec.recipes.autoencoder.model import AutoencoderModel
from tfrec.recipes.autorec.config import AutoRecConfig
from tfrec.storage import under


class AutoRecMember(Member):
    """One AutoRec network."""

    config: AutoRecConfig

    def paper_network(self, n_columns: int, usual_lambda_2: float) -> AutoRecNetwork:
        config = self.config
        lamda = usual_lambda_2 / 2 if config.lamda is None else config.lamda
        return AutoRecNetwork.of(config, n_columns, config.lambda_scale * lamda, config.seed)

    def stages(self) -> list[Stage]:
        return training.stages(self.config)

    def bytes_needed(self, shape: tuple[int, int], n_ratings: int) -> float:
        config, width = self.config, shape[1]
        sizes = [width * (1 + config.two_channels), *config.hidden, width]
        weights = sum(a * b for a, b in itertools.pairwise(sizes))
        activations = 6 * sum(config.hidden) * max(shape)
        return self.weight_bytes(weights, None, n_more_copies=2) + 4 * activations + 120 * n_ratings + 2e8


class AutoRec(AutoencoderModel):
    """Predicts ratings with AutoRec (Sedhain, Menon, Sanner and Xie, WWW 2015).

    It reconstructs each item's, or each user's, ratings from themselves. The network is
    `tfrec.models.autorec.network.AutoRecNetwork`. `AutoRecConfig` describes each setting.

    Example:
        >>> model = AutoRec(hidden=500).fit(tfrec.load_dataset("ml-1m").train)  # doctest: +SKIP
    """

    config_class = AutoRecConfig
    member_class = AutoRecMember
    size_settings = ("hidden",)
    config: AutoRecConfig

    @takes(AutoRecConfig)
    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)

    @property
    def squashes(self) -> bool:  # type: ignore[override]
        return self.config.output_activation == "sigmoid"

    def summaries(self) -> dict[str, Any]:
        return {
            f"layer {name.removesuffix('/kernel')}: weights (first 60 x 60)": weights[:60, :60]
            for name, weights in under("network", self.arrays).items()
            if name.endswith("/kernel")
        }
