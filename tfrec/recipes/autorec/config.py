"""The settings of `tfrec.AutoRec`: the paper's, and then tfrec's own."""

import dataclasses

from tfrec.config import ModelConfig
from tfrec.errors import InputError
from tfrec.models.autorec.config import AutoRecSettings
from tfrec.recipes.autoencoder.config import AutoencoderRecipe


@dataclasses.dataclass(frozen=True, kw_only=True)
class AutoRecConfig(AutoencoderRecipe, AutoRecSettings, ModelConfig):
    """AutoRec: an autoencoder that predicts ratings."""

    name = "autorec"
    width = "hidden"

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.output_activation == "sigmoid" and (self.centre or self.n_members > 1 or self.companions):
            raise InputError(
                "--output_activation=sigmoid cannot go with --centre, --n_members or --companions"
            )
