"""Caser's training examples: windows over each user's history, and negatives for them."""

import numpy as np
from scipy import sparse

from tfrec.data.interactions import Interactions
from tfrec.data.splits import positions
from tfrec.sparse.compiled import kernel


class Windows:
    """Every run of `L + T` items of a user; one run, padded on the left, for a shorter history.

    `events` are sorted by user and time. Items are numbered from 1 here, and 0 is padding.
    With `short`, runs with at least one input item count too.
    A window is stored as the place where it ends, so memory does not grow with `L` or `T`.
    """

    def __init__(self, events: Interactions, L: int, T: int, short: bool = False) -> None:
        self.L, self.T = L, T
        self._items = events.item + 1
        self._starts = np.searchsorted(events.user, np.arange(len(events.users) + 1))
        place, count = positions(events.user)
        self._ends = np.flatnonzero(place + 1 >= np.minimum(count, (1 if short else L) + T)) + 1
        self.users = events.user[self._ends - 1]

    def __len__(self) -> int:
        return len(self._ends)

    def _before(self, ends: np.ndarray, users: np.ndarray, length: int) -> np.ndarray:
        places = ends[..., None] + np.arange(-length, 0)
        return self._items.take(places, mode="clip") * (places >= self._starts[users][..., None])

    def take(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Users [...], input items [..., L] and targets [..., T] of the windows `rows`."""
        users = self.users[rows]
        items = self._before(self._ends[rows], users, self.L + self.T)
        return users, items[..., : self.L], items[..., self.L :]

    def last_sequences(self) -> np.ndarray:
        """Each user's last `L` items: [users, L]."""
        return self._before(self._starts[1:], np.arange(len(self._starts) - 1), self.L)


@kernel
def _skip_seen(nth: np.ndarray, starts: np.ndarray, stops: np.ndarray, unseen_before: np.ndarray) -> None:
    for row in range(len(nth)):
        own = unseen_before[starts[row] : stops[row]]
        for place in range(nth.shape[1]):
            nth[row, place] += np.searchsorted(own, nth[row, place], "right")


class NegativeSampler:
    """Draws uniformly from the items that a user has not met, exactly and without rejection."""

    def __init__(self, seen: sparse.csr_array) -> None:
        counts = np.diff(seen.indptr)
        # Items that nobody met are never ranked, so they are not worth a draw either.
        self._pool, item = np.unique(seen.indices, return_inverse=True)
        self._starts, self._n_unseen = seen.indptr, len(self._pool) - counts
        # For each seen item, how many unseen ones come before it.
        self._unseen_before = (item - positions(np.repeat(np.arange(len(counts)), counts))[0]).astype(
            np.int32
        )

    def draw(self, users: np.ndarray, n: int, rng: np.random.Generator) -> np.ndarray:
        """[len(users), n] items numbered from 1; padding for a user who has met them all."""
        n_unseen = self._n_unseen[users, None]
        nth = (rng.random((len(users), n)) * n_unseen).astype(np.int32)
        _skip_seen(nth, self._starts[users], self._starts[users + 1], self._unseen_before)
        return (self._pool.take(nth, mode="clip") + 1).astype(np.int32) * (n_unseen > 0)
