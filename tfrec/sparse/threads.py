"""Running a Numba kernel on every core, into arrays that TensorFlow takes without a copy."""

import functools
import itertools
import math
import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
_ALIGNMENT = 64


@functools.cache
def _pool(process: int) -> ThreadPoolExecutor:
    """A pool for each process id, since a forked child has none of its parent's threads."""
    # Not Numba's own pool: its idle threads spin, and take the cores from TensorFlow's.
    return ThreadPoolExecutor(CORES, "tfrec")


def aligned(shape: tuple[int, ...], dtype: Any = np.float32) -> np.ndarray:
    """An uninitialised array that starts on a cache line."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    raw = np.empty(size + _ALIGNMENT, np.uint8)
    start = -raw.ctypes.data % _ALIGNMENT
    return raw[start : start + size].view(dtype).reshape(shape)


def over_rows(kernel: Callable[..., None], work: np.ndarray, *arguments: Any) -> None:
    """Call `kernel(first, last, *arguments)` on ranges of rows; `work` is their cumulative cost, from 0."""
    parts = CORES if work[-1] > 2000 else 1
    cuts = [0, *np.searchsorted(work, np.arange(1, parts) * (work[-1] / parts)).tolist(), len(work) - 1]
    own, *others = itertools.pairwise(cuts)
    running = [_pool(os.getpid()).submit(kernel, *rows, *arguments) for rows in others]
    kernel(*own, *arguments)
    for future in running:
        future.result()


def each(function: Callable[[Any], Any], values: Iterable[Any]) -> list[Any]:
    """`function` of every value, on all cores."""
    return list(_pool(os.getpid()).map(function, values))
