"""How a column's values are spread, and which of them do not belong."""

from typing import NamedTuple

import numpy as np

from tfrec.data.reading.table import ENOUGH_ROWS
from tfrec.data.scale import MANY_RATINGS, MOST_LEVELS, scale_of_levels

_MOST_MARKS = 3  # distinct values, such as 98 and 99, that a file may use for something other than a rating


class Levels(NamedTuple):
    """A column's distinct values, sorted, and the number of rows that hold each."""

    values: np.ndarray
    rows: np.ndarray

    @property
    def total(self) -> int:
        """The number of rows."""
        return int(self.rows.sum())

    def only(self, which: np.ndarray | slice) -> Levels:
        """Some of the levels."""
        return Levels(self.values[which], self.rows[which])

    def skew(self) -> float:
        """The sample skewness. Counts have a long tail to the right, and ratings do not."""
        total = self.total
        if len(self.values) < 2 or total < 3:
            return 0.0
        scaled = self.values / np.abs(self.values).max()
        centred = scaled - np.average(scaled, weights=self.rows)
        second, third = (np.average(centred**power, weights=self.rows) for power in (2, 3))
        return third / second**1.5 * np.sqrt(total * (total - 1)) / (total - 2)


def odd_levels(levels: Levels) -> np.ndarray:
    """Which levels lie outside the scale of the others, and are rare or far from them."""
    usual = levels.only(_usual(levels)) if levels.total > 4 else levels
    if len(usual.values) < 2:
        return np.zeros(len(levels.values), bool)
    low, high = scale_of_levels(*usual)
    # The fewer ratings there are, and the finer they are, the less sure are the ends of their scale.
    if levels.total < ENOUGH_ROWS:
        slack = 2 * max(high - low, 4)
    elif levels.total < MANY_RATINGS:
        slack = high - low
    elif len(usual.values) > MOST_LEVELS:
        slack = (high - low) * (0.2 if levels.total >= 10 * MANY_RATINGS else 0.6)
    else:
        slack = 0
    return (levels.values < low - slack) | (levels.values > high + slack)


def _usual(levels: Levels) -> slice:
    """The levels without the rare ones at each end, and without a few beyond a gap as wide as the rest."""
    values, rows = levels
    rows_up_to, rows_from = np.cumsum(rows), np.cumsum(rows[::-1])[::-1]
    rare = max(1, levels.total // 2000)
    first, last = np.flatnonzero((rows_up_to > rare) & (rows_from > rare))[[0, -1]]
    median = np.searchsorted(rows_up_to, levels.total / 2)

    tops = np.arange(max(median, first + 2), last)
    is_gap_above = values[tops + 1] - values[tops] >= values[tops] - values[first]
    are_few_above = (len(values) - 1 - tops <= _MOST_MARKS) | (rows_from[tops + 1] < levels.total / 100)
    last = min(tops[is_gap_above & are_few_above], default=last)

    bottoms = np.arange(first + 1, min(median, last - 2, _MOST_MARKS) + 1)
    is_gap_below = values[bottoms] - values[bottoms - 1] >= values[last] - values[bottoms]
    return slice(max(bottoms[is_gap_below], default=first), last + 1)
