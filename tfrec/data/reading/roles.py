"""Which column is the user, the item, the rating, the time and the kind of event."""

import re

import numpy as np

from tfrec.data.options import ReadOptions
from tfrec.data.reading import names
from tfrec.data.reading.guesses import guess, is_row_number, refuse_matrix
from tfrec.data.reading.looks import Look, Looks
from tfrec.data.reading.table import ENOUGH_ROWS, Doubt, Table
from tfrec.errors import InputError

type Roles = dict[str, str]
_IDS = ("user", "item")


def find_roles(table: Table, options: ReadOptions, wanted: tuple[str, ...], is_partial: bool) -> Roles:
    """The column for each of the `wanted` roles that has one: as given, or by name, or by position.

    In a partial table, such as a test set, the way that a column's values are spread says nothing.
    """
    if table.frame.empty:
        raise InputError(f"{table.source} has no rows")
    given = {role: name for role in wanted if (name := options.column(role))}
    found = {
        role: given_column(table, role, name)
        for role, name in given.items()
        if name.lower() != "none" or role in _IDS
    }
    if len(set(found.values())) < len(found):
        raise InputError(f"one column of {table.source} is named for two roles: {found}")
    open_roles, looks = [role for role in wanted if role not in given], Looks(table)
    if table.has_header:
        found = _by_name(open_roles, found, looks)
    else:
        declines_rating = "rating" in given and "rating" not in found
        usual = _in_usual_order(open_roles, found, looks, is_partial) if declines_rating else None
        found = usual or _by_position(open_roles, found, looks, is_partial)
    if len(table.names) == 2 and table.is_text and options.layout is None and looks[found["item"]].is_list:
        raise Doubt(
            f"{table.source} seems to have one user a line, and then their items.", layout="sequences"
        )
    _point_out_unused([role for role in open_roles if role not in found], found, looks)
    return {role: found[role] for role in wanted if role in found}


def given_column(table: Table, role: str, given: str) -> str:
    matches = [name for name in table.names if name == given] or [
        name for name in table.names if names.plain(name) == names.plain(given)
    ]
    if matches:
        return matches[0]
    if given.isdecimal() and 0 < int(given) <= len(table.names):
        return table.names[int(given) - 1]
    raise Doubt(f"--{role}_column={given}: {table.source} has no such column.")


def _free(found: Roles, looks: Looks) -> list[str]:
    return [name for name in looks.table.names if name not in found.values()]


def _proposal(reason: str, roles: list[str], guessed: Roles) -> Doubt:
    if not all(role in guessed for role in _IDS):
        return Doubt(f"{reason} Give {', '.join(f'--{role}_column' for role in roles)}.")
    return Doubt(reason, **{f"{role}_column": guessed.get(role, "none") for role in roles})


def _by_name(open_roles: list[str], found: Roles, looks: Looks) -> Roles:
    table, found = looks.table, dict(found)
    for role in (role for role in open_roles if role != "time"):
        free = _free(found, looks)
        name = names.find(role, free) or (names.find("item title", free) if role == "item" else None)
        if name is None:
            continue
        if any(re.fullmatch(rf"{re.escape(name)} \(\d+\)", other) for other in free):
            number = str(table.names.index(name) + 1)
            raise Doubt(f"{table.source} has two columns named {name!r}.", **{f"{role}_column": number})
        found[role] = name

    if lacking := [role for role in _IDS if role not in found]:
        if len(lacking) == 2 or len(table.names) > 4:
            refuse_matrix(table, looks)
        # With no usual name for either id, the values will have none either.
        wanted = [*lacking, "rating"] if len(lacking) == 2 and "rating" in open_roles else lacking
        guessed = guess([role for role in wanted if role not in found], found, looks)
        lacking += ["rating"] if "rating" in guessed and "rating" not in found else []
        unknown = " and no ".join(f"{role} column" for role in lacking if role in _IDS)
        raise _proposal(f"{table.source} has no {unknown} with a name that tfrec knows.", lacking, guessed)
    if "time" in open_roles and (time := _time_by_name(found, looks) or _time_by_content(found, looks)):
        found["time"] = time
    return found


def _time_by_name(found: Roles, looks: Looks) -> str | None:
    free = _free(found, looks)
    if names.find("visit", [found["user"]]) and (place := names.find("place in a visit", free)):
        dated = [name for name in free if looks[name].is_calendar]
        if looks[place].is_numeric and all(looks[name].describes(found["user"]) for name in dated):
            return place
    named = names.matching("time", free)
    if len(named) > 1:
        named.sort(key=lambda name: looks[name].is_clock or not looks[name].cells)
    return next(iter(named), None)


