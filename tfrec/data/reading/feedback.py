"""What a column of values means: ratings on some scale, counts, or only that the event happened."""

import numpy as np

from tfrec.data.options import ReadOptions
from tfrec.data.reading import names
from tfrec.data.reading.levels import Levels, odd_levels
from tfrec.data.reading.table import ENOUGH_ROWS, Doubt, Table, counted
from tfrec.data.scale import MANY_RATINGS, MOST_LEVELS, Scale, scale_of_levels
from tfrec.errors import InputError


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
    if levels.total >= ENOUGH_ROWS and options.unrated is None:
        _refuse_unrated_mark(table, name, levels)
    if levels.total >= ENOUGH_ROWS and options.feedback is None:
        _refuse_amounts(table, name, levels)
    _refuse_odd(table, name, values, levels, options)
    return "ratings", scale_of_levels(*levels)


def _refuse_outside(table: Table, name: str, values: np.ndarray, scale: Scale) -> None:
    if (is_outside := (values < scale.low) | (values > scale.high)).any():
        raise InputError(
            f"{table.cell(name, is_outside)}, which is outside --rating_scale={scale.low:g},{scale.high:g} "
            f"({counted(is_outside.sum(), 'row')} in all). Correct it or the scale, or give "
            f"--unrated={values[is_outside][0]:g} if it means met but not rated."
        )


def _are_counts(name: str, levels: Levels) -> bool:
    if names.names_an_amount(name):
        return True
    positive = levels.only(levels.values > 0)
    returns = levels.rows[levels.values < 0].sum()
    if levels.values[-1] <= 1 or returns > levels.total / 5:
        return False
    if names.plain(name) in names.RATING_NAMES and levels.values[-1] <= 100:
        return False
    if levels.total >= ENOUGH_ROWS and (is_odd := odd_levels(levels)).any():
        usual = levels.only(~is_odd & (levels.values > 0))
        if _are_likes(levels) or (len(usual.values) > 1 and usual.skew() < 0.5):
            return False  # the only tail is an odd value among ratings
    with_zeros = levels.only(levels.values >= 0)
    return positive.skew() > 1.5 or (with_zeros.skew() > 1.5 and positive.skew() > 0.5)


def _refuse_unrated_mark(table: Table, name: str, levels: Levels) -> None:
    """A mark lies below the ratings: it is the one negative value, or a zero that is too common."""
    (mark, *_), (marked, next_rows, *_) = levels.values, levels.rows
    rest = levels.values[1:]
    is_one_odd_value = marked == 1 and levels.total >= MANY_RATINGS  # which has a message of its own
    if len(rest) < 3 or rest[0] < 0 or rest[-1] < 4 or is_one_odd_value:
        return
    is_spike = marked > 1.5 * next_rows + 2 * np.sqrt(next_rows)
    if mark < 0 or (mark == 0 and is_spike and (len(rest) <= MOST_LEVELS or marked > levels.total / 5)):
        raise Doubt(
            f"{table.source}: {mark:g}, in {counted(marked, 'row')} of column {name!r}, seems to mean "
            "met but not rated. If it is the lowest rating, give --unrated=none.",
            unrated=f"{mark:g}",
        )


def _are_likes(levels: Levels) -> bool:
    """Whether the values are 0 and 1, but for an odd one."""
    return list(levels.values[~odd_levels(levels)]) == [0, 1]


def _refuse_amounts(table: Table, name: str, levels: Levels) -> None:
    """As ratings, weights for view, cart and purchase would make every view a dislike. So would hours."""
    values, rows = levels
    is_spread = len(values) > MOST_LEVELS and values[0] >= 0 and values[-1] > 1
    is_mostly_lowest = len(values) > 2 and rows[0] > levels.total / 2 and not _are_likes(levels)
    is_one_value = levels.total >= MANY_RATINGS and rows.max() == levels.total - 1 and values[-1] > 1
    if is_spread and levels.only(slice(-3)).skew() > 1.5:
        reason, feedback = "has a long tail, like counts", "counts"
    elif is_spread and values[-3] > 100 and names.plain(name) not in names.RATING_NAMES:
        reason, feedback = f"goes up to {values[-1]:g}, like counts", "counts"
    elif is_mostly_lowest or is_one_value:
        reason = f"mostly holds {values[rows.argmax()]:g}, like counts or weights for kinds of event"
        feedback = "counts" if values[0] > 0 else "clicks"
    else:
        return
    raise Doubt(
        f"{table.source}: column {name!r} {reason}. If it holds ratings, of which the low ones are dislikes, "
        "give --feedback=ratings.",
        feedback=feedback,
    )


def _refuse_odd(table: Table, name: str, values: np.ndarray, levels: Levels, options: ReadOptions) -> None:
    is_odd = odd_levels(levels)
    odd = levels.only(is_odd)
    if not is_odd.any() or (options.unrated == "none" and odd.rows.min() > levels.total / 100):
        return
    low, high = scale_of_levels(*levels.only(~is_odd))
    reason = (
        f"{table.cell(name, np.isin(values, odd.values))}, but the ratings are from {low:g} to {high:g} "
        f"in all but {counted(odd.total, 'row')}. Correct it, or take it as no rating with --unrated, "
        "or give a --rating_scale that includes it."
    )
    if len(odd.values) > 5:
        raise Doubt(reason)
    marks = [*options.unrated_marks(), *(f"{value:.15g}" for value in odd.values)]
    raise Doubt(reason, rating_scale=f"{low:.15g},{high:.15g}", unrated=",".join(marks))
