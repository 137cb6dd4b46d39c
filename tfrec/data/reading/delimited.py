"""From delimited text to a `Table` of trimmed cells."""

import dataclasses
import io
import itertools
import re
from collections.abc import Iterator

import pandas as pd
import pyarrow as pa
import pyarrow.csv

from tfrec.data.options import ReadOptions
from tfrec.data.reading.cells import NUMBER
from tfrec.data.reading.dialect import (
    STAND_IN,
    Dialect,
    Record,
    filled_width,
    find_separator,
    named_separator,
)
from tfrec.data.reading.header import Start, find_start
from tfrec.data.reading.table import Doubt, Table, counted, distinct_names
from tfrec.data.reading.text import HEAD
from tfrec.errors import InputError

_START = 2 * HEAD  # the longest cell that the csv module takes


class NoRowsError(InputError):
    """There is a header at most. That is no fault in one part of many."""


def parse_delimited(text: str, source: str, options: ReadOptions) -> Table:
    """Parse text into columns, without blank rows or a title above the header."""
    if not re.search(r"\w", text):
        raise NoRowsError(f"{source} is empty")
    sep = named_separator(options.sep) if options.sep else find_separator(text[:HEAD], source)
    quote = None if options.quote == "none" else options.quote or '"'
    text = text.removesuffix("\x1a")
    if len(sep.encode()) > 1:
        text = text.replace(sep, STAND_IN)
    elif sep == " ":
        text = (
            re.sub("  +", " ", text).replace(" \r", "\r").replace(" \n", "\n").replace("\n ", "\n").strip(" ")
        )
    dialect = Dialect(STAND_IN if len(sep.encode()) > 1 else sep, quote)

    line = dialect.stray_quote(text)
    if line is None:
        table = _parse(text, source, dialect, options)
        if options.quote is None and '"' in text and _count_lines(text) > len(table.frame) + table.has_header:
            _refuse_swallowed_rows(table, dialect.sep)
        return table
    escaped = dataclasses.replace(dialect, escape="\\")
    if escaped.stray_quote(text) is None:
        return _parse(text, source, escaped, options)
    return _parse_unquoted(text, source, dialect, options, line)


def _count_lines(text: str) -> int:
    breaks = text.count("\n") + (text.count("\r") - text.count("\r\n") if "\r" in text else 0)
    return breaks + (text[-1] not in "\r\n")


def _parse_unquoted(text: str, source: str, dialect: Dialect, options: ReadOptions, line: int) -> Table:
    """A file with a stray quotation mark has no quoting, if few cells are quoted and its rows then fit."""
    problem = InputError(
        f"{source}, line {line}: a cell starts with a quotation mark but does not end with one. Correct that "
        "line; --quote=none is only for a file in which no cell is quoted."
    )
    unquoted = Dialect(dialect.sep, None)
    rows = [row for _, row in itertools.islice(unquoted.records(text[:HEAD], source), 200)]
    with_quoted_cells = sum(any(re.fullmatch(r'".*"', cell) for cell in row) for row in rows)
    if options.quote or with_quoted_cells > len(rows) / 2:
        raise problem
    try:
        table = _parse(text, source, unquoted, options)
    except InputError:
        raise problem from None
    table.remark(
        f"kept {counted(text.count('"'), 'quotation mark')} as text, since the one in line {line} does not "
        "enclose a cell; --quote=none says that the file has no quoting"
    )
    return table


