"""Files with one user a line: the user, then their items, oldest first."""

import re

import numpy as np
import pandas as pd

from tfrec.data.options import ReadOptions
from tfrec.data.reading.dialect import named_separator
from tfrec.data.reading.names import is_header
from tfrec.data.reading.table import Table, counted
from tfrec.errors import InputError


def _separators(lines: list[str], sep: str | None) -> str:
    """A pattern. Spaces separate too, unless they are inside names that something else separates."""
    if sep:
        return re.escape(named_separator(sep))
    head = [line for line in lines[:200] if line.strip()]
    with_names = sum(len(re.findall(r"[\t,;|]", line)) > 1 and any(map(str.isalpha, line)) for line in head)
    return r"[\t,;|]" if with_names > len(head) / 2 else r"[\s,;|]"


def _is_sorted_by_item(frame: pd.DataFrame) -> bool:
    numbers = pd.to_numeric(frame["item"], errors="coerce")
    items = (frame["item"] if numbers.isna().any() else numbers).to_numpy()
    is_same_line = np.diff(frame.index) == 0
    return bool((items[1:] >= items[:-1])[is_same_line].all())


def parse_sequences(text: str, source: str, options: ReadOptions) -> Table:
    """One row an event. The place in the file is the time, unless every line is sorted by item id."""
    lines = re.split(r"\r\n|\r|\n", text)
    split = re.compile(_separators(lines, options.sep)).split
    around = " \t" if options.quote == "none" else f" \t[]{options.quote or '"'}"  # a list may be in one cell
    rows = {
        number: [cell.strip(around) for cell in split(line.strip(" "))]
        for number, line in enumerate(lines, 1)
        if re.search(r"\w", line)
    }
    if rows and (is_header(rows[min(rows)]) if options.header is None else options.header):
        del rows[min(rows)]
    events = [(number, user, item) for number, (user, *items) in rows.items() for item in items if item]
    if not events:
        raise InputError(f"{source} has no line with a user and their items; name the separator with --sep")
    frame = pd.DataFrame(events, columns=["line", "user", "item"]).set_index("line")
    if not _is_sorted_by_item(frame):
        frame["time"] = frame.groupby("user").cumcount().to_numpy()
    table = Table(frame, source, is_text=True, place_of=lambda line: f"{source}, line {line}")
    if without_items := len(rows) - frame.index.nunique():
        table.remark(f"skipped {counted(without_items, 'line')} with a user but no items")
    return table
