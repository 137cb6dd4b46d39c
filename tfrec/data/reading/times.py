"""A column of times: calendar times as microseconds since 1970, and other numbers as they are."""

import datetime
import re
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.api import types

from tfrec.data.options import ReadOptions
from tfrec.data.reading import dates, epochs
from tfrec.data.reading.cells import GROUPED, NUMBER, by_row, distinct_text, is_blank, parse_numbers
from tfrec.data.reading.table import ENOUGH_ROWS, Doubt, Table, counted
from tfrec.errors import InputError


class Times(NamedTuple):
    """One value a row, which means nothing where the row has no time."""

    values: np.ndarray
    is_missing: np.ndarray
    has_dates: bool


def read_times(table: Table, name: str, options: ReadOptions) -> Times:
    """The times in a column of numbers, dates or text."""
    column = table.frame[name]
    if types.is_datetime64_any_dtype(column):
        return Times(pd.DatetimeIndex(column).as_unit("us").asi8, column.isna().to_numpy(), True)
    if types.is_timedelta64_dtype(column):
        return Times(pd.TimedeltaIndex(column).as_unit("us").asi8, column.isna().to_numpy(), False)
    spelling = options.time_format
    if spelling is None and (numbers := _as_numbers(table, name, options.decimal)) is not None:
        values, is_missing = numbers
        present = values[~is_missing] if is_missing.any() else values
        if not len(present):
            return Times(values, is_missing, False)
        spelling = epochs.compact_spelling(present)
        if spelling is None:
            _refuse_year_last(table, name, present)
            return _from_numbers(table, name, values, is_missing)
    return _from_text(table, name, spelling)


def _integers(text: pd.Series | pd.Index) -> np.ndarray | None:
    try:
        return np.asarray(pa.array(text).cast(pa.int64()))
    except pa.ArrowInvalid:
        return None


def _are_dates(cells: pd.Index) -> bool:
    """Whether most of the cells that hold anything hold something other than a number."""
    filled = [cell for cell in cells if not is_blank(cell)]
    return sum(not re.fullmatch(f"{NUMBER}|{GROUPED}", cell) for cell in filled) > len(filled) / 2


def _as_numbers(table: Table, name: str, decimal: str | None) -> tuple[np.ndarray, np.ndarray] | None:
    """The column's numbers and which are missing, or None if it holds dates."""
    column = table.frame[name]
    if types.is_numeric_dtype(column):
        values = column.to_numpy(np.float64 if types.is_float_dtype(column) else np.int64, na_value=0)
        return values, column.isna().to_numpy() | np.isinf(values)
    # Times are mostly distinct, so the usual case skips the search for distinct values.
    if table.is_text and not column.hasnans and (integers := _integers(column)) is not None:
        return integers, np.zeros(len(column), bool)
    if _are_dates(pd.Index([str(cell).strip() for cell in column.head(200).dropna()], dtype=str)):
        return None
    codes, text = distinct_text(table, name)
    if _are_dates(text[:200]):  # where the first rows have no time
        return None
    if text[:200].str.fullmatch(GROUPED).all():
        text = text.str.replace(r"[ ,.'\xa0]", "", regex=True)
    numbers = _integers(text)
    if numbers is None:
        numbers = parse_numbers(table, name, codes, text, decimal)
    if not np.isfinite(numbers).all():
        cell = table.cell(name, by_row(~np.isfinite(numbers), codes, False))
        raise InputError(f"{cell}, but the other times are numbers; correct it, or give --time_column=none")
    return by_row(numbers, codes, 0), codes < 0


def _refuse_year_last(table: Table, name: str, values: np.ndarray) -> None:
    """As numbers, dates such as 31012024 would be out of order."""
    for spelling in ("%d%m%Y", "%m%d%Y"):
        if len(values) >= ENOUGH_ROWS and epochs.fits(values, spelling, 8):
            raise Doubt(
                f"{table.source}: column {name!r} seems to hold dates that end in the year.",
                time_format=spelling,
            )


def _from_numbers(table: Table, name: str, values: np.ndarray, is_missing: np.ndarray) -> Times:
    values = np.where(is_missing, 0, values) if is_missing.any() else values
    units = epochs.units_of(values)
    if not epochs.are_epochs(values, units):
        return Times(values, is_missing, False)
    rows = [np.count_nonzero(units == unit) for unit in range(len(epochs.UNITS))]
    usual = int(np.argmax(rows))
    if np.count_nonzero(rows) > 1:
        tally = " and ".join(
            f"{count:,} in {unit}" for unit, count in zip(epochs.UNITS, rows, strict=True) if count
        )
        table.remark(f"brought the times in column {name!r} to one unit: it has {tally}")
    if (is_odd := (units < 0) & ~is_missing).any():
        if (is_huge := is_odd & (np.abs(values) > values[units == usual].max())).any():
            raise InputError(f"{table.cell(name, is_huge)}, which is not a time like the others; correct it")
        table.remark(f"column {name!r} has {counted(is_odd.sum(), 'time')} before 1979, kept as the earliest")
    return Times(epochs.to_microseconds(values, np.where(units < 0, usual, units)), is_missing, True)


def _from_text(table: Table, name: str, spelling: str | None) -> Times:
    codes, text = distinct_text(table, name)
    if not len(text):
        return Times(codes, codes < 0, False)
    if spelling and re.fullmatch(r"(%[YymdHMS])+", spelling):  # as numbers, these lose a leading zero
        text = text.str.removesuffix(".0").str.zfill(len(datetime.datetime(2000, 1, 1).strftime(spelling)))
    readings = {spelling: dates.parse(text, spelling)} if spelling else dates.readings(text)
    (taken, times), *others = readings.items()

    if (is_unread := times == dates.UNREAD).any():
        cell = table.cell(name, by_row(is_unread, codes, False))
        advice = "give its spelling, such as --time_format='%d/%m/%Y %H:%M'"
        if is_unread.all() and spelling is None:
            raise Doubt(
                f"{cell}, which is not a time that tfrec knows. To use it, {advice}.", time_column="none"
            )
        raise InputError(
            f"{cell}, which is not a time like {spelling or 'the others'}; correct it, or {advice}"
        )
    for _, other in others:
        choices = " or ".join(f"--time_format='{one}'" for one in readings)
        if (np.argsort(other, kind="stable") != np.argsort(times, kind="stable")).any():
            cell = table.cell(name, by_row(other != times, codes, False))
            first = "year, day or month" if any(one.startswith("%y") for one in readings) else "day or month"
            shortest = min(readings, key=lambda one: np.ptp(readings[one]))
            raise Doubt(f"{cell}, which may be {first} first: {choices}.", time_format=shortest)
    if others:
        table.remark(
            f"took {counted(len(text), 'date')} in column {name!r} as {taken}. Their order is the same "
            f"either way, but not their days; {choices} settles it"
        )
    return Times(by_row(times, codes, 0), codes < 0, True)
