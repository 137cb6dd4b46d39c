"""What validation data chooses for the autoencoders: inputs, penalty, iterations, and a blend's weights."""

import dataclasses
import functools
import math
from typing import Any, NamedTuple

import numpy as np
import scipy

from tfrec.data.splits import Split
from tfrec.recipes.autoencoder.member import Member
from tfrec.recipes.search import climb
from tfrec.scoring.factors import Factors
from tfrec.training.monitor import Monitor

_RUNG = 1.6  # the factor between two penalties that are tried
_MASKED = {"mask_only": True, "two_channels": False}
_PRIOR_RATINGS = 100  # how firmly the blend holds to equal weights, as a number of validation ratings


class _Trial(NamedTuple):
    error: float
    chosen: dict[str, Any]
    predicted: np.ndarray  # the validation ratings


def _best_trial(member: Member, part: Split, biases: Factors | None, monitor: Monitor) -> _Trial:
    """The inputs and the penalty are compared on the first stage alone."""
    config = member.config

    @functools.cache
    def trial(rung: int, masked: bool, all_stages: bool) -> _Trial:
        tried = {"lambda_scale": config.lambda_scale * _RUNG**rung} | (_MASKED if masked else {})
        label = "trial" if all_stages else f"trial x{tried['lambda_scale']:.3g}{' mask' * masked}"
        changed = member.changed(**tried, **({} if all_stages else config.first_stage))
        trained = changed.train(part.train, biases, monitor.within(label), validation=part.test)
        predicted = trained.factors.at(part.test.user, part.test.item)
        return _Trial(trained.error, tried | {"iterations": trained.iterations}, predicted)

    masked = config.choose_inputs and trial(0, True, False).error < trial(0, False, False).error
    rung = climb(lambda at: -trial(at, masked, False).error, 0, range(-4, 5)) if config.choose_lambda else 0
    has_more_stages = config != dataclasses.replace(config, **config.first_stage)
    return trial(rung, masked, has_more_stages)


def _blend_weights(predictions: list[np.ndarray], base: np.ndarray, stars: np.ndarray) -> np.ndarray:
    """Each network's weight on what it adds to the biases' `base`, by least squares without negatives."""
    added = np.column_stack(predictions) - base[:, None]
    prior = (math.sqrt(_PRIOR_RATINGS * np.mean(added**2)) + 1e-6) * np.eye(len(predictions))
    return scipy.optimize.nnls(np.vstack([added, prior]), np.append(stars - base, prior.mean(0)))[0]


def choose(
    kinds: dict[str, Member], part: Split, biases: Factors | None, monitor: Monitor
) -> dict[str, dict[str, Any]]:
    """For each kind of network: its changed settings, `iterations` and, with `biases`, its `weight`."""
    trials = {
        name: _best_trial(member, part, biases, monitor.within(name) if len(kinds) > 1 else monitor)
        for name, member in kinds.items()
    }
    if biases is not None:
        base, stars = biases.at(part.test.user, part.test.item), part.test.stars(part.train.scale)
        weights = _blend_weights([trial.predicted for trial in trials.values()], base, stars)
        for trial, weight in zip(trials.values(), weights, strict=True):
            trial.chosen["weight"] = float(weight)
    return {name: trial.chosen for name, trial in trials.items()}
