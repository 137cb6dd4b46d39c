"""The names that people give to columns."""

import re
from collections.abc import Collection, Sequence

ROLES = ("user", "item", "rating", "time", "event")


def _spellings(stems: str, endings: Sequence[str] = ("id", "", "idx", "no", "code")) -> tuple[str, ...]:
    return tuple(stem + ending for stem in stems.split() for ending in endings)


USER_WORDS = "user customer reviewer member visitor client account person profile session"
ITEM_WORDS = "item movie product book artist track song game article anime business film video joke"
COUNT_NAMES = ("count", "counts", "playcount", "plays", "listencount", "clicks", "views", "quantity", "qty")
RATING_NAMES = ("rating", "ratings", "bookrating", "stars", "overall", "score", "rate", "vote")
# In order of preference.
NAMES = {
    "user": (*_spellings(USER_WORDS), "uid", "username", "users", "userpseudoid"),
    "item": (
        *_spellings(ITEM_WORDS),
        "iid",
        "sid",
        "parentasin",
        "asin",
        "sku",
        "isbn",
        "stockcode",
        "items",
    ),
    "rating": (*RATING_NAMES, *COUNT_NAMES, "weight", "value", "label", "liked"),
    "time": (
        *("timestamp", "time", "datetime", "date", "ts", "unixreviewtime", "unixtime", "unixtimestamp"),
        *("eventtime", "createdat", "ratedat", "invoicedate", "orderdate", "reviewtime"),
    ),
    "title": ("title", "movietitle", "booktitle", "name", "itemname", "productname", "description"),
}
_HEADER_WORDS = {"id", *(name for names in NAMES.values() for name in names)}
# These are looked for in a header, but they do not make a row a header.
NAMES |= {
    "event": _spellings("event action behavior behaviour interaction activity", ("type", "name", "")),
    "item title": _spellings(ITEM_WORDS, ("title", "name")),
    "visit": _spellings("session order basket cart invoice transaction playlist"),
    "place in a visit": ("timeframe", "addtocartorder", "step", "sequence", "seq"),
}


def plain(name: str) -> str:
    """A column name without letter case, punctuation or RecBole's `:type`."""
    return re.sub(r"[\W_]", "", re.sub(r":(token|float)(_seq)?$", "", name.strip().casefold()))


def is_header(row: Sequence[str], names: Collection[str] = ()) -> bool:
    """Whether `row` names columns: two that are known, or one and no number anywhere."""
    wanted = _HEADER_WORDS | {plain(name) for name in names if not name.isdigit() and name != "none"}
    known = sum(plain(cell) in wanted for cell in row)
    has_digits = any(re.search(r"\d", cell) and plain(cell) not in wanted for cell in row)
    return known > 1 or (known == 1 and not has_digits and sum(bool(cell.strip()) for cell in row) > 1)


def matching(meaning: str, columns: Sequence[str]) -> list[str]:
    """The columns that have a usual name for `meaning`, the most usual first."""
    by_plain = {plain(column): column for column in reversed(columns)}
    return [by_plain[name] for name in NAMES[meaning] if name in by_plain]


def find(meaning: str, columns: Sequence[str]) -> str | None:
    """The column that has the most usual name for `meaning`."""
    return next(iter(matching(meaning, columns)), None)


def names_an_id(name: str) -> bool:
    """Whether a column is named like order_id or invoiceNo."""
    return re.search(r"(id|idx|no|number|code|key|sku|index|isbn\d*|ean|phone)$", plain(name)) is not None


def names_an_amount(name: str) -> bool:
    """Whether a column is named for how often, how many or how long."""
    return plain(name) in COUNT_NAMES or bool(
        re.search(r"hours|minutes|duration|(play|watch)time", plain(name))
    )
