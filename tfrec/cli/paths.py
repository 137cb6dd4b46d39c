"""The checks on a command's paths, before its work starts: inputs exist, and outputs can do no harm."""

import glob
import os
import stat
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from tfrec.cli.flag_files import FLAG_FILE, read_flags, system_path
from tfrec.cli.formats import format_of
from tfrec.cli.options import FILES
from tfrec.errors import InputError

_INPUTS = (*FILES, "model_dir", "reuse")
_OUTPUT_FOLDERS = ("output_dir", "export_dir")
PATH_FLAGS = (*_INPUTS, *_OUTPUT_FOLDERS, "output", "data_dir", "resume")
_RUN_FILES = (FLAG_FILE, "metrics.json", "report.html")


def _matches(value: str) -> list[Path]:
    """The file or folder that `value` names, or else the parts that it matches as a glob."""
    names = [value] if os.path.exists(value) else glob.glob(value, recursive=True)
    return [Path(name) for name in names]


def _files_in(value: str) -> Iterator[Path]:
    for path in _matches(value):
        yield from path.rglob("*") if path.is_dir() else [path]


def _training_files(run: Path) -> Iterator[Path]:
    """The files that the run in this folder read."""
    pairs = (flag.removeprefix("--").partition("=") for flag in read_flags([run / FLAG_FILE])[0])
    flags = {name: system_path(value) for name, _, value in pairs}
    for name in flags.keys() & FILES:
        yield from _files_in(flags[name])
    if {"data_dir", "dataset"} <= flags.keys():
        yield from _files_in(os.path.join(flags["data_dir"], flags["dataset"]))


def _protected(flags: Mapping[str, Any], flag_files: Iterable[Path]) -> Iterator[tuple[Path, str]]:
    """Each file that `--output` must not replace, and what it is."""
    yield from ((file, "a flag file of this command") for file in flag_files)
    for name in flags.keys() & FILES:
        yield from ((file, f"the input --{name}") for file in _files_in(flags[name]))
    if "model_dir" not in flags:
        return
    given = Path(flags["model_dir"]).resolve()
    for folder in (given, given / "model"):
        for pattern in ("model.json", "*.npz"):
            yield from ((file, "part of the model") for file in folder.glob(pattern))
    run = given.parent if given.name == "model" else given
    if (run / FLAG_FILE).is_file():
        yield from ((run / name, "part of the model's run") for name in _RUN_FILES)
        yield from ((file, "data of the model's run") for file in _training_files(run))


def _check_folder(flag: str, folder: Path) -> None:
    """Try out, in a hidden folder, all that making `folder` and writing in it will take."""
    nearest = next(path for path in (folder, *folder.parents) if os.path.lexists(path))
    if not nearest.exists():
        raise InputError(f"--{flag}: {nearest} is a link to {nearest.readlink()}, which does not exist")
    if not nearest.is_dir():
        raise InputError(f"--{flag}: {nearest} is a file, not a folder")
    new_names = [name for name in folder.relative_to(nearest).parts if name != os.pardir]
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=nearest) as trial:
        Path(trial, *new_names).mkdir(parents=True, exist_ok=True)


def _check_output(output: str, protected: Iterable[tuple[Path, str]]) -> None:
    # Resolved first, or missing/../ratings.csv would not be seen to exist.
    path = Path(output if os.path.exists(output) else os.path.realpath(output))
    if path.is_dir() or os.path.basename(output) in ("", os.curdir, os.pardir):
        example = os.path.join(output, "results.csv")
        raise InputError(f"--output={output} is a folder; name a file, such as {example}")
    if path.is_file():
        for file, role in protected:
            if file.exists() and file.samefile(path):
                raise InputError(f"--output={output} is {role}, and would be destroyed; name another file")
    format_of(output)
    if not os.path.lexists(path):
        _check_folder("output", path)
    elif stat.S_ISSOCK(path.stat().st_mode) or not os.access(path, os.W_OK):
        raise InputError(f"--output={output} cannot be written to")
    elif path.is_file():
        _check_folder("output", path.resolve().parent)  # the new file is made beside the old one


def check_paths(flags: Mapping[str, Any], flag_files: Iterable[Path]) -> None:
    """Raise unless the paths among `flags`, the values that were given, can be used."""
    for name, value in flags.items():
        if name in _INPUTS and not _matches(value):
            raise InputError(f"--{name}: {value} does not exist")
        try:
            if name in _OUTPUT_FOLDERS:
                _check_folder(name, Path(value))
            elif name == "output":
                _check_output(value, _protected(flags, flag_files))
        except OSError as error:
            raise InputError(f"--{name}: cannot write to {value}: {error.strerror}") from None
