"""The users' side of EASE: their rows of X, faded by age, with their pairs of items and their repeats."""

import dataclasses
from typing import Any

import numpy as np
from scipy import sparse

from tfrec.data.interactions import Interactions
from tfrec.models.easer.pairs import indicators
from tfrec.recipes.easer.recipe import Recipe

_PRIOR_USERS = 5  # hold a rare item's habit near 1


def most_popular(X: sparse.csr_array, n: int | None) -> np.ndarray:
    """The `n` columns with the most entries, in their own order."""
    counts = np.bincount(X.indices, minlength=X.shape[1])
    return np.sort(np.argsort(-counts, kind="stable")[:n]).astype(np.int32)


def habits_of(pairs: Interactions, counts: np.ndarray) -> np.ndarray:
    """For each item, the root of its share of users who came back to it, over that share for all items."""
    usual, size = max((counts > 1).mean(), 1 / len(counts)), len(pairs.items)
    returning, users = np.bincount(pairs.item, counts > 1, size), np.bincount(pairs.item, minlength=size)
    return np.sqrt((returning / usual + _PRIOR_USERS) / (users + _PRIOR_USERS)).astype(np.float32)


@dataclasses.dataclass(frozen=True)
class Histories:
    """Users' pairs, with the matrices that they give over the items `kept`, or over all.

    Attributes:
        pairs: One event for each pair of a user and an item.
        ages: How many of the user's events follow each pair's last. Unset where the recipe has no use for it.
        counts: How many events each pair has. Likewise.
        habits: For each item, `habits_of` the known users' counts. Unset without counts.
    """

    pairs: Interactions
    ages: np.ndarray | None = None
    counts: np.ndarray | None = None
    kept: np.ndarray | None = None
    habits: np.ndarray | None = None

    def matrix(self, values: Any) -> sparse.csr_array:
        """Users by kept items, with a value for each pair. Zeros are dropped."""
        matrix = self.pairs.matrix(np.array(values, np.float32))
        matrix.eliminate_zeros()
        return matrix if self.kept is None or len(self.kept) == matrix.shape[1] else matrix[:, self.kept]

    def inputs(self, recipe: Recipe) -> sparse.csr_array:
        """X, from which the weights are learned."""
        return self.matrix(recipe.inputs(self.pairs))

    def features(self, recipe: Recipe, item_pairs: np.ndarray | None = None) -> sparse.csr_array:
        """[X, Z], which the weights multiply. X is faded by age, and Z marks the liked `item_pairs`."""
        X = self.matrix(recipe.inputs(self.pairs) * (1 if self.ages is None else recipe.fading(self.ages)))
        if item_pairs is None or not len(item_pairs):
            return X
        return sparse.hstack([X, indicators(X, item_pairs)], "csr")

    def bonuses(self, recipe: Recipe) -> sparse.csr_array:
        """What each user's own count of an item adds to its score."""
        if self.counts is None or self.habits is None:
            return self.matrix(np.zeros(len(self.pairs)))
        sizes = np.maximum(recipe.inputs(self.pairs), 0) * self.habits[self.pairs.item]
        return self.matrix(recipe.repeats * sizes * np.log1p(self.counts))
