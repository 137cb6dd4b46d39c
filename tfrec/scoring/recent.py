"""For a model that reads only a user's last few items."""

import numpy as np
import tensorflow as tf

from tfrec.scoring.scorer import History, Scorer, take


class AfterRecentItems(Scorer):
    """Puts each known user's last items before a fresh history, so that `scorer` sees one sequence.

    `last_items` is [users, L], numbered from 1, with 0 for padding.
    """

    def __init__(self, scorer: Scorer, last_items: np.ndarray) -> None:
        super().__init__()
        self.variables += scorer.variables
        self._scorer = scorer
        self._last_items = self.keep(np.pad(last_items, [(0, 1), (0, 0)]).astype(np.int32))

    def of_users(self, users: tf.Tensor) -> tf.Tensor:
        return self._scorer.of_users(users)

    def of_histories(self, users: tf.Tensor, history: History) -> tf.Tensor:
        last = take(self._last_items, users)
        earlier = History(tf.maximum(last - 1, 0), 5 * tf.ones_like(last, tf.float32), last > 0, last > 0)
        whole = History(*(tf.concat(parts, axis=1) for parts in zip(earlier, history, strict=True)))
        return self._scorer.of_histories(users, whole)

    def of_pairs(self, users: tf.Tensor, items: tf.Tensor) -> tf.Tensor:
        return self._scorer.of_pairs(users, items)
