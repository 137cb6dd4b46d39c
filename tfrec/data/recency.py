"""How recent events are: within each history, and on the calendar."""

import numpy as np

from tfrec.data.interactions import Interactions
from tfrec.data.splits import positions

_HALF_LIFE = 10 * 86_400e6  # ten days, in microseconds
_RECENT_EVENTS = 1000  # where data is thin, the half-life grows until it holds this many
_NOW_QUANTILE = 0.999  # so that a few wrong dates do not set the present


def in_time_order(events: Interactions) -> Interactions:
    """Sorted by user and time. Without times, row order stands in for them."""
    return events.take((events.in_row_order() if events.time is None else events).time_order())


def ages_and_counts(events: Interactions) -> tuple[np.ndarray, np.ndarray]:
    """For each pair of `events.merged()`: how many of its user's events follow its last, and its events."""
    events = in_time_order(events)
    place, count = positions(events.user)
    keys = events.pair_keys()
    order = np.argsort(keys, kind="stable")
    last = np.flatnonzero(np.diff(keys[order], append=-1))
    return (count - 1 - place)[order[last]].astype(np.float32), np.diff(last, prepend=-1).astype(np.float32)


def recent_counts(events: Interactions) -> np.ndarray:
    """Each item's events, weighted so that one counts half as much for every ten days of its age."""
    assert events.time is not None
    ages = np.maximum(np.quantile(events.time, _NOW_QUANTILE) - events.time, 0)
    half_life = max(_HALF_LIFE, np.quantile(ages, min(_RECENT_EVENTS / len(ages), 1)))
    return np.bincount(events.item, 0.5 ** (ages / half_life), len(events.items))
