"""The models. One line here gives a model its commands, saving, serving and contract tests."""

import pkgutil
from typing import Any, NamedTuple


class Entry(NamedTuple):
    """Where a model's classes are. Only its config is imported for `--help`."""

    model: str
    config: str

    def model_class(self) -> Any:
        """The `Model` subclass. This imports TensorFlow."""
        return pkgutil.resolve_name(self.model)

    def config_class(self) -> Any:
        """The `ModelConfig` subclass."""
        return pkgutil.resolve_name(self.config)


def _entry(package: str, name: str) -> Entry:
    return Entry(f"tfrec.models.{package}.model:{name}", f"tfrec.models.{package}.config:{name}Config")


MODELS = {
    "glocalk": _entry("glocalk", "GLocalK"),
    "autorec": _entry("autorec", "AutoRec"),
    "easer": _entry("easer", "EASER"),
    "caser": _entry("caser", "Caser"),
}
