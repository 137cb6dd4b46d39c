"""EASER's scores, X B + Z D, as one sparse product; then times the season, and plus the user's repeats."""

from typing import NamedTuple

import numpy as np
import tensorflow as tf

from tfrec.data.scale import LIKE_ABOVE
from tfrec.recipes.easer.features import Histories
from tfrec.recipes.easer.recipe import DISLIKE_UP_TO, Recipe, Weights
from tfrec.scoring.matrices import CsrMatrix, DenseMatrix
from tfrec.scoring.scorer import FLOOR, History, Scorer, take

_PAIR_COST = 256  # one score on its own takes as long as this many in a whole row


class _Fresh(NamedTuple):
    """The last mention of each kept item in fresh histories, and the number of events in each history."""

    cells: tf.Tensor  # [entries, 2]: the history's row, and the item's column
    inputs: tf.Tensor
    ages: tf.Tensor
    lengths: tf.Tensor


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
        features = histories.features(recipe, pairs)
        self._features = CsrMatrix(features, self)
        self._ages = None
        if recipe.recency and histories.ages is not None:
            # The age of each entry of `features`. A pair of items has none.
            ages, is_item = np.zeros(features.nnz, np.float32), features.indices < len(kept)
            has_input = recipe.inputs(histories.pairs) != 0
            ages[is_item] = histories.matrix((histories.ages + 1) * has_input).data - 1
            self._ages = self.keep(ages)
        self._weights = (
            DenseMatrix(weights, self) if isinstance(weights, np.ndarray) else CsrMatrix(weights, self)
        )
        self._pairs = self.keep(pairs) if len(pairs) else None
        self._bonuses = CsrMatrix(histories.bonuses(recipe), self) if recipe.repeats else None
        self._counts = CsrMatrix(histories.matrix(histories.counts), self) if recipe.repeats else None
        self._habits = None if histories.habits is None else self.keep(histories.habits[kept])
        self._n_features = weights.shape[0]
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
        return self._over_all_items(self._with_bonuses(scores, users))

    def _fresh(self, history: History) -> _Fresh:
        recipe, columns = self._recipe, take(self._column, history.items)
        is_valid = tf.cast(history.valid, tf.float32)
        level = tf.cast(history.stars > DISLIKE_UP_TO, tf.int32) + tf.cast(
            history.stars > LIKE_ABOVE, tf.int32
        )
        ages = tf.cumsum(is_valid, 1, exclusive=True, reverse=True)
        at = tf.cast(tf.where(history.latest & (columns < self._n_kept)), tf.int32)
        inputs = tf.gather(recipe.levels(), tf.gather_nd(level, at))
        cells = tf.stack([at[:, 0], tf.gather_nd(columns, at)], axis=1)
        return _Fresh(cells, inputs, tf.gather_nd(ages, at), tf.reduce_sum(is_valid, axis=1))

    def _earlier(self, users: tf.Tensor, fresh: _Fresh) -> tuple[tf.Tensor, tf.Tensor]:
        """The users' cells of X and their values, aged by the fresh events, but for the replaced ones."""
        rows, places = self._features.places(users)
        columns, values = self._features.entries_at(places)
        cells = tf.stack([rows, columns], axis=1)
        if self._ages is not None:
            ages = take(self._ages, places)
            values *= self._recipe.fading(ages + tf.gather(fresh.lengths, rows)) / self._recipe.fading(ages)
        # Numbered by first appearance, a cell that is among the fresh ones gets one of their numbers.
        both = tf.cast(tf.concat([fresh.cells, cells], 0), tf.int64)
        numbers = tf.unique(both[:, 0] * self._n_features + both[:, 1]).idx[tf.shape(fresh.cells)[0] :]
        stays = tf.where((numbers >= tf.shape(fresh.cells)[0]) & (columns < self._n_kept))[:, 0]
        return tf.gather(cells, stays), tf.gather(values, stays)

    def _with_pairs(self, cells: tf.Tensor, values: tf.Tensor, n: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        x = tf.scatter_nd(cells, values, [n, self._n_kept])
        z = tf.reduce_all(tf.gather(x > 0, self._pairs, axis=1), axis=2)
        x = tf.concat([x, tf.cast(z, tf.float32)], axis=1)
        cells = tf.cast(tf.where(x != 0), tf.int32)
        return cells, tf.gather_nd(x, cells)

    def _with_bonuses(self, scores: tf.Tensor, users: tf.Tensor) -> tf.Tensor:
        if self._bonuses is None:
            return scores
        rows, columns, bonuses = self._bonuses.rows(users)
        return tf.tensor_scatter_nd_add(scores, tf.stack([rows, columns], axis=1), bonuses)

    def _fresh_bonuses(self, users: tf.Tensor, history: History, fresh: _Fresh) -> tf.Tensor:
        """What the fresh events change in the bonus of each of their cells."""
        assert self._bonuses is not None and self._counts is not None
        owners, columns = tf.gather(users, fresh.cells[:, 0]), fresh.cells[:, 1]
        at = tf.cast(tf.where(history.valid), tf.int32)
        mentioned = tf.stack([at[:, 0], take(self._column, tf.gather_nd(history.items, at))], axis=1)
        mentions = tf.scatter_nd(mentioned, tf.ones(tf.shape(at)[:1]), [tf.size(users), self._n_kept + 1])
        counts = self._counts.at(owners, columns) + tf.gather_nd(mentions, fresh.cells)
        sizes = tf.nn.relu(fresh.inputs) * take(self._habits, columns)
        bonuses = self._recipe.repeats * sizes * tf.math.log1p(counts)
        return bonuses - self._bonuses.at(owners, columns)

    def of_histories(self, users: tf.Tensor, history: History) -> tf.Tensor:
        fresh, n = self._fresh(history), tf.size(users)
        cells, values = self._earlier(users, fresh)
        cells = tf.concat([cells, fresh.cells], 0)
        values = tf.concat([values, fresh.inputs * self._recipe.fading(fresh.ages)], 0)
        if self._pairs is not None:
            cells, values = self._with_pairs(cells, values, n)
        else:
            in_row_order = tf.math.top_k(-cells[:, 0], tf.size(values)).indices
            cells, values = tf.gather(cells, in_row_order), tf.gather(values, in_row_order)
        scores = self._with_bonuses(self._product(cells, values, n), users)
        if self._bonuses is not None:
            scores = tf.tensor_scatter_nd_add(scores, fresh.cells, self._fresh_bonuses(users, history, fresh))
        return self._over_all_items(scores)

    def of_items(self, items: tf.Tensor) -> tf.Tensor:
        """Each item's row of B, which is how alike the others are to it."""
        columns, rows = take(self._column, items), tf.range(tf.size(items))
        cells = tf.stack([rows, tf.minimum(columns, self._n_kept - 1)], axis=1)
        weights = self._weights.left_product(cells, tf.ones(tf.shape(rows)), tf.size(items))
        return tf.where(columns[:, None] < self._n_kept, self._over_all_items(weights), FLOOR)

    def of_pairs(self, users: tf.Tensor, items: tf.Tensor) -> tf.Tensor:
        distinct, rows = tf.unique(users)
        items_a_pair = self._column.shape[0] * (tf.size(distinct) / tf.maximum(tf.size(users), 1))
        return tf.cond(
            items_a_pair <= _PAIR_COST,
            lambda: tf.gather_nd(self.of_users(distinct), tf.stack([rows, items], axis=1)),
            lambda: self._one_by_one(users, items),
        )

    def _one_by_one(self, users: tf.Tensor, items: tf.Tensor) -> tf.Tensor:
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
