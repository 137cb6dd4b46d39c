"""The settings of `tfrec.GLocalK`: the paper's, and then tfrec's own."""

import dataclasses
from typing import ClassVar

from tfrec.config import ModelConfig, setting
from tfrec.models.glocalk.config import GLocalKSettings
from tfrec.recipes.autoencoder.config import AutoencoderRecipe


@dataclasses.dataclass(frozen=True, kw_only=True)
class GLocalKConfig(AutoencoderRecipe, GLocalKSettings, ModelConfig):
    """GLocal-K: a kernelised autoencoder that predicts ratings."""

    name = "glocalk"
    first_stage: ClassVar = {"epoch_f": 0}
    width = "n_hid"
    inherited = (*AutoencoderRecipe.inherited, "kernel")

    restart: bool = setting(True, "Start each epoch's minimiser afresh, as the notebook does.")
    conv_start: str = setting(
        "random",
        "random, as the notebook; or identity, where fine-tuning starts from the pre-trained predictions.",
        choices=("random", "identity"),
    )
