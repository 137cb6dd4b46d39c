"""Writing a command's rows, as they are made, to a file or to standard output."""

import contextlib
import gzip
import os
import pkgutil
import sys
import zipfile
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import IO, cast

import pandas as pd
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

from tfrec.cli.formats import format_of
from tfrec.cli.streams import reader_may_leave
from tfrec.formulas import guarded
from tfrec.storage import open_output

# Imported on use, since Python can be built without any of them.
_COMPRESSORS = {".bz2": "bz2:open", ".xz": "lzma:open", ".zst": "compression.zstd:open"}


def _text_columns(frame: pd.DataFrame) -> list[str]:
    return [name for name in frame if not pd.api.types.is_numeric_dtype(frame[name])]


def _write_parquet(frames: Iterable[pd.DataFrame], sink: IO[bytes]) -> None:
    with contextlib.ExitStack() as stack:
        writer = None
        for frame in frames:
            rows = pa.Table.from_pandas(frame, preserve_index=False)
            writer = writer or stack.enter_context(pyarrow.parquet.ParquetWriter(sink, rows.schema))
            writer.write_table(rows)


def _write_json_lines(frames: Iterable[pd.DataFrame], sink: IO[bytes]) -> None:
    for frame in frames:
        if len(frame):
            sink.write(frame.to_json(orient="records", lines=True, double_precision=15).encode())


def _write_delimited(
    frames: Iterable[pd.DataFrame], sink: IO[bytes], delimiter: str, taken: Collection[str]
) -> None:
    options = pyarrow.csv.WriteOptions(include_header=False, delimiter=delimiter)
    for number, frame in enumerate(frames):
        if number == 0:
            sink.write(f"{delimiter.join(frame.columns)}\n".encode())
        inert = frame.assign(**{name: guarded(frame[name], taken) for name in _text_columns(frame)})
        pyarrow.csv.write_csv(pa.Table.from_pandas(inert, preserve_index=False), sink, options)


def _is_standard_output(path: Path) -> bool:
    """As /dev/stdout is. Replacing the file behind it would lose what the shell has appended to."""
    return path.exists() and os.path.samestat(path.stat(), os.fstat(1))


@contextlib.contextmanager
def _opened(path: Path | None) -> Iterator[IO[bytes]]:
    if path is None or _is_standard_output(path):
        with reader_may_leave(sys.stdout):
            yield sys.stdout.buffer
    else:
        with open_output(path) as sink:
            yield sink


@contextlib.contextmanager
def _compressed(sink: IO[bytes], suffix: str, name: str) -> Iterator[IO[bytes]]:
    """`name` is that of the unpacked file."""
    if suffix == ".zip":
        with (
            zipfile.ZipFile(sink, "w", zipfile.ZIP_DEFLATED) as archive,
            archive.open(name, "w", force_zip64=True) as member,
        ):
            yield member
    elif suffix == ".gz":
        with gzip.GzipFile(name, "wb", fileobj=sink) as stream:
            yield cast(IO[bytes], stream)
    elif suffix:
        with pkgutil.resolve_name(_COMPRESSORS[suffix])(sink, "wb") as stream:
            yield stream
    else:
        yield sink


def write_rows(
    frames: Iterable[pd.DataFrame], output: str | Path | None, ids: Iterable[pd.Index] = ()
) -> None:
    """Stream tables as one, in the format that the name of `output` asks for; with no `output`, as CSV.

    Args:
        frames: Tables with the same columns.
        output: A file, a pipe or a device.
        ids: The text of the model's ids. In CSV and TSV, a guarded formula is never spelled as one of them.
    """
    path = Path(output) if output else None
    kind, compression = format_of(path or "")
    frames = (frame.astype(dict.fromkeys(_text_columns(frame), "string")) for frame in frames)
    with _opened(path) as opened, _compressed(opened, compression, path.stem if path else "") as sink:
        if kind == "parquet":
            _write_parquet(frames, sink)
        elif kind == "jsonl":
            _write_json_lines(frames, sink)
        else:
            taken = [one for text in ids for one in text[text.str.startswith("'")]]
            _write_delimited(frames, sink, "\t" if kind == "tsv" else ",", taken)
