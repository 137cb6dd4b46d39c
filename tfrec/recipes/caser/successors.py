"""The items that have most often followed each item, which the causal network adds to its scores."""

from typing import NamedTuple, Self

import numpy as np

from tfrec.data.interactions import Interactions
from tfrec.recipes.succession import successions
from tfrec.sparse.neighbours import largest

_SIZE = 32


class SuccessorTable(NamedTuple):
    """The variables of `tfrec.layers.Successors`. Items are numbered from 1, and 0 is padding."""

    items: np.ndarray
    strengths: np.ndarray

    @classmethod
    def of(cls, events: Interactions) -> Self:
        """From `events` that are sorted by user and time."""
        counted = successions(events, np.ones(len(events), np.float32), np.arange(len(events.items)))
        items, strengths = largest(counted, min(_SIZE, len(events.items)))
        return cls(*(np.pad(table, [(1, 0), (0, 0)]) for table in (items + 1, strengths)))

    def times(self, weight: float) -> Self:
        """With all strengths scaled."""
        return self._replace(strengths=self.strengths * np.float32(weight))

    def by_catalogue(self) -> Self:
        """With successors as catalogue positions. Padding has no strength, so it may point at any item."""
        return self._replace(items=np.maximum(self.items - 1, 0))
