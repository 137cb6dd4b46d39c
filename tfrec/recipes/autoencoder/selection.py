"""Ending a stage on its best epoch, or on an average of its epochs, in place of its last."""

import dataclasses
import math
from typing import Any

import tensorflow as tf

from tfrec.models.autoencoder.training import Observer, Stage, StageTrainer
from tfrec.optimizers.base import Objective
from tfrec.training.monitor import Curve

_LEAST_GAIN = 1e-4  # in RMSE, in stars


@dataclasses.dataclass
class Record:
    """The lowest validation error so far. A later stage has to beat that of the earlier ones."""

    error: float = math.inf


class SelectiveTrainer(StageTrainer):
    """If the observed figures hold `validation_rmse`, the epoch with the lowest is kept."""

    _VECTORS = ("x", "kept", "average")

    def __init__(
        self,
        stage: Stage,
        objective: Objective,
        x: tf.Tensor,
        config: Any,
        observe: Observer | None,
        record: Record,
    ) -> None:
        super().__init__(stage, objective, x, config, observe)
        self._config, self._record, self.average = config, record, x

    def review(self, number: int) -> dict[str, float]:
        # Polynomial-decay averaging (Shamir and Zhang, 2013) leans on about the last third of the epochs.
        share = 3 / (number + 3)
        self.average = self.average + share * (self.x - self.average) if self._config.average else self.x
        figures = self.figures(self.average)
        error = figures.get("validation_rmse")
        if error is None or not self._config.patience or error < self._record.error - _LEAST_GAIN:
            self.kept, self.kept_epochs = self.average, number + 1
            self._record.error = math.inf if error is None else error
        return figures

    def is_done(self, curve: Curve) -> bool:
        # Early on, the error may rise and fall again: wait longer the further training has come.
        return len(curve) - self.kept_epochs >= max(self._config.patience, self.kept_epochs // 4, 1)

    def state(self) -> dict[str, Any]:
        return super().state() | {"record": self._record.error}

    def restore(self, state: dict[str, Any]) -> None:
        super().restore(state)
        self._record.error = state["record"]
