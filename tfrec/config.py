"""Hyperparameters, declared once. Flags, validation, saved settings and the docs derive from them."""

import csv
import dataclasses
import difflib
import io
import json
import math
import numbers
import types
import typing
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar, Self

from absl import flags

from tfrec.errors import InputError

_PACKAGE = Path(__file__).parent
# Inside the package once installed, beside it in a clone.
FLAG_FILES = _PACKAGE / "flags" if (_PACKAGE / "flags").is_dir() else _PACKAGE.parent / "flags"


def setting(
    default: Any,
    help: str,
    *,
    low: float | None = None,
    above: float | None = None,
    high: float | None = None,
    below: float | None = None,
    choices: Sequence[str] = (),
    search: Sequence[Any] = (),
) -> Any:
    """Declare a field. `low` and `high` are inclusive bounds; `search` holds what `tfrec tune` tries."""
    bounds = {"at least": low, "above": above, "at most": high, "below": below}
    metadata = {
        "help": help,
        "bounds": {words: bound for words, bound in bounds.items() if bound is not None},
        "choices": tuple(choices),
        "search": tuple(search),
    }
    return dataclasses.field(default=default, metadata=metadata)


def _kind(field: dataclasses.Field) -> Any:
    """The field's type without `| None`: bool, int, float, str or tuple[...]."""
    return typing.get_args(field.type)[0] if isinstance(field.type, types.UnionType) else field.type


def allowed_values(field: dataclasses.Field) -> str:
    """The field's range, in words."""
    bounds = " and ".join(f"{words} {bound:g}" for words, bound in field.metadata["bounds"].items())
    return ", ".join(field.metadata["choices"]) or bounds


def _plain(value: Any) -> Any:
    """NumPy's and pandas's scalars and arrays as Python's own."""
    return value.tolist() if hasattr(value, "tolist") else value


def _elements(field: dataclasses.Field, element: type, value: Any) -> Sequence[Any]:
    """The values of a list setting, which may be one value, or text as it is typed after the flag."""
    if not isinstance(value, str):
        return value if isinstance(value, list | tuple | range) else [value]
    try:
        return [element(word) for word in flags.ListParser().parse(value)]
    except ValueError:
        wanted = {int: "whole numbers", float: "numbers"}.get(element, "values")
        raise InputError(f"--{field.name} must be {wanted} with commas between them, not {value!r}") from None


def _checked(field: dataclasses.Field, kind: Any, value: Any) -> Any:
    if callable(value) and Callable in typing.get_args(field.type):
        return value
    value = _plain(value)
    if typing.get_origin(kind) is tuple:
        element = typing.get_args(kind)[0]
        values = _elements(field, element, value)
        if not values:
            raise InputError(f"--{field.name} needs at least one value")
        return tuple(_checked(field, element, one) for one in values)
    accepted = {int: numbers.Integral, float: numbers.Real}.get(kind, kind)
    if not isinstance(value, accepted) or (kind is float and not math.isfinite(value)):
        wanted = {int: "a whole number", float: "a finite number", bool: "true or false", str: "text"}[kind]
        raise InputError(f"--{field.name} must be {wanted}, not {value!r}")
    value = kind(value)
    tests = {"at least": "__ge__", "above": "__gt__", "at most": "__le__", "below": "__lt__"}
    in_range = all(getattr(float(value), tests[words])(b) for words, b in field.metadata["bounds"].items())
    if not in_range or (field.metadata["choices"] and value not in field.metadata["choices"]):
        one_of = "one of " if field.metadata["choices"] else ""
        raise InputError(f"--{field.name} must be {one_of}{allowed_values(field)}, not {value!r}")
    return value


def flag_text(value: Any) -> str:
    """A value as it is typed after `--name=`."""
    value = _plain(value)
    if isinstance(value, tuple | list):
        row = io.StringIO()
        csv.writer(row).writerow(value)
        return row.getvalue().removesuffix("\r\n")
    return str(value).lower() if isinstance(value, bool) else str(value)


def decoded(argument: str) -> str:
    """`argument`, with the bytes that the locale could not decode read as UTF-8."""
    return argument.encode(errors="surrogateescape").decode(errors="surrogateescape")


def flag_lines(values: Mapping[str, Any]) -> str:
    """The text of a flag file that sets `values`. A flag that a bare line would change is a JSON string."""
    lines = [decoded(f"--{name}={flag_text(value)}") for name, value in values.items() if value is not None]
    return "".join(
        f"{line if line.isprintable() and line == line.strip() else json.dumps(line)}\n" for line in lines
    )


