"""A table of named columns whose rows can be traced to their lines, and the doubts that it can raise."""

import dataclasses
from collections.abc import Callable

import numpy as np
import pandas as pd

from tfrec.errors import InputError

ENOUGH_ROWS = 20  # fewer say nothing about how a column's values are spread
_COLUMNS_SHOWN = 30


class Doubt(InputError):
    """The data can be read in more than one way. `flags` give the likeliest, if there is one."""

    def __init__(self, reason: str, **flags: str | bool) -> None:
        super().__init__(reason)
        self.flags = flags


@dataclasses.dataclass(frozen=True)
class Table:
    """Cells, before anything is known about their meaning.

    Attributes:
        frame: Columns have distinct names: the header's, or their numbers from "1".
        is_text: Whether the source had no types, so that 7 and "7" look alike.
        place_of: Turns a row's label into its file and line.
        remarks: Counts of what has been skipped or rewritten so far. They become warnings.
    """

    frame: pd.DataFrame
    source: str
    has_header: bool = True
    is_text: bool = False
    place_of: Callable[[int], str] | None = None
    remarks: list[str] = dataclasses.field(default_factory=list)

    @property
    def names(self) -> list[str]:
        """The columns' names."""
        return list(self.frame.columns)

    def where(self, row: int) -> str:
        """The place of the row at this position, for a message."""
        label = self.frame.index[row]
        return self.place_of(label) if self.place_of else f"{self.source}, row {label + 1}"

    def cell(self, name: str, is_meant: np.ndarray) -> str:
        """The place and content of the first of these cells in a column, as the start of a sentence."""
        row = int(np.argmax(is_meant))
        value = self.frame[name].iloc[row]
        is_empty = pd.isna(value) is True or str(value) == ""
        return f"{self.where(row)}: column {name!r} " + (
            "is empty" if is_empty else f"holds {str(value)[:60]!r}"
        )

    def remark(self, text: str) -> None:
        """Record something that was skipped, merged, rewritten or not recognised."""
        self.remarks.append(f"{self.source}: {text}")

    def samples(self, name: str) -> str:
        """A column's first few distinct values."""
        texts = dict.fromkeys(str(value) for value in self.frame[name].head(200).dropna().tolist())
        shown = [text if len(text) <= 32 else f"{text[:29]}..." for text in texts if text][:3]
        return ", ".join(text if text.isprintable() else repr(text) for text in shown) or "empty"

    def listing(self) -> str:
        """The numbered columns with sample values, one a line."""
        lines = [
            f"  {number}  " + (f"{name}: " if name != str(number) else "") + self.samples(name)
            for number, name in enumerate(self.names[:_COLUMNS_SHOWN], 1)
        ]
        more = len(self.names) - len(lines)
        return "\n".join(["The columns are:", *lines, *([f"  and {more:,} more"] if more else [])])


def counted(number: int | np.integer, noun: str) -> str:
    """Such as "1 row" or "1,200 rows"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def distinct_names(header: list[str]) -> list[str]:
    """A blank name becomes the column's number, and a repeated one gains it: "item (3)"."""
    names: dict[str, None] = {}
    for number, name in enumerate(header, 1):
        name = name.strip() or str(number)
        names[f"{name} ({number})" if name in names else name] = None
    return list(names)


def from_frame(frame: pd.DataFrame, source: str = "the DataFrame") -> Table:
    """A table of a DataFrame's columns, followed by the levels of its index that have names."""
    is_numbered = list(frame.columns) == list(range(frame.shape[1]))
    names = distinct_names(["" if is_numbered else str(name) for name in frame.columns])
    levels = [level for level in frame.index.names if level is not None and str(level) not in names]
    columns = frame.set_axis(names, axis=1)
    if not is_numbered:
        columns = columns.assign(**{str(level): frame.index.get_level_values(level) for level in levels})
    return Table(columns.reset_index(drop=True), source, not is_numbered)
