"""From each earlier format of a saved model to the next. A step changes its arguments in place."""

from typing import Any

import numpy as np

from tfrec.data.scale import LIKE_ABOVE, Scale

# Format 1 kept times in the unit of their file. Seconds from 1973 to 2286 lie in this range.
_SECONDS = 1e8, 1e10


def _in_microseconds(times: np.ndarray) -> np.ndarray | None:
    """None where the times are no dates."""
    for per_second in (1, 10**3, 10**6, 10**9):
        if len(times) and _SECONDS[0] <= np.median(times) / per_second < _SECONDS[1]:
            return (times // 1000 if per_second == 10**9 else times * (10**6 // per_second)).astype(np.int64)
    return None


def _from_format_1(description: dict[str, Any], state: dict[str, Any]) -> None:
    dates = _in_microseconds(state["last_times"])
    state["has_dates"] = dates is not None
    if dates is not None:
        state["last_times"] = dates
    users, items = (len(np.unique(state[f"seen/{name}"])) for name in ("user", "item"))
    state |= {"groups": None, "extent": {"events": len(state["seen/user"]), "users": users, "items": items}}
    # These models keep their lists: by all-time popularity for unknown users, and by predicted rating.
    liked, rating = state["seen/item"], state["seen/rating"]
    if rating is not None:
        liked = liked[Scale(*state["scale"]).to_stars(rating) > LIKE_ABOVE]
    state["popular_now"] = np.bincount(liked, minlength=len(state["items"])) / len(state["users"])
    if description["model"] in ("glocalk", "autorec"):
        description["config"]["rank_by"] = "rating"


STEPS = {1: _from_format_1}
