"""From a file to a table of named columns, whose rows can be traced back to their lines."""

import csv
import dataclasses
import io
import itertools
import lzma
import os
import re
import statistics
import zipfile
import zlib
from collections.abc import Callable, Collection
from pathlib import Path

import charset_normalizer
import pandas as pd
import pyarrow as pa
import pyarrow.csv
from pandas.io.common import get_handle

from tfrec.data.columns import is_header
from tfrec.errors import InputError

_DOUBLE_COLON = "\x1f"  # parsers take one character, so this stands for MovieLens's "::"
_SEPARATORS = ["\t", ";", "|", ",", _DOUBLE_COLON, " "]
_HEAD = 2**16


@dataclasses.dataclass(frozen=True)
class Table:
    """Columns are named by the header, or numbered from "1". `where` turns a row's label into a place."""

    frame: pd.DataFrame
    source: str
    has_header: bool = True
    line_of: Callable[[int], int] | None = None

    def where(self, label: int) -> str:
        """The file and line of the row with this label, for a message."""
        return (
            f"{self.source}, line {self.line_of(label)}"
            if self.line_of
            else f"{self.source}, row {label + 1}"
        )


def from_frame(frame: pd.DataFrame, source: str = "the DataFrame") -> Table:
    """A table of a DataFrame's columns."""
    numbered = list(frame.columns) == list(range(frame.shape[1]))
    names = [str(name + 1 if numbered else name) for name in frame.columns]
    return Table(frame.set_axis(names, axis=1).reset_index(drop=True), source, not numbered)


def read_table(
    path: str | os.PathLike, encoding: str | None = None, sep: str | None = None, names: Collection[str] = ()
) -> Table:
    """Read Parquet, or delimited text that may be compressed. `names` are expected in its header."""
    file = Path(path).expanduser()
    try:
        if file.suffix.lower() in (".parquet", ".pq"):
            return from_frame(pd.read_parquet(file), str(path))
        with get_handle(file, "rb", compression="infer", is_text=False) as handles:
            raw = handles.handle.read()
    except (
        OSError,
        ValueError,
        EOFError,
        ImportError,
        zipfile.BadZipFile,
        lzma.LZMAError,
        zlib.error,
    ) as error:
        raise InputError(f"cannot read {path}: {getattr(error, 'strerror', None) or error}") from None
    return parse_text(raw, str(path), encoding, sep, names)


def _decode(raw: bytes, source: str, encoding: str | None) -> str:
    # Unicode says what it is. Windows code pages look alike in a file of ids, so they are not guessed.
    candidates = [encoding] if encoding else ["utf_8", "utf_16", "utf_32"]
    match = charset_normalizer.from_bytes(raw, cp_isolation=candidates, threshold=float("inf")).best()
    if match is None or "\0" in str(match)[:_HEAD]:
        raise InputError(
            f"{source} is not {encoding or 'UTF-8'} text. Name its encoding, such as --encoding=cp1252 for a "
            "file saved on Western Windows, or save it as UTF-8 CSV."
        )
    return str(match).lstrip("\ufeff")


def _separator(head: str, source: str) -> str:
    sniffer = csv.Sniffer()
    sniffer.preferred = _SEPARATORS
    # The sniffer is shown the rows' punctuation only: no quoted text, padding or rows without content.
    head = re.sub(r" +", " ", re.sub(r'"[^"]*"', "x", head)).replace("::", _DOUBLE_COLON)
    rows = [row.strip(" ") for row in head.splitlines() if re.search(r"\w", row)]
    try:
        return sniffer.sniff(
            "\n".join(rows[len(rows) // 2 : -1][:10] or rows), "".join(_SEPARATORS)
        ).delimiter
    except csv.Error:
        raise InputError(f"cannot tell what separates the columns of {source}; name it with --sep") from None


def parse_text(
    raw: bytes, source: str, encoding: str | None = None, sep: str | None = None, names: Collection[str] = ()
) -> Table:
    """Parse delimited text into columns of text, trimmed, without blank rows or a title above the header."""
    text = _decode(raw, source, encoding)
    if not re.search(r"\w", text):
        raise InputError(f"{source} is empty")
    sep = {"\\t": "\t", "tab": "\t", "space": " "}.get(sep or "", sep) or _separator(text[:_HEAD], source)
    if len(sep) > 1 or sep == _DOUBLE_COLON:
        text, sep = text.replace(sep.replace(_DOUBLE_COLON, "::"), _DOUBLE_COLON), _DOUBLE_COLON
    if sep == " ":
        text = (
            re.sub("  +", " ", text).replace(" \r", "\r").replace(" \n", "\n").replace("\n ", "\n").strip(" ")
        )

    def records(text: str) -> list[tuple[int, list[str]]]:
        reader = csv.reader(io.StringIO(text, newline=""), delimiter=sep)
        try:
            return [(reader.line_num, row) for row in reader if row]
        except csv.Error:
            raise InputError(f"{source}, line {reader.line_num}: a quotation mark is never closed") from None

    head = [(line, row) for line, row in records(text[:_HEAD]) if "".join(row).strip()][:200]
    width = statistics.mode(len(row) for _, row in reversed(head))
    header = next(
        ((line, row) for line, row in head[:20] if len(row) == width and is_header(row, names)), None
    )
    skip = header[0] if header else 0
    body = [(line, row) for line, row in head if line > skip]
    if not body:
        raise InputError(f"{source} has a header but no rows")
    # Only prose may stand above the header: a row that looks like the data would be lost.
    for line, row in head:
        if line < skip and len(row) == width and all(cell.strip() for cell in row[:2]) and row[0].isdigit():
            raise InputError(
                f"{source}, line {skip}: a header in the middle of the data (which starts at line {line})"
            )

    def below_header() -> list[tuple[int, list[str]]]:
        return [(line, row) for line, row in records(text) if line > skip]

    offset = sum(len(line.encode()) for line in itertools.islice(io.StringIO(text[:_HEAD], newline=""), skip))
    numbers = [str(number + 1) for number in range(width)]
    try:
        parsed = pyarrow.csv.read_csv(
            pa.py_buffer(text.encode())[offset:],
            pyarrow.csv.ReadOptions(column_names=numbers),
            pyarrow.csv.ParseOptions(
                delimiter=sep,
                newlines_in_values=True,
                invalid_row_handler=lambda row: "error" if row.text.strip(f"{sep} \t\x1a") else "skip",
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(numbers, pa.string())),
        )
    except pa.ArrowInvalid as error:
        for line, row in below_header():
            if len(row) != width and "".join(row).strip():
                shown = sep.join(row).replace(_DOUBLE_COLON, "::")[:80]
                raise InputError(
                    f"{source}, line {line}: {len(row)} columns, not {width}: {shown!r}"
                ) from None
        raise InputError(f"cannot read {source}: {error}") from None

    frame = parsed.to_pandas(types_mapper=lambda _: pd.StringDtype("pyarrow")).apply(
        lambda column: column.str.strip()
    )
    frame = frame[(frame != "").any(axis=1)]
    if header:
        frame.columns = pd.Index([name.strip() for name in header[1]])
        frame = frame[(frame != frame.columns).any(axis=1)]  # the header again, where files were joined
    return Table(
        frame,
        source,
        bool(header),
        lambda label: [line for line, row in below_header() if len(row) == width][label],
    )
