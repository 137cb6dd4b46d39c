"""Which data to read, and how. Apart from the readers, so that `--help` need not import pandas."""

import dataclasses
import math
from collections.abc import Iterable, Mapping
from typing import Any

from tfrec.config import Settings, setting
from tfrec.errors import InputError

DATASETS = ("demo", "ml-100k", "ml-1m", "ml-10m", "ml-20m", "ml-latest-small", "douban")
_MAY_BE_OBJECTS = ("rating_scale", "unrated", "event_column", "event_weights", "target_events")


def _as_typed(value: Any) -> str:
    """A number, a collection or a dict, as the text of the flag that means the same."""
    if isinstance(value, Mapping):
        return ",".join(f"{key}:{one}" for key, one in value.items())
    if isinstance(value, Iterable) and not isinstance(value, str):
        return ",".join(map(str, sorted(value) if isinstance(value, set | frozenset) else value))
    return str(value)


def _parts(text: str) -> list[str]:
    return [part.strip() for part in text.split(",")]


def _number(text: str) -> float:
    """NaN for anything but a finite number."""
    try:
        return float(text) if math.isfinite(float(text)) else math.nan
    except ValueError:
        return math.nan


@dataclasses.dataclass(frozen=True, kw_only=True)
class ReadOptions(Settings):
    """How to read a file. Each is needed only where the file itself does not settle it."""

    user_column: str | None = setting(None, "The user column's name, or its number from 1.")
    item_column: str | None = setting(None, "The item column's name or number.")
    rating_column: str | None = setting(None, "The rating or count column's name or number, or none.")
    time_column: str | None = setting(None, "The time column's name or number, or none.")
    feedback: str | None = setting(
        None,
        "What the values are. Unset: told from the column's name and its values.",
        choices=("ratings", "counts", "clicks"),
    )
    sep: str | None = setting(None, "The column separator, such as ';', '::', tab or space.")
    encoding: str | None = setting(None, "The text encoding, where it is not UTF-8 or UTF-16: cp1252, say.")
    decimal: str | None = setting(
        None, "The decimal mark, where 1,234 could be read two ways.", choices=(".", ",")
    )
    time_format: str | None = setting(None, "How dates are spelled, such as '%d/%m/%Y %H:%M'.")
    quote: str | None = setting(
        None,
        "The quotation mark around cells, or none if the file has no quoting.",
        choices=('"', "'", "none"),
    )
    header: bool | None = setting(None, "Whether the first row names the columns.")
    layout: str | None = setting(
        None,
        "One event a row, or one user a line: the user, then their items, oldest first.",
        choices=("events", "sequences"),
    )
    rating_scale: str | None = setting(None, "The lowest and highest rating that can be given, such as 1,5.")
    unrated: str | None = setting(None, "The value that means met but not rated, such as 0, or none.")
    event_column: str | None = setting(None, "The name or number of the column of kinds of event.")
    event_weights: str | None = setting(
        None, "What each kind of event counts for, such as view:1,cart:3,purchase:5."
    )
    target_events: str | None = setting(None, "The kinds of event to predict, such as purchase. Unset: all.")

    def __post_init__(self) -> None:
        for name in _MAY_BE_OBJECTS:
            if getattr(self, name) is not None:
                object.__setattr__(self, name, _as_typed(getattr(self, name)))
        super().__post_init__()
        if self.rating_scale is not None and self.feedback in ("counts", "clicks"):
            raise InputError(
                f"--rating_scale is for ratings, so it cannot go with --feedback={self.feedback}"
            )
        self.scale_ends()
        if (weights := self.weights()) and (unweighted := [k for k in self.targets() if not weights.get(k)]):
            raise InputError(
                f"--target_events names {unweighted[0]!r}, which has no weight in --event_weights"
            )

    def column(self, role: str) -> str | None:
        """What was given for the user, item, rating, time or event column."""
        return getattr(self, f"{role}_column")

    def scale_ends(self) -> tuple[float, float] | None:
        """`rating_scale` as numbers."""
        if self.rating_scale is None:
            return None
        ends = [_number(part) for part in _parts(self.rating_scale)]
        if len(ends) != 2 or not ends[0] < ends[1]:
            raise InputError(
                f"--rating_scale must be the lowest and highest rating, as in 1,5, not {self.rating_scale!r}"
            )
        return ends[0], ends[1]

    def unrated_marks(self) -> list[str]:
        """The values in `unrated`."""
        return [] if self.unrated is None or self.unrated.lower() == "none" else _parts(self.unrated)

    def weights(self) -> dict[str, float]:
        """`event_weights` by kind of event."""
        if self.event_weights is None:
            return {}
        pairs = [part.rpartition(":") for part in _parts(self.event_weights)]
        weights = {kind.strip(): _number(weight) for kind, _, weight in pairs}
        is_sound = len(weights) == len(pairs) and all(
            kind and weight >= 0 for kind, weight in weights.items()
        )
        if not is_sound or not any(weights.values()):
            raise InputError(
                "--event_weights must give each kind of event one weight of 0 or more, such as "
                f"view:1,purchase:5, not {self.event_weights!r}"
            )
        return weights

    def targets(self) -> list[str]:
        """The kinds in `target_events`."""
        return [] if self.target_events is None else _parts(self.target_events)
