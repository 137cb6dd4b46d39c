"""A quick look at ranking quality on validation data, for the choices made inside a fit."""

from collections.abc import Callable

import numpy as np

from tfrec.data.interactions import Interactions
from tfrec.evaluation import metrics
from tfrec.scoring.scorer import FLOOR

_USERS = 3000
_SCORES_A_BATCH = 2**23


class RankingValidation:
    """The `targets` of a sample of the users in `train`, ranked among `items` (all by default).

    Without `include_seen`, what a user met in `train` is neither ranked nor a target.
    """

    def __init__(
        self,
        train: Interactions,
        targets: Interactions,
        seed: int,
        items: np.ndarray | None = None,
        include_seen: bool = False,
    ) -> None:
        columns = slice(None) if items is None else items
        seen, wanted = train.matrix()[:, columns], targets.matrix()[:, columns]
        if not include_seen:
            wanted = wanted > seen
        is_known = np.bincount(train.user, minlength=len(train.users)) > 0
        users = np.flatnonzero(is_known & (np.diff(wanted.indptr) > 0))
        self._include_seen = include_seen
        self._users = np.sort(np.random.default_rng(seed).permutation(users)[:_USERS])
        self._unmet = np.flatnonzero(seen.sum(0) == 0)
        self._seen, self._wanted = seen[self._users], wanted[self._users]

    def __len__(self) -> int:
        return len(self._users)

    def measure(self, scores_of: Callable[[np.ndarray], np.ndarray]) -> dict[str, float]:
        """The ranking metrics, given a function from users to their scores [users, items]."""
        size, ranks = max(_SCORES_A_BATCH // self._seen.shape[1], 1), []
        for start in range(0, len(self), size):
            batch = slice(start, start + size)
            scores, wanted = scores_of(self._users[batch]), self._wanted[batch]
            scores[:, self._unmet] = FLOOR
            if not self._include_seen:
                scores[self._seen[batch].nonzero()] = FLOOR
            ranks.append(metrics.target_ranks(scores, wanted.indptr, wanted.indices))
        return (
            metrics.ranking_metrics(self._wanted.nonzero()[0], np.concatenate(ranks), False).mean().to_dict()
        )
