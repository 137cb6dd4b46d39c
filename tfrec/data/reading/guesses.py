"""For a table whose columns have no known names: the likeliest reading, which a message proposes."""

import re

import numpy as np

from tfrec.data.reading import names
from tfrec.data.reading.looks import Look, Looks
from tfrec.data.reading.table import ENOUGH_ROWS, Doubt, Table

_WORDS = {"user": f"{names.USER_WORDS} email buyer", "item": f"{names.ITEM_WORDS} title sku content"}


def _id_column(role: str, free: list[str], found: dict[str, str], looks: Looks) -> str | None:
    """The first of the columns that have the least against them."""

    def drawbacks(name: str) -> tuple[bool, ...]:
        look = looks[name]
        is_named = re.search(_WORDS[role].replace(" ", "|"), names.plain(name)) is not None
        return (
            names.names_an_amount(name),
            not is_named,
            role == "user" and not names.find("visit", [name]),
            look.has_few_values(3) or (look.is_like_ratings and look.has_few_values(11)),
            len(look.cells) >= ENOUGH_ROWS and is_row_number(look),
            role == "item" and "user" in found and look.describes(found["user"]),
            look.is_calendar,
            look.share_filled < 1,
            not names.names_an_id(name),
        )

    usable = [name for name in free if looks[name].could_be_ids and looks[name].share_filled > 0.5]
    return min(usable, key=drawbacks, default=None)


def is_row_number(look: Look) -> bool:
    """Whether a column counts the rows, as a DataFrame's index does."""
    head = [str(cell) for cell in look.table.frame[look.name].head(5000)]
    return any(head == [str(row + start) for row in range(len(head))] for start in (0, 1))


def _has_tail(look: Look) -> bool:
    return bool(look.numbers.mean() > 1.2 * np.median(look.numbers))


def _value_column(free: list[str], found: dict[str, str], looks: Looks) -> str | None:
    """Ratings wherever they are, or else an amount that follows the item."""
    order = looks.table.names
    numeric = [
        name
        for name in free
        if looks[name].is_numeric and looks[name].distinct > 1 and not looks[name].is_calendar
        if not (
            names.names_an_id(name) or any(looks[name].describes(found[role]) for role in ("user", "item"))
        )
    ]
    ratings = [name for name in numeric if looks[name].is_like_ratings and not looks[name].has_few_values(2)]
    amounts = [
        name
        for name in numeric
        if order.index(name) > order.index(found["item"]) and looks[name].numbers.min() >= 0
        if (names.names_an_amount(name) if looks.table.has_header else _has_tail(looks[name]))
    ]
    return next(iter(ratings + amounts), None)


def guess(roles: list[str], found: dict[str, str], looks: Looks) -> dict[str, str]:
    """`found`, with a column for as many of `roles` as have a likely one."""
    found = dict(found)
    for role in (role for role in ("user", "item", "time", "rating") if role in roles):
        free = [name for name in looks.table.names if name not in found.values()]
        if role == "time":
            name = next((name for name in free if looks[name].is_calendar), None)
        elif role == "rating":
            name = _value_column(free, found, looks) if {"user", "item"} <= found.keys() else None
        else:
            name = _id_column(role, free, found, looks)
        if name is not None:
            found[role] = name
    return found


def _is_narrow_matrix(table: Table, columns: list[Look]) -> bool:
    """With as few columns as events have, only a DataFrame of small numbers with gaps or repeats is one."""
    if table.is_text or not all(look.is_numeric and look.numbers.max() <= 10 for look in columns):
        return False
    has_gaps = any(look.share_filled < 1 or (look.numbers == 0).any() for look in columns[2:])
    repeats = table.frame.iloc[:, :2].duplicated()
    return has_gaps or (len(repeats) >= ENOUGH_ROWS and repeats.mean() > 0.3)


def _are_alike(columns: list[Look]) -> bool:
    """Whether the columns' numbers are of one size, unlike ids, ratings and times."""
    tops = np.array([np.abs(look.numbers).max() for look in columns])
    return bool(tops.max() <= max(10, 3 * np.median(tops)) and tops.max() <= 10 * max(1, tops.min()))


def refuse_matrix(table: Table, looks: Looks) -> None:
    """A table with one user a row must not have its first columns taken for user, item and rating."""
    columns = [looks[name] for name in table.names[:50]]
    cells = [look for look in columns[1:] if look.cells]
    if len(columns) < 3 or not cells or not all(look.is_numeric for look in cells):
        return
    is_narrow = len(columns) <= 4
    if not (_is_narrow_matrix(table, columns) if is_narrow else len(cells) > 10 or _are_alike(cells)):
        return
    values = np.concatenate([look.numbers for look in cells])
    holds_ids = not (values % 1).any() and np.mean(values <= 10) < 0.5 and len(np.unique(values)) > 21
    if holds_ids and table.is_text and not table.has_header:
        raise Doubt(f"{table.source} seems to have one user a line, then their items.", layout="sequences")
    raise Doubt(
        f"{table.source} looks like a matrix, with a row for each user and a column for each item. tfrec "
        "reads one event a row, as DataFrame.melt gives, or in Python a scipy.sparse matrix. If it does have "
        "one event a row, give --user_column, --item_column, --rating_column and --time_column."
    )
