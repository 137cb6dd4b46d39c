"""The models by name. A registered model gets the commands, and its saved folders can be loaded."""

import functools
import pkgutil
from collections.abc import Callable
from importlib import metadata
from typing import Any, NamedTuple

from tfrec.errors import InputError

ENTRY_POINTS = "tfrec.models"


class Entry(NamedTuple):
    """Each function gives one of a model's classes. The model's imports TensorFlow; the config's need not."""

    model_class: Callable[[], Any]
    config_class: Callable[[], Any]


def _own(name: str, class_name: str) -> Entry:
    package = f"tfrec.recipes.{name}"
    paths = f"{package}.model:{class_name}", f"{package}.config:{class_name}Config"
    return Entry(*(functools.partial(pkgutil.resolve_name, path) for path in paths))


def _installed(point: metadata.EntryPoint) -> Entry:
    return Entry(point.load, lambda: point.load().config_class)


_OWN_CLASSES = {"glocalk": "GLocalK", "autorec": "AutoRec", "easer": "EASER", "caser": "Caser"}
MODELS = {name: _own(name, class_name) for name, class_name in _OWN_CLASSES.items()}


@functools.cache
def find_installed() -> None:
    """Add the models that other installed packages name in their entry points. None is imported yet."""
    for point in metadata.entry_points(group=ENTRY_POINTS):
        MODELS.setdefault(point.name, _installed(point))


def register[ModelClass: type](model_class: ModelClass) -> ModelClass:
    """Make a `Model` subclass known under its config's `name`. Use it as a class decorator."""
    config_class = model_class.config_class  # type: ignore[attr-defined]
    if config_class.name in _OWN_CLASSES:
        raise InputError(f"{config_class.name!r} is one of tfrec's models; give your config another `name`")
    MODELS[config_class.name] = Entry(lambda: model_class, lambda: config_class)
    return model_class


def model_class(name: str) -> Any:
    """The class that is registered as `name`."""
    if name not in MODELS:
        find_installed()
    if name not in MODELS:
        raise InputError(
            f"there is no model {name!r}; install its package, or import it so that it registers"
        )
    return MODELS[name].model_class()
