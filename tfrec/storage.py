"""Files that appear whole or not at all, and hold no pickle."""

import contextlib
import json
import os
import stat
import uuid
import zipfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from tfrec.errors import TfrecError

_PLAIN = "__json__"
# What reading a cut or altered file can raise.
DAMAGE = (
    OSError,
    ValueError,
    KeyError,
    TypeError,
    IndexError,
    EOFError,
    zipfile.BadZipFile,
    NotImplementedError,
)


class WriteError(TfrecError, OSError):
    """A file could not be written: the disk is full, say."""


def expanded(path: str | os.PathLike) -> Path:
    """`path`, with a leading `~` as the home folder. Unlike `Path.expanduser`, it accepts a name like ~a."""
    return Path(os.path.expanduser(path))


@contextlib.contextmanager
def writing(path: Path) -> Iterator[None]:
    """Report the system's errors as a failure to write `path`, whichever hidden file they are about."""
    try:
        yield
    except OSError as error:
        if isinstance(error, WriteError) or error.errno is None:  # not the system's: a failed download, say
            raise
        failure = WriteError(f"cannot write {path}: {error.strerror}")
        failure.errno = error.errno
        raise failure from error


@contextlib.contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a hidden name to write to. On success that file replaces `path`, or what `path` links to."""
    target = Path(os.path.realpath(path))
    partial = target.with_name(f".partial-{uuid.uuid4().hex[:8]}{target.suffix[:16]}")
    with writing(path):
        target.parent.mkdir(parents=True, exist_ok=True)
        mode = stat.S_IMODE(target.stat().st_mode) if target.exists() else None
        try:
            if mode is not None:
                partial.touch(0o600)  # a private file's new content is never open to others
            yield partial
            if mode is not None:
                partial.chmod(mode)
            os.replace(partial, target)
        finally:
            partial.unlink(missing_ok=True)


@contextlib.contextmanager
def open_output(path: Path) -> Iterator[BinaryIO]:
    """A file is replaced in one step, once it is whole. A pipe or a device is written to as it is."""
    if path.exists() and not path.is_file():
        with writing(path), path.open("wb") as stream:
            yield stream
    else:
        with atomic(path) as partial, partial.open("wb") as file:
            yield file


def write_text(path: Path, text: str) -> None:
    """Replace `path` with `text` in one step."""
    with atomic(path) as partial:
        # A file's name in the text may hold bytes that the locale could not decode.
        partial.write_text(text, encoding="utf-8", errors="surrogateescape")


def write_state(path: Path, state: Mapping[str, Any]) -> None:
    """Write a mapping of arrays and JSON values as one .npz file."""
    arrays: dict[str, Any] = {name: value for name, value in state.items() if isinstance(value, np.ndarray)}
    plain = json.dumps({name: value for name, value in state.items() if name not in arrays})
    arrays[_PLAIN] = np.frombuffer(plain.encode(), np.uint8)
    with atomic(path) as partial, partial.open("wb") as file:
        np.savez(file, **arrays)


def read_state(path: Path) -> dict[str, Any]:
    """Read what `write_state` wrote. The archive's checksums catch damage."""
    with path.open("rb") as file, np.load(file, allow_pickle=False) as archive:
        state = dict(archive)
    return json.loads(state.pop(_PLAIN).tobytes()) | state


def prefixed(prefix: str, state: Mapping[str, Any]) -> dict[str, Any]:
    """`state` with every name under `prefix/`."""
    return {f"{prefix}/{name}": value for name, value in state.items()}


def under(prefix: str, state: Mapping[str, Any]) -> dict[str, Any]:
    """The inverse of `prefixed`, leaving out all other names."""
    start = f"{prefix}/"
    return {name.removeprefix(start): value for name, value in state.items() if name.startswith(start)}
