"""`Interactions`: who met which item, how they rated it, and when."""

import dataclasses
import hashlib
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse

from tfrec.data.cut import Cut
from tfrec.data.ids import Ids
from tfrec.data.order import follows_item_ids
from tfrec.data.scale import LIKE_ABOVE, STARS, Scale, scale_of

_COLUMNS = ("user", "item", "rating", "time", "weight", "is_target")


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Interactions:
    """Events in row order. `user` and `item` are positions in the catalogues `users` and `items`.

    Attributes:
        rating: Set only where `feedback` is "ratings", since a count says no more than that the event
            happened. It is NaN where the user met the item but did not rate it.
        time: Numbers that put each user's events in order. With `has_dates`, microseconds since 1970.
        dataset: The named set that this is part of, whose published settings models then take.
        notes: How a table was read.
        weight: What each event counts for, above 0 and at most 1, where there are kinds of event.
        is_target: Whether each event is of a kind that is to be predicted. Unset: all are.
        rating_scale: The scale of the whole file, which its parts keep.
        cut: How this was split, if it is a part of a split.
    """

    users: Ids
    items: Ids
    user: np.ndarray
    item: np.ndarray
    rating: np.ndarray | None = None
    time: np.ndarray | None = None
    feedback: str = "clicks"
    dataset: str | None = None
    notes: tuple[str, ...] = ()
    weight: np.ndarray | None = None
    is_target: np.ndarray | None = None
    rating_scale: Scale | None = None
    has_dates: bool = False
    cut: Cut | None = None

    @classmethod
    def of(cls, user: Any, item: Any, rating: Any = None, time: Any = None) -> Self:
        """From clean columns of raw ids. `tfrec.read_interactions` takes anything less certain."""
        users, user = Ids.encode(user)
        items, item = Ids.encode(item)
        rating = None if rating is None else np.asarray(rating, np.float64)
        time = None if time is None else np.asarray(time)
        return cls(users, items, user, item, rating, time, "clicks" if rating is None else "ratings")

    def __len__(self) -> int:
        return len(self.user)

    def __repr__(self) -> str:
        return f"Interactions({self})"

    def __str__(self) -> str:
        return f"{len(self):,} {self.feedback}, {len(self.users):,} users, {len(self.items):,} items"

    @property
    def shape(self) -> tuple[int, int]:
        """Users by items."""
        return len(self.users), len(self.items)

    @cached_property
    def scale(self) -> Scale:
        """The scale of the ratings."""
        if self.rating is None:
            return STARS
        if self.rating_scale is not None:
            return self.rating_scale
        given = self.rating[~np.isnan(self.rating)]
        return scale_of(given) if len(given) else STARS

    def stars(self, scale: Scale) -> np.ndarray:
        """The ratings on `scale` mapped to 1..5. An event with no rating is a 5."""
        if self.rating is None:
            return np.full(len(self), 5, np.float32)
        return np.nan_to_num(scale.to_stars(self.rating), copy=False, nan=5)

    def replace(self, **changes: Any) -> Self:
        """A copy with some fields changed."""
        return dataclasses.replace(self, **changes)

    def take(self, rows: np.ndarray) -> Self:
        """The given rows (indices or a mask), with the same catalogues."""
        columns = {name: getattr(self, name) for name in _COLUMNS}
        return self.replace(**{name: array[rows] for name, array in columns.items() if array is not None})

    def compacted(self) -> Self:
        """Without the catalogue entries that have no event."""
        users, user = np.unique(self.user, return_inverse=True)
        items, item = np.unique(self.item, return_inverse=True)
        return self.replace(
            users=Ids(self.users.values[users]),
            items=Ids(self.items.values[items]),
            user=user.astype(np.int32),
            item=item.astype(np.int32),
        )

    def in_row_order(self) -> Self:
        """With row order as the time order, or as the tie-break where there are times."""
        rank = np.arange(len(self))
        if self.time is not None:
            rank[np.argsort(self.time, kind="stable")] = rank.copy()
        return self.replace(time=rank, has_dates=False)

    def as_clicks(self) -> Self:
        """The same events without their ratings."""
        return self.replace(rating=None, feedback="clicks")

    def rated(self) -> Self:
        """The events that have a rating."""
        if self.rating is None:
            return self.take(np.zeros(len(self), bool))
        is_unrated = np.isnan(self.rating)
        return self.take(~is_unrated) if is_unrated.any() else self

    def likes(self, scale: Scale | None = None) -> Self:
        """The events above 3.5 stars, and those without a rating."""
        return self if self.rating is None else self.take(self.stars(scale or self.scale) > LIKE_ABOVE)

    def targets(self, scale: Scale | None = None) -> Self:
        """The events that a list should find: the likes, of the kinds that are to be predicted."""
        return (self if self.is_target is None else self.take(self.is_target)).likes(scale)

    def pair_keys(self) -> np.ndarray:
        """One int64 an event, equal for the events of one user with one item."""
        return self.user.astype(np.int64) * len(self.items) + self.item

    def is_among(self, other: Interactions) -> np.ndarray:
        """Whether each event's user also meets its item in `other`, which may have other catalogues."""
        user, item = other.users.find(self.users.values), other.items.find(self.items.values)
        user, item = user[self.user], item[self.item]
        keys, others = user.astype(np.int64) * len(other.items) + item, np.sort(other.pair_keys())
        return (user >= 0) & (item >= 0) & (np.append(others, -1)[np.searchsorted(others, keys)] == keys)

    def pair_hashes(self, seed: int = 0) -> np.ndarray:
        """One uint64 an event that depends only on the seed and the text of its user and item."""
        salt = pd.util.hash_array(np.array([seed], np.uint64))
        return pd.util.hash_array(
            pd.util.hash_array(self.users.hashes ^ salt)[self.user] + self.items.hashes[self.item]
        )

    def is_sorted_by_item(self) -> bool:
        """Whether each user's rows follow the item ids, so that row order is no order of events."""
        rows = np.argsort(self.user, kind="stable")
        return follows_item_ids(self.items, self.item, rows, np.diff(self.user[rows]) == 0)

    def has_order(self) -> bool:
        """Whether histories have a real order: by their times or, where those say nothing, by their rows."""
        times_tell = self.time is not None and (self.time < self.last_times()[self.user]).any()
        return bool(times_tell) or not self.is_sorted_by_item()

    def time_order(self, seed: int = 0) -> np.ndarray:
        """Rows by user and then time. Rows with no time go by a hash of `seed`, user and item.

        Equal times keep their row order if each user's rows are in time order, unless they are merely
        sorted by item id. Otherwise they go by the hash, so that shuffling the rows changes nothing.
        """
        keys = self.user.astype(np.int64)
        if self.time is not None:
            rows = np.argsort(self.user, kind="stable")
            if self._rows_settle_ties(rows, self.time[rows]):
                return rows
            moments, rank = np.unique(self.time, return_inverse=True)
            keys = keys * len(moments) + rank
            seed = 0
        shuffled = np.argsort(self.pair_hashes(seed))
        return shuffled[np.argsort(keys[shuffled], kind="stable")]

    def _rows_settle_ties(self, rows: np.ndarray, times: np.ndarray) -> bool:
        same_user = np.diff(self.user[rows]) == 0
        if (same_user & (times[1:] < times[:-1])).any():
            return False
        is_tie = same_user & (times[1:] == times[:-1])
        return not (is_tie.any() and follows_item_ids(self.items, self.item, rows, is_tie))

    def last_times(self) -> np.ndarray:
        """Each user's latest time; empty where there are no times."""
        if self.time is None:
            return np.empty(0)
        latest = np.full(len(self.users), self.time.min())
        np.maximum.at(latest, self.user, self.time)
        return latest

    def merged(self) -> Self:
        """One event a pair, sorted by user and item.

        A repeated pair keeps its first time, its largest weight and its latest rating. Ratings given at the
        same time, or with no time, are averaged.
        """
        keys = self.pair_keys()
        if (keys[1:] > keys[:-1]).all():
            return self
        order = np.argsort(keys)
        events = self.take(order)
        is_first = np.diff(keys[order], prepend=-1) > 0
        if is_first.all():
            return events
        starts = np.flatnonzero(is_first)
        rules = {"time": np.minimum, "weight": np.maximum, "is_target": np.logical_or}
        combined = {
            name: rule.reduceat(column, starts)
            for name, rule in rules.items()
            if (column := getattr(events, name)) is not None
        }
        if events.rating is not None:
            combined["rating"] = _latest_ratings(events.rating, events.time, is_first)
        return events.take(starts).replace(**combined)

    def matrix(self, values: np.ndarray | None = None) -> sparse.csr_array:
        """Users by items, holding `values` (zeros included), or else 1 for each pair that met."""
        data = np.ones(len(self), np.float32) if values is None else values
        matrix = sparse.csr_array((data, (self.user, self.item)), shape=self.shape)
        if values is None:
            matrix.data[:] = 1
        return matrix

    def to_frame(self) -> pd.DataFrame:
        """Columns user, item and, where known, rating and timestamp."""
        columns = {
            "user": self.users.values[self.user],
            "item": self.items.values[self.item],
            "rating": self.rating,
            "timestamp": np.asarray(self.time, "M8[us]") if self.has_dates else self.time,
        }
        return pd.DataFrame({name: column for name, column in columns.items() if column is not None})

    def fingerprint(self) -> str:
        """A digest of the events, to tell whether data has changed."""
        digest = hashlib.sha256(self.pair_hashes().data)
        for column in (self.rating, self.time, self.weight, self.is_target):
            digest.update(b"" if column is None else column.tobytes())
        return digest.hexdigest()


def _latest_ratings(rating: np.ndarray, time: np.ndarray | None, is_first: np.ndarray) -> np.ndarray:
    """For each run of rows that starts at `is_first`, the mean of its latest ratings; NaN if it has none."""
    pair, counts = np.cumsum(is_first) - 1, ~np.isnan(rating)
    if time is not None:
        latest = np.maximum.reduceat(np.where(counts, time, time.min()), np.flatnonzero(is_first))
        counts &= time == latest[pair]
    with np.errstate(invalid="ignore"):
        return np.bincount(pair, np.where(counts, rating, 0)) / np.bincount(pair, counts)
