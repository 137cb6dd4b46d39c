"""For a table whose columns have no known names: the likeliest reading, to propose and never to act on."""

import re

import numpy as np

from tfrec.data.reading import names
from tfrec.data.reading.looks import Look, Looks
from tfrec.data.reading.table import ENOUGH_ROWS, Doubt, Table

_WORDS = {"user": names.USER_WORDS, "item": f"{names.ITEM_WORDS} title sku content"}


def _id_column(role: str, free: list[str], looks: Looks) -> str | None:
    rows = len(looks.table.frame)
    usable = [name for name in free if looks[name].could_be_ids and looks[name].share_filled > 0.5]
    named = [name for name in usable if re.search(_WORDS[role].replace(" ", "|"), names.plain(name))]
    named.sort(key=lambda name: not names.names_an_id(name))
    if role == "user":
        named += names.matching("visit", usable)

    def drawbacks(name: str) -> tuple[bool, ...]:
        look = looks[name]
        is_few = look.has_few_values(3) or (look.is_like_ratings and look.has_few_values(11))
        return is_few, rows >= ENOUGH_ROWS and is_row_number(look), look.is_calendar, look.share_filled < 1

    return named[0] if named else min(usable, key=drawbacks, default=None)


def is_row_number(look: Look) -> bool:
    """Whether a column counts the rows, as a DataFrame's index does."""
    head = [str(cell) for cell in look.table.frame[look.name].head(5000)]
    return any(head == [str(row + start) for row in range(len(head))] for start in (0, 1))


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
        if not looks.table.has_header or names.names_an_amount(name)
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
            name = _id_column(role, free, looks)
        if name is not None:
            found[role] = name
    return found


def refuse_matrix(table: Table, looks: Looks) -> None:
    """A table with one user a row must not have its first columns taken for user, item and rating."""
    width, cells = len(table.names), [looks[name] for name in table.names[1:50]]
    filled = [look for look in cells if look.cells]
    if width < 3 or not filled or not all(look.is_numeric for look in filled):
        return
    values = np.concatenate([look.numbers for look in filled])
    tops = np.array([np.abs(look.numbers).max() for look in filled])
    has_gaps = any(look.share_filled < 1 or (look.numbers == 0).any() for look in cells[1:])
    if width > 4:
        is_matrix = len(filled) > 10 or tops.max() <= max(10, 3 * np.median(tops), 0) <= 10 * max(
            1, tops.min()
        )
    else:  # as narrow as a table of events, so only a DataFrame's small numbers with gaps are suspect
        first = looks[table.names[0]]
        is_small = first.is_numeric and max(first.numbers.max(), tops.max()) <= 10
        is_matrix = not table.is_text and is_small and (has_gaps or first.has_few_values(11))
    if not is_matrix:
        return
    holds_ids = not (has_gaps or (values % 1).any()) and len(np.unique(values)) > max(11, 2 * width)
    if holds_ids and table.is_text and not table.has_header:
        raise Doubt(f"{table.source} seems to have one user a line, then their items.", layout="sequences")
    raise Doubt(
        f"{table.source} looks like a matrix, with a row for each user and a column for each item. tfrec "
        "reads one event a row, as DataFrame.melt gives, or in Python a scipy.sparse matrix. If it does have "
        "one event a row, give --user_column, --item_column, --rating_column and --time_column."
    )
