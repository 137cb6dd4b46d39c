"""What a column of values means: ratings on some scale, counts, or only that the event happened."""

from typing import NamedTuple

import numpy as np

from tfrec.data.options import ReadOptions
from tfrec.data.reading import names
from tfrec.data.reading.table import ENOUGH_ROWS, Doubt, Table, counted
from tfrec.data.scale import MANY_RATINGS, MOST_LEVELS, Scale, scale_of_levels
from tfrec.errors import InputError


class Levels(NamedTuple):
    """A column's distinct values, sorted, and the number of rows that hold each."""

    values: np.ndarray
    rows: np.ndarray

    def only(self, which: np.ndarray | slice) -> Levels:
        """Some of the levels."""
        return Levels(self.values[which], self.rows[which])

    def skew(self) -> float:
        """The sample skewness. Counts have a long tail to the right, and ratings do not."""
        total = float(self.rows.sum())
        if len(self.values) < 2 or total < 3:
            return 0.0
        scaled = self.values / np.abs(self.values).max()
        centred = scaled - np.average(scaled, weights=self.rows)
        second, third = (np.average(centred**power, weights=self.rows) for power in (2, 3))
        return third / second**1.5 * np.sqrt(total * (total - 1)) / (total - 2)


def judge(
    table: Table, name: str, values: np.ndarray, options: ReadOptions, are_ratings: bool
) -> tuple[str, Scale | None]:
    """The kind of feedback in a column, and its scale if it is ratings. `values` is NaN where there is none.

    With `are_ratings`, the values are only held against a scale that was given.
    """
    if options.feedback in ("counts", "clicks"):
        return options.feedback, None
    if ends := options.scale_ends():
        _refuse_outside(table, name, values, Scale(*ends))
        return "ratings", Scale(*ends)
    levels = Levels(*np.unique(values[~np.isnan(values)], return_counts=True))
    if are_ratings or (options.feedback and len(levels.values) < 2):
        return "ratings", scale_of_levels(*levels) if len(levels.values) else None
    if len(levels.values) < 2:
        return "clicks", None
    if options.feedback is None and _are_counts(name, levels):
        return "counts", None
    if levels.rows.sum() >= ENOUGH_ROWS:
        if options.unrated is None and not np.isnan(values).any():
            _refuse_unrated_mark(table, name, levels)
        if options.feedback is None:
            _refuse_weights(table, name, levels)
        _refuse_odd(table, name, values, levels, options)
    return "ratings", scale_of_levels(*levels)


def _refuse_outside(table: Table, name: str, values: np.ndarray, scale: Scale) -> None:
    if (is_outside := (values < scale.low) | (values > scale.high)).any():
        raise InputError(
            f"{table.cell(name, is_outside)}, which is outside --rating_scale={scale.low:g},{scale.high:g} "
            f"({counted(is_outside.sum(), 'row')} in all). Correct it, or give "
            f"--unrated={values[is_outside][0]:g} if it means met but not rated."
        )


def _are_counts(name: str, levels: Levels) -> bool:
    if names.names_an_amount(name):
        return True
    positive = levels.only(levels.values > 0)
    returns = levels.rows[levels.values < 0].sum()
    if levels.values[-1] <= 1 or returns > levels.rows.sum() / 5:
        return False
    if names.plain(name) in names.RATING_NAMES and levels.values[-1] <= 100:
        return False
    is_odd = _is_odd(levels) if levels.rows.sum() >= ENOUGH_ROWS else np.zeros(len(levels.values), bool)
    usual = levels.only(~is_odd & (levels.values > 0))
    if is_odd.any() and len(usual.values) > 1 and usual.skew() < 0.5:
        return False  # the only tail is an odd value among ratings
    with_zeros = levels.only(levels.values >= 0)
    return positive.skew() > 1.5 or (with_zeros.skew() > 1.5 and positive.skew() > 0.5)


