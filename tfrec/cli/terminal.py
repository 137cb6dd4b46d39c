"""What the commands print and write. Results go to standard output, and the rest to standard error."""

import sys
from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd

from tfrec.cli.rows import write_rows

__all__ = ["say", "table", "write_rows"]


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
