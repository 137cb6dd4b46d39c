"""The scale of a file's ratings, and what counts as a like on it."""

import math
from typing import NamedTuple

import numpy as np

LIKE_ABOVE = 3.5  # stars
MANY_RATINGS = 50  # among this many, the absence or rarity of a value means something
MOST_LEVELS = 21  # more distinct values than this come from a slider or an average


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
    return scale_of_levels(*np.unique(ratings, return_counts=True))


def scale_of_levels(levels: np.ndarray, counts: np.ndarray) -> Scale:
    """The scale of ratings that take the sorted values `levels`, each `counts` times.

    Ratings that fit a customary scale are on it, whichever of its values are present. Any others span theirs.
    """
    low, high = float(levels[0]), float(levels[-1])
    if low == high or _is_rescaled(levels):
        return Scale(low, high)
    if low >= 0 and high <= 10:
        return _up_to_ten(levels, counts)
    if low >= 0 and 90 <= high <= 100:
        return Scale(0.0, 100.0)
    if len(levels) > MOST_LEVELS:  # a slider's very ends may never have been hit
        unit = 10.0 ** math.floor(math.log10(high - low) - 1)
        return Scale(round(math.floor(low / unit) * unit, 12), round(math.ceil(high / unit) * unit, 12))
    return Scale(low, high)


def _is_rescaled(levels: np.ndarray) -> bool:
    """Whether these are all the levels of a scale in other units than stars, such as 20, 40, ..., 100."""
    steps = np.diff(levels)
    return 5 <= len(levels) <= MOST_LEVELS and np.allclose(steps, steps[0]) and steps[0] not in (0.5, 1)


def _up_to_ten(levels: np.ndarray, counts: np.ndarray) -> Scale:
    top, total = math.ceil(levels[-1]), counts.sum()
    if top == 1:
        return Scale(0.0, 1.0)
    halves, wholes = counts[levels % 1 == 0.5].sum(), counts[levels % 1 == 0].sum()
    has_half_stars = top <= 5 and halves > total / MANY_RATINGS and halves + wholes > 0.9 * total
    low = 0.0 if levels[0] < 0.5 else 0.5 if levels[0] < 1 or has_half_stars else 1.0

    # Whole stars that stop at 4, 8 or 9 have only missed their top. Other scales do end early.
    is_whole_stars = low == 1 and wholes > 0.9 * total and top in (4, 8, 9)
    if top > 3 and (is_whole_stars or total < MANY_RATINGS):
        top = 5 if top <= 5 else 10
    return Scale(low, float(top))
