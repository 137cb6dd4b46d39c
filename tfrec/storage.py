"""Files that appear whole or not at all, and hold no pickle."""

import contextlib
import json
import os
import uuid
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

_PLAIN = "__json__"


@contextlib.contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a hidden name beside `path`; the file written there is renamed on success."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".partial-{uuid.uuid4().hex[:8]}-{path.name}")
    try:
        yield partial
        os.replace(partial, path)
    finally:
        partial.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    """Replace `path` with `text` in one step."""
    with atomic(path) as partial:
        partial.write_text(text, encoding="utf-8")


def write_state(path: Path, state: Mapping[str, Any]) -> None:
    """Write a mapping of arrays and JSON values as one .npz file."""
    arrays: dict[str, Any] = {name: value for name, value in state.items() if isinstance(value, np.ndarray)}
    plain = json.dumps({name: value for name, value in state.items() if name not in arrays})
    arrays[_PLAIN] = np.frombuffer(plain.encode(), np.uint8)
    with atomic(path) as partial, partial.open("wb") as file:
        np.savez(file, **arrays)


def read_state(path: Path) -> dict[str, Any]:
    """Read what `write_state` wrote. The archive's checksums catch damage."""
    with np.load(path, allow_pickle=False) as archive:
        state = dict(archive)
    return json.loads(state.pop(_PLAIN).tobytes()) | state


def prefixed(prefix: str, state: Mapping[str, Any]) -> dict[str, Any]:
    """`state` with every name under `prefix/`."""
    return {f"{prefix}/{name}": value for name, value in state.items()}


def under(prefix: str, state: Mapping[str, Any]) -> dict[str, Any]:
    """The inverse of `prefixed`, leaving out all other names."""
    start = f"{prefix}/"
    return {name.removeprefix(start): value for name, value in state.items() if name.startswith(start)}
