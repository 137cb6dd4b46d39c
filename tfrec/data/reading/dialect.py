"""How delimited text is punctuated: its separator and its quoting."""

import collections
import csv
import dataclasses
import io
import re
from collections.abc import Iterator
from typing import NamedTuple

from tfrec.data.reading.names import is_header
from tfrec.data.reading.table import Doubt
from tfrec.errors import InputError

STAND_IN = "\x1f"  # parsers take one ASCII character, so this stands for any other separator
_SEPARATORS = ("\t", "::", ";", "|", ",", " ")  # those that are rarer inside a cell come first

type Record = tuple[int, list[str]]


@dataclasses.dataclass(frozen=True)
class Dialect:
    """The separator, the quotation mark, and the character that escapes a quotation mark."""

    sep: str
    quote: str | None = '"'
    escape: str | None = None

    def records(self, text: str, source: str) -> Iterator[Record]:
        """Each row that has any content, with the number of its first line."""
        reader = csv.reader(
            io.StringIO(text, newline=""),
            delimiter=self.sep,
            quotechar=self.quote,
            quoting=csv.QUOTE_MINIMAL if self.quote else csv.QUOTE_NONE,
            escapechar=self.escape,
        )
        line = 1
        try:
            for row in reader:
                if "".join(row).strip():
                    yield line, row
                line = reader.line_num + 1
        except csv.Error:
            raise InputError(
                f"{source}, line {line}: a cell has more than {csv.field_size_limit():,} characters"
            ) from None

    def stray_quote(self, text: str) -> int | None:
        """The line of the first cell that starts with a quotation mark but does not end with one."""
        if self.quote is None or self.quote not in text:
            return None
        mark, edge = re.escape(self.quote), re.escape(self.sep) + r"\r\n"
        inside = (
            rf"(?:[^{mark}\\]++|\\.|{mark}{mark})*+"
            if self.escape
            else rf"[^{mark}]*+(?:{mark}{mark}[^{mark}]*+)*+"
        )
        quoted_cell = rf"(?<![^{edge}]){mark}{inside}{mark}(?=[{edge}]|[ \t]*(?:[{edge}]|\Z))"
        within_cell = rf"(?<=[^{edge}]){mark}"
        sound = re.match(rf"(?s)[^{mark}]*+(?:(?:{quoted_cell}|{within_cell})[^{mark}]*+)*+", text)
        assert sound is not None
        return None if sound.end() == len(text) else len(re.findall(r"\r\n|\r|\n", text[: sound.end()])) + 1


def named_separator(sep: str) -> str:
    """The separator that `--sep` means."""
    if re.search(r"[\"'\r\n\0]", sep):
        raise InputError(f"--sep cannot be {sep!r}")
    return {"\\t": "\t", "tab": "\t", "space": " "}.get(sep, sep)


def filled_width(row: list[str]) -> int:
    """The number of cells, without the empty ones at the end."""
    return max((number for number, cell in enumerate(row, 1) if cell.strip()), default=0)


class _Split(NamedTuple):
    """How well a separator splits some lines: the commonest width, and how many lines have it."""

    sep: str
    width: int
    lines: int
    has_header: bool


def _split(lines: list[str], sep: str) -> _Split:
    """Widths are counted with and without the empty last cells, and the evener count stands."""
    rows = [row for line in lines if filled_width(row := line.split(sep)) > 1]
    tally = collections.Counter(map(len, rows)) | collections.Counter(map(filled_width, rows))
    width, count = tally.most_common(1)[0] if rows else (0, 0)
    return _Split(sep, width, count, any(is_header(line.split(sep)) for line in lines[:20]))


def find_separator(head: str, source: str) -> str:
    """The separator that gives a header, or else the first that splits the rows about as evenly as any."""
    unquoted = re.sub(r'(?<![^\s,;|:])"[^"]*"(?![^\s,;|:])', lambda cell: re.sub(r"\W", "", cell[0]), head)
    lines = [re.sub(" +", " ", line).strip(" ") for line in unquoted.splitlines() if re.search(r"\w", line)]
    splits = [_split(lines[:200], sep) for sep in _SEPARATORS]
    most = max(split.lines for split in splits)
    if most < (2 if len(lines) > 2 else 1):
        marks = [mark for mark in re.findall(r'[^\w"]', lines[0] if lines else "") if mark in lines[-1]]
        reason = (
            f"cannot tell what separates the columns of {source}, which starts {head[:60]!r}; give --sep."
        )
        raise Doubt(reason, sep=marks[0]) if marks else Doubt(reason)
    if with_header := [split for split in splits if split.has_header and split.lines > most / 2]:
        return with_header[0].sep
    best = next(split for split in splits if split.lines >= 0.7 * most)
    commas = splits[_SEPARATORS.index(",")]
    is_inside_a_cell = best.sep in ";|" and commas.lines >= best.lines and commas.width > best.width
    return "," if is_inside_a_cell else best.sep
