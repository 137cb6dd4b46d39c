"""An EASER score as the sum of what each item of the history adds to it."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from tfrec.base.learner import Arrays
from tfrec.data.ids import Ids
from tfrec.data.interactions import Interactions
from tfrec.data.joining import followed_by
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


def _histories_of(queries: Queries, known: Histories) -> Histories:
    """With a user for each query: what training knew of its user, followed by its fresh history."""
    seen, owners = known.pairs, Ids(np.arange(len(queries.users)))
    starts = np.searchsorted(seen.user, np.arange(len(seen.users) + 2))
    owner = np.repeat(owners.values.to_numpy(np.int32), np.diff(starts)[queries.users])
    rows = starts[queries.users][owner] + positions(owner)[0]
    stars = seen.stars(seen.scale)[rows].astype(np.float64)
    pairs = seen.take(rows).replace(users=owners, user=owner, rating=stars, rating_scale=STARS)
    ages, counts = (None if values is None else values[rows] for values in (known.ages, known.counts))
    if queries.bounds is None:
        return Histories(pairs, ages, counts, known.kept, known.habits)

    owner = np.repeat(owners.values.to_numpy(np.int32), np.diff(queries.bounds))
    columns = owner, queries.items, queries.stars.astype(np.float64), np.arange(len(owner))
    events = Interactions(owners, seen.items, *columns, rating_scale=STARS)
    events = events.take(np.bincount(seen.item, minlength=len(seen.items) + 1)[events.item] > 0)
    fresh, (fresh_ages, fresh_counts) = events.merged(), ages_and_counts(events)
    lengths = np.bincount(events.user, minlength=len(owners))
    ages = np.zeros(len(pairs)) if ages is None else ages + lengths[pairs.user]
    counts = np.ones(len(pairs)) if counts is None else counts
    is_replaced = pairs.is_among(fresh)
    fresh_counts[fresh.is_among(pairs)] += counts[is_replaced]
    whole = followed_by(pairs.take(~is_replaced), fresh.replace(time=None))
    ages, counts = np.append(ages[~is_replaced], fresh_ages), np.append(counts[~is_replaced], fresh_counts)
    return Histories(whole, ages, counts, known.kept, known.habits)


class Explainer:
    """Explains the scores of some `queries`."""

    def __init__(self, queries: Queries, arrays: Arrays, seen: Interactions, recipe: Recipe) -> None:
        self._arrays, self._weights = arrays, weights_in(arrays)
        histories = _histories_of(queries, histories_in(arrays, seen))
        parts = histories.features(recipe, arrays["pairs"]), histories.bonuses(recipe)
        self._entries = sparse.hstack(parts, "csr")

    def terms(self, queries: np.ndarray, items: np.ndarray) -> Terms:
        """The terms of the scores that these queries give these items of the catalogue."""
        kept, pairs, n_features = self._arrays["kept"], self._arrays["pairs"], self._weights.shape[0]
        entries = self._entries[queries].tocoo()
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
