"""Asking a `Recommender` about many users, a batch at a time."""

import dataclasses
from collections.abc import Iterator

import numpy as np
import tensorflow as tf

from tfrec.scoring.recommender import Recommender, Scores

_SCORES_A_BATCH, _MOST_SCORES_A_BATCH = 2**22, 2**25
_EVENTS_A_BATCH = 2**17
_PAIRS_A_BATCH = 2**12


def users_a_batch(n_items: int) -> int:
    """The most users whose scores are held at once."""
    fewest = int(np.clip(_MOST_SCORES_A_BATCH // n_items, 1, 128))
    return max(_SCORES_A_BATCH // n_items, fewest)


@dataclasses.dataclass(frozen=True)
class Queries:
    """Catalogue positions of users and, if given, their histories: query q has `bounds[q]:bounds[q + 1]`."""

    users: np.ndarray
    bounds: np.ndarray | None = None
    items: np.ndarray = dataclasses.field(default_factory=lambda: np.empty(0, np.int32))
    stars: np.ndarray = dataclasses.field(default_factory=lambda: np.empty(0, np.float32))

    def scores(
        self, recommender: Recommender, ceiling: tf.Tensor | None = None, include_seen: bool | None = None
    ) -> Iterator[tuple[slice, Scores]]:
        """The queries of each batch, and their scores. What is unset is as the model was trained."""
        include_seen = recommender.include_seen if include_seen is None else bool(include_seen)
        ceiling = recommender.ceilings.default.read_value() if ceiling is None else ceiling
        limits = ceiling, tf.constant([include_seen])
        for batch in self.batches(recommender.n_items):
            if self.bounds is None:
                yield batch, recommender.run_users(self.users[batch], *limits)
            else:
                history = self._padded(self.bounds[batch.start : batch.stop + 1], recommender.n_items)
                yield batch, recommender.run_histories(self.users[batch], *history, *limits)

    def batches(self, n_items: int) -> Iterator[slice]:
        """A batch's histories are padded to its longest, so a long history gets few others beside it."""
        most, start = min(users_a_batch(n_items), 1024 if self.bounds is None else 256), 0
        while start < len(self.users):
            size = min(most, len(self.users) - start)
            if self.bounds is not None:
                widths = np.maximum.accumulate(np.diff(self.bounds[start : start + size + 1]))
                size = max(int((widths * np.arange(1, size + 1) <= _EVENTS_A_BATCH).sum()), 1)
            yield slice(start, start + size)
            start += size

    def _padded(self, bounds: np.ndarray, padding: int) -> tuple[np.ndarray, np.ndarray]:
        lengths, own = np.diff(bounds), slice(bounds[0], bounds[-1])
        filled = np.arange(lengths.max()) < lengths[:, None]
        items, stars = np.full(filled.shape, padding, np.int32), np.zeros(filled.shape, np.float32)
        items[filled], stars[filled] = self.items[own], self.stars[own]
        return items, stars


def pair_scores(
    recommender: Recommender, users: np.ndarray, items: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The score of each pair of catalogue positions, and whether the model knows the pair's ids."""
    scores, known = np.empty(len(users), np.float32), np.empty(len(users), bool)
    order = np.argsort(users, kind="stable")  # a scorer works once for each user in a batch
    for start in range(0, len(users), _PAIRS_A_BATCH):
        batch = order[start : start + _PAIRS_A_BATCH]
        scores[batch], known[batch] = recommender.run_pairs(users[batch], items[batch])
    return scores, known
