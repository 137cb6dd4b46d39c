"""The trivial models that every result stands beside."""

import dataclasses

import numpy as np
import tensorflow as tf

from tfrec.base.learner import Arrays
from tfrec.base.model import Model
from tfrec.base.rating import RatingModel
from tfrec.config import ModelConfig
from tfrec.data.interactions import Interactions
from tfrec.recipes.biases import fit_biases, tune_biases
from tfrec.scoring.scorer import History, Scorer, take
from tfrec.training.monitor import Monitor


@dataclasses.dataclass(frozen=True, kw_only=True)
class BaselineConfig(ModelConfig):
    """The baselines have no settings of their own."""

    name = "baseline"


class Biases(RatingModel):
    """User and item biases, with penalties tuned on validation data."""

    config_class = BaselineConfig

    def _train(self, data: Interactions, monitor: Monitor) -> Arrays:
        strengths = tune_biases(self._validation_part(data.rated().merged(), 0.15, 0), self.scale)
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
