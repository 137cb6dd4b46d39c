"""The settings of `tfrec.Caser`: the paper's, and then tfrec's own."""

import dataclasses
from collections.abc import Mapping
from typing import Any, Self

from tfrec.config import ModelConfig, setting
from tfrec.errors import InputError
from tfrec.models.caser.config import CaserSettings

CHOOSABLE = ("drop", "T", "succession")  # each has a setting `choose_NAME`
# Only the paper's network reads these. The causal one is trained as these values describe.
_PAPER_ONLY = {
    "loss": "softmax",
    "short_windows": True,
    "use_user": False,
    **{name: getattr(CaserSettings, name) for name in ("ac_conv", "ac_fc", "neg_samples", "negatives_per")},
}


@dataclasses.dataclass(frozen=True, kw_only=True)
class CaserConfig(CaserSettings, ModelConfig):
    """Caser: convolutions over a user's last items predict the next ones."""

    name = "caser"
    protocol = "sequences"

    architecture: str = setting(
        "paper",
        "The paper's network, or the causal one. auto and best take causal, unless a flag that "
        f"only the paper's has is given: {', '.join(_PAPER_ONLY)}.",
        choices=("paper", "causal"),
    )
    window: int = setting(48, "The most items that the causal network's vertical filters cover.", low=1)
    total_l2: float = setting(0.0, "The causal network adds this, over the number of events, to l2.", low=0)
    succession: float = setting(
        0.0,
        "The causal network adds this times how often an item closely follows the last L to its score.",
        low=0,
    )
    loss: str = setting("sigmoid", "sigmoid, as the paper, or softmax.", choices=("sigmoid", "softmax"))
    softmax_samples: int = setting(0, "Items that a step's softmax runs over. 0 is all.", low=0)
    embedding_updates: str | None = setting(
        None,
        "dense moves every row at every step, as the authors' Adam does; lazy only the step's own rows. "
        "Unset: lazy above 20,000 rows of embeddings, but dense under --preset=official.",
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
    choose_drop: bool = setting(
        False, "With validation, choose the dropout rate. Giving --drop turns it off."
    )
    choose_T: bool = setting(
        False, "With validation, set T by how many targets its users have. Giving --T turns it off."
    )
    choose_succession: bool = setting(
        False, "With validation, choose the weight of successions. Giving --succession turns it off."
    )
    trials: int = setting(
        1, "The most trial runs. Those that improve the validation lists are blended.", low=1
    )
    trial_events: int | None = setting(
        None,
        "Larger data gets fewer trial runs, so that their number times its events is at most this.",
        low=1,
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        for name, value in _PAPER_ONLY.items():
            if self.architecture == "causal" and getattr(self, name) != value:
                raise InputError(f"--{name}={getattr(self, name)} needs --architecture=paper")
        if self.architecture == "paper" and (self.succession or self.choose_succession):
            raise InputError("--succession and --choose_succession need --architecture=causal")

    def n_trials(self, n_events: int) -> int:
        """How many trial runs data of this size gets."""
        return min(self.trials, max(self.trial_events // n_events, 1)) if self.trial_events else self.trials

    @classmethod
    def resolve(cls, overrides: Mapping[str, Any], dataset: str | None = None) -> Self:
        """Each architecture has its own flag file in a preset, and a value that is given is not chosen."""
        is_official = (overrides.get("preset") or ("official" if dataset else "auto")) == "official"
        has_users_alone = overrides.get("nv") == overrides.get("nh") == 0
        needs_paper = is_official or has_users_alone or overrides.keys() & _PAPER_ONLY.keys()
        architecture = overrides.get("architecture", "paper" if needs_paper else "causal")
        implied = {"architecture": architecture} | (_PAPER_ONLY if architecture == "causal" else {})
        if architecture == "causal" and overrides.get("nv") == 0:
            implied["nh"] = CaserSettings.nh  # its presets have only vertical filters
        implied |= {f"choose_{name}": False for name in CHOOSABLE if name in overrides}
        return super().resolve(implied | dict(overrides), dataset)
