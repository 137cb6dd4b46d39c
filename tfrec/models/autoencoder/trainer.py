"""One stage of full-batch training."""

import dataclasses
import pkgutil
from collections.abc import Callable
from typing import Any

import numpy as np
import tensorflow as tf

from tfrec.models.autoencoder.config import AutoencoderConfig
from tfrec.models.autoencoder.problem import Encoder
from tfrec.optimizers import MINIMIZERS
from tfrec.optimizers.base import Minimizer, Objective, Point
from tfrec.storage import prefixed, under
from tfrec.training.monitor import Curve

_LEAST_GAIN = 1e-4  # in RMSE, in stars


@dataclasses.dataclass(frozen=True)
class Stage:
    """Up to `iterations` in all, `per_epoch` at a time. With `restart`, each epoch starts afresh."""

    name: str
    iterations: int
    per_epoch: int
    encoder: Callable[[], Encoder]
    restart: bool = False


class StageTrainer:
    """`observe` gives a point's figures. If they hold `validation_rmse`, the best point is kept."""

    def __init__(
        self,
        stage: Stage,
        objective: Objective,
        x: tf.Tensor,
        config: AutoencoderConfig,
        observe: Callable[[Point], dict[str, float]] | None = None,
        error_to_beat: float = np.inf,
    ) -> None:
        self._stage, self._objective, self._observe, self._config = stage, objective, observe, config
        self._minimizer: Minimizer = pkgutil.resolve_name(MINIMIZERS[config.optimizer])(
            objective, config.corrections
        )
        self._x = self._average = x
        self._has_started = False
        self.best_x, self.best_error, self.best_epochs = x, error_to_beat, 0

    def _at(self, x: tf.Tensor) -> Point:
        is_known = self._has_started and self._minimizer.point.x is x
        return self._minimizer.point if is_known else self._objective(x)

    def epoch(self, number: int) -> dict[str, float]:
        if self._stage.restart:
            self._minimizer.restore({})
        iterations = min(self._stage.per_epoch, self._stage.iterations - number * self._stage.per_epoch)
        self._minimizer.point, self._has_started = self._at(self._x), True
        self._minimizer.minimize(iterations)
        self._x = self._minimizer.point.x
        # Polynomial-decay averaging (Shamir and Zhang, 2013) leans on about the last third of the epochs.
        share = 3 / (number + 3)
        self._average = self._average + share * (self._x - self._average) if self._config.average else self._x
        figures = self._observe(self._at(self._average)) if self._observe else {}
        error = figures.get("validation_rmse")
        if error is None or not self._config.patience or error < self.best_error - _LEAST_GAIN:
            self.best_x, self.best_error, self.best_epochs = self._average, error or np.inf, number + 1
        return {"loss": self._minimizer.point.loss, **figures}

    def best(self) -> Point:
        """The point to go on from."""
        return self._at(self.best_x)

    def is_done(self, curve: Curve) -> bool:
        # Early on, the error may rise and fall again: wait longer the further training has come.
        return len(curve) - self.best_epochs >= max(self._config.patience, self.best_epochs // 4, 1)

    def state(self) -> dict[str, Any]:
        vectors = {"x": self._x.numpy(), "average": self._average.numpy(), "best_x": self.best_x.numpy()}
        minimizer = prefixed("minimizer", {} if self._stage.restart else self._minimizer.state())
        return vectors | minimizer | {"best_error": self.best_error, "best_epochs": self.best_epochs}

    def restore(self, state: dict[str, Any]) -> None:
        self._x, self._average, self.best_x = (
            tf.constant(state[name]) for name in ("x", "average", "best_x")
        )
        self.best_error, self.best_epochs = state["best_error"], state["best_epochs"]
        self._minimizer.restore(under("minimizer", state))
