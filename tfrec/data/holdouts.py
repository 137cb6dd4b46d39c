"""Holding out a part of each user's history."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from tfrec.data.interactions import Interactions


class Sides(NamedTuple):
    """Masks of the rows to train on and to test on. A row may be on neither side."""

    train: np.ndarray
    test: np.ndarray


def _basket_numbers(events: Interactions) -> np.ndarray:
    """For rows sorted by user and time: a rising number, equal for the rows of one user at one time."""
    starts_basket = np.diff(events.user, prepend=-1) != 0
    if events.time is not None:
        starts_basket[1:] |= events.time[1:] != events.time[:-1]
    return np.cumsum(starts_basket)


def _nearest_basket_edge(
    basket: np.ndarray, start: np.ndarray, wanted: np.ndarray, stop: np.ndarray
) -> np.ndarray:
    """For each history `start:stop`, the inner edge of a basket that is nearest to `wanted`, else `stop`."""
    own = basket[np.minimum(wanted, stop - 1)]
    before, after = np.searchsorted(basket, own, "left"), np.searchsorted(basket, own, "right")
    takes_before = (before > start) & ((wanted - before <= after - wanted) | (after == stop))
    return np.where(takes_before, before, after)


def hold_out(
    data: Interactions, fraction: float, seed: int, *, include_seen: bool = False, whole_baskets: bool = True
) -> Sides:
    """Hold out each user's latest `fraction` of items, or a random one where there are no times.

    A user keeps at least one item and, if they can, gives at least one: so a fraction of 0 leaves one out.
    With `whole_baskets`, a basket is cut only if it is all that its user has.

    Without `include_seen`, an item goes where its first event goes, so a pair is never on both sides.
    Repeats of a training pair from the held-out time on are then on neither side.
    """
    order = data.time_order(seed)
    events = data.take(order)
    basket = _basket_numbers(events)

    # A unit is what moves as one: a user's item or, where repeats are targets, a basket's item.
    owner = basket if include_seen else events.user.astype(np.int64)
    unit, _ = pd.factorize(owner * len(data.items) + events.item)
    first_event = np.flatnonzero(np.diff(np.maximum.accumulate(unit), prepend=-1))
    unit_basket = basket[first_event]

    # From here on, a user is a number among those who have events.
    user = np.cumsum(np.diff(events.user, prepend=-1) != 0) - 1
    count = np.bincount(user[first_event])
    stop = np.cumsum(count)
    first_held = stop - np.minimum(np.maximum(np.round(fraction * count), 1), count - 1).astype(np.int64)
    cuts_basket = np.ones(len(count), bool)
    if whole_baskets:
        cuts_basket = np.bincount(user, np.diff(basket, prepend=0)) == 1
        edge = _nearest_basket_edge(unit_basket, stop - count, first_held, stop)
        first_held = np.where(cuts_basket, first_held, edge)

    is_test = unit >= first_held[user]
    first_test_basket = np.where(first_held < stop, unit_basket.take(first_held, mode="clip"), np.inf)
    is_train = ~is_test & (basket < (first_test_basket + cuts_basket)[user])
    sides = Sides(np.empty(len(data), bool), np.empty(len(data), bool))
    sides.train[order], sides.test[order] = is_train, is_test
    return sides