def _time_by_content(found: Roles, looks: Looks) -> str | None:
    """The one column of dates that are the events' own. A day and a timestamp of that day count as one."""
    dated = [
        name
        for name in _free(found, looks)
        if not re.search(r"birth|dob$|signup|regist|join|release|publi", names.plain(name))
        if looks[name].is_date or (looks[name].is_calendar and not names.names_an_id(name))
        if not looks[name].describes(found["item"])
    ]
    if len(dated) < 2:
        return next(iter(dated), None)
    finest = max(dated, key=lambda name: looks[name].distinct)
    if len({re.sub(r"timestamp|time|date|day|ts$", "", names.plain(name)) for name in dated}) == 1:
        return finest
    raise Doubt(
        f"{looks.table.source} has several columns of dates: {', '.join(dated)}. Name the time of the event, "
        "or none.",
        time_column=finest,
    )


def _in_usual_order(open_roles: list[str], found: Roles, looks: Looks, is_partial: bool) -> Roles | None:
    """Without the ratings, which are not wanted but keep their place in user, item, rating, time."""
    usual = dict(zip(("user", "item", "rating", "time"), looks.table.names, strict=False))
    if "time" not in open_roles or len(looks.table.names) != len(usual) or not found.items() <= usual.items():
        return None
    has_ratings = len(usual) == 4 or ("rating" in usual and looks[usual["rating"]].is_like_ratings)
    if not has_ratings or not _agrees(usual, usual, [], looks, is_partial):
        return None
    return {role: name for role, name in usual.items() if role != "rating"}


def _by_position(open_roles: list[str], found: Roles, looks: Looks, is_partial: bool) -> Roles:
    """With no header the columns are user, item, rating and time, if what they hold agrees with that."""
    table, roles = looks.table, [role for role in open_roles if role != "event"]
    if not roles:
        return found
    if not found and (len(table.names) > 4 or not is_partial):
        refuse_matrix(table, looks)
    free = [name for name in _free(found, looks) if looks[name].cells]
    in_turn = list(roles)
    if {"rating", "time"} <= set(roles) and len(free) == len(roles) - 1 and _is_time(free[-1], looks):
        in_turn.remove("rating")
    taken = dict(zip(in_turn, free, strict=False))
    if _agrees(taken, found | taken, free[len(taken) :], looks, is_partial):
        if "user" in taken and not looks[table.names[0]].cells:
            table.remark(f"column 1 is empty, so took column {taken['user']} as the user")
        return found | taken
    guessed = guess(roles, found, looks)
    if guessed == found and all(role in found for role in _IDS):
        return found
    reason = f"{table.source} has no header, and its columns do not look like user, item, rating and time."
    raise _proposal(reason, roles, guessed)


def _is_time(name: str, looks: Looks) -> bool:
    return looks[name].is_calendar or (looks[name].is_numeric and looks[name].numbers.min() >= 10**7)


def _agrees(taken: Roles, found: Roles, left_over: list[str], looks: Looks, is_partial: bool) -> bool:
    """Whether the columns that were `taken` by their position hold what their roles need."""
    ids = [looks[taken[role]] for role in _IDS if role in taken]
    if not all(role in found for role in _IDS) or not all(look.could_be_ids for look in ids):
        return False
    rating, time = (looks[taken[role]] if role in taken else None for role in ("rating", "time"))
    if rating and (not rating.is_numeric or rating.is_calendar):
        return False
    if time and not (time.is_calendar or time.is_numeric):
        return False
    if is_partial:
        return True
    if time and not time.is_calendar and time.is_category_within(found["user"]):
        return False
    if left_over:
        return (not rating or rating.is_like_ratings) and (not time or time.is_calendar)
    if not rating or rating.is_like_ratings or len(rating.cells) < ENOUGH_ROWS:
        return True
    if not rating.could_be_ids or np.median(rating.numbers) <= 3:
        return True
    # The supposed values may be the items, pushed aside by a row number, the ratings or a time.
    has_time = time is not None and time.is_calendar
    is_time = not has_time and any(look.is_calendar and look.distinct > len(look.cells) / 2 for look in ids)
    is_ratings = "item" in taken and looks[taken["item"]].is_like_ratings
    return not (is_time or is_ratings or any(map(is_row_number, ids)))


def _point_out_unused(lacking: list[str], found: Roles, looks: Looks) -> None:
    """Remark on columns that could fill a `lacking` role, unless they only describe the user or the item."""
    for name in _free(found, looks):
        if "rating" in lacking and _may_be_ratings(looks[name]):
            remark = "looks like ratings, but is not used; --rating_column takes it"
        elif "time" in lacking and re.search(r"time|date", names.plain(name)) and looks[name].distinct > 2:
            remark = "may hold times, but is not used; --time_column takes it"
        elif names.plain(name) == "time" and "time" in found and looks[name].is_clock:
            remark = "holds times of day, which are not used; join it to the dates"
        else:
            continue
        if not names.names_an_amount(name) and not any(looks[name].describes(found[role]) for role in _IDS):
            looks.table.remark(f"column {name!r} {remark}")


def _may_be_ratings(look: Look) -> bool:
    if names.names_an_id(look.name) or not look.is_numeric or is_row_number(look):
        return False
    if re.search(r"rating|stars|score", names.plain(look.name)):
        return look.distinct > 1
    return look.is_like_ratings and look.distinct > 2