def _parse(text: str, source: str, dialect: Dialect, options: ReadOptions) -> Table:
    head = list(itertools.islice(dialect.records(text[:_START], source), 201))
    start = find_start(head[:-1] if len(head) > 2 and len(text) > _START else head, source, options)
    if not start.body:
        raise NoRowsError(f"{source} has a header but no rows")
    first_line = start.body[0][0]

    def body() -> Iterator[Record]:
        return ((line, row) for line, row in dialect.records(text, source) if line >= first_line)

    above = "".join(itertools.islice(io.StringIO(text[:_START], newline=""), first_line - 1))
    try:
        cells = _read_csv(pa.py_buffer(text.encode())[len(above.encode()) :], dialect, start.width)
    except pa.ArrowInvalid:
        cells = _evened(body(), start, source, dialect.sep)

    frame = cells.to_pandas().apply(lambda column: column.str.strip())
    frame = _without(frame, [""] * start.width).reset_index(drop=True)
    names = [name.strip() for name in [*start.names, *[""] * start.width][: start.width]]
    rows = _without(frame, names) if start.names else frame

    def place_of(label: int) -> str:
        return f"{source}, line {next(itertools.islice(body(), label, None))[0]}"

    table = Table(rows.set_axis(distinct_names(names), axis=1), source, bool(start.names), True, place_of)
    for remark in start.remarks:
        table.remark(remark)
    if len(rows) < len(frame):
        table.remark(f"skipped {counted(len(frame) - len(rows), 'repeat')} of the header")
    return table


def _read_csv(content: pa.Buffer, dialect: Dialect, width: int) -> pa.Table:
    numbers = [str(number) for number in range(width)]
    return pyarrow.csv.read_csv(
        content,
        pyarrow.csv.ReadOptions(column_names=numbers),
        pyarrow.csv.ParseOptions(
            delimiter=dialect.sep,
            quote_char=dialect.quote or False,
            escape_char=dialect.escape or False,
            newlines_in_values=True,
            invalid_row_handler=lambda row: "error" if row.text.strip(f"{dialect.sep} \t") else "skip",
        ),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(numbers, pa.large_string())),
    )


def _evened(body: Iterator[Record], start: Start, source: str, sep: str) -> pa.Table:
    """Rows whose widths differ only by separators at their ends. Any other difference is an error."""
    filled = max(filled_width(row) for row in [start.names, *(row for _, row in start.body)])
    columns: list[list[str]] = [[] for _ in range(start.width)]
    for line, row in body:
        if len(row) < min(filled, start.width) or filled_width(row) > start.width:
            shown = sep.join(row).replace(STAND_IN, " ")[:80]
            hint = "; if a quotation mark there is ordinary text, give --quote=none" if "\n" in shown else ""
            raise InputError(f"{source}, line {line}: {len(row)} columns, not {start.width}: {shown!r}{hint}")
        for column, cell in zip(columns, itertools.chain(row, itertools.repeat("")), strict=False):
            column.append(cell)
    return pa.table({str(number): column for number, column in enumerate(columns)})


def _without(frame: pd.DataFrame, cells: list[str]) -> pd.DataFrame:
    """`frame` without the rows that hold exactly `cells`."""
    suspects = frame[frame.iloc[:, 0] == cells[0]]
    matches = suspects.index[(suspects == cells).all(axis=1)]
    return frame.drop(matches) if len(matches) else frame


def _refuse_swallowed_rows(table: Table, sep: str) -> None:
    """Two stray quotation marks enclose the rows between them, which then pass for one cell's text."""
    frame = table.frame
    for name in table.names:
        has_lines = frame[name].str.contains(r"[\r\n]").to_numpy(bool)
        if not has_lines.any():
            continue
        row_like = re.compile(re.escape(sep).join(_pattern(frame[other].head(200), sep) for other in frame))
        for row, cells in zip(has_lines.nonzero()[0], frame[has_lines].itertuples(index=False), strict=True):
            first_line, *later_lines = re.split(r"[\r\n]+", sep.join(cells))
            if first_line.count(sep) >= len(cells) - 1 and any(map(row_like.fullmatch, later_lines)):
                raise Doubt(
                    f"{table.where(row)}: a quotation mark starts a cell that takes in "
                    f"{counted(len(later_lines), 'more line')}, which look like rows. If it is one cell, "
                    """give --quote='"'.""",
                    quote="none",
                )


def _pattern(column: pd.Series, sep: str) -> str:
    """What a column's cells look like: numbers, single words, or anything."""
    if column.str.fullmatch(f"({NUMBER})?").all():
        return rf" *({NUMBER})? *"
    return rf"[^{re.escape(sep)}]*" if column.str.contains(r"\s").any() else rf" ?[^\s{re.escape(sep)}]*"
