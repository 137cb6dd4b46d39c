"""Users' tables: events, pairs to predict, and item titles."""

import os
from typing import Any

import numpy as np
import pandas as pd

from tfrec.data import columns, values
from tfrec.data.ids import Ids, as_text
from tfrec.data.interactions import Interactions
from tfrec.data.options import ReadOptions
from tfrec.data.tables import Table, from_frame, read_table
from tfrec.errors import InputError

type Data = Interactions | pd.DataFrame | str | os.PathLike
_ROLES = ("user", "item", "rating", "time")


def _table(source: pd.DataFrame | str | os.PathLike, options: ReadOptions) -> Table:
    if isinstance(source, pd.DataFrame):
        return from_frame(source)
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"expected a DataFrame or a path, not {type(source).__name__}")
    names = [name for role in _ROLES if (name := getattr(options, f"{role}_column"))]
    return read_table(source, options.encoding, options.sep, names)


def _named(table: Table, role: str, given: str) -> str:
    names = list(table.frame.columns)
    matches = [name for name in names if name == given] or [
        name for name in names if columns.plain(name) == columns.plain(given)
    ]
    if matches:
        return matches[0]
    if given.isdigit() and 0 < int(given) <= len(names):
        return names[int(given) - 1]
    raise InputError(f"--{role}_column={given}: {table.source} has only the columns {', '.join(names)}")


def _holds_times(column: pd.Series) -> bool:
    """For a column with no name: dates, or numbers as large as seconds since 1970 or 20240131."""
    text = column.head(1000).astype(str)
    return bool(text.str.match(r"\d{8,}|\d+[-/.]\w+[-/.]\d+").all())


def _check_no_header(table: Table, names: list[str]) -> None:
    """A header of unknown names must not become a user and an item."""
    if table.has_header or table.line_of is None or len(table.frame) < 2:
        return
    has_digit = table.frame[names].head(1000).apply(lambda column: column.str.contains(r"\d"))
    if not has_digit.iloc[0].any() and has_digit.iloc[1:].all().any():
        raise InputError(
            f"{table.where(table.frame.index[0])}: {', '.join(table.frame.iloc[0])!r} looks like a title "
            "or a header with unusual names; give --user_column, --item_column and --rating_column"
        )


def _roles(table: Table, options: ReadOptions, roles: tuple[str, ...] = _ROLES) -> dict[str, str]:
    """The column for each role that has one."""
    given = {role: name for role in roles if (name := getattr(options, f"{role}_column"))}
    found = {role: _named(table, role, name) for role, name in given.items() if name.lower() != "none"}
    free = [name for name in table.frame.columns if name not in found.values()]
    for role in (role for role in roles if role not in given):
        if table.has_header:
            name = columns.find(role, free)
        else:
            free = [name for name in free if (table.frame[name] != "").any()]
            name = free[0] if free else None
            if name and role == "rating" and len(free) == 1 and _holds_times(table.frame[name]):
                name = None
        if name is not None:
            found[role] = name
            free.remove(name)
    for role in ("user", "item"):
        if role not in found:
            raise InputError(
                f"{table.source} has no {role} column among {', '.join(table.frame.columns)}; "
                f"name it with --{role}_column"
            )
    if len(set(found.values())) < len(found):
        raise InputError(f"one column of {table.source} is named for two roles: {found}")
    for name in found.values():
        if list(table.frame.columns).count(name) > 1:
            raise InputError(f"{table.source} has two columns named {name!r}; rename one")
    _check_no_header(table, list(found.values()))
    return {role: found[role] for role in roles if role in found}


def _feedback(name: str, numbers: np.ndarray) -> str:
    """Ratings stay near their mean; counts are whole numbers with a long tail to the right."""
    if numbers.min() == numbers.max():
        return "clicks"
    if columns.plain(name) in columns.COUNT_NAMES:
        return "counts"
    if numbers.min() < 0 or (numbers % 1).any() or numbers.max() <= 1:
        return "ratings"
    has_tail = pd.Series(numbers).skew() > 1.5
    is_named_rating = columns.plain(name) in columns.RATING_NAMES and numbers.max() <= 100
    return "counts" if has_tail and not is_named_rating else "ratings"


