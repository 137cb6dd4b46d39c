"""The metrics, on arrays. Each gives one value a user, so that results carry their uncertainty."""

import numbers
from collections.abc import Iterable

import numpy as np
import pandas as pd

from tfrec.data.splits import positions
from tfrec.errors import InputError
from tfrec.evaluation import CUTOFFS
from tfrec.scoring.scorer import FLOOR
from tfrec.sparse.compiled import kernel
from tfrec.sparse.threads import over_rows

# What the papers report is given whatever the cutoffs are.
_PRECISION_AT, _RECALL_AT, _NDCG_AT = (1, 5, 10), (1, 5, 10, 20, 50), (10, 100)
_BLOCK = 256  # in items


def rating_ndcg(users: np.ndarray, items: np.ndarray, predicted: np.ndarray, stars: np.ndarray) -> np.ndarray:
    """GLocal-K's NDCG by user: over their test items, gain 2^stars - 1, ties in item order; NaN under two."""
    gains = 2 ** stars.astype(np.float64) - 1

    def dcg(order: np.ndarray) -> np.ndarray:
        return np.bincount(users[order], gains[order] / np.log2(positions(users[order])[0] + 2))

    found, best = dcg(np.lexsort((items, -predicted, users))), dcg(np.lexsort((-stars, users)))
    return np.divide(
        found, best, out=np.full(len(best), np.nan), where=(np.bincount(users) >= 2) & (best > 0)
    )


def rating_errors(
    users: np.ndarray, items: np.ndarray, predicted: np.ndarray, stars: np.ndarray
) -> dict[str, float]:
    """RMSE, MAE and NDCG of predictions in stars, clipped to 1..5."""
    predicted = predicted.clip(1, 5)
    errors = predicted.astype(np.float64) - stars
    ndcg = pd.Series(rating_ndcg(users, items, predicted, stars)).mean()
    return {
        "rmse": float(np.sqrt(np.mean(errors**2))),
        "mae": float(np.abs(errors).mean()),
        "ndcg": float(ndcg),
    }


@kernel
def _count_better(
    first: int, last: int, bounds: np.ndarray, scores: np.ndarray, targets: np.ndarray, ranks: np.ndarray
) -> None:
    for row in range(first, last):
        for place in range(bounds[row], bounds[row + 1]):
            item = targets[place]
            if item < scores.shape[1] and scores[row, item] > np.float32(FLOOR):
                own, rank = scores[row, item], np.int32(1)
                earlier, later = scores[row, :item], scores[row, item:]
                for other in range(len(earlier)):
                    rank = np.int32(rank + (earlier[other] >= own))
                for other in range(len(later)):
                    rank = np.int32(rank + (later[other] > own))
                ranks[place] = rank


def target_ranks(scores: np.ndarray, bounds: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """The rank from 1 of the items `targets[bounds[r]:bounds[r + 1]]` in row r; infinite for those left out.

    Counting the better items needs no sort. Ties go as in a top-k list.
    """
    ranks = np.full(len(targets), np.inf)
    over_rows(_count_better, bounds * (scores.shape[1] / 1000), bounds, scores, targets, ranks)
    return ranks


@kernel
def _insert_best(first: int, last: int, scores: np.ndarray, best: np.ndarray, top: np.ndarray) -> None:
    for row in range(first, last):
        for start in range(0, scores.shape[1], _BLOCK):
            # Most blocks hold nothing for the list, and counting finds that out with vector instructions.
            block, bar, n_above = scores[row, start : start + _BLOCK], best[row, -1], np.int32(0)
            for offset in range(len(block)):
                n_above = np.int32(n_above + (block[offset] > bar))
            for offset in range(len(block) if n_above else 0):
                if block[offset] > best[row, -1]:
                    place = top.shape[1] - 1
                    while place and block[offset] > best[row, place - 1]:
                        best[row, place], top[row, place] = best[row, place - 1], top[row, place - 1]
                        place -= 1
                    best[row, place], top[row, place] = block[offset], start + offset


def top_items(scores: np.ndarray, k: int) -> np.ndarray:
    """[rows, k]: each row's best items, in the order of `target_ranks`. A list that runs out ends with -1."""
    best, top = np.full((len(scores), k), np.float32(FLOOR), scores.dtype), np.full((len(scores), k), -1)
    over_rows(_insert_best, np.arange(len(scores) + 1) * (scores.shape[1] / 1000), scores, best, top)
    return top


def checked_cutoffs(cutoffs: int | Iterable[int]) -> tuple[int, ...]:
    """`cutoffs` as a tuple of list lengths."""
    lengths = tuple(cutoffs) if isinstance(cutoffs, Iterable) else (cutoffs,)
    if not all(isinstance(k, numbers.Integral) and k >= 1 for k in lengths):
        raise InputError(f"cutoffs must be whole numbers of at least 1, not {cutoffs!r}")
    return tuple(map(int, lengths))


def ranking_metrics(users: np.ndarray, ranks: np.ndarray, cutoffs: Iterable[int] = CUTOFFS) -> pd.DataFrame:
    """A row a user, from the rank of each target. `users` are sorted, and numbered from 0 without gaps."""
    ranks = ranks[np.lexsort((ranks, users))]
    place, _ = positions(users)
    n_targets, first_rank = np.bincount(users), ranks[place == 0]
    gain, ideal_gain = 1 / np.log2(ranks + 1), 1 / np.log2(place + 2)
    precision_at, recall_at, ndcg_at = (
        sorted({*usual, *cutoffs}) for usual in (_PRECISION_AT, _RECALL_AT, _NDCG_AT)
    )
    hits = {k: np.bincount(users, ranks <= k) for k in {*precision_at, *recall_at}}

    def ndcg(k: int) -> np.ndarray:
        return np.bincount(users, gain * (ranks <= k)) / np.bincount(users, ideal_gain * (place < k))

    return pd.DataFrame(
        {
            **{f"precision@{k}": hits[k] / k for k in precision_at},
            **{f"recall@{k}": hits[k] / n_targets for k in recall_at},
            **{f"capped_recall@{k}": hits[k] / np.minimum(n_targets, k) for k in recall_at},
            **{f"ndcg@{k}": ndcg(k) for k in ndcg_at},
            **{f"hit@{k}": (first_rank <= k).astype(float) for k in sorted(cutoffs)},
            "mrr": 1 / first_rank,
            "map": np.bincount(users, (place + 1) / ranks) / n_targets,
        }
    )
