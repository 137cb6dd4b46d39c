"""What tfrec adds to EASE, as plain values: how events become inputs, and how the inputs are weighted."""

import dataclasses
from typing import Any, Self

import numpy as np
from scipy import sparse

from tfrec.data.interactions import Interactions
from tfrec.data.recency import recent_counts
from tfrec.data.scale import LIKE_ABOVE
from tfrec.models.easer.training import ease
from tfrec.recipes.easer.sparse_ease import sparse_ease

type Weights = np.ndarray | sparse.csr_array

DISLIKE_UP_TO = 2.5  # stars
_PRIOR_RECENT_EVENTS = 3  # hold a rare item's season near 1


@dataclasses.dataclass(frozen=True)
class Recipe:
    """The settings of `EASERConfig` with these names, once all are decided. The defaults are plain EASE."""

    lambda_b: float
    dislike: float = 0.0
    interest: float = 0.0
    user_damping: float = 0.0
    count_penalty: float = 0.0
    succession: float = 0.0
    recency: float = 0.0
    season: float = 0.0
    repeats: float = 0.0

    def changed(self, **changes: Any) -> Self:
        """With other values."""
        return dataclasses.replace(self, **changes)

    def for_solve(self) -> Self:
        """Without the values that need no new solve."""
        return self.changed(succession=0.0, recency=0.0, season=0.0, repeats=0.0)

    def levels(self) -> np.ndarray:
        """The inputs for a low rating, a middling one and a like."""
        return np.array([self.interest / 2 - self.dislike, self.interest, 1], np.float32)

    def inputs(self, pairs: Interactions) -> np.ndarray:
        """The entry of X for each pair."""
        stars = pairs.stars(pairs.scale)
        inputs = self.levels()[(stars > DISLIKE_UP_TO).astype(np.int8) + (stars > LIKE_ABOVE)]
        return inputs if pairs.weight is None else inputs * pairs.weight.astype(np.float32)

    def fading(self, ages: Any) -> Any:
        """What an input counts for, `ages` events ago. It takes an array or a tensor."""
        return 1 / (1 + ages * self.recency)

    def seasons(self, events: Interactions) -> np.ndarray:
        """Multiplies each item's score: its share of recent events over its share of all, to a power."""
        recent, counts = recent_counts(events), np.bincount(events.item, minlength=len(events.items))
        expected = counts * recent.sum() / len(events)
        ratios = (recent + _PRIOR_RECENT_EVENTS) / (expected + _PRIOR_RECENT_EVENTS)
        return (ratios**self.season).astype(np.float32)

    def solve(self, X: sparse.csr_array, n_neighbours: int) -> Weights:
        """B: dense if `n_neighbours` is 0, and else with that many entries in a column.

        It minimises |W (X - X B)|^2 + sum_i p_i |B_i|^2, where W weighs users and p_i is item i's penalty.
        That is plain EASE, with a penalty of 1, on W X / sqrt(p), whose solution is sqrt(p) B / sqrt(p).
        """

        def plain(X: sparse.csr_array, ridge: float) -> Weights:
            return sparse_ease(X, ridge, n_neighbours) if n_neighbours else ease(X, ridge)

        if not (self.user_damping or self.count_penalty):
            return plain(X, self.lambda_b)
        lengths = np.diff(X.indptr)
        user_weights = np.repeat(np.maximum(lengths, 1) ** -self.user_damping, lengths)
        values = X.data * np.sqrt(user_weights / user_weights.mean())
        counts = np.bincount(X.indices, values**2, X.shape[1])
        roots = np.sqrt(self.lambda_b + self.count_penalty * counts).astype(np.float32)
        values = (values / roots[X.indices]).astype(np.float32)
        B = plain(sparse.csr_array((values, X.indices, X.indptr), X.shape), 1.0)
        if isinstance(B, np.ndarray):
            B *= roots
            B /= roots[:, None]
        else:
            B.data *= roots[B.indices]
            B.data /= np.repeat(roots, np.diff(B.indptr))
        return B


def with_successions(B: Weights, S: sparse.csr_array, weight: float) -> Weights:
    """B + weight S. A dense B is changed in place."""
    if not isinstance(B, np.ndarray):
        return B + np.float32(weight) * S
    entries = S.tocoo()
    B[entries.row, entries.col] += weight * entries.data
    return B
