"""From a command line to checked settings, and `--help`."""

import dataclasses
import difflib
import inspect
import textwrap
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from absl import flags

from tfrec.base.registry import MODELS
from tfrec.cli.flag_files import FLAG_FILE, read_flags, system_path, without_flag_files
from tfrec.cli.paths import PATH_FLAGS, check_paths
from tfrec.config import ModelConfig, Settings, allowed_values, decoded, flag_text
from tfrec.errors import InputError

_SOURCES = ("data", "dataset", "train_root")
# Lists that are declared as text, because Python also gives them as dicts or numbers.
_TEXT_LISTS = ("event_weights", "target_events", "unrated")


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

    def __getitem__[Group: Settings](self, group: type[Group]) -> Group:
        return group.create(self.given[group])


def _parsed(groups: Sequence[type[Settings]], arguments: Sequence[str]) -> tuple[flags.FlagValues, list[str]]:
    registry = flags.FlagValues()
    for group in groups:
        group.define_flags(registry)
    try:
        return registry, registry(["tfrec", *map(decoded, arguments)])[1:]
    except flags.UnrecognizedFlagError as error:
        close = difflib.get_close_matches(error.flagname, list(registry), n=1)
        hint = f"did you mean --{close[0]}?" if close else "--help lists them"
        raise InputError(f"there is no flag --{error.flagname}; {hint}") from None
    except (flags.Error, ValueError) as error:
        raise InputError(str(error).removeprefix("ERROR:: ")) from None


def _refuse_repeated_lists(typed: flags.FlagValues) -> None:
    """A second list could be meant to extend the first or to replace it."""
    for name in typed:
        if typed[name].present > 1 and (isinstance(typed[name].value, list) or name in _TEXT_LISTS):
            raise InputError(
                f"--{name} is given more than once; give it once, with commas between its values"
            )


def _ended_searches(typed: flags.FlagValues) -> list[str]:
    """A value on the command line is not chosen again, even where a flag file has `--choose_NAME`."""
    return [f"--nochoose_{name}" for name in typed if typed[name].present and f"choose_{name}" in typed]


def _given(group: type[Settings], registry: flags.FlagValues) -> dict[str, Any]:
    values = group.given(registry)
    return values | {name: system_path(values[name]) for name in values.keys() & PATH_FLAGS}


def _reused_flags(registry: flags.FlagValues, model: str) -> tuple[list[str], list[Path]]:
    """An earlier run's flags, but for those that belong to its own day or that the new ones rule out."""
    file = Path(system_path(registry.reuse)) / FLAG_FILE
    if not file.is_file() or not (file.parent / "model").is_dir():
        raise InputError(f"--reuse={registry.reuse} is not a finished run's folder")
    from tfrec.base import saving  # imports NumPy, which other early answers do without

    if (ran := saving.describe(file.parent / "model")["model"]) != model:
        raise InputError(f"--reuse={registry.reuse} holds a run of {ran}, not of {model}")
    dropped = {"reuse", "test_from", "export_dir"}
    if any(registry[name].present for name in _SOURCES):
        dropped |= {*_SOURCES, "test_data", "test_root"}
    if registry["fold"].present or registry["test_from"].present or registry["split"].present:
        dropped |= {"split", "fold"}
    lines, files = read_flags([file])
    return [line for line in lines if line.removeprefix("--").partition("=")[0] not in dropped], files


def parse(name: str, command: Command, arguments: Sequence[str]) -> Call:
    """Check every flag. The command line beats a flag file, which beats the flags that a resumed run had."""
    groups = command.groups_for(arguments)
    typed, named_files = without_flag_files(arguments)
    typed_alone = _parsed(groups, typed)[0]
    _refuse_repeated_lists(typed_alone)
    typed = [*_ended_searches(typed_alone), *typed]
    from_files, files = read_flags(named_files)
    registry, words = _parsed(groups, [*from_files, *typed])
    if "resume" in registry and registry.resume:
        file = Path(system_path(registry.resume)) / FLAG_FILE
        if not file.is_file():
            raise InputError(f"--resume={registry.resume} is not a run's folder: it has no {FLAG_FILE}")
        from_files, files = read_flags([file, *named_files])
        registry, words = _parsed(groups, [*from_files, *typed])
    if "reuse" in registry and registry.reuse and not registry.resume:
        earlier, earlier_files = _reused_flags(registry, name)
        registry, words = _parsed(groups, [*earlier, *from_files, *typed])
        files += earlier_files
    if command.subjects and (len(words) != 1 or words[0] not in command.subjects):
        raise InputError(f"tfrec {name} takes one of {', '.join(command.subjects)}")
    if words and not command.subjects:
        raise InputError(f"unexpected {words[0]!r}; flags are written --name=value")
    call = Call(name, words[0] if words else name, {group: _given(group, registry) for group in groups})
    for group, values in call.given.items():
        if issubclass(group, ModelConfig):
            group.resolve(
                values, registry.dataset or (None if registry.data or registry.train_root else "demo")
            )
        else:
            group.create(values)
    check_paths({flag: value for values in call.given.values() for flag, value in values.items()}, files)
    return call


def described(group: type[Settings]) -> Iterator[tuple[str, str]]:
    """Each flag with its default, and its help with its range. What goes beyond a paper says so."""
    for field in dataclasses.fields(group):
        owner = next(base for base in group.__mro__ if field.name in inspect.get_annotations(base))
        label = "tfrec's own. " if owner.__module__.startswith("tfrec.recipes.") else ""
        allowed = allowed_values(field)
        default = "" if field.default is None else f"={flag_text(field.default)}"
        yield (
            f"--{field.name}{default}",
            label + field.metadata["help"] + (f" ({allowed})" if allowed else ""),
        )


def help_text(name: str, command: Command, arguments: Sequence[str]) -> str:
    """The text of `--help`."""
    subjects = f" {'|'.join(command.subjects)}" if command.subjects else ""
    lines = [command.summary, f"Usage: tfrec {name}{subjects} [flags] [--flagfile=FILE]"]
    for group in command.groups_for(arguments):
        lines.append("")
        if issubclass(group, ModelConfig):
            lines.append("A data set's or a preset's flag file changes these defaults.")
        for flag, text in described(group):
            lines.append(textwrap.fill(f"  {flag:<28} {text}", 110, subsequent_indent=" " * 31))
    return "\n".join(lines)
