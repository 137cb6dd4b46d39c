"""The cheap search for one penalty."""

import functools
from collections.abc import Callable


def climb(quality: Callable[[int], float], start: int, rungs: range, least_gain: float = 0.0) -> int:
    """The rung of a ladder, reached from `start`, at which `quality` stops rising. None is tried twice.

    A step must raise a positive quality by the share `least_gain`.
    """
    quality, rung = functools.cache(quality), start
    for step in (1, -1):
        while rung + step in rungs and quality(rung) * (1 + least_gain) < quality(rung + step):
            rung += step
    return rung
