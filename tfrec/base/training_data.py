"""What a fitted model remembers of its training data."""

import dataclasses
from typing import Any, Self

import numpy as np

from tfrec.data.extent import Extent
from tfrec.data.ids import Ids
from tfrec.data.interactions import Interactions
from tfrec.data.recency import recent_counts
from tfrec.data.scale import Scale
from tfrec.storage import prefixed, under

_SAVED_FIELDS = ("user", "item", "rating", "weight", "feedback", "dataset")


def popularity(seen: Interactions) -> np.ndarray:
    """The share of users who like each item, from one event for each pair."""
    return np.bincount(seen.likes().item, minlength=len(seen.items)) / len(seen.users)


def _latest_of_each_pair(events: Interactions) -> Interactions:
    """So that one user's many repeats do not make an item popular."""
    assert events.time is not None
    pairs = events.as_clicks().replace(time=-events.time).merged()
    return pairs.replace(time=-pairs.time)  # type: ignore[operator]


def _popular_now(events: Interactions, seen: Interactions) -> np.ndarray:
    targets = events.targets(seen.scale)
    if not (events.has_dates and len(targets)):
        return popularity(seen)
    return recent_counts(_latest_of_each_pair(targets)) / len(seen.users)


@dataclasses.dataclass(frozen=True)
class TrainingData:
    """Enough to leave out seen items, to rank by popularity, and to refuse a test on trained events.

    Attributes:
        seen: One event for each pair of a user and an item, without its time.
        scale: The scale of the ratings.
        last_times: Each user's latest time; empty where there were no times.
        has_dates: Whether those are calendar times, in microseconds.
        popular_now: What ranks items for unknown users. Where there are dates, recent likes count most.
        extent: How many events, users and items there were, and how recent.
    """

    seen: Interactions
    scale: Scale
    last_times: np.ndarray
    has_dates: bool
    popular_now: np.ndarray
    extent: Extent

    @classmethod
    def of(cls, events: Interactions, scale: Scale | None = None) -> Self:
        """From all the events that the model knows."""
        scale, pairs = scale or events.scale, events.merged()
        fields = {name: getattr(pairs, name) for name in _SAVED_FIELDS}
        seen = Interactions(pairs.users, pairs.items, **fields, rating_scale=scale)
        return cls(
            seen, scale, events.last_times(), events.has_dates, _popular_now(events, seen), Extent.of(events)
        )

    def state(self) -> dict[str, Any]:
        """As arrays and JSON values."""
        return {
            "users": self.seen.users.to_json(),
            "items": self.seen.items.to_json(),
            "scale": self.scale,
            "last_times": self.last_times,
            "has_dates": self.has_dates,
            "popular_now": self.popular_now,
            "extent": dataclasses.asdict(self.extent),
            **prefixed("seen", {name: getattr(self.seen, name) for name in _SAVED_FIELDS}),
        }

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        """The inverse of `state`."""
        scale = Scale(*state["scale"])
        seen = Interactions(
            Ids(state["users"]), Ids(state["items"]), **under("seen", state), rating_scale=scale
        )
        return cls(
            seen,
            scale,
            state["last_times"],
            state["has_dates"],
            state["popular_now"],
            Extent(**state["extent"]),
        )
