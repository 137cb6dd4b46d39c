"""Where delimited text has its header and its first row, and whether it is a table at all."""

import dataclasses
import re
import statistics

from tfrec.data.options import ReadOptions
from tfrec.data.reading.cells import NUMBER, is_blank
from tfrec.data.reading.dialect import Record, filled_width
from tfrec.data.reading.names import ROLES, is_header
from tfrec.data.reading.table import Doubt, counted
from tfrec.data.reading.text import FORMATS
from tfrec.errors import InputError

_TITLE_LINES = 20  # a header is looked for no further down


@dataclasses.dataclass(frozen=True)
class Start:
    """`body` holds the first rows below the header. Without a header, `names` is empty."""

    names: list[str]
    body: list[Record]
    width: int
    remarks: list[str]


def _is_number(cell: str) -> bool:
    return re.fullmatch(NUMBER, cell.strip()) is not None


def _has_digit(cell: str) -> bool:
    return re.search(r"\d", cell) is not None


def _is_comment(row: list[str]) -> bool:
    return re.match(r"[#%]+( |$)", row[0]) is not None


def _columns(rows: list[list[str]], width: int) -> list[list[str]]:
    return [[row[at] for row in rows if at < len(row) and not is_blank(row[at])] for at in range(width)]


def _stands_out(row: list[str], below: list[list[str]]) -> bool:
    """Whether `row` has words wherever the rows below have numbers, or has no digit where they all do."""
    columns = [(cell, column) for cell, column in zip(row, _columns(below, len(row)), strict=True) if column]
    above_numbers = [cell for cell, column in columns if all(map(_is_number, column)) and not is_blank(cell)]
    if len(above_numbers) > 1 and all(re.match(r"[^\W\d]", cell.strip()) for cell in above_numbers):
        return True
    return not any(map(_has_digit, row)) and any(
        all(map(_has_digit, column)) and not is_blank(cell) for cell, column in columns
    )


def _numbers_the_columns(row: list[str]) -> bool:
    """Whether this is what pandas writes above columns that have no names, with or without its index."""
    cells = [cell.strip() for cell in (row if row[0].strip() else row[1:])]
    return len(cells) > 1 and cells == [str(number) for number in range(len(cells))]


def _could_be_data(row: list[str], below: list[list[str]]) -> bool:
    """Whether each number in `row` is within the range of its column."""
    for cell, column in zip(row, _columns(below, len(row)), strict=True):
        numbers = [float(one.replace(",", ".")) for one in column if _is_number(one)]
        if column and not (numbers and _is_number(cell) and min(numbers) <= float(cell) <= max(numbers)):
            return False
    return True


def _refuse_other_layouts(rows: list[list[str]], width: int, source: str) -> None:
    if filled_width(rows[0]) == 1 and re.fullmatch(r"\d+:", rows[0][0].strip()):
        raise InputError(
            f"{source} is in the Netflix Prize's format: blocks of ratings, each below a line such as '1:' "
            f"that names the item. {FORMATS}, so put the item in each row."
        )
    is_ragged = sum(len(row) == width for row in rows) < 0.8 * len(rows)
    if is_ragged and len(set(map(filled_width, rows))) > 2:
        raise Doubt(
            f"{source} has lines of many lengths, like a file with one user a line and then their items.",
            layout="sequences",
        )


def find_start(head: list[Record], source: str, options: ReadOptions) -> Start:
    """Tell the header, and any title or comments above it, from the first rows of a file."""
    rows = [row for _, row in head]
    width = statistics.mode(len(row) for row in reversed(rows))
    full = [at for at, row in enumerate(rows[:_TITLE_LINES]) if len(row) == width and filled_width(row) > 1]
    first = next((at for at in full if not _is_comment(rows[at])), 0)
    at = _header_position(rows, first, width, options)
    if at is None:
        return _without_header(head, first, width, source, options)

    header, body = rows[at], head[at + 1 :]
    _refuse_rows_above(head[:at], head[at][0], body, source)
    if len(header) > width and header[0] in ("#", "%"):
        header = header[1:]
    has_full_rows = bool(body) and len(body[0][1]) >= width
    width = max(width, filled_width(header)) if has_full_rows else len(header)
    return Start([] if _numbers_the_columns(header) else header, body, width, _skipped(at))


def _header_position(rows: list[list[str]], first: int, width: int, options: ReadOptions) -> int | None:
    """The row with known names; or else the `first` full row, if it is unlike those below."""
    if options.header is False:
        return None
    wanted = [name for role in ROLES if (name := options.column(role))]
    if known := [at for at, row in enumerate(rows[:_TITLE_LINES]) if is_header(row, wanted)]:
        return min(known, key=lambda at: len(rows[at]) != width)  # a title may hold the word "user" too
    has_index = _numbers_the_columns(rows[first]) and not rows[first][0]
    return first if options.header or has_index or _stands_out(rows[first], rows[first + 1 :]) else None


def _without_header(head: list[Record], first: int, width: int, source: str, options: ReadOptions) -> Start:
    rows, line = [row for _, row in head], head[0][0]
    _refuse_other_layouts(rows, width, source)
    if options.header is None and _numbers_the_columns(rows[0]) and len(rows) > 1:
        if not _could_be_data(rows[0], rows[1:]):
            reason = f"{source}, line {line} seems to number the columns. If it is an event, give --noheader."
            raise Doubt(reason, header=True)
        return Start(
            [], head, width, [f"took line {line} as an event; if it numbers the columns, give --header"]
        )
    is_prose = all(row[0].startswith(("#", "%")) or not any(map(_is_number, row)) for row in rows[:first])
    above = first if is_prose else 0
    return Start([], head[above:], width, _skipped(above))


def _skipped(lines: int) -> list[str]:
    return [f"skipped {counted(lines, 'line')} of title or comments above the table"] if lines else []


def _refuse_rows_above(above: list[Record], header_line: int, body: list[Record], source: str) -> None:
    """Only prose may stand above the header: a row that looks like the data would be lost."""
    shapes = {tuple(map(_has_digit, row)) for _, row in body}
    for line, row in above:
        if tuple(map(_has_digit, row)) in shapes and len(row) > 1 and row[0].strip() and row[1].strip():
            raise InputError(
                f"{source}, line {header_line}: a header in the middle of the data, which starts at line "
                f"{line}; move it to the top"
            )
