"""An EASER score as the sum of what each item of the history adds to it."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from tfrec.base.learner import Arrays
from tfrec.data.ids import Ids
from tfrec.data.interactions import Interactions
from tfrec.data.recency import ages_and_counts
from tfrec.data.scale import STARS
from tfrec.data.splits import positions
from tfrec.recipes.easer.features import Histories
from tfrec.recipes.easer.fitting import histories_in, weights_in
from tfrec.recipes.easer.recipe import Recipe
from tfrec.scoring.queries import Queries

_REASONS = 3


class Terms(NamedTuple):
    """For each term: which score it is part of, its item and its pair's second or -1, and its value.

    They are sorted by score, and then from the largest down. Items are positions among the kept ones.
    """

    score: np.ndarray
    item: np.ndarray
    paired_with: np.ndarray
    value: np.ndarray


class Explainer:
    """Explains the scores of some `queries`."""

    def __init__(self, queries: Queries, arrays: Arrays, seen: Interactions, recipe: Recipe) -> None:
        self._arrays, self._weights = arrays, weights_in(arrays)
        self._sources = [histories_in(arrays, seen)]
        # A query's row is its user's, or follows the users' if it has a history. -1 is an unknown user's.
        self._rows = np.where(queries.users < len(seen.users), queries.users, -1)
        if queries.bounds is not None:
            fresh = self._fresh_histories(queries, seen)
            self._rows[fresh.pairs.user] = len(seen.users) + fresh.pairs.user
            self._sources.append(fresh)
        blocks = [
            sparse.hstack([source.features(recipe, arrays["pairs"]), source.bonuses(recipe)])
            for source in self._sources
        ]
        self._entries = sparse.vstack([*blocks, sparse.csr_array((1, blocks[0].shape[1]))], "csr")

    def _fresh_histories(self, queries: Queries, seen: Interactions) -> Histories:
        assert queries.bounds is not None
        owners = np.repeat(np.arange(len(queries.users), dtype=np.int32), np.diff(queries.bounds))
        columns = owners, queries.items, queries.stars.astype(np.float64), np.arange(len(owners))
        events = Interactions(Ids(np.arange(len(queries.users))), seen.items, *columns, rating_scale=STARS)
        events = events.take(np.bincount(seen.item, minlength=len(seen.items) + 1)[events.item] > 0)
        return Histories(events.merged(), *ages_and_counts(events), self._arrays["kept"])

    def terms(self, queries: np.ndarray, items: np.ndarray) -> Terms:
        """The terms of the scores that these queries give these items of the catalogue."""
        kept, pairs, n_features = self._arrays["kept"], self._arrays["pairs"], self._weights.shape[0]
        entries = self._entries[self._rows[queries]].tocoo()
        score, column = entries.row, np.searchsorted(kept, items)[entries.row]
        # After the features come the bonuses for repeats, of which only the scored item's own counts.
        counts = (entries.col < n_features) | (entries.col - n_features == column)
        score, column, entry, value = score[counts], column[counts], entries.col[counts], entries.data[counts]
        if (is_feature := entry < n_features).any():
            value[is_feature] *= self._weights[entry[is_feature], column[is_feature]]
        if "seasons" in self._arrays:
            value[is_feature] *= self._arrays["seasons"][kept[column[is_feature]]]
        own, none = np.arange(len(kept)), np.full(len(kept), -1)
        first, second = np.concatenate([own, pairs[:, 0], own]), np.concatenate([none, pairs[:, 1], none])
        order = np.lexsort((-value, score))
        return Terms(score[order], first[entry[order]], second[entry[order]], value[order])

    def reasons(self, names: np.ndarray, queries: np.ndarray, items: np.ndarray) -> list[str]:
        """For each score, the `names` of the kept items that add most to it."""
        terms = self.terms(queries, items)
        is_shown = (positions(terms.score)[0] < _REASONS) & (terms.value > 0)
        texts: list[list[str]] = [[] for _ in items]
        for score, item, second in zip(*(part[is_shown] for part in terms[:3]), strict=True):
            texts[score].append(names[item] if second < 0 else f"{names[item]} with {names[second]}")
        return ["; ".join(text) for text in texts]
