"""Text that a spreadsheet would run as a formula: guarded by an apostrophe in CSV, and read back."""

from collections.abc import Iterable

import pandas as pd

_FORMULA = r"\s*[=+\-@]|[\t\r]"
_PLAIN_NUMBER = r"[-+]?\d+(\.\d+)?"


def _is_formula(text: pd.Series) -> pd.Series:
    return text.str.match(_FORMULA, na=False) & ~text.str.fullmatch(_PLAIN_NUMBER, na=False)


def guarded(text: pd.Series, taken: Iterable[str] = ()) -> pd.Series:
    """`text` with an apostrophe before each formula; with more, where one would spell an id in `taken`."""
    needs_one = _is_formula(text)
    while needs_one.any():
        text = text.mask(needs_one, "'" + text)
        needs_one &= text.isin(taken)
    return text


def unguarded(ids: pd.Series, known: pd.Index) -> pd.Series:
    """`ids`, with each guarded form of a `known` id replaced by that id. All others are left as they are."""
    if not pd.api.types.is_string_dtype(ids):
        return ids
    marked = ids.str.startswith("'", na=False)
    if not marked.any():
        return ids
    ids = ids.astype("str")
    bare = ids.str.lstrip("'")
    return ids.mask(marked & _is_formula(bare) & bare.isin(known) & ~ids.isin(known), bare)
