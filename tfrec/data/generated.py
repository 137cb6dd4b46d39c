"""Generated data of any shape: the demo set, and stand-ins for sets too large to ship."""

import numpy as np

from tfrec.data.ids import Ids
from tfrec.data.interactions import Interactions
from tfrec.data.splits import positions

_GENRES = 8


def _power_law(size: int, exponent: float, rng: np.random.Generator) -> np.ndarray:
    weights = (np.arange(size) + 1 + size / 200) ** -exponent
    return rng.permutation(weights / weights.sum())


def generate(n_users: int, n_items: int, n_events: int, seed: int = 0) -> Interactions:
    """Ratings of 1 to 5 with power-law activity and popularity, in which every model has something to find.

    Each user leans to one genre, rates by hidden tastes, and goes through a genre's items in order.
    """
    if n_events > n_users * n_items / 2:
        raise ValueError("generate fills at most half of the users x items matrix")
    rng = np.random.default_rng(seed)
    activity, popularity = _power_law(n_users, 0.6, rng), _power_law(n_items, 0.9, rng)
    genre, favourite = np.arange(n_items) * _GENRES // n_items, rng.integers(_GENRES, size=n_users)
    cumulative = np.cumsum(popularity)
    edges = np.append(0, np.cumsum(np.bincount(genre, popularity, _GENRES)))

    keys = np.empty(0, np.int64)
    while len(keys) < n_events:
        size = max(n_events - len(keys), 1000) * 5 // 4
        user = np.repeat(np.arange(n_users), rng.multinomial(size, activity))
        chosen = np.where(rng.random(size) < 0.6, favourite[user], rng.integers(_GENRES, size=size))
        item = np.searchsorted(cumulative, rng.uniform(edges[chosen], edges[chosen + 1])).clip(
            max=n_items - 1
        )
        keys = np.sort(np.append(keys, user * n_items + item))
        keys = keys[np.diff(keys, prepend=-1) > 0]
    keys = keys[np.sort(rng.choice(len(keys), n_events, replace=False))]
    user, item = np.array(np.divmod(keys, n_items), np.int32)

    rating = 3.3 + rng.normal(0, 0.3, n_users)[user] + rng.normal(0, 0.4, n_items)[item]
    rating += 0.6 * (genre[item] == favourite[user]) + rng.normal(0, 0.4, n_events)
    for _ in range(3):
        rating += 0.45 * rng.normal(size=n_users)[user] * rng.normal(size=n_items)[item]
    place, count = positions(user)
    time = (place + rng.integers(2**30, size=n_users)[user]) % count
    catalogues = Ids(np.arange(1, n_users + 1)), Ids(np.arange(1, n_items + 1))
    return Interactions(*catalogues, user, item, np.clip(np.round(rating), 1, 5), time, "ratings")
