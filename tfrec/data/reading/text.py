"""From bytes to text, and the names of formats that are not read."""

import re

import charset_normalizer

from tfrec.data.reading.table import Doubt
from tfrec.errors import InputError

HEAD = 2**16  # the start of a file, from which its form is told
FORMATS = "tfrec reads delimited text, JSON lines, Parquet and .xlsx, with one event a row"
_SIGNATURES = {
    rb"\x1f\x8b|BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd": "a compressed file whose name does not say so",
    rb"PK\x03\x04": "a ZIP archive (a workbook needs the name .xlsx, and an .npz file scipy.sparse.load_npz)",
    rb"\x93NUMPY": "a binary NumPy array",
    rb"\x80[\x02-\x05]": "a binary Python pickle",
    rb"\x89HDF|MATLAB \d": "a binary HDF5 or MATLAB file",
    rb"SQLite format": "a binary SQLite database",
    rb"ARROW1|ORC[\x00-\x1f]|Obj\x01": "a binary Arrow, ORC or Avro file",
    rb"%PDF": "a PDF document",
    rb"%%MatrixMarket": "a Matrix Market matrix (in Python, pass what scipy.io.mmread gives)",
    rb"(?i)\s*<(\?xml|!doctype|html|table)": "an XML or HTML document",
}


def decode(raw: bytes, source: str, encoding: str | None = None) -> str:
    """The text in `raw`, without a byte-order mark."""
    for signature, name in _SIGNATURES.items():
        if re.match(signature, raw):
            raise InputError(f"{source} is {name}. {FORMATS}.")
    # Unicode says what it is. Code pages look alike in a file of ids, so they are not guessed.
    candidates = [re.sub(r"(?i)[-_]sig$", "", encoding)] if encoding else ["utf_8", "utf_16", "utf_32"]
    match = charset_normalizer.from_bytes(raw, cp_isolation=candidates, threshold=float("inf")).best()
    text = None if match is None else str(match)
    if text is not None and "\0" not in text[:HEAD]:
        return text.lstrip("\ufeff")
    if re.search(rb"[\x00-\x08]", raw[:HEAD]):
        raise InputError(
            f"{source} is a binary file, or text that needs a flag such as --encoding=utf-16-le. {FORMATS}."
        )
    if encoding:
        raise InputError(f"{source} is not {encoding} text. Give another --encoding, or save it as UTF-8.")
    raise Doubt(
        f"{source} is not UTF-8 text. Name its encoding: a file saved on Western Windows is cp1252.",
        encoding="latin-1" if re.search(rb"[\x81\x8d\x8f\x90\x9d]", raw) else "cp1252",  # cp1252 lacks these
    )
