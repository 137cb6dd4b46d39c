"""`minimize`, for anyone's Keras variables, and the full-batch minimisers behind it."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tfrec.optimizers.minimizing import Result, minimize

__all__ = ["Result", "minimize"]


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `--help` does not wait for TensorFlow.
    if name in __all__:
        return getattr(importlib.import_module("tfrec.optimizers.minimizing"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
