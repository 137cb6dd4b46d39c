"""A command's output folder, which is never overwritten once it is finished."""

import json
import shutil
import tempfile
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from tfrec.cli.parsing import FLAG_FILE
from tfrec.config import flag_lines
from tfrec.errors import InputError
from tfrec.storage import write_text


def new_folder(output_dir: str | None, name: str, writes: tuple[str, ...]) -> Path:
    """`output_dir`, unless it has one of the files that the command `writes`; or a new folder under runs/."""
    if output_dir is None:
        Path("runs").mkdir(exist_ok=True)
        folder = Path(tempfile.mkdtemp("", time.strftime(f"{name}-%Y%m%d-%H%M%S-"), "runs"))
        folder.rmdir()  # made again with the usual permissions
        output_dir = f"runs/{folder.name}"
    folder = Path(output_dir)
    for file in writes:
        if (folder / file).exists():
            raise InputError(f"--output_dir={folder} already has {file}; choose a new folder")
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def write_json(path: Path, value: Any) -> None:
    """Write `value` in one step."""
    write_text(path, json.dumps(value, indent=1, allow_nan=False) + "\n")


class ResumableFolder:
    """Holds the flags that repeat the work and, until it is finished, `checkpoints`."""

    def __init__(self, path: Path) -> None:
        self.path, self.checkpoints = path, path / "checkpoints"
        self._identity = self.checkpoints / "identity.json"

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
        earlier = cls(Path(output_dir)) if output_dir else None
        if earlier and earlier._identity.exists():
            if len(list(earlier.checkpoints.iterdir())) > 1 or any(
                (earlier.path / file).exists() for file in writes
            ):
                raise InputError(
                    f"{output_dir} holds earlier work; go on with --resume={output_dir}, or use a new folder"
                )
            folder = earlier  # it stopped before it had anything to lose
        else:
            folder = cls(new_folder(output_dir, name, (*writes, FLAG_FILE, "checkpoints")))
        write_json(folder._identity, {"data": data, "flags": flag_lines(flags).splitlines()})
        write_text(folder.path / FLAG_FILE, flag_lines(flags))
        return folder

    @classmethod
    def resume(cls, path: str, flags: Mapping[str, Any], data: list[str]) -> ResumableFolder:
        """Open the folder of interrupted work, if nothing has changed since."""
        folder = cls(Path(path))
        if not folder._identity.exists():
            raise InputError(f"--resume={path}: that run is finished")
        before = json.loads(folder._identity.read_text(encoding="utf-8"))
        if changed := set(flag_lines(flags).splitlines()) ^ set(before["flags"]):
            raise InputError(f"--resume={path}: the settings have changed ({', '.join(sorted(changed))})")
        if before["data"] != data:
            raise InputError(f"--resume={path}: the data has changed since that run began")
        return folder

    def finish(self) -> None:
        """Drop the checkpoints."""
        self._identity.unlink()
        shutil.rmtree(self.checkpoints)
