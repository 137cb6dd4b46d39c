"""A command's output folder, which is never overwritten once it is finished."""

import json
import os
import shlex
import shutil
import tempfile
import time
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from tfrec.cli import locks
from tfrec.cli.flag_files import FLAG_FILE
from tfrec.config import flag_lines
from tfrec.errors import InputError
from tfrec.storage import write_text
from tfrec.training.cluster import from_environment


def _hold(folder: Path) -> None:
    """What a folder holds is looked at only after this, when no other run can change it."""
    if from_environment().is_chief:  # the other workers only read
        locks.hold(folder)


def _claim(output_dir: str | None, name: str) -> Path:
    """Make and hold `output_dir`, or a new folder under runs/."""
    if output_dir is None:
        Path("runs").mkdir(exist_ok=True)
        unique = Path(tempfile.mkdtemp("", time.strftime(f"{name}-%Y%m%d-%H%M%S-"), "runs"))
        unique.rmdir()  # made again with the usual permissions
        output_dir = f"runs/{unique.name}"
    folder = Path(output_dir)
    folder.mkdir(parents=True, exist_ok=True)
    _hold(folder)
    return folder


def _refuse_existing(folder: Path, files: Iterable[str]) -> None:
    for file in files:
        if os.path.lexists(folder / file):
            raise InputError(f"--output_dir={folder} already has {file}; choose a new folder")


def new_folder(output_dir: str | None, name: str, writes: tuple[str, ...]) -> Path:
    """`output_dir`, unless it has one of the files that the command `writes`; or a new folder under runs/."""
    folder = _claim(output_dir, name)
    _refuse_existing(folder, writes)
    return folder


def write_json(path: Path, value: Any) -> None:
    """Write `value` in one step."""
    write_text(path, json.dumps(value, indent=1, allow_nan=False) + "\n")


class ResumableFolder:
    """Holds the flags that repeat the work and, until it is finished, `checkpoints`."""

    def __init__(self, path: Path) -> None:
        self.path, self.checkpoints = path, path / "checkpoints"
        self._identity = self.checkpoints / "identity.json"

    def _has_work(self, writes: tuple[str, ...]) -> bool:
        has_checkpoints = any(path != self._identity for path in self.checkpoints.iterdir())
        return has_checkpoints or any(os.path.lexists(self.path / file) for file in writes)

    @classmethod
    def start(
        cls,
        output_dir: str | None,
        name: str,
        writes: tuple[str, ...],
        flags: Mapping[str, Any],
        data: list[str],
    ) -> ResumableFolder:
        """Claim a folder for work with these `flags` on `data`, a fingerprint."""
        folder = cls(_claim(output_dir, name))
        if not folder._identity.exists():
            _refuse_existing(folder.path, (*writes, FLAG_FILE, "checkpoints"))
        elif folder._has_work(writes):  # else an earlier run stopped before it had anything to lose
            resume = shlex.quote(f"--resume={folder.path}")
            raise InputError(f"{folder.path} holds earlier work; go on with {resume}, or use a new folder")
        write_json(folder._identity, {"data": data, "flags": flag_lines(flags).splitlines()})
        write_text(folder.path / FLAG_FILE, flag_lines(flags))
        return folder

    @classmethod
    def resume(cls, path: str, flags: Mapping[str, Any], data: list[str]) -> ResumableFolder:
        """Open the folder of interrupted work, if nothing has changed since."""
        folder = cls(Path(path))
        _hold(folder.path)
        if not folder._identity.exists():
            raise InputError(f"--resume={path}: that run is finished")
        try:
            before = json.loads(folder._identity.read_text(encoding="utf-8"))
        except ValueError:
            raise InputError(f"--resume={path}: {folder._identity} is damaged; start a new run") from None
        if changed := set(flag_lines(flags).splitlines()) ^ set(before["flags"]):
            raise InputError(f"--resume={path}: the settings have changed ({', '.join(sorted(changed))})")
        if before["data"] != data:
            raise InputError(f"--resume={path}: the data has changed since that run began")
        return folder

    def finish(self) -> None:
        """Drop the checkpoints and the lock."""
        self._identity.unlink()
        shutil.rmtree(self.checkpoints)
        locks.release()
