"""A generated shop: dated baskets, repeat purchases, seasons, late customers and late items."""

import functools

import numpy as np
import pandas as pd

START = np.datetime64("2024-01-01", "us")


@functools.cache
def shop(n_users=600):
    """Columns user, item and timestamp, in time order. Do not change the frame."""
    rng, rows = np.random.default_rng(0), []
    for user in range(n_users):
        first_day = 90 if user % 20 == 0 else 0
        for day in rng.choice(np.arange(first_day, 100), 8, replace=False):
            moment = START + np.timedelta64(int(day * 24 + rng.integers(8, 20)), "h")
            in_season = day // 2 + rng.integers(10, size=1)
            liked = 100 + user % 5 * 20 + rng.integers(20, size=3)
            rows += [(f"c{user}", item, moment) for item in rng.permutation([*in_season, *set(liked)])]
    frame = pd.DataFrame(rows, columns=["user", "item", "timestamp"])
    return frame.sort_values("timestamp", kind="stable", ignore_index=True)
