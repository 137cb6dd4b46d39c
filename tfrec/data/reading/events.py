"""From a table to events: which rows count, and what was taken for what."""

import numpy as np
import pandas as pd

from tfrec.data.interactions import Interactions
from tfrec.data.options import ReadOptions
from tfrec.data.reading import names
from tfrec.data.reading.cells import read_numbers
from tfrec.data.reading.feedback import judge
from tfrec.data.reading.kinds import read_kinds
from tfrec.data.reading.labels import Labels, read_labels
from tfrec.data.reading.looks import Look
from tfrec.data.reading.roles import Roles, find_roles
from tfrec.data.reading.table import Doubt, Table, counted
from tfrec.data.reading.times import read_times
from tfrec.errors import InputError


def events_from(table: Table, options: ReadOptions, values_are_ratings: bool = False) -> Interactions:
    """The events in `table`. What is skipped is counted in its remarks."""
    roles = find_roles(table, options, names.ROLES, is_partial=values_are_ratings)
    user, item = (read_labels(table, roles[role]) for role in ("user", "item"))
    _refuse_late_header(table, roles, user, item)
    gaps = {"user": user.codes < 0, "item": item.codes < 0}
    times = read_times(table, roles["time"], options) if "time" in roles else None
    if times and times.is_missing.all():
        table.remark(f"column {roles.pop('time')!r} is empty, so the events have no times")
        times = None
    if times:
        gaps["time"] = times.is_missing
    if not values_are_ratings:
        _refuse_mostly_gaps(table, roles, gaps, options)

    is_kept = np.ones(len(table.frame), bool)
    for role, is_gap in gaps.items():
        _skip(table, is_kept, is_gap, f"with no {role} in column {roles[role]!r}")
    kinds = read_kinds(table, roles.get("event"), options, values_are_ratings)
    if kinds.weight is not None:
        _skip(table, is_kept, kinds.weight == 0, "whose kind of event has no weight in --event_weights")

    feedback, scale = "clicks", None
    values = _values(table, roles, options)
    if values is not None:
        values = values if is_kept.all() else np.where(is_kept, values, np.nan)
        feedback, scale = judge(table, roles["rating"], values, options, values_are_ratings)
        if feedback == "counts" or (feedback == "clicks" and names.names_an_amount(roles["rating"])):
            _skip(
                table, is_kept, values <= 0, f"with 0 or less in column {roles['rating']!r}, such as returns"
            )
        if without_value := np.count_nonzero(np.isnan(values) & is_kept):
            kept_as = "met but not rated" if feedback == "ratings" else "events"
            rows = counted(without_value, "row")
            table.remark(f"kept {rows} with no value in column {roles['rating']!r} as {kept_as}")
    if not is_kept.any():
        raise Doubt("\n".join([f"{table.source} has no events.", *table.remarks]))

    (users, user_positions), (items, item_positions) = user.encoded(), item.encoded()
    data = Interactions(
        users,
        items,
        user_positions,
        item_positions,
        rating=values if feedback == "ratings" else None,
        time=times.values if times else None,
        feedback=feedback,
        weight=kinds.weight,
        is_target=kinds.is_target,
        rating_scale=scale,
        has_dates=bool(times and times.has_dates),
    )
    data = data if is_kept.all() else data.take(is_kept).compacted()
    return data.replace(notes=_notes(table, roles, data))


def pairs_from(table: Table, options: ReadOptions) -> tuple[pd.Series, pd.Series]:
    """The user and item of every row."""
    roles = find_roles(table, options, ("user", "item"), is_partial=True)

    def column(name: str) -> pd.Series:
        codes, distinct = read_labels(table, name, words_are_ids=True)
        if (codes < 0).any():
            raise InputError(f"{table.cell(name, codes < 0)}; every row needs an id")
        return (
            pd.Series(pd.Categorical.from_codes(codes, distinct))
            if table.is_text
            else pd.Series(distinct[codes])
        )

    return column(roles["user"]), column(roles["item"])


def _values(table: Table, roles: Roles, options: ReadOptions) -> np.ndarray | None:
    if "rating" not in roles:
        if options.feedback == "ratings":
            raise Doubt(f"{table.source} has no rating column; name it with --rating_column.")
        return None
    if options.feedback == "clicks" and not names.names_an_amount(roles["rating"]):
        del roles["rating"]
        return None
    return read_numbers(table, roles["rating"], options.decimal, options.unrated_marks())


def _skip(table: Table, is_kept: np.ndarray, is_unwanted: np.ndarray, which: str) -> None:
    """Take rows out of `is_kept`. A row is counted once, for the first reason."""
    if count := np.count_nonzero(is_kept & is_unwanted):
        table.remark(f"skipped {counted(count, 'row')} {which}")
        is_kept &= ~is_unwanted


def _refuse_late_header(table: Table, roles: Roles, user: Labels, item: Labels) -> None:
    if table.has_header or not all(labels.distinct.inferred_type == "string" for labels in (user, item)):
        return
    is_name = np.ones(len(user.codes), bool)
    for role, (codes, distinct) in (("user", user), ("item", item)):
        is_name &= np.append(
            distinct.str.lower().str.replace(r"[ _-]", "", regex=True).isin(names.NAMES[role]), False
        )[codes]
    if is_name.any():
        raise InputError(
            f"{table.cell(roles['user'], is_name)}, a header in the middle of the data; move it to the top"
        )


def _refuse_mostly_gaps(
    table: Table, roles: Roles, gaps: dict[str, np.ndarray], options: ReadOptions
) -> None:
    """Where most rows would be skipped, a column that tfrec chose may be the wrong one."""
    skipped = np.count_nonzero(np.logical_or.reduce(list(gaps.values())))
    role = max(gaps, key=lambda role: np.count_nonzero(gaps[role]))
    if skipped <= len(table.frame) / 2 or options.column(role):
        return
    free = [name for name in table.names if name not in roles.values()]
    meanings = {"user": ("user", "visit"), "item": ("item", "item title"), "time": ("time",)}[role]
    others = [name for meaning in meanings for name in names.matching(meaning, free)]
    filled = [name for name in others if Look(table, name).share_filled > 0.5]
    if gaps[role].all() and not filled:
        raise Doubt(f"{table.source}: column {roles[role]!r} is empty; name another with --{role}_column.")
    raise Doubt(
        f"{table.source}: {skipped:,} of {len(table.frame):,} rows would be skipped, most for having no "
        f"{role} in column {roles[role]!r}. To skip them, name that column with --{role}_column.",
        **{f"{role}_column": filled[0] if filled else "none" if role == "time" else roles[role]},
    )


def _notes(table: Table, roles: Roles, data: Interactions) -> tuple[str, ...]:
    notes = [f"{role} = column {name} ({table.samples(name)})" for role, name in roles.items()]
    if unused := [name for name in table.names if name not in roles.values()]:
        notes.append(f"not used: {', '.join(unused)}")
    if "event" in roles and data.weight is None:
        notes.append("every kind of event counts the same (--event_weights and --target_events change that)")
    if data.feedback == "ratings":
        span = f"from {data.scale.low:g} to {data.scale.high:g}"
        return (*notes, f"taken as ratings {span} (--feedback and --rating_scale change that)")
    return (*notes, f"taken as {data.feedback} (--feedback changes that)")
