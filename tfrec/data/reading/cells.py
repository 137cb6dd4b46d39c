"""Blank cells and numbers. Each distinct value is read once."""

from collections.abc import Collection

import numpy as np
import pandas as pd
from pandas.api import types

from tfrec.data.reading.table import Doubt, Table
from tfrec.errors import InputError

NUMBER = r"[-+]?(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][-+]?\d+)?"
GROUPED = r"\d{1,3}(?:[ ,.'\xa0]\d{3}){2,}"  # a whole number with marks between its thousands
# What programs write for a missing value, in lower case. The words could also be someone's name.
BLANK_SIGNS = ("", "\\n", "#n/a", "<na>", "(not set)", "(null)")
BLANK_WORDS = ("na", "n/a", "nan", "nat", "null", "none", "nil", "undefined", "-", "?")
_BLANKS = (*BLANK_SIGNS, *BLANK_WORDS)


def is_blank(cell: str) -> bool:
    """Whether this stands for a missing value, where a number or a date is expected."""
    return cell.strip().lower() in _BLANKS


def factorized(table: Table, name: str) -> tuple[np.ndarray, pd.Index]:
    """Each row's position among a column's distinct values, or -1 for a null; and those values."""
    try:
        codes, distinct = pd.factorize(table.frame[name])
    except TypeError, NotImplementedError:
        raise Doubt(f"{table.source}: column {name!r} holds lists or objects, not one value a row.") from None
    return codes, pd.Index(np.asarray(distinct)) if isinstance(distinct, pd.CategoricalIndex) else distinct


def distinct_text(table: Table, name: str, blanks: Collection[str] = ()) -> tuple[np.ndarray, pd.Index]:
    """As `factorized`, with the values as text, and with -1 for any blank cell or one of `blanks`."""
    codes, distinct = factorized(table, name)
    text = distinct.astype(str).str.strip()
    is_kept = ~(text.str.lower().isin(_BLANKS) | text.isin(blanks))
    if is_kept.all():
        return codes, text
    return by_row(np.where(is_kept, np.cumsum(is_kept) - 1, -1), codes, -1), text[is_kept]


def by_row(values: np.ndarray, codes: np.ndarray, blank: float) -> np.ndarray:
    """One of `values` for each row, and `blank` where its code is -1."""
    return np.append(values, np.array(blank, values.dtype))[codes]


def parse_numbers(
    table: Table, name: str, codes: np.ndarray, text: pd.Index, decimal: str | None
) -> np.ndarray:
    """`text` as numbers, written with a decimal point or a decimal comma; NaN for anything else."""
    text = text.str.replace("\N{MINUS SIGN}", "-")
    text = text.str.replace(r"(\d)[ '\x{a0}\x{202f}\x{2019}](\d{3})", r"\1\2", regex=True)
    has_comma = np.asarray(text.str.contains(r"\d,\d|^,\d"), bool)
    if decimal is None and has_comma.any():
        if text[has_comma].str.fullmatch(r"-?[1-9]\d{0,2}(,\d{3})+(\.\d+)?").all():
            raise Doubt(
                f"{table.cell(name, by_row(has_comma, codes, False))}, where the comma may mark thousands "
                "(--decimal=.) or decimals (--decimal=,).",
                decimal=".",
            )
        decimal = ","
    elif decimal is not None:
        thousands = r"\." if decimal == "," else ","
        text = text.str.replace(rf"{thousands}(\d{{3}})\b", r"\1", regex=True)
    text = text.str.replace(",", ".") if decimal == "," else text
    return pd.to_numeric(pd.Series(text), errors="coerce").to_numpy(np.float64, na_value=np.nan)


def read_numbers(table: Table, name: str, decimal: str | None, blanks: Collection[str] = ()) -> np.ndarray:
    """A column of finite numbers, with NaN for each blank cell and each of `blanks`."""
    column = table.frame[name]
    if types.is_numeric_dtype(column):
        values = column.to_numpy(np.float64, na_value=np.nan)
        is_bad = np.isinf(values)
    else:
        codes, text = distinct_text(table, name, blanks)
        truths = text.str.lower()
        if truths.isin(["true", "false"]).all():
            numbers = np.asarray(truths == "true", np.float64)
        else:
            numbers = parse_numbers(table, name, codes, text, decimal)
        values, is_bad = by_row(numbers, codes, np.nan), by_row(~np.isfinite(numbers), codes, False)
    if is_bad.any():
        problem = f"{table.cell(name, is_bad)}, but it needs a finite number"
        if not np.isfinite(values).any():
            raise Doubt(f"{problem}.", rating_column="none")
        raise InputError(f"{problem}; correct it, or give it as --unrated if it means not rated")
    marks = pd.to_numeric(pd.Series(list(blanks), dtype=str), errors="coerce").dropna().to_numpy()
    return np.where(np.isin(values, marks), np.nan, values) if len(marks) else values
