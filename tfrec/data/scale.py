"""The scale of a file's ratings, and what counts as a like on it."""

from typing import NamedTuple

import numpy as np

LIKE_ABOVE = 3.5  # stars


class Scale(NamedTuple):
    """The lowest and highest rating that can be given. Models work in stars: this range mapped to 1..5."""

    low: float
    high: float

    @property
    def star(self) -> float:
        """The size of one star, in the ratings' own units."""
        return (self.high - self.low) / 4 or 1.0

    def to_stars(self, ratings: np.ndarray) -> np.ndarray:
        """Rounded, so that rescaled ratings give the same bits and so the same model."""
        return np.round(5 - (self.high - ratings) / self.star, 6).astype(np.float32)


STARS = Scale(1.0, 5.0)


def scale_of(ratings: np.ndarray) -> Scale:
    """The scale that these ratings, which are finite and not empty, were given on."""
    return Scale(float(ratings.min()), float(ratings.max()))
