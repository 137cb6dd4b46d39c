"""Asking a `Recommender` about many users, a batch at a time."""

import dataclasses
from collections.abc import Iterator

import numpy as np
import tensorflow as tf

from tfrec.scoring.recommender import Recommender, Scores

_SCORES_A_BATCH = 2**22
_PAIRS_A_BATCH = 2**12


@dataclasses.dataclass(frozen=True)
class Queries:
    """Catalogue positions of users and, if given, their histories: query q has `bounds[q]:bounds[q + 1]`."""

    users: np.ndarray
    bounds: np.ndarray | None = None
    items: np.ndarray = dataclasses.field(default_factory=lambda: np.empty(0, np.int32))
    stars: np.ndarray = dataclasses.field(default_factory=lambda: np.empty(0, np.float32))

    def scores(
        self, recommender: Recommender, allowed: np.ndarray, include_seen: bool = False
    ) -> Iterator[tuple[slice, Scores]]:
        """The queries of each batch, and their scores."""
        size = min(max(_SCORES_A_BATCH // recommender.n_items, 128), 1024 if self.bounds is None else 256)
        limits = tf.constant(recommender.ceiling(allowed)), tf.constant(include_seen)
        for start in range(0, len(self.users), size):
            batch = slice(start, min(start + size, len(self.users)))
            if self.bounds is None:
                yield batch, recommender.run_users(self.users[batch], *limits)
                continue
            bounds = self.bounds[start : batch.stop + 1]
            lengths = np.diff(bounds)
            filled = np.arange(lengths.max()) < lengths[:, None]
            items, stars = (
                np.full(filled.shape, recommender.n_items, np.int32),
                np.zeros(filled.shape, np.float32),
            )
            items[filled], stars[filled] = (
                self.items[bounds[0] : bounds[-1]],
                self.stars[bounds[0] : bounds[-1]],
            )
            yield batch, recommender.run_histories(self.users[batch], items, stars, *limits)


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
