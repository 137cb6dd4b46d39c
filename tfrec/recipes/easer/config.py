"""The settings of `tfrec.EASER`: the papers', and then tfrec's own."""

import dataclasses

from tfrec.config import ModelConfig, setting
from tfrec.errors import InputError
from tfrec.models.easer.config import EASERSettings

DENSE_UP_TO = 10_000  # items
_USUAL_NEIGHBOURS = 100


@dataclasses.dataclass(frozen=True, kw_only=True)
class EASERConfig(EASERSettings, ModelConfig):
    """EASE and EASER: item-to-item weights in closed form, and weights for pairs of items."""

    name = "easer"
    protocol = "held_out_users"

    neighbours: int | None = setting(
        None,
        f"Keep this many weights an item, or all for 0. Unset: {_USUAL_NEIGHBOURS} above {DENSE_UP_TO:,} "
        "items, but all under --preset=official and with pairs.",
        low=0,
        high=2000,
    )
    max_items: int | None = setting(None, "Keep only this many of the most popular items.", low=2)
    # Each of the rest is chosen on validation data where it is unset, unless lambda_b is given.
    dislike: float | None = setting(
        None,
        "A rating of 2.5 stars or less counts as minus this, where a like counts as 1. "
        "Unset: 0.3 under --preset=auto, unless validation data prefers --interest.",
        low=0,
    )
    interest: float | None = setting(
        None, "A middling rating counts as this, and a low one as half of this.", low=0, high=1
    )
    user_damping: float | None = setting(
        None, "Divide each user's weight by their number of items to this power.", low=0, high=1
    )
    count_penalty: float | None = setting(
        None, "Add this times an item's weighted number of users to its penalty.", low=0
    )
    succession: float | None = setting(
        None, "Add this times how often one item closely follows another to their weight.", low=0
    )
    recency: float | None = setting(
        None, "An item that was met n events ago counts 1 / (1 + recency n) in a history.", low=0
    )
    season: float | None = setting(
        None,
        "Multiply each score by the item's share of recent events over its share of all, to this power.",
        low=0,
        high=4,
    )
    repeats: float | None = setting(
        None,
        "Add this times log(1 + the user's own count) to a score; more for items that many return to.",
        low=0,
    )

    @property
    def has_pairs(self) -> bool:
        """Whether this is the higher-order model."""
        return bool(self.n_pairs) or self.threshold is not None

    def neighbours_for(self, n_items: int) -> int:
        """How many weights each of `n_items` items keeps; 0 for all."""
        if self.neighbours is not None:
            return self.neighbours
        is_large = min(n_items, self.max_items or n_items) > DENSE_UP_TO
        return _USUAL_NEIGHBOURS if is_large and self.preset != "official" and not self.has_pairs else 0

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in ("neighbours", "user_damping", "count_penalty", "succession"):
            if self.has_pairs and getattr(self, name):
                raise InputError(f"--{name} cannot go with weights for pairs of items")
