"""User and item ids: labels that are looked up by text and handed back as they came."""

import re
from collections.abc import Iterable
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from tfrec.errors import InputError

WHOLE_NUMBER = r"(0|-?[1-9][0-9]{0,14})(\.0)?"  # short enough to have passed through a float unharmed


def _one_text(value: Any) -> str:
    if isinstance(value, float | np.floating) and float(value).is_integer():
        if abs(float(value)) > (2**24 if isinstance(value, np.float32) else 2**53):
            raise InputError(f"the id {value} is a float that has lost digits; give ids as integers or text")
        return str(int(value))
    return value.decode(errors="backslashreplace") if isinstance(value, bytes) else str(value)


def as_text(values: pd.Index) -> pd.Index:
    """The text by which each id is looked up: 196, 196.0 and "196" are one id, "0196" is another."""
    if values.inferred_type in ("string", "integer"):
        return values.astype(str)
    return pd.Index([_one_text(value) for value in values.to_numpy()], dtype=str)


def _other_spelling(text: str) -> str:
    if not re.fullmatch(WHOLE_NUMBER, text):
        return text
    return text.removesuffix(".0") if text.endswith(".0") else f"{text}.0"


def _factorized(values: Iterable[Any]) -> tuple[np.ndarray, pd.Index]:
    if not isinstance(values, pd.Series | pd.Index | np.ndarray):
        # Without `object`, a list of 19-digit integers with one float or None would turn into floats.
        values = pd.Series(list(values), dtype=object)
    codes, distinct = pd.factorize(values)
    return codes, pd.Index(np.asarray(distinct)).infer_objects()


class Ids:
    """A catalogue of distinct ids; an id's position is its index in every matrix."""

    def __init__(self, values: Iterable[Any]) -> None:
        self.values = pd.Index(values)
        self.text = as_text(self.values)

    @classmethod
    def encode(cls, column: Iterable[Any]) -> tuple[Self, np.ndarray]:
        """The sorted catalogue of `column`, and each row's position in it."""
        codes, distinct = _factorized(column)
        text = as_text(distinct)
        keys = text
        if len(text) and text.str.fullmatch(r"[0-9]+").all():
            digits = text.str.lstrip("0")  # numbers sort by their length, and then by their digits
            keys = digits.str.len().astype(str).str.zfill(10) + digits + text
        position, _ = pd.factorize(keys, sort=True)
        _, first = np.unique(position, return_index=True)
        return cls(distinct[first]), position.astype(np.int32)[codes]

    def __len__(self) -> int:
        return len(self.values)

    def find(self, values: Iterable[Any]) -> np.ndarray:
        """The position of each of `values`, or -1 for one that is not here.

        A whole number that is not here as it is spelled is looked up with or without ".0".
        """
        codes, distinct = _factorized(values)
        text = as_text(distinct)
        found = self.text.get_indexer(text)
        if (is_absent := found < 0).any():
            found[is_absent] = self.text.get_indexer([_other_spelling(one) for one in text[is_absent]])
        return np.append(found, -1).astype(np.int32)[codes]

    def locate(self, values: Iterable[Any]) -> np.ndarray:
        """As `find`, with the position after the last for an id that is not here."""
        return self.find(values) % np.int32(len(self) + 1)

    @cached_property
    def hashes(self) -> np.ndarray:
        """A uint64 an id that depends on its text alone."""
        return pd.util.hash_array(self.text.to_numpy(dtype=object), categorize=False)

    def to_json(self) -> list[Any]:
        """The ids as JSON holds them: numbers stay numbers, anything else becomes its text."""
        pairs = zip(self.values.tolist(), self.text, strict=True)
        return [value if isinstance(value, int | float) else text for value, text in pairs]
