"""From each earlier format of a saved model to the next. A step changes its arguments in place."""

from typing import Any

import numpy as np

# Format 1 kept times in the unit of their file. Seconds from 1973 to 2286 lie in this range.
_SECONDS = 1e8, 1e10


def _from_format_1(description: dict[str, Any], state: dict[str, Any]) -> None:
    times, state["has_dates"] = state["last_times"], False
    for per_second in (1, 10**3, 10**6, 10**9):
        if len(times) and _SECONDS[0] <= np.median(times) / per_second < _SECONDS[1]:
            microseconds = (
                times * 10**6 // per_second if per_second < 10**6 else times // (per_second // 10**6)
            )
            state["last_times"], state["has_dates"] = microseconds.astype(np.int64), True


STEPS = {1: _from_format_1}
