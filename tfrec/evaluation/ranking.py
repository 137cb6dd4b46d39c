"""Ranking targets among all items, a batch of users at a time."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np
import pandas as pd
from scipy import sparse

from tfrec.evaluation import metrics
from tfrec.scoring.scorer import FLOOR

COVERAGE_AT = 10
_SCORES_A_BATCH = 2**23

# Which of the users each batch is, and their scores [users, items] with `FLOOR` for what is left out.
type Batches = Iterable[tuple[slice, np.ndarray]]


def batches_of(
    scores_of: Callable[[np.ndarray], np.ndarray],
    users: np.ndarray,
    seen: sparse.csr_array,
    include_seen: bool,
) -> Iterator[tuple[slice, np.ndarray]]:
    """`Batches` from a function whose results may be changed. Items that nobody has `seen` are left out."""
    size, unmet = max(_SCORES_A_BATCH // seen.shape[1], 1), np.flatnonzero(seen.sum(0) == 0)
    for start in range(0, len(users), size):
        batch = slice(start, min(start + size, len(users)))
        scores = scores_of(users[batch])
        scores[:, unmet] = np.float32(FLOOR)
        if not include_seen:
            scores[seen[users[batch]].nonzero()] = np.float32(FLOOR)
        yield batch, scores


def rank_targets(
    batches: Batches, row: np.ndarray, items: np.ndarray, listed: set[int] | None = None
) -> np.ndarray:
    """The rank of each target, given its user's `row` among all batches, in rising order, and its item.

    The items in anyone's first `COVERAGE_AT` places are added to `listed`.
    """
    bounds, ranks = np.append(0, np.cumsum(np.bincount(row))), np.empty(len(row))
    for batch, scores in batches:
        own = slice(bounds[batch.start], bounds[batch.stop])
        ranks[own] = metrics.target_ranks(
            scores, bounds[batch.start : batch.stop + 1] - own.start, items[own]
        )
        if listed is not None:
            top = metrics.top_items(scores, COVERAGE_AT)
            listed.update(pd.unique(top[top >= 0]).tolist())
    return ranks
