"""Reading flag files: absl's format, but in UTF-8 whatever the locale, and with a way to quote a line."""

import json
import os
from collections.abc import Sequence
from pathlib import Path

from tfrec.errors import InputError

FLAG_FILE = "run.flags"


def system_path(text: str) -> str:
    """A path from a flag, with `~` expanded, as this system spells it."""
    try:
        os.fsencode(text)
    except UnicodeEncodeError:  # the locale lacks a letter, which is UTF-8 on the disk
        text = os.fsdecode(text.encode(errors="surrogateescape"))
    return os.path.expanduser(text)


def without_flag_files(arguments: Sequence[str]) -> tuple[list[str], list[Path]]:
    """The arguments other than `--flagfile`, and the files that those name."""
    others, files, remaining = [], [], iter(arguments)
    for argument in remaining:
        name, equals, value = argument.partition("=")
        if name not in ("--flagfile", "-flagfile"):
            others.append(argument)
        elif value := value if equals else next(remaining, ""):
            files.append(Path(system_path(value)))
        elif not equals:
            raise InputError("--flagfile needs a file")
    return others, files


def _lines(file: Path) -> list[str]:
    """The lines that are not comments. One in quotation marks is a JSON string, as `flag_lines` writes it."""
    try:
        text = file.read_text(encoding="utf-8-sig", errors="surrogateescape")
        lines = [line.strip() for line in text.split("\n")]
        lines = [line for line in lines if line and not line.startswith(("#", "//"))]
        return [json.loads(line) if line.startswith('"') else line for line in lines]
    except OSError as error:
        raise InputError(f"cannot read the flag file {file}: {error.strerror}") from None
    except json.JSONDecodeError as error:
        raise InputError(f"{file}: the quoted line {error.doc} is not a JSON string") from None


def read_flags(files: Sequence[Path], including: tuple[str, ...] = ()) -> tuple[list[str], list[Path]]:
    """The flags in `files`, with those of the files that they name in their places; and every file read."""
    flags, opened = [], list(files)
    for file in files:
        if os.path.realpath(file) in including:
            raise InputError(f"the flag file {file} includes itself")
        for line in _lines(file):
            own, named = without_flag_files([line])
            included_flags, included_files = read_flags(named, (*including, os.path.realpath(file)))
            flags += own + included_flags
            opened += included_files
    return flags, opened
