"""Which data to read, and how. Apart from the readers, so that `--help` need not import pandas."""

import dataclasses

from tfrec.config import Settings, setting

DATASETS = ("demo", "ml-100k", "ml-1m", "ml-10m", "ml-20m", "ml-latest-small", "douban")


@dataclasses.dataclass(frozen=True, kw_only=True)
class ReadOptions(Settings):
    """How to read a file. Each is needed only where the file itself does not settle it."""

    user_column: str | None = setting(None, "The user column's name, or its number from 1.")
    item_column: str | None = setting(None, "The item column's name or number.")
    rating_column: str | None = setting(None, "The rating or count column's name or number, or none.")
    time_column: str | None = setting(None, "The time column's name or number, or none.")
    feedback: str | None = setting(
        None,
        "What the values are. Unset: told from the column's name and its values.",
        choices=("ratings", "counts", "clicks"),
    )
    sep: str | None = setting(None, "The column separator, such as ';', '::', tab or space.")
    encoding: str | None = setting(None, "The text encoding, where it is not UTF-8 or UTF-16: cp1252, say.")
    decimal: str | None = setting(
        None, "The decimal mark, where 1,234 could be read two ways.", choices=(".", ",")
    )
    time_format: str | None = setting(None, "How dates are spelled, such as '%d/%m/%Y %H:%M'.")
