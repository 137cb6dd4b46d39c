"""The papers' ways to split a named data set."""

from collections.abc import Callable

import numpy as np

from tfrec.data.interactions import Interactions
from tfrec.data.scale import LIKE_ABOVE
from tfrec.data.splits import Split, positions


def ratings(data: Interactions, seed: int) -> Split:
    """A random tenth of the ratings is the test set. Seed 0 gives GLocal-K's split of ML-1M."""
    rows = np.arange(len(data))
    np.random.RandomState(1234 + seed).shuffle(rows)
    is_test = np.zeros(len(data), bool)
    is_test[rows[: int(0.1 * len(data))]] = True
    return Split(data.take(~is_test), data.take(is_test))


def held_out_users(data: Interactions, seed: int) -> Split:
    """EASE's: a sixth of the users, at most 10,000, are new; a fifth of their likes are to be found."""
    assert data.rating is not None
    likes = data.take(data.rating > LIKE_ABOVE).as_clicks().replace(time=None)
    likes = likes.take(np.bincount(likes.user)[likes.user] >= 5).compacted()
    n_users = len(likes.users)
    is_new = np.random.default_rng(seed).permutation(n_users) < min(n_users // 6, 10_000)
    train = likes.take(~is_new[likes.user])
    in_training = np.bincount(train.item, minlength=len(likes.items)) > 0
    new = likes.take(is_new[likes.user] & in_training[likes.item])
    new = new.take(new.time_order(seed))
    place, count = positions(new.user)
    is_target = place < count // 5
    return Split(train, new.take(is_target), new.take(~is_target))


def sequences(data: Interactions, seed: int) -> Split:
    """Caser's: of items with five ratings or more, each user's last fifth. The seed plays no part."""
    events = data.take(np.bincount(data.item)[data.item] >= 5).as_clicks().compacted()
    events = events.take(events.time_order())
    place, count = positions(events.user)
    is_test = place >= np.ceil(0.8 * count)
    return Split(events.take(~is_test), events.take(is_test))


PROTOCOLS: dict[str, Callable[[Interactions, int], Split]] = {
    protocol.__name__: protocol for protocol in (ratings, held_out_users, sequences)
}
