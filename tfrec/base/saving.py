"""The saved model: a folder with `model.json` and one archive of arrays. Nothing in it is code."""

import json
import re
import uuid
from pathlib import Path
from typing import Any

from tfrec.base import migrations
from tfrec.errors import InputError
from tfrec.storage import DAMAGE, expanded, read_state, write_state, write_text

FORMAT = 2
_INDEX = "model.json"
_ARCHIVE = re.compile(r"arrays-[0-9a-f]{32}\.npz")


def _index(folder: Path) -> dict[str, Any]:
    index = json.loads((folder / _INDEX).read_text(encoding="utf-8"))
    if index["format"] > FORMAT:
        raise InputError(
            f"{folder} has format {index['format']}, from a newer tfrec; this one reads {FORMAT}"
        )
    if not _ARCHIVE.fullmatch(index["arrays"]):
        raise ValueError(f"{_INDEX} names no archive of this folder")
    return index


def write(folder: Path, description: dict[str, Any], state: dict[str, Any]) -> None:
    """Save a model. An earlier one stays whole until `model.json` is replaced, which is the last step."""
    folder = expanded(folder)
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file; a model is saved as a folder")
    try:
        earlier = _index(folder)["arrays"] if (folder / _INDEX).exists() else None
    except DAMAGE:
        raise InputError(f"{folder / _INDEX} is not a model of this tfrec; save to another folder") from None
    archive = f"arrays-{uuid.uuid4().hex}.npz"
    write_state(folder / archive, state)
    index = {"format": FORMAT, **description, "arrays": archive}
    try:
        write_text(folder / _INDEX, json.dumps(index, indent=1) + "\n")
    except OSError:
        (folder / archive).unlink()
        raise
    if earlier:
        (folder / earlier).unlink(missing_ok=True)


def find(path: Path) -> Path:
    """The model's folder: `path`, or `model/` inside it if it is a run's."""
    for folder in (expanded(path), expanded(path) / "model"):
        if (folder / _INDEX).is_file():
            return folder
    raise InputError(f"{path} is not a saved model: it has no {_INDEX}")


def describe(folder: Path) -> dict[str, Any]:
    """The description that `write` was given, without reading the arrays."""
    try:
        return _index(folder)
    except DAMAGE as error:
        raise InputError(f"cannot read the model in {folder}: {error}") from None


def read(folder: Path) -> tuple[dict[str, Any], dict[str, Any]]:
    """What `write` was given, brought to today's format."""
    index = _index(folder)
    state = read_state(folder / index["arrays"])
    for earlier in range(index["format"], FORMAT):
        migrations.STEPS[earlier](index, state)
    return index, state
