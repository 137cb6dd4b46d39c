"""The papers' protocols for a named data set: which events they use, and how they split them."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from tfrec.data.cut import Cut
from tfrec.data.interactions import Interactions
from tfrec.data.scale import LIKE_ABOVE
from tfrec.data.splits import Split, positions


class Protocol(NamedTuple):
    """`uses` masks the events that the paper keeps, as clicks; unset, it keeps every rating."""

    uses: Callable[[Interactions], np.ndarray] | None
    split: Callable[[Interactions, int], Split]

    def select(self, data: Interactions) -> Interactions:
        """The events that the paper splits."""
        return data if self.uses is None else data.take(self.uses(data)).as_clicks().compacted()


def _random_tenth(data: Interactions, seed: int) -> Split:
    """Seed 0 gives GLocal-K's split of ML-1M."""
    rows = np.arange(len(data))
    np.random.RandomState(1234 + seed).shuffle(rows)
    is_test = np.zeros(len(data), bool)
    is_test[rows[: int(0.1 * len(data))]] = True
    data = data.replace(cut=Cut("random", "a random tenth of the ratings"))
    return Split(data.take(~is_test), data.take(is_test))


def _likes_of_users_with_five(data: Interactions) -> np.ndarray:
    assert data.rating is not None
    is_like = data.rating > LIKE_ABOVE
    return is_like & (np.bincount(data.user, is_like)[data.user] >= 5)


def _held_out_users(likes: Interactions, seed: int) -> Split:
    """EASE's: a sixth of the users, at most 10,000, are new; a fifth of their likes are to be found."""
    likes = likes.replace(time=None, cut=Cut("random", "a random fifth of the likes of held-out users"))
    n_users = len(likes.users)
    is_new = np.random.default_rng(seed).permutation(n_users) < min(n_users // 6, 10_000)
    train = likes.take(~is_new[likes.user])
    in_training = np.bincount(train.item, minlength=len(likes.items)) > 0
    new = likes.take(is_new[likes.user] & in_training[likes.item])
    new = new.take(new.time_order(seed))
    place, count = positions(new.user)
    is_target = place < count // 5
    return Split(train, new.take(is_target), new.take(~is_target))


def _items_with_five(data: Interactions) -> np.ndarray:
    return np.bincount(data.item)[data.item] >= 5


def _last_fifth(events: Interactions, seed: int) -> Split:
    """Caser's. The seed plays no part."""
    events = events.take(events.time_order()).replace(cut=Cut("user", "each user's last fifth"))
    place, count = positions(events.user)
    is_test = place >= np.ceil(0.8 * count)
    return Split(events.take(~is_test), events.take(is_test))


PROTOCOLS = {
    "ratings": Protocol(None, _random_tenth),
    "held_out_users": Protocol(_likes_of_users_with_five, _held_out_users),
    "sequences": Protocol(_items_with_five, _last_fifth),
}
