"""Events that were read apart, on common catalogues."""

import numpy as np

from tfrec.data.ids import Ids
from tfrec.data.interactions import Interactions
from tfrec.errors import InputError


def _union(first: Ids, second: Ids) -> Ids:
    is_new = first.find(second.values) < 0
    return Ids.encode(first.values.append(second.values[is_new]))[0] if is_new.any() else first


def matched(events: Interactions, users: Ids, items: Ids) -> Interactions:
    """`events` on other catalogues, matched by id. Those of users or items that are not there are dropped."""
    user, item = users.find(events.users.values)[events.user], items.find(events.items.values)[events.item]
    return events.replace(users=users, items=items, user=user, item=item).take((user >= 0) & (item >= 0))


def on_common_catalogues(first: Interactions, second: Interactions) -> tuple[Interactions, Interactions]:
    """Both, with all the users and items that either has."""
    users, items = _union(first.users, second.users), _union(first.items, second.items)
    return matched(first, users, items), matched(second, users, items)


def followed_by(first: Interactions, later: Interactions) -> Interactions:
    """The events of both, which have the same catalogues."""
    if (first.time is None, first.has_dates) != (later.time is None, later.has_dates):
        raise InputError("the training and validation data must have times of one kind, or both have none")
    columns = {}
    for name, blank in {
        "user": 0,
        "item": 0,
        "time": 0,
        "rating": np.nan,
        "weight": 1,
        "is_target": 1,
    }.items():
        if (own := getattr(first, name)) is not None:
            added = getattr(later, name)
            columns[name] = np.append(own, np.full(len(later), blank, own.dtype) if added is None else added)
    return first.replace(**columns)
