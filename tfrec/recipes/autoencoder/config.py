"""tfrec's own settings for GLocal-K and AutoRec."""

import dataclasses
from typing import Any, ClassVar

from tfrec.config import Settings, setting
from tfrec.errors import InputError


@dataclasses.dataclass(frozen=True, kw_only=True)
class AutoencoderRecipe(Settings):
    """The defaults leave the papers' weights and ratings as they are; the presets turn these on.

    A model's config joins these to its paper's settings and to `ModelConfig`.
    """

    # The settings of a network's first stage alone, with no later one.
    first_stage: ClassVar[dict[str, Any]] = {}
    width: ClassVar[str]  # the setting that gives the hidden layers' size
    # What a companion takes from the main network's settings.
    inherited: ClassVar[tuple[str, ...]] = ("seed", "validation", "optimizer", "corrections")

    centre: bool = setting(
        False,
        "Learn what user and item biases leave over, with a centred sigmoid and penalised output biases.",
    )
    two_channels: bool = setting(
        False, "Feed each rating as two inputs: its distances from 1 and from 5 stars."
    )
    mask_only: bool = setting(False, "Feed only who rated what. The ratings are still the targets.")
    row_scaling: float = setting(
        0.0, "Divide each row's inputs by its number of ratings to this power.", low=0, high=1
    )
    lambda_hidden: float = setting(1.0, "Multiplies the weight penalty of the hidden layers alone.", low=0)
    lambda_scale: float = setting(
        1.0, "Multiplies the weight penalty.", above=0, search=(0.5, 0.7, 1.0, 1.4, 2.0, 3.0, 5.0, 8.0)
    )
    validation: float = setting(
        0.0,
        "The share of the training ratings on which trial runs choose the epochs and the blend; 0 for none.",
        low=0,
        high=0.5,
    )
    patience: int = setting(
        4, "A trial run stops after this many epochs without a gain. 0 keeps every epoch.", low=0
    )
    choose_lambda: bool = setting(False, "Let the trial runs move lambda_scale up or down while that gains.")
    choose_inputs: bool = setting(
        False, "Let a trial run switch to mask_only, in one channel, if that gains."
    )
    average: bool = setting(False, "Keep a running average of each stage's later epochs, not its last one.")
    n_members: int = setting(1, "How many networks from different starts are averaged.", low=1)
    companions: tuple[str, ...] | None = setting(None, "Blend in the main network of each of these presets.")
    rank_by: str = setting(
        "likes",
        "What orders lists: the chance that the user meets and likes an item, or the predicted rating.",
        choices=("likes", "rating"),
    )
    min_support: int | None = setting(
        None,
        "The fewest ratings of a recommended item. Unset: 2 events, but with --rank_by=rating half the mean, "
        "within 2 to 20.",
        low=1,
    )

    def parts(self: Any) -> dict[str, Any]:
        """The settings of each kind of network in the blend. None is wider than the main one."""
        shared = {name: getattr(self, name) for name in self.inherited}
        parts = {"main": self}
        for name in self.companions or ():
            own = self.resolve(shared | {"preset": name})
            narrower: dict[str, Any] = {self.width: min(getattr(one, self.width) for one in (own, self))}
            parts[name] = dataclasses.replace(own, **narrower)
        return parts

    def __post_init__(self: Any) -> None:
        super().__post_init__()
        if unknown := set(self.companions or ()) - set(self.presets()):
            raise InputError(f"--companions takes some of {', '.join(self.presets())}, not {min(unknown)!r}")
