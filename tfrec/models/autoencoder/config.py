"""The settings that the GLocal-K and AutoRec papers share."""

import dataclasses

from tfrec.config import Settings, setting
from tfrec.optimizers.methods import METHODS


def optimizer_setting(default: str) -> str:
    """The two papers train with different minimisers."""
    text = "lbfgs is native and takes the steps of scipy, which is L-BFGS-B; tfp is TensorFlow Probability's."
    return setting(default, text, choices=tuple(METHODS))


@dataclasses.dataclass(frozen=True, kw_only=True)
class AutoencoderSettings(Settings):
    """Which way the rating matrix stands, and how the loss is minimised."""

    based_on: str = setting("item", "Whose ratings are reconstructed.", choices=("item", "user"))
    optimizer: str = optimizer_setting("lbfgs")
    corrections: int = setting(
        10, "How many steps L-BFGS remembers. Each costs two copies of the weights.", low=1
    )