def interactions_from(table: Table, options: ReadOptions, values_are_ratings: bool = False) -> Interactions:
    """The events in `table`."""
    if table.frame.empty:
        raise InputError(f"{table.source} has no rows")
    roles = _roles(table, options)
    if options.feedback == "ratings" and "rating" not in roles:
        raise InputError(f"{table.source} has no rating column; name it with --rating_column")
    if options.feedback == "clicks":
        roles.pop("rating", None)
    rating = values.numbers(table, roles["rating"], options.decimal) if "rating" in roles else None
    time = (
        values.times(table, roles["time"], options.time_format, options.decimal) if "time" in roles else None
    )
    data = Interactions.of(values.ids(table, roles["user"]), values.ids(table, roles["item"]), rating, time)

    notes = [", ".join(f"{role} = column {name}" for role, name in roles.items())]
    if unused := [name for name in table.frame.columns if name and name not in roles.values()]:
        notes[0] += f"; not used: {', '.join(unused)}"
    stated = options.feedback or ("ratings" if values_are_ratings else None)
    feedback = "clicks" if rating is None else stated or _feedback(roles["rating"], rating)
    span = f" from {data.scale.low:g} to {data.scale.high:g}" if feedback == "ratings" else ""
    notes.append(f"taken as {feedback}{span} (--feedback changes that)")
    if rating is not None and feedback == "counts" and (rating <= 0).any():
        notes.append(f"{(rating <= 0).sum():,} rows with a count of 0 or less are not events")
        data = data.take(rating > 0).compacted()
    return data.replace(
        rating=data.rating if feedback == "ratings" else None, feedback=feedback, notes=tuple(notes)
    )


def read_interactions(source: Data, *, values_are_ratings: bool = False, **options: Any) -> Interactions:
    """Read events from a file or a DataFrame. `options` are those of `ReadOptions`.

    `values_are_ratings` is for data that goes with known ratings, such as a test set: its values, if it has
    any, are not judged again.
    """
    if isinstance(source, Interactions):
        return source
    settings = ReadOptions.create(options)
    return interactions_from(_table(source, settings), settings, values_are_ratings)


def read_pairs(source: Data, **options: Any) -> tuple[pd.Series, pd.Series]:
    """The user and item columns of a table, row for row."""
    settings = ReadOptions.create(options)
    table = _table(source.to_frame() if isinstance(source, Interactions) else source, settings)
    roles = _roles(table, settings, ("user", "item"))
    return values.ids(table, roles["user"]), values.ids(table, roles["item"])


def titles_from(table: Table) -> pd.Series:
    """Titles, indexed by the text of their item's id."""
    names = list(table.frame.columns)
    item = columns.find("item", names) or next(
        (name for name in names if columns.plain(name) == "id"), names[0]
    )
    others = [name for name in names if name != item]
    if not others or table.frame.columns.has_duplicates:
        raise InputError(f"{table.source} needs one column of item ids and one of titles")
    items, position = Ids.encode(values.ids(table, item))
    text = table.frame[columns.find("title", others) or others[0]].fillna("").astype(str)
    titles = pd.Series(text.to_numpy(object), as_text(items.values)[position])
    repeated = titles.index.duplicated()
    clash = repeated & ~pd.MultiIndex.from_arrays([titles.index, titles]).duplicated()
    if clash.any():
        place = table.where(table.frame.index[clash.argmax()])
        raise InputError(f"{place}: item {titles.index[clash][0]!r} already has another title")
    return titles[~repeated]


def read_titles(
    source: pd.DataFrame | str | os.PathLike, encoding: str | None = None, sep: str | None = None
) -> pd.Series:
    """Read an item table: a column of ids and a column of titles."""
    return titles_from(_table(source, ReadOptions(encoding=encoding, sep=sep)))
