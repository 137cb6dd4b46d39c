"""A quick look at ranking quality on validation data, for the choices made inside a fit."""

from collections.abc import Callable

import numpy as np

from tfrec.data.interactions import Interactions
from tfrec.evaluation import metrics
from tfrec.evaluation.ranking import batches_of, rank_targets


class RankingValidation:
    """The `targets` of a sample of `n_users` users in `train`, ranked among `items` (all by default).

    Without `include_seen`, what a user met in `train` is neither ranked nor a target.
    """

    def __init__(
        self,
        train: Interactions,
        targets: Interactions,
        seed: int,
        items: np.ndarray | None = None,
        include_seen: bool = False,
        n_users: int = 3000,
    ) -> None:
        columns = slice(None) if items is None else items
        self._seen, self._include_seen = train.matrix()[:, columns], include_seen
        wanted = targets.matrix()[:, columns]
        if not include_seen:
            wanted = wanted > self._seen
        is_known = np.bincount(train.user, minlength=len(train.users)) > 0
        users = np.flatnonzero(is_known & (np.diff(wanted.indptr) > 0))
        self._users = np.sort(np.random.default_rng(seed).permutation(users)[:n_users])
        self._rows, self._items = wanted[self._users].nonzero()

    def __len__(self) -> int:
        return len(self._users)

    def measure(self, scores_of: Callable[[np.ndarray], np.ndarray]) -> dict[str, float]:
        """The ranking metrics, given a function from users to their scores [users, items]."""
        batches = batches_of(scores_of, self._users, self._seen, self._include_seen)
        ranks = rank_targets(batches, self._rows, self._items)
        return metrics.ranking_metrics(self._rows, ranks).mean().to_dict()
