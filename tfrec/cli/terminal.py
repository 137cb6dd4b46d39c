"""What the commands print and write. Results go to standard output, and the rest to standard error."""

import contextlib
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

from tfrec.storage import atomic

_FORMULA = r"\s*[=+\-@]|[\t\r]"
_PLAIN_NUMBER = r"[-+]?\d+(\.\d+)?"


def say(*parts: str, sep: str = " ") -> None:
    """Print a remark."""
    print(*parts, sep=sep, file=sys.stderr)


def table(rows: Mapping[str, Mapping[str, Any]], columns: Iterable[str] | None = None) -> pd.DataFrame:
    """A row a name, with those of `columns` that some row has, and figures to four decimals."""
    frame = pd.DataFrame(list(rows.values()), list(rows))
    frame = frame if columns is None else frame[[name for name in columns if name in frame]]
    return frame.map(
        lambda value: "" if pd.isna(value) else f"{value:.4f}" if isinstance(value, float) else value
    )


def _inert(column: pd.Series) -> pd.Series:
    """With an apostrophe before text that a spreadsheet would run as a formula."""
    if pd.api.types.is_numeric_dtype(column):
        return column
    return column.mask(column.str.match(_FORMULA) & ~column.str.fullmatch(_PLAIN_NUMBER), "'" + column)


def write_rows(frames: Iterable[pd.DataFrame], output: str | Path | None) -> None:
    """Stream tables as one: Parquet if `output` is named so, else CSV."""
    is_parquet = Path(output or "").suffix.lower() in (".parquet", ".pq")
    with contextlib.ExitStack() as stack:
        sink = (
            stack.enter_context(stack.enter_context(atomic(Path(output))).open("wb"))
            if output
            else sys.stdout.buffer
        )
        writer = None
        for frame in frames:
            frame = frame.astype(
                {name: "string" for name in frame if not pd.api.types.is_numeric_dtype(frame[name])}
            )
            rows = pa.Table.from_pandas(frame if is_parquet else frame.apply(_inert), preserve_index=False)
            if writer is None and is_parquet:
                writer = stack.enter_context(pyarrow.parquet.ParquetWriter(sink, rows.schema))
            elif writer is None:
                sink.write(f"{','.join(frame.columns)}\n".encode())
                options = pyarrow.csv.WriteOptions(include_header=False)
                writer = stack.enter_context(pyarrow.csv.CSVWriter(sink, rows.schema, write_options=options))
            writer.write_table(rows)