def _refuse_unrated_mark(table: Table, name: str, levels: Levels) -> None:
    """A mark lies below the ratings: it is the one negative value, or a zero that is too common."""
    (mark, *_), (marked, next_rows, *_) = levels.values, levels.rows
    rest = levels.values[1:]
    if len(rest) < 3 or rest[0] < 0 or rest[-1] < 4 or marked == 1:
        return
    is_spike = marked > 1.5 * next_rows + 2 * np.sqrt(next_rows)
    if mark < 0 or (mark == 0 and is_spike and (len(rest) <= MOST_LEVELS or marked > levels.rows.sum() / 5)):
        raise Doubt(
            f"{table.source}: {mark:g}, in {counted(marked, 'row')} of column {name!r}, seems to mean "
            "met but not rated. If it is the lowest rating, give --unrated=none.",
            unrated=f"{mark:g}",
        )


def _refuse_weights(table: Table, name: str, levels: Levels) -> None:
    """As ratings, weights for view, cart and purchase would make every view a dislike."""
    total, lowest, commonest = levels.rows.sum(), levels.values[0], levels.values[levels.rows.argmax()]
    has_tail = (
        len(levels.values) > MOST_LEVELS and levels.values[-1] > 1 and levels.only(slice(-3)).skew() > 1.5
    )
    is_one_value = total >= MANY_RATINGS and levels.rows.max() == total - 1 and levels.values[-1] > 1
    if has_tail or is_one_value or (len(levels.values) > 2 and levels.rows[0] > total / 2):
        raise Doubt(
            f"{table.source}: most values in column {name!r} are at or near {commonest:g}, as with counts "
            "or weights for kinds of event. If they are ratings, of which the low ones are "
            "dislikes, give --feedback=ratings.",
            feedback="counts" if lowest > 0 or has_tail else "clicks",
        )


def _is_odd(levels: Levels) -> np.ndarray:
    """Which levels lie outside the scale of the others, and are rare or far from them."""
    values, rows = levels
    total = rows.sum()
    from_below, from_above = np.cumsum(rows), np.cumsum(rows[::-1])[::-1]
    rare = max(1, total // 2000)
    is_usual = (from_below > rare) & (from_above > rare)

    # Beyond a gap as wide as the rest of the values, there may be many rows if they hold few values.
    middle, gaps = np.searchsorted(from_below, total / 2), np.diff(values)
    first, last = np.flatnonzero(is_usual)[[0, -1]]
    for at in range(max(middle, first + 2), last) if len(values) <= 10**4 else ():
        if gaps[at] >= values[at] - values[first] and (
            len(values) - at <= 4 or from_above[at + 1] < total / 100
        ):
            is_usual[at + 1 :], last = False, at
            break
    for at in range(min(middle, last - 2, 3), first, -1):
        if gaps[at - 1] >= values[last] - values[at]:
            is_usual[:at] = False
            break

    usual = levels.only(is_usual)
    if len(usual.values) < 2:
        return np.zeros(len(values), bool)
    low, high = scale_of_levels(*usual)
    if len(usual.values) > MOST_LEVELS:
        slack = (high - low) * (0.2 if total >= 10 * MANY_RATINGS else 0.6)
    else:
        slack = 0 if total >= MANY_RATINGS else 1.5 * np.diff(usual.values).max()
    return (values < low - slack) | (values > high + slack)


def _refuse_odd(table: Table, name: str, values: np.ndarray, levels: Levels, options: ReadOptions) -> None:
    is_odd = _is_odd(levels)
    odd = levels.only(is_odd)
    if not is_odd.any() or (options.unrated == "none" and odd.rows.min() > levels.rows.sum() / 100):
        return
    low, high = scale_of_levels(*levels.only(~is_odd))
    reason = (
        f"{table.cell(name, np.isin(values, odd.values))}, but the ratings are from {low:g} to {high:g} "
        f"in all but {counted(odd.rows.sum(), 'row')}. Correct it, or take it as no rating with --unrated, "
        "or give a --rating_scale that includes it."
    )
    if len(odd.values) > 5:
        raise Doubt(reason)
    marks = [*options.unrated_marks(), *(f"{value:.15g}" for value in odd.values)]
    raise Doubt(reason, rating_scale=f"{low:.15g},{high:.15g}", unrated=",".join(marks))
