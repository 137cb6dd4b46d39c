"""Dates in words and punctuation, whose order of day, month and year the whole column has to settle."""

import re
import warnings

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from tfrec.errors import InputError

UNREAD = np.iinfo(np.int64).min
_CLOCKS = ("", " %H:%M", " %H:%M:%S", " %H:%M:%S.%f", " %I:%M %p", " %I:%M:%S %p", " %I:%M:%S.%f %p")
_WITH_NAMES = (
    "%d-%b-%y",
    "%d-%b-%Y",
    "%d %b %Y",
    "%d %B %Y",
    "%b %d, %Y",
    "%B %d, %Y",
    "%Y-%m-%d",
    "%Y/%m/%d",
)
_ORDERS = {
    "month first": ("%m/%d/%Y", "%m/%d/%y"),
    "day first": ("%d/%m/%Y", "%d/%m/%y"),
    "year first": ("%y/%m/%d",),
}


def parse(text: pd.Index, spelling: str) -> np.ndarray:
    """Microseconds since 1970, or `UNREAD`. A time with no zone is taken as UTC."""
    try:
        return pd.to_datetime(text, format=spelling, errors="coerce", utc=True).as_unit("us").asi8.copy()
    except (ValueError, re.PatternError) as error:
        raise InputError(f"--time_format={spelling}: {error}") from None


def _spellings(example: str, order: str) -> list[str]:
    """The ways to spell `example` that put its day, month and year in this order, or leave no choice."""
    mark = re.search(r"[-./]|$", example)
    days = [day.replace("/", mark[0] if mark else "") for day in _ORDERS[order]]
    days += _WITH_NAMES if re.search(r"^\d{4}|[A-Za-z]{3}", example) else []
    spellings = [day + clock for day in days for clock in _CLOCKS if clock.count(":") == example.count(":")]
    spellings.append("%a %b %d %H:%M:%S %z %Y")
    with warnings.catch_warnings(action="ignore"):
        guess = guess_datetime_format(
            example, dayfirst=order == "day first" and not re.match(r"\d{4}", example)
        )
    if guess is None:
        return spellings
    is_day_first = guess.find("%d") < guess.find("%m")
    has_no_choice = "%m" not in guess or (guess.startswith("%Y") and not is_day_first)
    is_in_order = order == ("day first" if is_day_first else "month first") and not guess.startswith("%Y")
    return [*spellings, guess] if has_no_choice or is_in_order else spellings


def _in_order(text: pd.Index, order: str) -> tuple[str, np.ndarray]:
    """The first spelling used, and the times. Spellings may vary, as where midnight has no clock time."""
    times, used = np.full(len(text), UNREAD), []
    while (is_unread := times == UNREAD).any():
        rest = text[is_unread]
        spelling = next(
            (one for one in _spellings(rest[0], order) if parse(rest[:1], one)[0] != UNREAD), None
        )
        if spelling is None:
            break
        times[is_unread] = parse(rest, spelling)
        used.append(spelling)
    return used[0] if used else "", times


def _distinct(times: np.ndarray, part: str) -> int:
    return getattr(pd.DatetimeIndex(times.astype("M8[us]")), part).nunique()


def readings(text: pd.Index) -> dict[str, np.ndarray]:
    """The different ways to read all of `text`, by spelling; or else the one that reads the most."""
    text = text.str.replace(r" ?(UTC|GMT)$", "", regex=True)
    nearest = parse(text, "ISO8601") if re.match(r"\d{4}", text[0]) else np.full(len(text), UNREAD)
    if (nearest != UNREAD).all():
        return {"ISO8601": nearest}
    text = text.str.replace(r",? +(\d+:)", r" \1", regex=True).str.replace("\N{NARROW NO-BREAK SPACE}", " ")
    found: dict[str, np.ndarray] = {}
    for order in _ORDERS:
        spelling, times = _in_order(text, order)
        if (times == UNREAD).any():
            nearest = min(nearest, times, key=lambda one: np.count_nonzero(one == UNREAD))
        elif not any(
            np.array_equal(times, other) or (order == "year first" and _has_days_as_years(times, other))
            for other in found.values()
        ):
            found[spelling] = times
    return found or {"": nearest}


def _has_days_as_years(year_first: np.ndarray, year_last: np.ndarray) -> bool:
    """Read as 2014-03-24, dates such as 14/03/24 are strewn over as many years as a month has days."""
    return _distinct(year_first, "year") > _distinct(year_last, "year")
