"""Columns of ids: which cells are missing, and which spellings are one id."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from tfrec.data.ids import WHOLE_NUMBER, Ids, as_text
from tfrec.data.reading.cells import BLANK_SIGNS, BLANK_WORDS, NUMBER, by_row, factorized
from tfrec.data.reading.table import ENOUGH_ROWS, Table, counted
from tfrec.errors import InputError

LONGEST_ID = 1000  # characters
_INTEGER = r"0|-?[1-9][0-9]{0,17}"


class Labels(NamedTuple):
    """Each row's position in `distinct`, or -1 where it has no id."""

    codes: np.ndarray
    distinct: pd.Index

    def encoded(self) -> tuple[Ids, np.ndarray]:
        """The sorted catalogue, and each row's position in it, which means nothing for a row with no id."""
        catalogue, positions = Ids.encode(self.distinct)
        return catalogue, by_row(positions, self.codes, 0)


def read_labels(table: Table, name: str, *, words_are_ids: bool = False) -> Labels:
    """A column of ids. Text from a file becomes integers only if that loses nothing.

    With `words_are_ids`, the likes of NA and null are never taken for a missing id.
    """
    codes, distinct = factorized(table, name)
    if distinct.inferred_type == "bytes":
        distinct = _from_bytes(table, name, distinct)
    if distinct.inferred_type == "floating" and (codes < 0).any():  # integers, but for their gaps
        text = as_text(distinct)
        distinct = text.astype("int64") if text.str.fullmatch(_INTEGER).all() else distinct
    if distinct.inferred_type not in ("string", "mixed", "mixed-integer"):
        return Labels(codes, distinct)

    text = as_text(distinct)
    _refuse_damaged(table, name, codes, text)
    is_missing = np.asarray(text == "") if words_are_ids else _is_missing(codes, text)
    if is_missing.any():
        codes = by_row(np.where(is_missing, -1, np.cumsum(~is_missing) - 1), codes, -1)
        distinct, text = distinct[~is_missing], text[~is_missing]

    if text.str.endswith(".0").any() and text.str.fullmatch(rf"{WHOLE_NUMBER}|[0-9]+").all():
        positions, whole = pd.factorize(text.str.removesuffix(".0"))
        if merged := len(text) - len(whole):
            table.remark(
                f"merged {counted(merged, 'id')} in column {name!r} spelled both with and without '.0'"
            )
        if merged or table.is_text:
            codes, distinct = by_row(positions, codes, -1), whole
    if table.is_text and distinct.str.fullmatch(_INTEGER).all():
        distinct = distinct.astype("int64")
    return Labels(codes, distinct)


def _from_bytes(table: Table, name: str, distinct: pd.Index) -> pd.Index:
    text = [value.decode(errors="replace") for value in distinct]
    if all(one.isprintable() and "\N{REPLACEMENT CHARACTER}" not in one for one in text):
        return pd.Index(text)
    table.remark(f"rewrote {counted(len(distinct), 'binary id')} in column {name!r} as hexadecimal text")
    return pd.Index([value.hex() for value in distinct])


def _refuse_damaged(table: Table, name: str, codes: np.ndarray, text: pd.Index) -> None:
    problems = {f"..., but an id may have at most {LONGEST_ID:,} characters": text.str.len() > LONGEST_ID}
    if table.is_text:
        problems["; if that quotation mark is ordinary text, give --quote=none"] = text.str.contains(
            r"[\r\n]"
        )
        rounded = text.str.fullmatch(r"\d[.,]\d+(E\+\d+|e\+\d\d)")
        problems[", an id that a spreadsheet has rounded; export the column as text"] = rounded
    for problem, is_bad in problems.items():
        if is_bad.any():
            raise InputError(table.cell(name, by_row(np.asarray(is_bad, bool), codes, False)) + problem)


def _is_missing(codes: np.ndarray, text: pd.Index) -> np.ndarray:
    """A word such as NULL is a gap where the ids are not words, or where it has far more rows than any id."""
    lower = text.str.strip().str.lower()
    is_sign, is_word = lower.isin(BLANK_SIGNS), lower.isin(BLANK_WORDS)
    is_id = ~(is_sign | is_word)
    if not is_word.any() or not is_id.any() or len(codes) < ENOUGH_ROWS:
        return is_sign
    if text[is_id].str.fullmatch(NUMBER).all():
        return ~is_id
    rows = np.bincount(codes[codes >= 0], minlength=len(text))
    is_crowd = rows > 2 * rows[is_id].max()
    is_unlike_ids = (lower != "na") & bool(text[is_id].str.contains(r"\d").all())  # NA may be initials
    return is_sign | (is_word & (is_crowd | is_unlike_ids))
