"""`Interactions`: who met which item, how they rated it, and when."""

import dataclasses
import hashlib
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from scipy import sparse

from tfrec.data.ids import Ids

LIKE_ABOVE = 3.5  # stars


class Scale(NamedTuple):
    """The lowest and highest rating. Models work in stars: this range mapped to 1..5."""

    low: float
    high: float

    @property
    def star(self) -> float:
        """The size of one star, in the ratings' own units."""
        return (self.high - self.low) / 4 or 1.0

    def to_stars(self, ratings: np.ndarray) -> np.ndarray:
        """Rounded, so that rescaled ratings give the same bits and so the same model."""
        return np.round(5 - (self.high - ratings) / self.star, 6).astype(np.float32)


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Interactions:
    """Events in row order. `user` and `item` are positions in the catalogues `users` and `items`.

    `rating` is set only where `feedback` is "ratings": a count says no more than that the event happened.
    `dataset` names the named set that this is part of, whose published settings models then take.
    `notes` say how a table was read.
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
        """The range of the ratings."""
        if self.rating is None:
            return Scale(1.0, 5.0)
        return Scale(float(self.rating.min()), float(self.rating.max()))

    def stars(self, scale: Scale) -> np.ndarray:
        """The ratings on `scale` mapped to 1..5. An event with no rating is a 5."""
        return np.full(len(self), 5, np.float32) if self.rating is None else scale.to_stars(self.rating)

    def replace(self, **changes: Any) -> Self:
        """A copy with some fields changed."""
        return dataclasses.replace(self, **changes)

    def take(self, rows: np.ndarray) -> Self:
        """The given rows (indices or a mask), with the same catalogues."""
        columns = {name: getattr(self, name) for name in ("user", "item", "rating", "time")}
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
        return self.replace(time=rank)

    def as_clicks(self) -> Self:
        """The same events without their ratings."""
        return self.replace(rating=None, feedback="clicks")

    def likes(self, scale: Scale | None = None) -> Self:
        """The events above 3.5 stars; all of them where there are no ratings."""
        if self.rating is None:
            return self
        return self.take((scale or self.scale).to_stars(self.rating) > LIKE_ABOVE)

    def pair_keys(self) -> np.ndarray:
        """One int64 an event, equal for the events of one user with one item."""
        return self.user.astype(np.int64) * len(self.items) + self.item

    def pair_hashes(self, seed: int = 0) -> np.ndarray:
        """One uint64 an event that depends only on the seed and the text of its user and item."""
        salt = pd.util.hash_array(np.array([seed], np.uint64))
        return pd.util.hash_array(
            pd.util.hash_array(self.users.hashes ^ salt)[self.user] + self.items.hashes[self.item]
        )

    def time_order(self, seed: int = 0) -> np.ndarray:
        """Rows by user and then time. Ties, and rows with no time, go by a hash of user and item."""
        keys = self.user.astype(np.int64)
        if self.time is not None:
            moments, rank = np.unique(self.time, return_inverse=True)
            keys = keys * len(moments) + rank
            seed = 0
        shuffled = np.argsort(self.pair_hashes(seed))
        return shuffled[np.argsort(keys[shuffled], kind="stable")]

    def last_times(self) -> np.ndarray:
        """Each user's latest time; empty where there are no times."""
        if self.time is None:
            return np.empty(0)
        latest = np.full(len(self.users), self.time.min())
        np.maximum.at(latest, self.user, self.time)
        return latest

    def merged(self) -> Self:
        """One event a pair, sorted by user and item.

        A repeated pair keeps its first time and its latest rating. Ratings given at the same time, or
        with no time, are averaged.
        """
        keys = self.pair_keys()
        if (keys[1:] > keys[:-1]).all():
            return self
        order = np.argsort(keys)
        events = self.take(order)
        is_first = np.diff(keys[order], prepend=-1) > 0
        if is_first.all():
            return events
        starts, pair = np.flatnonzero(is_first), np.cumsum(is_first) - 1
        pairs = events.take(starts)
        latest = np.ones(len(events))
        if events.time is not None:
            latest *= events.time == np.maximum.reduceat(events.time, starts)[pair]
            pairs = pairs.replace(time=np.minimum.reduceat(events.time, starts))
        if events.rating is not None:
            pairs = pairs.replace(
                rating=np.bincount(pair, events.rating * latest) / np.bincount(pair, latest)
            )
        return pairs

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
            "timestamp": self.time,
        }
        return pd.DataFrame({name: column for name, column in columns.items() if column is not None})

    def fingerprint(self) -> str:
        """A digest of the events, to tell whether data has changed."""
        digest = hashlib.sha256(self.pair_hashes().data)
        for column in (self.rating, self.time):
            digest.update(b"" if column is None else column.tobytes())
        return digest.hexdigest()
