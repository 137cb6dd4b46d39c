"""The trivial models that every result stands beside."""

import dataclasses

import numpy as np
import tensorflow as tf

from tfrec.config import ModelConfig
from tfrec.data.interactions import Interactions
from tfrec.models.base import Arrays, Model
from tfrec.models.rating import RatingModel
from tfrec.serving.factors import Factors
from tfrec.serving.scorer import History, Scorer, take
from tfrec.training.monitor import Monitor

_STRENGTHS = (0.5, 1.5, 3.0, 6.0, 12.0, 25.0, 50.0, 150.0)


def fit_biases(data: Interactions, stars: np.ndarray, strengths: tuple[float, float]) -> Factors:
    """mean + user bias + item bias by alternating ridge regression, with a penalty for each side."""
    residual = stars - (mean := stars.mean(dtype=np.float64))
    met, sides = data.matrix().astype(np.float64), (data.user, data.item)
    sums = [np.bincount(side, residual, size) for side, size in zip(sides, data.shape, strict=True)]
    counts = [np.bincount(side, minlength=size) for side, size in zip(sides, data.shape, strict=True)]
    user = np.zeros(len(data.users))
    for _ in range(12):
        item = (sums[1] - user @ met) / (counts[1] + strengths[1])
        user = (sums[0] - met @ item) / (counts[0] + strengths[0])
    empty = (np.empty((size, 0), np.float32) for size in data.shape)
    return Factors(*empty, user.astype(np.float32), (item + mean).astype(np.float32))  # type: ignore[call-arg]


def tune_biases(model: RatingModel, data: Interactions) -> tuple[float, float]:
    """The penalties for `fit_biases` that do best on validation data, found one side at a time."""
    part, scale = model.validation_split(data.merged(), 0.15, 0), model.scale
    best = (6.0, 6.0)
    if not len(part.test):
        return best
    stars, wanted = part.train.stars(scale), part.test.stars(scale)

    def error(strengths: tuple[float, float]) -> float:
        predicted = fit_biases(part.train, stars, strengths).at(part.test.user, part.test.item)
        return float(np.mean((predicted.clip(1, 5) - wanted) ** 2))

    best = min(((best[0], strength) for strength in _STRENGTHS), key=error)
    return min(((strength, best[1]) for strength in _STRENGTHS), key=error)


@dataclasses.dataclass(frozen=True, kw_only=True)
class BaselineConfig(ModelConfig):
    """The baselines have no settings of their own."""

    name = "baseline"


class Biases(RatingModel):
    """User and item biases, with penalties tuned on validation data."""

    config_class = BaselineConfig

    def _train(self, data: Interactions, monitor: Monitor) -> Arrays:
        strengths = tune_biases(self, data)
        return self.arrays_of(fit_biases(self.seen, self.seen.stars(self.scale), strengths))


class _SameForAll(Scorer):
    def __init__(self, scores: np.ndarray) -> None:
        super().__init__()
        self._scores = self.keep(scores)

    def of_users(self, users: tf.Tensor) -> tf.Tensor:
        return tf.broadcast_to(self._scores, [tf.size(users), self._scores.shape[0]])

    def of_histories(self, users: tf.Tensor, history: History) -> tf.Tensor:
        return self.of_users(users)

    def of_pairs(self, users: tf.Tensor, items: tf.Tensor) -> tf.Tensor:
        return take(self._scores, items)


class Popularity(Model):
    """The items that most users liked."""

    config_class = BaselineConfig

    def _train(self, data: Interactions, monitor: Monitor) -> Arrays:
        return {}

    def _scorer(self) -> Scorer:
        return _SameForAll(self.popularity().astype(np.float32))


def baselines_for(model: Model) -> dict[str, Model]:
    """Unfitted baselines by name. The first is the one that `model` has to beat."""
    biases: dict[str, Model] = {"biases": Biases()} if model.predicts_ratings else {}
    return biases | {"popularity": Popularity()}
