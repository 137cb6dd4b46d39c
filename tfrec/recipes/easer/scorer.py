"""EASER's scores, X B + Z D, as one sparse product; then times the season, and plus the user's repeats."""

import numpy as np
import tensorflow as tf

from tfrec.data.scale import LIKE_ABOVE
from tfrec.recipes.easer.features import Histories
from tfrec.recipes.easer.recipe import DISLIKE_UP_TO, Recipe, Weights
from tfrec.scoring.matrices import CsrMatrix, DenseMatrix
from tfrec.scoring.scorer import History, Scorer, take


class EASERScorer(Scorer):
    """`weights` is B on top of D, over the items that `histories` keeps. `seasons` is over all items."""

    may_be_blank = True

    def __init__(
        self,
        weights: Weights,
        pairs: np.ndarray,
        histories: Histories,
        recipe: Recipe,
        seasons: np.ndarray | None,
    ) -> None:
        super().__init__()
        kept, n_items = histories.kept, len(histories.pairs.items)
        assert kept is not None
        self._recipe, self._n_kept, self._keeps_all = recipe, len(kept), len(kept) == n_items
        self._features = CsrMatrix(histories.features(recipe, pairs), self)
        self._weights = (
            DenseMatrix(weights, self) if isinstance(weights, np.ndarray) else CsrMatrix(weights, self)
        )
        self._pairs = self.keep(pairs) if len(pairs) else None
        self._bonuses = CsrMatrix(histories.bonuses(recipe), self) if recipe.repeats else None
        self._seasons = None if seasons is None else self.keep(seasons[kept])
        column = np.full(n_items, len(kept), np.int32)
        column[kept] = np.arange(len(kept))
        self._column = self.keep(column)

    def _product(self, cells: tf.Tensor, values: tf.Tensor, n: tf.Tensor) -> tf.Tensor:
        scores = self._weights.left_product(cells, values, n)
        return scores if self._seasons is None else scores * self._seasons

    def _over_all_items(self, scores: tf.Tensor) -> tf.Tensor:
        if self._keeps_all:
            return scores
        return tf.gather(tf.pad(scores, [[0, 0], [0, 1]]), self._column, axis=1)

    def of_users(self, users: tf.Tensor) -> tf.Tensor:
        rows, features, values = self._features.rows(users)
        scores = self._product(tf.stack([rows, features], axis=1), values, tf.size(users))
        if self._bonuses is not None:
            rows, columns, bonuses = self._bonuses.rows(users)
            scores = tf.tensor_scatter_nd_add(scores, tf.stack([rows, columns], axis=1), bonuses)
        return self._over_all_items(scores)

    def of_histories(self, users: tf.Tensor, history: History) -> tf.Tensor:
        def by_item(mask: tf.Tensor, values: tf.Tensor) -> tf.Tensor:
            """[n, kept items]: the sum of each item's `values` [n, m] where `mask` holds."""
            at = tf.cast(tf.where(mask), tf.int32)
            cells = tf.stack([at[:, 0], take(self._column, tf.gather_nd(history.items, at))], axis=1)
            return tf.scatter_nd(cells, tf.gather_nd(values, at), [tf.size(users), self._n_kept + 1])[:, :-1]

        recipe, is_valid = self._recipe, tf.cast(history.valid, tf.float32)
        level = tf.cast(history.stars > DISLIKE_UP_TO, tf.int32) + tf.cast(
            history.stars > LIKE_ABOVE, tf.int32
        )
        inputs = tf.gather(recipe.levels(), level)
        x = by_item(
            history.latest, inputs * recipe.fading(tf.cumsum(is_valid, 1, exclusive=True, reverse=True))
        )
        if self._pairs is not None:
            z = tf.reduce_all(tf.gather(x > 0, self._pairs, axis=1), axis=2)
            x = tf.concat([x, tf.cast(z, tf.float32)], axis=1)
        cells = tf.cast(tf.where(x != 0), tf.int32)
        scores = self._product(cells, tf.gather_nd(x, cells), tf.size(users))
        if recipe.repeats:
            counts = by_item(history.valid, is_valid)
            scores += recipe.repeats * by_item(history.latest, tf.nn.relu(inputs)) * tf.math.log1p(counts)
        return self._over_all_items(scores)

    def of_pairs(self, users: tf.Tensor, items: tf.Tensor) -> tf.Tensor:
        columns = take(self._column, items)
        is_kept, columns = columns < self._n_kept, tf.minimum(columns, self._n_kept - 1)
        rows, features, values = self._features.rows(users)
        terms = self._weights.at(features, tf.gather(columns, rows)) * values
        scores = tf.math.unsorted_segment_sum(terms, rows, tf.size(users))
        if self._seasons is not None:
            scores *= take(self._seasons, columns)
        if self._bonuses is not None:
            scores += self._bonuses.at(users, columns)
        return tf.where(is_kept, scores, 0.0)
