"""Cutting everyone's events at one date."""

import datetime

import numpy as np

from tfrec.data.cut import parse_date
from tfrec.data.interactions import Interactions
from tfrec.errors import InputError

ENOUGH_USERS = 300
_ROUND_MOMENTS = (86_400_000_000, 3_600_000_000, 1_000_000)  # a day, an hour and a second
_MOST_GROWTH = 1.25  # of the held-out period's events, for the sake of a round date


def times_of(data: Interactions) -> np.ndarray:
    """The events' calendar times."""
    if data.time is None or not data.has_dates:
        lack = "no times" if data.time is None else "times that only put each user's events in order"
        raise InputError(f"--split=time needs dates, and this data has {lack}; use --split=user or last")
    return data.time


def moment_of(date: str | datetime.date) -> int:
    """A date as microseconds since 1970."""
    return int(np.datetime64(parse_date(date), "us").astype(np.int64))


def date_of(moment: int) -> str:
    """The inverse of `moment_of`, as short as it can be."""
    return str(np.datetime_as_string(np.datetime64(moment, "us"), unit="auto"))


def start_of_latest(data: Interactions, fraction: float) -> int:
    """When the latest `fraction` of the events begins: at midnight, where that changes little.

    Something is left before it. Where all events have one time, it is after them.
    """
    times = times_of(data)
    first = times.min()
    later = times[times > first]
    if not len(later):
        return int(first) + 1
    place = max(len(later) - max(round(fraction * len(times)), 1), 0)
    exact = int(np.partition(later, place)[place])
    most = _MOST_GROWTH * (later >= exact).sum()
    rounded = (exact - exact % unit for unit in _ROUND_MOMENTS)
    return next((moment for moment in rounded if moment > first and (later >= moment).sum() <= most), exact)


def _known_users_with_targets(data: Interactions, moment: int, include_seen: bool) -> int:
    is_later = times_of(data) >= moment
    before, targets = data.take(~is_later), data.take(is_later).targets(data.scale)
    if not include_seen:
        targets = targets.take(~targets.is_among(before))
    has_events = [np.bincount(part.user, minlength=len(data.users)) > 0 for part in (before, targets)]
    return int(np.logical_and(*has_events).sum())


def objection_to_date_cut(data: Interactions, fraction: float, include_seen: bool) -> str | None:
    """Why one date for everyone would not measure `data` well, if there is a reason."""
    if data.time is None or not data.has_dates:
        return "there are no dates"
    for period in ("test", "validation"):
        moment = start_of_latest(data, fraction)
        if (n_users := _known_users_with_targets(data, moment, include_seen)) < ENOUGH_USERS:
            return (
                f"one date for everyone leaves {n_users:,} known users with targets in the {period} "
                f"period, and {ENOUGH_USERS} are needed"
            )
        data = data.take(times_of(data) < moment)
    return None
