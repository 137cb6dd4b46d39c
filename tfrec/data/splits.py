"""The one split that serves every command."""

import dataclasses

import numpy as np

from tfrec.data.interactions import Interactions
from tfrec.data.order import positions


@dataclasses.dataclass(frozen=True)
class Split:
    """Training and test events. Where whole users are held out, `history` is what is known of them."""

    train: Interactions
    test: Interactions
    history: Interactions | None = None


def split(data: Interactions, fraction: float = 0.2, seed: int = 0) -> Split:
    """Hold out `fraction` of each user's items: the latest where times are known, else by `seed`.

    A user with two items or more gives at least one and keeps at least one. A pair is never on both sides.
    Repeats of a training pair that come after the user's first held-out event are on neither side.
    """
    pairs = data.merged()
    order = pairs.time_order(seed)
    place, count = positions(pairs.user[order])
    n_held = np.minimum(np.maximum(np.round(fraction * count), 1), count - 1)
    held_pair = np.empty(len(pairs), bool)
    held_pair[order] = place >= count - n_held
    if len(pairs) == len(data):
        return Split(pairs.take(~held_pair), pairs.take(held_pair))

    held = held_pair[np.searchsorted(pairs.pair_keys(), data.pair_keys())]
    kept = ~held
    if data.time is not None:
        cut = np.full(len(data.users), data.time.max())
        np.minimum.at(cut, data.user[held], data.time[held])
        kept &= data.time <= cut[data.user]
    return Split(data.take(kept), data.take(held))


def validation_split(data: Interactions, fraction: float, seed: int, include_seen: bool = False) -> Split:
    """Cut validation data from training data, the way that the test data was cut."""
    is_random = data.dataset and data.rating is not None
    return split(data.replace(time=None) if is_random else data, fraction, seed)
