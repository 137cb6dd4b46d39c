"""The settings of `tfrec.EASER`: the papers', and then tfrec's own."""

import dataclasses

from tfrec.config import ModelConfig, setting
from tfrec.models.easer.config import EASERSettings


@dataclasses.dataclass(frozen=True, kw_only=True)
class EASERConfig(EASERSettings, ModelConfig):
    """EASE and EASER: item-to-item weights in closed form, and weights for pairs of items."""

    name = "easer"
    protocol = "held_out_users"

    dislike: float = setting(
        0.0, "A rating of 2.5 stars or less counts as minus this, where a like counts as 1.", low=0
    )
    max_items: int | None = setting(
        None, "Keep only this many of the most popular items. Memory grows with its square.", low=2
    )
