"""GLocal-K, AutoRec, EASE/EASER and Caser on TensorFlow 2 and Keras 3."""

import importlib
import pkgutil
from typing import Any

from tfrec.base.registry import MODELS, OWN_CLASSES, register
from tfrec.errors import DataWarning, InputError, TfrecError, TrainingError, UnsuitableError

# Imported on first use, so that `--help` and a wrong flag do not wait for TensorFlow.
_LAZY = {
    **{name: f"tfrec.recipes.{package}.model:{name}" for package, name in OWN_CLASSES.items()},
    "Interactions": "tfrec.data.interactions:Interactions",
    "Model": "tfrec.base.model:Model",
    "RatingModel": "tfrec.base.rating:RatingModel",
    "Monitor": "tfrec.training.monitor:Monitor",
    "Split": "tfrec.data.splits:Split",
    "compare": "tfrec.workflows.comparison:compare",
    "evaluate": "tfrec.evaluation.evaluate:evaluate",
    "evaluate_scores": "tfrec.evaluation.evaluate:evaluate_scores",
    "folds": "tfrec.data.splits:folds",
    "load": "tfrec.base.loading:load",
    "load_dataset": "tfrec.data.datasets:load_dataset",
    "read_interactions": "tfrec.data.readers:read_interactions",
    "read_titles": "tfrec.data.readers:read_titles",
    "split": "tfrec.data.splits:split",
    "tune": "tfrec.workflows.tuning:tune",
}
__all__ = [
    "MODELS",
    "DataWarning",
    "InputError",
    "TfrecError",
    "TrainingError",
    "UnsuitableError",
    "register",
]
__all__ += _LAZY


def __getattr__(name: str) -> Any:
    if name in _LAZY:
        return pkgutil.resolve_name(_LAZY[name])
    if name in ("layers", "optimizers"):
        return importlib.import_module(f"tfrec.{name}")
    raise AttributeError(f"module 'tfrec' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "layers", "optimizers"]
