"""Full-batch training, a stage at a time."""

import dataclasses
import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import tensorflow as tf

from tfrec.models.autoencoder.config import AutoencoderSettings
from tfrec.models.autoencoder.loss import Problem, Reconstruction
from tfrec.models.autoencoder.network import Autoencoder
from tfrec.optimizers.base import Objective, Point
from tfrec.optimizers.minimizing import new_minimizer
from tfrec.optimizers.variables import assign, flatten
from tfrec.storage import prefixed, under
from tfrec.training.monitor import Curve, Monitor

type Observer = Callable[[Reconstruction], dict[str, float]]


@dataclasses.dataclass(frozen=True)
class Stage:
    """Up to `iterations` in all, `per_epoch` at a time. With `restart`, each epoch starts afresh.

    `arguments` go to the network's `call`.
    """

    name: str
    iterations: int
    per_epoch: int
    restart: bool = False
    arguments: Mapping[str, Any] = dataclasses.field(default_factory=dict)


class StageTrainer:
    """Runs a stage's epochs from the weights `x`. `observe` gives figures for the learning curve.

    Attributes:
        kept: The weights that the stage ends with, which here are those of its last epoch.
        kept_epochs: How many epochs led to them.
    """

    _VECTORS: tuple[str, ...] = ("x", "kept")  # what a checkpoint holds beside the minimiser's memory

    def __init__(
        self,
        stage: Stage,
        objective: Objective,
        x: tf.Tensor,
        settings: AutoencoderSettings,
        observe: Observer | None = None,
    ) -> None:
        self._stage, self._objective, self._observe = stage, objective, observe
        self._minimizer = new_minimizer(settings.optimizer, objective, settings.corrections)
        self._has_started = False
        self.x = self.kept = x
        self.kept_epochs = 0

    def at(self, x: tf.Tensor) -> Point:
        """The objective at `x`, without evaluating the minimiser's own point again."""
        is_known = self._has_started and self._minimizer.point.x is x
        return self._minimizer.point if is_known else self._objective(x)

    def figures(self, x: tf.Tensor) -> dict[str, float]:
        """What is observed at `x`."""
        return self._observe(self.at(x).extra) if self._observe else {}

    def review(self, number: int) -> dict[str, float]:
        """After epoch `number`: decide what to keep, and return its figures."""
        self.kept, self.kept_epochs = self.x, number + 1
        return self.figures(self.x)

    def epoch(self, number: int) -> dict[str, float]:
        if self._stage.restart:
            self._minimizer.restore({})
        remaining = self._stage.iterations - number * self._stage.per_epoch
        self._minimizer.point, self._has_started = self.at(self.x), True
        self._minimizer.minimize(min(self._stage.per_epoch, remaining))
        self.x = self._minimizer.point.x
        return {"loss": self._minimizer.point.loss, **self.review(number)}

    def is_done(self, curve: Curve) -> bool:
        return False

    def state(self) -> dict[str, Any]:
        vectors = {name: getattr(self, name).numpy() for name in self._VECTORS}
        memory = prefixed("minimizer", {} if self._stage.restart else self._minimizer.state())
        return vectors | memory | {"kept_epochs": self.kept_epochs}

    def restore(self, state: dict[str, Any]) -> None:
        for name in self._VECTORS:
            setattr(self, name, tf.constant(state[name]))
        self.kept_epochs = state["kept_epochs"]
        self._minimizer.restore(under("minimizer", state))


class Trained(NamedTuple):
    """The trained network's output, and how many iterations of each stage led to it."""

    output: Reconstruction
    iterations: list[int]


def train(
    network: Autoencoder,
    problem: Problem,
    stages: Sequence[Stage],
    monitor: Monitor,
    new_trainer: Callable[[Stage, Objective, tf.Tensor], StageTrainer],
) -> Trained:
    """Take `network` through `stages`, each from the weights that the one before has kept."""
    x, iterations = flatten(network.trainable_variables), [0] * len(stages)
    for number, stage in enumerate(stages):
        if number and not stage.iterations:
            continue
        trainer = new_trainer(stage, problem.objective(network, stage.arguments), x)
        del x  # after an epoch, it is one more copy of the weights
        monitor.train(stage.name, trainer, math.ceil(stage.iterations / stage.per_epoch))
        x = trainer.kept
        if trainer.kept_epochs or not number:
            output = trainer.at(x).extra
            iterations[number] = min(trainer.kept_epochs * stage.per_epoch, stage.iterations)
        del trainer
    assign(network.trainable_variables, x)
    return Trained(output, iterations)
