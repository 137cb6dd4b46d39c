"""From a scorer to top-k lists. `recommend`, evaluation and the SavedModel all run this graph."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf
from scipy import sparse

from tfrec.scoring.scorer import FLOOR, History, Holder, Scorer, entries, take, with_unknown

_USERS, _FLAG = tf.TensorSpec([None], tf.int32), tf.TensorSpec([], tf.bool)
_LONG_ROW, _BLOCK = 2**14, 128  # in items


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
    return tf.function(function, autograph=False).get_concrete_function(*inputs)


def _replace_rows(values: tf.Tensor, rows: tf.Tensor, replacement: tf.Tensor) -> tf.Tensor:
    return tf.tensor_scatter_nd_update(values, rows[:, None], replacement)


def _places(mask: tf.Tensor) -> tf.Tensor:
    return tf.cast(tf.where(mask), tf.int32)


def _top_k(values: tf.Tensor, k: tf.Tensor, n_items: int) -> tuple[tf.Tensor, tf.Tensor]:
    """`tf.math.top_k`, ties included. A long row is searched only in the `k` blocks with the best maxima."""
    if n_items < _LONG_ROW:
        return tf.math.top_k(values, k)
    n, n_blocks = tf.shape(values)[0], -(-n_items // _BLOCK)
    padded = tf.pad(values, [[0, 0], [0, -n_items % _BLOCK]], constant_values=FLOOR)
    blocks, count = tf.reshape(padded, [n, n_blocks, _BLOCK]), tf.minimum(k, n_blocks)
    best = tf.sort(tf.math.top_k(tf.reduce_max(blocks, axis=2), count).indices)
    values, places = tf.math.top_k(tf.reshape(tf.gather(blocks, best, batch_dims=1), [n, count * _BLOCK]), k)
    return values, tf.gather(best, places // _BLOCK, batch_dims=1) * _BLOCK + places % _BLOCK


class Recommender(Holder):
    """`seen` is users by items; `popularity` ranks for unknown users; only `candidates` are listed."""

    def __init__(
        self,
        scorer: Scorer,
        seen: sparse.csr_array,
        popularity: np.ndarray,
        candidates: np.ndarray,
        predicts_ratings: bool,
        include_seen: bool = False,
    ) -> None:
        super().__init__()
        self.include_seen = include_seen  # unless a request says otherwise
        self.scorer, self.candidates, self.predicts_ratings = scorer, candidates, predicts_ratings
        self.variables += scorer.variables
        self.n_items = seen.shape[1]
        self.known_users = np.append(np.diff(seen.indptr) > 0, False)
        self.known_items = np.bincount(seen.indices, minlength=self.n_items + 1) > 0
        self._known_users, self._known_items = self.keep(self.known_users), self.keep(self.known_items)
        self._indptr, self._seen = (
            self.keep(with_unknown(seen.indptr)),
            self.keep(seen.indices.astype(np.int32)),
        )
        self._popularity = self.keep(popularity.astype(np.float32))
        self.default_ceiling = self.keep(self.ceiling(candidates))

    # Each graph is traced when it is first needed.
    @cached_property
    def run_users(self) -> Callable[..., Scores]:
        """`for_users` as a graph."""
        return _graph(self.for_users, _USERS, tf.TensorSpec([self.n_items]), _FLAG)

    @cached_property
    def run_histories(self) -> Callable[..., Scores]:
        """`for_histories` as a graph."""
        history = tf.TensorSpec([None, None], tf.int32), tf.TensorSpec([None, None])
        return _graph(self.for_histories, _USERS, *history, tf.TensorSpec([self.n_items]), _FLAG)

    @cached_property
    def run_top(self) -> Callable[..., Top]:
        """`top` as a graph."""
        matrix = tf.TensorSpec([None, self.n_items])
        scores = Scores(matrix, tf.TensorSpec([None], tf.bool), matrix if self.predicts_ratings else None)
        return _graph(self.top, scores, _USERS)

    @cached_property
    def run_pairs(self) -> Callable[..., tuple[tf.Tensor, tf.Tensor]]:
        """`for_pairs` as a graph."""
        return _graph(self.for_pairs, _USERS, _USERS)

    @staticmethod
    def ceiling(allowed: np.ndarray) -> np.ndarray:
        """The highest score that each item may have."""
        return np.where(allowed, -FLOOR, FLOOR).astype(np.float32)

    def _limited(self, values: tf.Tensor, known: tf.Tensor, ceiling: tf.Tensor, seen: tf.Tensor) -> Scores:
        if self.scorer.may_be_blank:
            known &= tf.reduce_max(values, axis=1) > tf.reduce_min(values, axis=1)
        unknown = _places(~known)[:, 0]
        popular = tf.broadcast_to(self._popularity, [tf.size(unknown), self.n_items])
        values = tf.minimum(_replace_rows(values, unknown, popular), ceiling)
        return Scores(tf.tensor_scatter_nd_update(values, seen, tf.fill(tf.shape(seen)[:1], FLOOR)), known)

    def _seen_by(self, users: tf.Tensor, include_seen: tf.Tensor) -> tf.Tensor:
        users = tf.where(include_seen, len(self.known_users) - 1, users)
        rows, places = entries(self._indptr, users)
        return tf.stack([rows, take(self._seen, places)], axis=1)

    def for_users(self, users: tf.Tensor, ceiling: tf.Tensor, include_seen: tf.Tensor) -> Scores:
        """Scores from what training knew."""
        known = take(self._known_users, users)
        own, seen = self.scorer.of_users(users), self._seen_by(users, include_seen)
        limited = self._limited(self.scorer.order(own, users, None), known, ceiling, seen)
        return limited._replace(predicted=own) if self.predicts_ratings else limited

    def for_histories(
        self,
        users: tf.Tensor,
        items: tf.Tensor,
        stars: tf.Tensor,
        ceiling: tf.Tensor,
        include_seen: tf.Tensor,
    ) -> Scores:
        """Scores from fresh histories. A known user whose history says nothing gets their usual scores."""
        valid = take(self._known_items, items)
        # A rating that is no number is ignored, and one outside the scale counts as its nearest end.
        valid &= ~tf.math.is_nan(stars)
        stars = tf.where(valid, tf.clip_by_value(stars, 1.0, 5.0), 3.0)
        n, m = tf.shape(items)[0], tf.shape(items)[1]
        place, cell = tf.broadcast_to(tf.range(m), [n, m]), tf.range(n)[:, None] * (self.n_items + 1) + items
        last_place = tf.math.unsorted_segment_max(tf.where(valid, place, -1), cell, n * (self.n_items + 1))
        latest = valid & (tf.gather(last_place, cell) == place)
        history = History(tf.where(valid, items, 0), stars, valid, latest)
        own = self.scorer.of_histories(users, history)
        values = self.scorer.order(own, users, history)

        has_history, known = tf.reduce_any(valid, axis=1), take(self._known_users, users)
        usual = _places(~has_history)[:, 0]
        usual_users = tf.gather(users, usual)
        usual_own = self.scorer.of_users(usual_users)
        values = _replace_rows(values, usual, self.scorer.order(usual_own, usual_users, None))
        met = _places(latest & ~include_seen)
        seen = tf.concat(
            [self._seen_by(users, include_seen), tf.stack([met[:, 0], tf.gather_nd(items, met)], 1)], 0
        )
        limited = self._limited(values, known | has_history, ceiling, seen)
        if self.predicts_ratings:
            return limited._replace(predicted=_replace_rows(own, usual, usual_own))
        return limited

    def top(self, scores: Scores, k: tf.Tensor) -> Top:
        """Each row's best `k` [n]. Ties go to the item that comes first in the catalogue."""
        width = tf.minimum(tf.maximum(tf.reduce_max(k), 0), self.n_items)
        values, items = _top_k(scores.values, width, self.n_items)
        found = (values > FLOOR) & (tf.range(width) < k[:, None])
        if not self.scorer.reorders:
            values = tf.where(scores.known[:, None], self.scorer.finish(values), values)
        top = Top(tf.where(found, items, -1), tf.where(found, values, FLOOR), scores.known)
        if scores.predicted is None:
            return top
        predicted = tf.gather(scores.predicted, tf.where(found, items, 0), batch_dims=1)
        return top._replace(ratings=tf.where(found, self.scorer.finish(predicted), FLOOR))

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
