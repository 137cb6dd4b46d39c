"""Standard output and standard error while a command runs."""

import contextlib
import errno
import io
import logging
import os
import sys
import warnings
from collections.abc import Iterator
from typing import Any, TextIO

from tfrec.errors import DataWarning

_READER_LEFT = (errno.EPIPE, errno.EINVAL) if sys.platform == "win32" else (errno.EPIPE,)


@contextlib.contextmanager
def reader_may_leave(stream: TextIO) -> Iterator[None]:
    """If the reader of `stream`, such as `head`, has had enough, end this block and drop all later text."""
    try:
        yield
    except OSError as error:
        if error.errno not in _READER_LEFT:
            raise
        with open(os.devnull, "w") as nowhere:
            os.dup2(nowhere.fileno(), stream.fileno())


class _Unbreakable:
    """A text stream on which printing does not fail for want of a reader."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        with reader_may_leave(self._stream):
            self._stream.write(text)
        return len(text)

    def flush(self) -> None:
        with reader_may_leave(self._stream):
            self._stream.flush()


@contextlib.contextmanager
def unbreakable_printing() -> Iterator[None]:
    """Neither a closed pipe nor a letter that the locale lacks stops the work."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    with (
        contextlib.redirect_stdout(_Unbreakable(sys.stdout)),
        contextlib.redirect_stderr(_Unbreakable(sys.stderr)),
    ):
        yield


@contextlib.contextmanager
def plain_data_warnings() -> Iterator[None]:
    """Print each distinct `DataWarning` once, as a plain line, whatever Python's warning filters say."""
    printed: set[str] = set()
    show_other = warnings.showwarning

    def show(message: Warning | str, category: type[Warning], *details: Any, **options: Any) -> None:
        if not issubclass(category, DataWarning):
            show_other(message, category, *details, **options)
        elif str(message) not in printed:
            printed.add(str(message))
            print(message, file=sys.stderr)

    with warnings.catch_warnings(action="always", category=DataWarning):
        warnings.showwarning = show
        yield


@contextlib.contextmanager
def plain_log() -> Iterator[None]:
    """Print what the library logs, such as the workers that it waits for."""
    logger, handler = logging.getLogger("tfrec"), logging.StreamHandler()
    logger.setLevel(logging.INFO)
    logger.propagate = False
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logger.propagate = True
        logger.setLevel(logging.NOTSET)
