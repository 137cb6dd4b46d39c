"""One command at a time in an output folder. The system frees the lock of a command that is killed."""

import contextlib
from pathlib import Path

import filelock

from tfrec.errors import InputError

_held: list[filelock.BaseFileLock] = []


def hold(folder: Path) -> None:
    """Keep other commands out of `folder` until `release`."""
    lock = filelock.FileLock(folder / ".lock", blocking=False)
    try:
        lock.acquire()
    except filelock.Timeout:
        raise InputError(f"another run is writing to {folder}; choose a new folder") from None
    _held.append(lock)


def release() -> None:
    """Let go of this command's folders, and leave no lock file in them."""
    while _held:
        lock = _held.pop()
        # Removed while it is held, so that it is nobody else's. On Windows, `release` removes it.
        with contextlib.suppress(OSError):
            Path(lock.lock_file).unlink()
        lock.release()
