"""The settings of `tfrec.Caser`: the paper's, and then tfrec's own."""

import dataclasses

from tfrec.config import ModelConfig, setting
from tfrec.models.caser.config import CaserSettings


@dataclasses.dataclass(frozen=True, kw_only=True)
class CaserConfig(CaserSettings, ModelConfig):
    """Caser: convolutions over a user's last items predict the next ones."""

    name = "caser"
    protocol = "sequences"

    loss: str = setting("sigmoid", "sigmoid, as the paper, or softmax.", choices=("sigmoid", "softmax"))
    softmax_samples: int = setting(0, "Items that a step's softmax runs over. 0 is all.", low=0)
    embedding_updates: str | None = setting(
        None,
        "dense moves every row at every step, as the authors' Adam does; lazy only the step's own rows. "
        "Unset: lazy above 20,000 users and items, but dense under --preset=official.",
        choices=("dense", "lazy"),
    )
    short_windows: bool = setting(False, "Also learn from the start of each history, padded on the left.")
    validation: float = setting(
        0.0,
        "The share of each user's latest items on which a trial run chooses the epochs; 0 for none.",
        low=0,
        high=0.5,
    )
    patience: int = setting(4, "The trial run stops after this many epochs without a gain.", low=1)
