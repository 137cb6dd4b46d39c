"""Refusing a job that cannot fit before it starts, and freeing memory between its steps."""

import ctypes
import gc
import platform
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

import psutil
import pyarrow

from tfrec.errors import InputError

GB = 1e9
# A container's limit and use, under control groups version 2 and version 1.
_CONTROL_GROUPS = (
    ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory.stat", "anon"),
    ("/sys/fs/cgroup/memory/memory.limit_in_bytes", "/sys/fs/cgroup/memory/memory.stat", "total_rss"),
)


def _headrooms() -> Iterator[float]:
    yield psutil.virtual_memory().available
    if sys.platform != "linux":
        return
    process = psutil.Process()
    usage = process.memory_info()
    for kind, used in ((psutil.RLIMIT_AS, usage.vms), (psutil.RLIMIT_DATA, usage.data)):
        if (limit := process.rlimit(kind)[0]) != psutil.RLIM_INFINITY:
            yield limit - used
    for limit_file, statistics, name in _CONTROL_GROUPS:
        if Path(limit_file).exists() and (text := Path(limit_file).read_text().strip()).isdigit():
            figures = dict(line.split() for line in Path(statistics).read_text().splitlines())
            yield int(text) - int(figures.get(name, 0))


def in_use() -> int:
    """The bytes that this process holds now."""
    return psutil.Process().memory_info().rss


def give_back() -> None:
    """Return to the system what the last step has freed. Each allocator would keep that for itself."""
    gc.collect()  # graphs refer to themselves, and hold their variables
    pyarrow.default_memory_pool().release_unused()
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)


def require(needed: float, cap_gb: float | None, advice: Callable[[float], str]) -> None:
    """Raise unless `needed` more bytes are free. `advice(free)` names the setting that would fit."""
    free = max(min([*_headrooms(), *([cap_gb * GB - in_use()] if cap_gb else [])]), 0)
    if needed > free:
        raise InputError(
            f"this job needs about {needed / GB:.2f} GB more, and {free / GB:.2f} GB is free; {advice(free)}"
        )
