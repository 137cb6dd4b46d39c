"""Training one network through its stages."""

import dataclasses
import math
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from tfrec.data.interactions import Interactions
from tfrec.evaluation.metrics import rating_errors
from tfrec.models.autoencoder.network import Autoencoder
from tfrec.models.autoencoder.problem import assign, flatten
from tfrec.models.autoencoder.trainer import StageTrainer
from tfrec.optimizers.base import Point
from tfrec.scoring.factors import Factors, squashed
from tfrec.training.monitor import Monitor

if TYPE_CHECKING:
    from tfrec.models.autoencoder.model import AutoencoderModel


class Member(NamedTuple):
    """One trained network."""

    network: Autoencoder
    factors: Factors
    iterations: list[int]  # of each stage
    error: float  # on the validation data


def train_member(
    model: AutoencoderModel,
    data: Interactions,
    biases: Factors | None,
    monitor: Monitor,
    *,
    validation: Interactions | None = None,
    chosen: list[int] | None = None,
) -> Member:
    """With `validation`, a stage stops at its best epoch; else after its `chosen` iterations, if any."""
    biases = biases if model.config.centre else None
    problem = model.problem(data, biases, monitor.cluster)
    network = model.built_network(problem.shape, len(data))
    name, observed = ("test", monitor.watch) if validation is None else ("validation", validation)

    def observe(point: Point) -> dict[str, float]:
        assert observed is not None
        scores = problem.factors(point.extra).at(observed.user, observed.item)
        scores = np.asarray(squashed(scores)) if model.squashes else scores
        errors = rating_errors(observed.user, observed.item, scores, observed.stars(model.scale))
        return {f"{name}_{metric}": value for metric, value in errors.items() if np.isfinite(value)}

    x, error, iterations = flatten(network.trainable_variables), math.inf, []
    for number, stage in enumerate(model.stages(network, problem)):
        stage = dataclasses.replace(stage, iterations=chosen[number]) if chosen else stage
        iterations.append(0)
        if stage.iterations or not number:
            trainer = StageTrainer(
                stage,
                problem.objective(network, stage.encoder()),
                x,
                model.config,
                observe if observed else None,
                error,
            )
            del x  # after an epoch, it is one more copy of the weights
            monitor.train(stage.name, trainer, math.ceil(stage.iterations / stage.per_epoch))
            x = trainer.best_x
            if trainer.best_epochs or not number:
                error, factors = trainer.best_error, problem.factors(trainer.best().extra)
                iterations[-1] = min(trainer.best_epochs * stage.per_epoch, stage.iterations)
            del trainer
    assign(network, x)
    return Member(network, factors, iterations, error)
