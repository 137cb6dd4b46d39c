"""Fitting, as every workflow does it."""

import time
import warnings
from typing import Any

from tfrec.base.model import Model
from tfrec.data.interactions import Interactions
from tfrec.data.splits import Split
from tfrec.errors import DataWarning
from tfrec.training.monitor import Monitor


def timed_fit(
    model: Model,
    data: Interactions,
    monitor: Monitor | None = None,
    choices: dict[str, Any] | None = None,
    validation_data: Interactions | None = None,
) -> float:
    """Fit, and return the seconds that it took. The task has counted the repeated pairs, so no fit does."""
    start = time.perf_counter()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*events repeat a pair", DataWarning)
        model.fit(data, monitor, choices, validation_data=validation_data)
    return time.perf_counter() - start


def watched(model: Model, parts: Split) -> Interactions | None:
    """The test ratings, where the papers' own learning curves show them. Nothing is chosen on them."""
    is_official = (model.settings.get("preset") or "official") == "official"
    return parts.test if model.predicts_ratings and parts.train.dataset and is_official else None


def best_test_epoch(model: Model) -> dict[str, float]:
    """The GLocal-K notebook's figures: each metric's best over the fine-tuning epochs, on the test set."""
    curve = model.curves.get("fine-tuning", [])
    rules = {"rmse": min, "mae": min, "ndcg": max}
    return {
        name: rule(epoch[f"test_{name}"] for epoch in curve)
        for name, rule in rules.items()
        if curve and f"test_{name}" in curve[0]
    }
