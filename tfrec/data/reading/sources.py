"""From a file, a folder or glob of parts, a DataFrame or a sparse matrix to a `Table`."""

import bisect
import contextlib
import dataclasses
import glob
import io
import itertools
import json
import os
import re
import urllib.parse
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd
from pandas.io.common import get_handle
from scipy import sparse

from tfrec.data.options import ReadOptions
from tfrec.data.reading.delimited import NoRowsError, parse_delimited
from tfrec.data.reading.sequences import parse_sequences
from tfrec.data.reading.table import Table, counted, from_frame
from tfrec.data.reading.text import FORMATS, decode
from tfrec.errors import InputError

_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")


def load(source: Any, options: ReadOptions) -> Table:
    """The table in `source`."""
    if isinstance(source, str | os.PathLike):
        path = Path(os.path.expanduser(source))
        parts = _parts(path)
        return _joined(parts, str(source), options) if parts else _file(path, str(source), options)
    if options.layout == "sequences":
        raise InputError("--layout=sequences is for text files; DataFrame.explode gives one event a row")
    if isinstance(source, pd.DataFrame):
        return from_frame(source)
    if sparse.issparse(source) and source.ndim == 2:
        cells = sparse.coo_array(source, copy=True)
        cells.sum_duplicates()
        frame = pd.DataFrame({"user": cells.row, "item": cells.col, "value": cells.data})
        return Table(
            frame, "the matrix", place_of=lambda at: f"the matrix at [{cells.row[at]}, {cells.col[at]}]"
        )
    raise InputError(f"expected a DataFrame, a path or a scipy.sparse matrix, not {type(source).__name__}")


@contextlib.contextmanager
def _unpacking(source: str) -> Iterator[None]:
    """Each decompressor and binary format has exceptions of its own for damaged bytes."""
    try:
        yield
    except MemoryError:
        raise
    except Exception as error:
        raise InputError(f"cannot read {source}: {getattr(error, 'strerror', None) or error}") from None


def _file(path: Path, source: str, options: ReadOptions) -> Table:
    with _unpacking(source), get_handle(path, "rb", compression="infer", is_text=False) as handles:
        raw = handles.handle.read()
    if path.suffix.lower() in (".parquet", ".pq") or raw[:4] == raw[-4:] == b"PAR1":
        with _unpacking(source):
            return from_frame(pd.read_parquet(io.BytesIO(raw), dtype_backend="numpy_nullable"), source)
    if path.suffix.lower() in _WORKBOOKS:
        return _workbook(raw, source, options)
    text = decode(raw, source, options.encoding)
    del raw
    if {".jsonl", ".ndjson"} & {*path.suffixes} or re.match(r"""\s*(\[\s*)?\{\s*["']""", text):
        return _json_lines(text, source)
    parse = parse_sequences if options.layout == "sequences" else parse_delimited
    return parse(text, source, options)


def _workbook(raw: bytes, source: str, options: ReadOptions) -> Table:
    """The longest sheet. It is parsed as text, since it too may have a title above its header."""
    with _unpacking(source), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The default load_merged_cells")  # pandas has no way to pass it
        sheets = pd.read_excel(
            io.BytesIO(raw), sheet_name=None, header=None, dtype=object, na_filter=False, engine="calamine"
        )
    name = max(sheets, key=lambda name: len(sheets[name]))
    text = sheets[name].to_csv(sep="\t", header=False, index=False)
    parse = parse_sequences if options.layout == "sequences" else parse_delimited
    table = parse(text, source, dataclasses.replace(options, sep="tab", quote='"'))
    if others := [other for other, sheet in sheets.items() if other != name and len(sheet)]:
        table.remark(
            f"read the sheet {name!r}, and skipped {counted(len(others), 'other')}: {', '.join(others)}"
        )
    return table


def _json_lines(text: str, source: str) -> Table:
    if text.lstrip().startswith("["):
        raise InputError(f"{source} is one JSON array, not JSON lines. {FORMATS}.")
    records = {}
    for number, line in enumerate(io.StringIO(text, newline=None), 1):
        if not line.strip():
            continue
        try:
            records[number] = dict(json.loads(line))
        except ValueError, TypeError, RecursionError:
            raise InputError(
                f"{source}, line {number}: {line.strip()[:60]!r} is not one whole JSON object"
            ) from None
    if not records:
        raise NoRowsError(f"{source} is empty")
    # As objects, so that long integers do not turn into floats beside a null.
    frame = pd.DataFrame(list(records.values()), index=list(records), dtype=object)
    return Table(frame, source, place_of=lambda line: f"{source}, line {line}")


def _parts(path: Path) -> list[Path]:
    """The files of a folder or a glob, in order, without the likes of _SUCCESS and .crc files."""
    if os.path.isdir(path):
        found = [
            file for file in path.rglob("*") if not re.search(r"(^|/)[._]", file.relative_to(path).as_posix())
        ]
    elif not os.path.exists(path) and re.search(r"[*?[]", str(path)):
        found = [Path(name) for name in glob.glob(str(path), recursive=True) if Path(name).name[0] != "_"]
    else:
        return []
    parts = sorted(
        (file for file in found if file.is_file()),
        key=lambda file: re.sub(r"\d+", lambda digits: digits[0].zfill(20), str(file)),
    )
    if not parts:
        raise InputError(f"cannot read {path}: there are no files there")
    if path.is_dir() and len({re.sub(r"\d", "", file.suffix) for file in parts}) > 1:
        names = ", ".join(file.name for file in parts[:6])
        raise InputError(f"{path} holds files of several kinds ({names}); name one, or give a glob of parts")
    return parts


def _partition(part: Path, table: Table) -> dict[str, str | int]:
    """The columns that folders named key=value give to a part, as in Hive and Spark."""
    columns: dict[str, str | int] = {}
    for key, is_keyed, spelled in (folder.partition("=") for folder in part.parent.parts):
        if is_keyed and key not in table.names:
            value = "" if spelled == "__HIVE_DEFAULT_PARTITION__" else urllib.parse.unquote(spelled)
            columns[key] = (
                int(value) if not table.is_text and re.fullmatch(r"0|[1-9][0-9]{0,17}", value) else value
            )
    return columns


def _joined(parts: list[Path], source: str, options: ReadOptions) -> Table:
    """The parts as one table."""
    tables: list[Table] = []
    frames, root = [], os.path.commonpath(part.parent for part in parts)
    for part in parts:
        try:
            table = _file(part, str(part), options)
        except NoRowsError:
            continue
        first, frame = tables[0] if tables else table, table.frame
        if not table.has_header and len(table.names) == len(first.names):
            frame = frame.set_axis(first.names, axis=1)
        if set(frame.columns) != set(first.names) and options.layout != "sequences":
            raise InputError(
                f"{part} has the columns {', '.join(table.names)}, but {first.source} has "
                f"{', '.join(first.names)}; name one file, or give a glob of parts that are alike"
            )
        frames.append(frame.assign(**_partition(part.relative_to(root), table)))
        tables.append(table)
    if not tables:
        raise InputError(f"{source} has no rows")
    starts = [0, *itertools.accumulate(map(len, frames))]

    def place_of(row: int) -> str:
        part = bisect.bisect_right(starts, row) - 1
        return tables[part].where(row - starts[part])

    remarks = [remark for table in tables for remark in table.remarks]
    joined = pd.concat(frames, ignore_index=True)
    if options.layout == "sequences" and "time" in joined:  # a user's line in a later part is later
        joined["time"] = joined.groupby("user").cumcount()
    return Table(joined, source, tables[0].has_header, tables[0].is_text, place_of, remarks)
