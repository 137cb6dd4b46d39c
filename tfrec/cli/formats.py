"""The format that an output file's name asks for."""

from pathlib import PurePath
from typing import NamedTuple

from tfrec.errors import InputError

_KINDS = {
    ".tsv": "tsv",
    ".tab": "tsv",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".parquet": "parquet",
    ".pq": "parquet",
}
_COMPRESSIONS = (".gz", ".bz2", ".xz", ".zst", ".zip")
# CSV under one of these names would mislead. Any other name, such as lists.txt or lists, gets CSV.
_OTHER_FORMATS = (
    *(".json", ".xml", ".html", ".xlsx", ".xls", ".ods", ".feather", ".arrow", ".orc", ".avro"),
    *(".db", ".sqlite", ".h5", ".npy", ".npz", ".pkl", ".pb", ".flags"),
    *(".tar", ".tgz", ".7z", ".rar", ".lz4", ".lzma", ".br"),
)


class Format(NamedTuple):
    """`kind` is csv, tsv, jsonl or parquet. `compression` is a suffix, or empty."""

    kind: str
    compression: str


def format_of(path: str | PurePath) -> Format:
    """The format for `path`. Raises if it names one that tfrec does not write."""
    name = PurePath(PurePath(path).name.lower())
    compression = name.suffix if name.suffix in _COMPRESSIONS else ""
    suffix = PurePath(name.stem).suffix if compression else name.suffix
    kind = _KINDS.get(suffix, "csv")
    if suffix in (*_OTHER_FORMATS, *_COMPRESSIONS) or (kind == "parquet" and compression):
        raise InputError(
            f"--output={path}: tfrec does not write {suffix}{compression} files. Name a .parquet file, "
            f"or a .csv, .tsv or .jsonl file, to which you may add one of {', '.join(_COMPRESSIONS)}"
        )
    return Format(kind, compression)
