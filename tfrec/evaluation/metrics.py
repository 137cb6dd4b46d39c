"""The metrics, on arrays. Each gives one value a user, so that results carry their uncertainty."""

import numba
import numpy as np
import pandas as pd

from tfrec.data.splits import positions
from tfrec.scoring.scorer import FLOOR
from tfrec.sparse.threads import over_rows

PRECISION_AT, RECALL_AT, NDCG_AT = (1, 5, 10), (1, 5, 10, 20, 50), (10, 100)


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


@numba.njit(nogil=True, cache=True)
def _count_better(
    first: int, last: int, bounds: np.ndarray, scores: np.ndarray, targets: np.ndarray, ranks: np.ndarray
) -> None:
    for row in range(first, last):
        for place in range(bounds[row], bounds[row + 1]):
            item = targets[place]
            if item < scores.shape[1] and scores[row, item] > np.float32(FLOOR):
                own, earlier, later, better = (
                    scores[row, item],
                    scores[row, :item],
                    scores[row, item:],
                    np.int32(1),
                )
                for other in range(len(earlier)):
                    better = np.int32(better + (earlier[other] >= own))
                for other in range(len(later)):
                    better = np.int32(better + (later[other] > own))
                ranks[place] = better


def target_ranks(scores: np.ndarray, bounds: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """The rank from 1 of the items `targets[bounds[r]:bounds[r + 1]]` in row r; infinite for those left out.

    Counting the better items needs no sort. Ties go as in a top-k list.
    """
    ranks = np.full(len(targets), np.inf)
    over_rows(_count_better, bounds, bounds, scores, targets, ranks)
    return ranks


def ranking_metrics(
    users: np.ndarray, ranks: np.ndarray, caps_recall: bool, recall_at: tuple[int, ...] = RECALL_AT
) -> pd.DataFrame:
    """A row a user, from the rank of each target. `users` are sorted, and numbered from 0 without gaps."""
    ranks = ranks[np.lexsort((ranks, users))]
    place, count = positions(users)
    n_targets = np.bincount(users)
    table: dict[str, np.ndarray] = {
        f"precision@{k}": np.bincount(users, ranks <= k) / k for k in PRECISION_AT
    }
    for k in recall_at:
        table[f"recall@{k}"] = np.bincount(users, ranks <= k) / (
            np.minimum(n_targets, k) if caps_recall else n_targets
        )
    for k in NDCG_AT:
        best = np.bincount(users, (place < k) / np.log2(place + 2))
        table[f"ndcg@{k}"] = np.bincount(users, (ranks <= k) / np.log2(ranks + 1)) / best
    table["map"] = np.bincount(users, (place + 1) / ranks / count)
    return pd.DataFrame(table)
