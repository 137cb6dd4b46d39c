"""Cells to ids, numbers and times. What cannot be read, or could be read two ways, is an error."""

import warnings
from typing import NoReturn

import numpy as np
import pandas as pd
from pandas.api import types
from pandas.tseries.api import guess_datetime_format

from tfrec.data.tables import Table
from tfrec.errors import InputError

NUMBER = r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?"
_INTEGER = r"0|-?[1-9]\d{0,17}"


def _reject(table: Table, column: pd.Series, is_bad: pd.Series | np.ndarray, problem: str) -> NoReturn:
    label = column.index[np.argmax(np.asarray(is_bad))]
    value = column[label]
    shown = "is empty" if pd.isna(value) or value == "" else f"holds {str(value)[:60]!r}"
    raise InputError(f"{table.where(label)}: column {column.name!r} {shown}{problem}")


def ids(table: Table, name: str) -> pd.Series:
    """A column of ids. Text from a file becomes integers only if that loses nothing."""
    column = table.frame[name]
    if (missing := column.isna() | (column == "")).any():
        _reject(table, column, missing, "; every row needs an id")
    if table.line_of is None:
        return column
    codes, distinct = pd.factorize(column)
    # An unclosed quotation mark swallows the rows below it; a spreadsheet rounds long ids to 1.2E+18.
    for pattern, problem in (
        (r"(?s).*[\r\n].*", "; is a quotation mark unclosed?"),
        (r"\d[.,]\d+E\+\d+", ", an id that a spreadsheet has rounded; export the column as text"),
    ):
        if (bad := np.asarray(distinct.str.fullmatch(pattern), bool)).any():
            _reject(table, column, bad[codes], problem)
    if distinct.str.fullmatch(r"(0|[1-9]\d{0,14})\.0").all():  # whole numbers that passed through floats
        distinct = distinct.str.removesuffix(".0")
    if distinct.str.fullmatch(_INTEGER).all():
        distinct = distinct.astype("int64")
    return pd.Series(pd.Categorical.from_codes(codes, distinct, validate=False))


def numbers(table: Table, name: str, decimal: str | None = None) -> np.ndarray:
    """A column of finite numbers, written with a decimal point or a decimal comma."""
    column = table.frame[name]
    if types.is_numeric_dtype(column):
        values = column.to_numpy(np.float64, na_value=np.nan)
    else:
        codes, distinct = pd.factorize(column, use_na_sentinel=False)
        text = pd.Series(distinct).astype(str).str.replace("\N{MINUS SIGN}", "-")
        has_comma = text.str.contains(",", na=False).to_numpy(bool)
        if decimal is None and has_comma.any():
            if text[has_comma].str.fullmatch(r"-?[1-9]\d{0,2}(,\d{3})+(\.\d+)?").all():
                problem = ", where the comma may mark decimals or thousands; give --decimal=, or --decimal=."
                _reject(table, column, has_comma[codes], problem)
            decimal = ","
        elif decimal is not None:
            text = text.str.replace("." if decimal == "," else ",", "")
        text = text.str.replace(",", ".") if decimal == "," else text
        values = pd.to_numeric(text, errors="coerce").to_numpy(np.float64, na_value=np.nan)[codes]
    if not np.isfinite(values).all():
        _reject(table, column, ~np.isfinite(values), ", but it needs a finite number")
    return values


def times(table: Table, name: str, time_format: str | None = None, decimal: str | None = None) -> np.ndarray:
    """A column of numbers or dates, as numbers in the same order."""
    column = table.frame[name]
    if (missing := column.isna() | (column == "")).any():
        _reject(table, column, missing, "; give every row a time, or --time_column=none")
    if types.is_datetime64_any_dtype(column):
        return pd.DatetimeIndex(column).as_unit("us").asi8
    if types.is_integer_dtype(column):
        return column.to_numpy(np.int64)
    text = column.astype("string[pyarrow]")
    if time_format is None:
        if text.str.isdecimal().all() and text.str.len().max() <= 19:
            return text.astype("uint64[pyarrow]").to_numpy(np.uint64).astype(np.int64)
        if text.head(100).str.fullmatch(NUMBER).all():
            return numbers(table, name, decimal)

    codes, distinct = pd.factorize(text)
    with warnings.catch_warnings(action="ignore"):
        guesses = [
            guess_datetime_format(one, dayfirst) for one in distinct[:20] for dayfirst in (False, True)
        ]
    # Nobody writes year, day, month. Other orders of day and month must be settled by the column itself.
    spellings = [guess for guess in dict.fromkeys(guesses) if guess and not guess.startswith("%Y")]
    spellings += [
        f"{day}{mark}%y{clock}"
        for mark in "/.-"
        for day in (f"%m{mark}%d", f"%d{mark}%m")
        for clock in ("", " %H:%M", " %H:%M:%S")
    ]
    spellings += [
        guess for guess in dict.fromkeys(guesses) if guess and guess.startswith("%Y") and guess[4] != "d"
    ]
    readings, closest = [], np.ones(len(distinct), bool)
    for spelling in [time_format] if time_format else ["ISO8601", *spellings]:
        try:
            if pd.isna(pd.to_datetime(distinct[0], format=spelling, errors="coerce", utc=True)):
                continue
            parsed = pd.to_datetime(distinct, format=spelling, errors="coerce", utc=True)
        except ValueError as error:
            raise InputError(f"--time_format={spelling}: {error}") from None
        if not parsed.isna().any():
            readings.append(parsed.as_unit("us").asi8)
            if spelling == "ISO8601":
                break
        closest = min(closest, parsed.isna(), key=np.sum)
    example = "give its spelling, such as --time_format='%d/%m/%Y %H:%M'"
    if not readings:
        _reject(table, column, closest[codes], f", which is not a time like the others; {example}")
    for other in readings[1:]:
        if (np.argsort(other, kind="stable") != np.argsort(readings[0], kind="stable")).any():
            _reject(
                table, column, (other != readings[0])[codes], f", which may be day or month first; {example}"
            )
    return readings[0][codes]
