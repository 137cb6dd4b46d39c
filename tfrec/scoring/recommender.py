"""From a scorer to top-k lists. `recommend`, evaluation and the SavedModel all run this graph."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf
from scipy import sparse

from tfrec.precision import full_precision
from tfrec.scoring.filters import Ceilings
from tfrec.scoring.scorer import FLOOR, History, Holder, Scorer, entries, take, with_unknown
from tfrec.scoring.similarity import Similarity
from tfrec.scoring.top import top_k

_POSITIONS, _FLAGS = tf.TensorSpec([None], tf.int32), tf.TensorSpec([None], tf.bool)


class Scores(NamedTuple):
    """[n, items] with `FLOOR` for what is left out, and whether each row is the model's or popularity's.

    A rating model's `predicted` are its scorer's own [n, items], whatever orders its lists.
    """

    values: tf.Tensor
    known: tf.Tensor
    predicted: tf.Tensor | None = None


class Top(NamedTuple):
    """[n, k] items and scores, best first. A list that ran out ends with item -1 and `FLOOR`."""

    items: tf.Tensor
    scores: tf.Tensor
    known: tf.Tensor
    ratings: tf.Tensor | None = None  # from a rating model


def _graph(function: Callable[..., Any], *inputs: Any) -> Callable[..., Any]:
    return full_precision()(tf.function(function, autograph=False).get_concrete_function(*inputs))


def _places(mask: tf.Tensor) -> tf.Tensor:
    return tf.cast(tf.where(mask), tf.int32)


def _replace_rows(values: tf.Tensor, rows: tf.Tensor, replacement: tf.Tensor) -> tf.Tensor:
    return tf.tensor_scatter_nd_update(values, rows[:, None], replacement)


class Recommender(Holder):
    """A `ceiling` is [1, items] for all requests alike, or [n, items]; `include_seen` is [1] or [n].

    Args:
        scorer: The model's scores.
        seen: Users by items.
        popularity: Ranks the items for unknown users.
        candidates: Which items may be listed at all.
        predicts_ratings: Whether the scorer's scores are ratings.
        include_seen: Whether lists hold seen items, unless a request says otherwise.
        item_groups: Each item's group, or -1.
    """

    def __init__(
        self,
        scorer: Scorer,
        seen: sparse.csr_array,
        popularity: np.ndarray,
        candidates: np.ndarray,
        predicts_ratings: bool,
        include_seen: bool = False,
        item_groups: np.ndarray | None = None,
    ) -> None:
        super().__init__()
        self.scorer, self.candidates, self.predicts_ratings = scorer, candidates, predicts_ratings
        self.include_seen, self.ceilings = include_seen, Ceilings(candidates, item_groups)
        self.variables += [*scorer.variables, *self.ceilings.variables]
        self.n_items = seen.shape[1]
        self.known_users = np.append(np.diff(seen.indptr) > 0, False)
        self.known_items = np.bincount(seen.indices, minlength=self.n_items + 1) > 0
        self._known_users, self._known_items = self.keep(self.known_users), self.keep(self.known_items)
        self._indptr = self.keep(with_unknown(seen.indptr))
        self._seen = self.keep(seen.indices.astype(np.int32))
        self._popularity = self.keep(popularity.astype(np.float32))
        self._matrix = tf.TensorSpec([None, self.n_items])

    # Each graph is traced when it is first needed.
    @cached_property
    def run_users(self) -> Callable[..., Scores]:
        """`for_users` as a graph."""
        return _graph(self.for_users, _POSITIONS, self._matrix, _FLAGS)

    @cached_property
    def run_histories(self) -> Callable[..., Scores]:
        """`for_histories` as a graph."""
        history = tf.TensorSpec([None, None], tf.int32), tf.TensorSpec([None, None])
        return _graph(self.for_histories, _POSITIONS, *history, self._matrix, _FLAGS)

    @cached_property
    def run_top(self) -> Callable[..., Top]:
        """`top` as a graph."""
        scores = Scores(self._matrix, _FLAGS, self._matrix if self.predicts_ratings else None)
        return _graph(self.top, scores, _POSITIONS)

    @cached_property
    def run_pairs(self) -> Callable[..., tuple[tf.Tensor, tf.Tensor]]:
        """`for_pairs` as a graph."""
        return _graph(self.for_pairs, _POSITIONS, _POSITIONS)

    def _limited(self, values: tf.Tensor, known: tf.Tensor, ceiling: tf.Tensor, seen: tf.Tensor) -> Scores:
        unknown = _places(~known)[:, 0]
        popular = tf.broadcast_to(self._popularity, [tf.size(unknown), self.n_items])
        values = tf.minimum(_replace_rows(values, unknown, popular), ceiling)
        return Scores(tf.tensor_scatter_nd_update(values, seen, tf.fill(tf.shape(seen)[:1], FLOOR)), known)

    def _ranked(
        self,
        users: tf.Tensor,
        history: History | None,
        known: tf.Tensor,
        ceiling: tf.Tensor,
        seen: tf.Tensor,
    ) -> Scores:
        scorer = self.scorer
        own = scorer.of_users(users) if history is None else scorer.of_histories(users, history)
        values = scorer.order(own, users, history)
        if scorer.may_be_blank:
            known &= tf.reduce_max(values, axis=1) > tf.reduce_min(values, axis=1)
        limited = self._limited(values, known, ceiling, seen)
        return limited._replace(predicted=own) if self.predicts_ratings else limited

    def _seen_by(self, users: tf.Tensor, include_seen: tf.Tensor) -> tf.Tensor:
        users = tf.where(include_seen, len(self.known_users) - 1, users)
        rows, places = entries(self._indptr, users)
        return tf.stack([rows, take(self._seen, places)], axis=1)

    def for_users(self, users: tf.Tensor, ceiling: tf.Tensor, include_seen: tf.Tensor) -> Scores:
        """Scores from what training knew."""
        known = take(self._known_users, users)
        return self._ranked(users, None, known, ceiling, self._seen_by(users, include_seen))

    def _history(self, items: tf.Tensor, stars: tf.Tensor) -> History:
        # A rating that is no number is ignored, and one outside the scale counts as its nearest end.
        valid = take(self._known_items, items) & ~tf.math.is_nan(stars)
        stars = tf.where(valid, tf.clip_by_value(stars, 1.0, 5.0), 3.0)
        rows = tf.range(tf.shape(items, tf.int64)[0])[:, None]
        pairs = tf.where(valid, rows * self.n_items + tf.cast(items, tf.int64), -1)
        distinct, pair = tf.unique(tf.reshape(pairs, [-1]))
        place = tf.range(tf.size(pair))
        is_last = tf.gather(tf.math.unsorted_segment_max(place, pair, tf.size(distinct)), pair) == place
        return History(tf.where(valid, items, 0), stars, valid, valid & tf.reshape(is_last, tf.shape(items)))

    def for_histories(
        self,
        users: tf.Tensor,
        items: tf.Tensor,
        stars: tf.Tensor,
        ceiling: tf.Tensor,
        include_seen: tf.Tensor,
    ) -> Scores:
        """Scores from what training knew, and from fresh histories [n, m] as each user's latest events."""
        history = self._history(items, stars)
        known = take(self._known_users, users) | tf.reduce_any(history.valid, axis=1)
        met = _places(history.latest & ~include_seen[:, None])
        fresh = tf.stack([met[:, 0], tf.gather_nd(items, met)], axis=1)
        seen = tf.concat([self._seen_by(users, include_seen), fresh], axis=0)
        return self._ranked(users, history, known, ceiling, seen)

    def for_items(self, similarity: Similarity, items: tf.Tensor, ceiling: tf.Tensor) -> Scores:
        """How like each of `items` the others are. An unknown item gets the popular ones."""
        known = take(self._known_items, items)
        at = _places(known)
        itself = tf.concat([at, tf.gather(items, at)], axis=1)
        return self._limited(similarity.of_items(tf.where(known, items, 0)), known, ceiling, itself)

    def top(self, scores: Scores, k: tf.Tensor) -> Top:
        """Each row's best `k` [n]. Ties go to the item that comes first in the catalogue."""
        width = tf.minimum(tf.maximum(tf.reduce_max(k), 0), self.n_items)
        values, items = top_k(scores.values, width, self.n_items)
        found = (values > FLOOR) & (tf.range(width) < k[:, None])
        ratings = None
        if scores.predicted is not None:
            predicted = tf.gather(scores.predicted, tf.where(found, items, 0), batch_dims=1)
            ratings = tf.where(found, self.scorer.finish(predicted), FLOOR)
            if not self.scorer.reorders:
                values = tf.where(scores.known[:, None], ratings, values)
        return Top(tf.where(found, items, -1), tf.where(found, values, FLOOR), scores.known, ratings)

    def for_pairs(self, users: tf.Tensor, items: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """Each pair's score, and whether training met both its user and its item."""
        shape = tf.broadcast_dynamic_shape(tf.shape(users), tf.shape(items))
        users, items = tf.broadcast_to(users, shape), tf.broadcast_to(items, shape)
        known_user, known_item = take(self._known_users, users), take(self._known_items, items)
        if self.predicts_ratings:
            return self.scorer.finish(self.scorer.of_pairs(users, items)), known_user & known_item
        items = tf.where(known_item, items, 0)
        scores = tf.where(known_user, self.scorer.of_pairs(users, items), take(self._popularity, items))
        return tf.where(known_item, scores, FLOOR), known_user & known_item