@dataclasses.dataclass(frozen=True, kw_only=True)
class Settings:
    """A group of fields made with `setting`, checked on creation."""

    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):
            value = getattr(self, field.name)
            if value is not None or not isinstance(field.type, types.UnionType):
                object.__setattr__(self, field.name, _checked(field, _kind(field), value))

    @classmethod
    def create(cls, values: Mapping[str, Any]) -> Self:
        """Like the constructor, with a helpful error for a name that does not exist."""
        names = [field.name for field in dataclasses.fields(cls)]
        for name in values.keys() - set(names):
            close = difflib.get_close_matches(name, names, n=1)
            raise InputError(
                f"there is no setting {name!r}" + (f"; did you mean {close[0]}?" if close else "")
            )
        return cls(**values)

    @classmethod
    def define_flags(cls, registry: flags.FlagValues) -> None:
        """Add one absl flag a field to `registry`."""
        define: dict[Any, Any] = {
            bool: flags.DEFINE_bool,
            int: flags.DEFINE_integer,
            float: flags.DEFINE_float,
            str: flags.DEFINE_string,
        }
        for field in dataclasses.fields(cls):
            define.get(_kind(field), flags.DEFINE_list)(
                field.name, None, field.metadata["help"], flag_values=registry, module_name="tfrec"
            )

    @classmethod
    def given(cls, registry: flags.FlagValues) -> dict[str, Any]:
        """The fields that were set in the parsed `registry`."""
        values = {}
        for field in dataclasses.fields(cls):
            if registry[field.name].present:
                value = registry[field.name].value
                if isinstance(value, list):
                    try:
                        value = [typing.get_args(_kind(field))[0](one) for one in value]
                    except ValueError:
                        raise InputError(f"--{field.name} must be a list of numbers, not {value}") from None
                values[field.name] = value
        return values


def _code_of(function: Any) -> str:
    """A function's name and what it computes, as far as that can be told; else its place in memory."""
    code = getattr(function, "__code__", None)
    if code is None or function.__closure__:
        return repr(function)
    return repr((function.__qualname__, code.co_code, code.co_consts, code.co_names, function.__defaults__))


@dataclasses.dataclass(frozen=True, kw_only=True)
class ModelConfig(Settings):
    """What every model has. A subclass's `name` is its command and its folder in flags/."""

    name: ClassVar[str]
    # How named data sets are split for this model: a key of `tfrec.data.protocols.PROTOCOLS`.
    protocol: ClassVar[str] = "ratings"

    preset: str | None = setting(
        None,
        "The recipe, a flag file in flags/. Unset: official (the authors') on named data sets, "
        "auto on your own data.",
    )
    seed: int = setting(
        0, "Seed of the starting weights and of all sampling in training.", low=0, below=2**31
    )
    max_memory_gb: float | None = setting(
        None, "Refuse to train if the process would grow beyond this.", above=0
    )
    include_seen: bool = setting(
        False, "Repeats are targets, and the model's lists may hold items that the user has met."
    )

    def identity(self) -> dict[str, Any]:
        """The settings that decide what a fit gives, in a form that is the same in every process."""
        values = {name: value for name, value in vars(self).items() if name != "max_memory_gb"}
        return {name: _code_of(value) if callable(value) else value for name, value in values.items()}

    @classmethod
    def presets(cls) -> list[str]:
        """The recipes that this model has."""
        files = (FLAG_FILES / cls.name / "presets").glob("*.flags")
        return sorted({"official", "auto", *(file.name.partition(".")[0] for file in files)})

    @classmethod
    def resolve(cls, overrides: Mapping[str, Any], dataset: str | None = None) -> Self:
        """The declared defaults, under the preset's or the data set's flag file, under `overrides`."""
        preset = overrides.get("preset") or ("official" if dataset else "auto")
        if preset not in cls.presets():
            raise InputError(f"--preset must be one of {', '.join(cls.presets())}, not {preset!r}")
        stem = dataset if preset == "official" else f"presets/{preset}"
        # A file such as ml-1m.based_on-user.flags amends the first where that flag is given.
        stems = [stem, *(f"{stem}.{name}-{flag_text(value)}" for name, value in overrides.items())]
        files = [FLAG_FILES / cls.name / f"{stem}.flags" for stem in stems]
        registry = flags.FlagValues()
        cls.define_flags(registry)
        registry(["tfrec", *(f"--flagfile={file}" for file in files if file.exists())])
        return cls.create({**cls.given(registry), **overrides, "preset": preset})
