"""How much a model's training data held, and how recent it was."""

import dataclasses
from typing import Self

import numpy as np

from tfrec.data.interactions import Interactions
from tfrec.data.periods import date_of

_MOST_SHRINKING = 2
_EARLY, _LATE = 0.01, 0.99  # quantiles of the times, so that a few wrong dates decide nothing
_DAY = 86_400 * 10**6
_CLEAR_SHARE = 0.005  # of the span from early to late; older data added to a file moves `late` about that far


@dataclasses.dataclass(frozen=True)
class Extent:
    """`early` and `late` are percentiles 1 and 99 of the dates, in microseconds, where there are any."""

    events: int
    users: int
    items: int
    early: int | None = None
    late: int | None = None

    @classmethod
    def of(cls, data: Interactions) -> Self:
        """The extent of these events."""
        users, items = (int(np.count_nonzero(np.bincount(ids))) for ids in (data.user, data.item))
        if data.time is None or not data.has_dates or not len(data):
            return cls(len(data), users, items)
        early = np.quantile(data.time, _EARLY, method="higher")
        return cls(len(data), users, items, int(early), int(np.quantile(data.time, _LATE, method="lower")))

    def shortfalls(self, other: Extent) -> list[str]:
        """In what this clearly knows less than `other`, in words."""
        found = [
            f"it knew {getattr(other, name):,} {name}, and this one knows {getattr(self, name):,}"
            for name in ("events", "users", "items")
            if getattr(other, name) > _MOST_SHRINKING * getattr(self, name)
        ]
        if self.late is not None and other.late is not None and other.early is not None:
            clearly = max(_DAY, _CLEAR_SHARE * (other.late - other.early))
            if other.late - self.late > clearly:
                theirs, ours = (date_of(late - late % _DAY) for late in (other.late, self.late))
                found.append(f"its data reaches {theirs}, and this one's only {ours}")
        return found
