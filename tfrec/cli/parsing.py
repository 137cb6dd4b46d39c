"""From a command line to checked settings, and `--help`."""

import dataclasses
import difflib
import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeVar

from absl import flags

from tfrec.base.registry import MODELS
from tfrec.config import ModelConfig, Settings, allowed_values, flag_text
from tfrec.errors import InputError

FLAG_FILE = "run.flags"
Group = TypeVar("Group", bound=Settings)


@dataclasses.dataclass(frozen=True)
class Command:
    """`function`, in `tfrec.cli`, takes a `Call`. `subjects` are the words of which one must follow."""

    function: str
    summary: str
    groups: tuple[type[Settings], ...]
    subjects: tuple[str, ...] = ()

    def groups_for(self, arguments: Sequence[str]) -> tuple[type[Settings], ...]:
        """A model as the subject brings its own flags."""
        models = [word for word in arguments if word in self.subjects and word in MODELS]
        return (*self.groups, *(MODELS[name].config_class() for name in models[:1]))


@dataclasses.dataclass(frozen=True)
class Call:
    """A parsed command line: the flags that were `given`, by group."""

    name: str
    subject: str
    given: dict[type[Settings], dict[str, Any]]

    def __getitem__(self, group: type[Group]) -> Group:
        return group.create(self.given[group])


def _parsed(groups: Sequence[type[Settings]], arguments: Sequence[str]) -> tuple[flags.FlagValues, list[str]]:
    registry = flags.FlagValues()
    for group in groups:
        group.define_flags(registry)
    try:
        return registry, registry(["tfrec", *arguments])[1:]
    except flags.UnrecognizedFlagError as error:
        close = difflib.get_close_matches(error.flagname, list(registry), n=1)
        hint = f"did you mean --{close[0]}?" if close else "--help lists them"
        raise InputError(f"there is no flag --{error.flagname}; {hint}") from None
    except (flags.Error, UnicodeError) as error:
        raise InputError(str(error).removeprefix("ERROR:: ")) from None


def parse(name: str, command: Command, arguments: Sequence[str]) -> Call:
    """Check every flag. A resumed run starts from the flags that it had."""
    groups = command.groups_for(arguments)
    registry, words = _parsed(groups, arguments)
    if "resume" in registry and registry.resume:
        file = Path(registry.resume) / FLAG_FILE
        if not file.is_file():
            raise InputError(f"--resume={registry.resume} is not a run's folder: it has no {FLAG_FILE}")
        registry, words = _parsed(groups, [f"--flagfile={file}", *arguments])
    if command.subjects and (len(words) != 1 or words[0] not in command.subjects):
        raise InputError(f"tfrec {name} takes one of {', '.join(command.subjects)}")
    if words and not command.subjects:
        raise InputError(f"unexpected {words[0]!r}; flags are written --name=value")
    call = Call(name, words[0] if words else name, {group: group.given(registry) for group in groups})
    for group, values in call.given.items():
        if issubclass(group, ModelConfig):
            group.resolve(
                values, registry.dataset or (None if registry.data or registry.train_root else "demo")
            )
        else:
            group.create(values)
    return call


def described(field: dataclasses.Field) -> tuple[str, str]:
    """A flag with its default, and its help with its range."""
    allowed = allowed_values(field)
    default = "" if field.default is None else f"={flag_text(field.default)}"
    return f"--{field.name}{default}", field.metadata["help"] + (f" ({allowed})" if allowed else "")


def help_text(name: str, command: Command, arguments: Sequence[str]) -> str:
    """The text of `--help`."""
    subjects = f" {'|'.join(command.subjects)}" if command.subjects else ""
    lines = [command.summary, f"Usage: tfrec {name}{subjects} [flags] [--flagfile=FILE]"]
    for group in command.groups_for(arguments):
        lines.append("")
        if issubclass(group, ModelConfig):
            lines.append("A data set's or a preset's flag file changes these defaults.")
        for flag, text in map(described, dataclasses.fields(group)):
            lines.append(textwrap.fill(f"  {flag:<28} {text}", 110, subsequent_indent=" " * 31))
    return "\n".join(lines)
