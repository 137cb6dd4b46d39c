"""Which column is which: the names that people give them."""

import re
from collections.abc import Collection, Sequence


def _with_ids(names: str) -> tuple[str, ...]:
    return tuple(name + suffix for name in names.split() for suffix in ("id", "", "idx", "no", "code"))


COUNT_NAMES = ("count", "counts", "playcount", "plays", "listencount", "clicks", "views", "quantity", "qty")
RATING_NAMES = ("rating", "ratings", "bookrating", "stars", "overall", "score", "rate", "vote")
# In order of preference.
NAMES = {
    "user": (
        *_with_ids("user customer reviewer member visitor client account person profile session"),
        *("uid", "username", "users"),
    ),
    "item": (
        *_with_ids("item movie product book artist track song game article anime business film video joke"),
        *("iid", "sid", "asin", "parentasin", "sku", "isbn", "stockcode", "items"),
    ),
    "rating": (*RATING_NAMES, *COUNT_NAMES, "weight", "value", "label", "liked"),
    "time": (
        *("timestamp", "time", "datetime", "date", "ts", "unixreviewtime", "unixtime", "unixtimestamp"),
        *("eventtime", "createdat", "ratedat", "invoicedate", "orderdate", "reviewtime"),
    ),
    "title": ("title", "movietitle", "booktitle", "name", "itemname", "productname", "description"),
}
_ALL = {name for names in NAMES.values() for name in names}


def plain(name: str) -> str:
    """A column name without letter case, punctuation or RecBole's `:type`."""
    return re.sub(r"[\W_]", "", re.sub(r":(token|float)(_seq)?$", "", name.strip().casefold()))


def is_header(row: Sequence[str], names: Collection[str] = ()) -> bool:
    """Whether `row` names columns: two that are known, or one and no number anywhere."""
    wanted = _ALL | {"id"} | {plain(name) for name in names if not name.isdigit()}
    known = sum(plain(cell) in wanted for cell in row)
    has_digits = any(re.search(r"\d", cell) and plain(cell) not in wanted for cell in row)
    return known > 1 or (known == 1 and not has_digits and sum(bool(cell.strip()) for cell in row) > 1)


def find(role: str, columns: Sequence[str]) -> str | None:
    """The column that has the most usual name for `role`."""
    by_plain = {plain(column): column for column in reversed(columns)}
    return next((by_plain[name] for name in NAMES[role] if name in by_plain), None)
