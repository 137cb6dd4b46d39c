"""The trivial models that every result stands beside."""

import dataclasses

import numpy as np
import tensorflow as tf
from scipy import sparse

from tfrec.base.learner import Arrays
from tfrec.base.model import Model
from tfrec.base.rating import RatingModel, ratings_in
from tfrec.base.training_data import popularity
from tfrec.config import ModelConfig
from tfrec.data.interactions import Interactions
from tfrec.data.periods import times_of
from tfrec.recipes.biases import VALIDATION_SHARE, fit_biases, tune_biases
from tfrec.scoring.scorer import History, Scorer, entries, take, with_unknown
from tfrec.training.monitor import Monitor

POPULARITIES = ("popularity", "recent_popularity")
_RECENT_MICROSECONDS = 14 * 86_400 * 10**6
_LATEST_SHARE = 0.999


@dataclasses.dataclass(frozen=True, kw_only=True)
class BaselineConfig(ModelConfig):
    """The baselines have no settings of their own."""

    name = "baseline"


class Biases(RatingModel):
    """User and item biases, with penalties tuned on validation data."""

    config_class = BaselineConfig

    def _train(self, data: Interactions, monitor: Monitor) -> Arrays:
        strengths, ratings = (
            tune_biases(self._validation_ratings(data, VALIDATION_SHARE, 0)),
            ratings_in(data, self.scale),
        )
        return self.arrays_of(fit_biases(ratings, ratings.stars(self.scale), strengths))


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

    def popularity(self) -> np.ndarray:
        return popularity(self.seen)

    def _scorer(self) -> Scorer:
        return _SameForAll(self.popularity().astype(np.float32))


class RecentPopularity(Popularity):
    """The items that most users liked in the last 14 days of the training data, which needs dates."""

    def _train(self, data: Interactions, monitor: Monitor) -> Arrays:
        times = times_of(data)
        # A few wrong dates do not move the period.
        end = np.quantile(times, _LATEST_SHARE, method="higher")
        recent = data.take(times > end - _RECENT_MICROSECONDS).merged().targets(self.scale)
        return {"recent": np.bincount(recent.item, minlength=len(data.items))}

    def popularity(self) -> np.ndarray:
        """How many users liked each item lately. The share who ever did settles ties."""
        return self.arrays["recent"] + super().popularity() / 2


class _OwnCounts(_SameForAll):
    """Adds how often the user has met an item to the scores that are the same for all."""

    def __init__(self, counts: sparse.csr_array, scores: np.ndarray) -> None:
        super().__init__(scores)
        self._indptr = self.keep(with_unknown(counts.indptr))
        self._items, self._counts = self.keep(counts.indices.astype(np.int32)), self.keep(counts.data)

    def of_users(self, users: tf.Tensor) -> tf.Tensor:
        rows, places = entries(self._indptr, users)
        cells = tf.stack([rows, take(self._items, places)], axis=1)
        return tf.tensor_scatter_nd_add(super().of_users(users), cells, take(self._counts, places))

    def of_histories(self, users: tf.Tensor, history: History) -> tf.Tensor:
        met = tf.cast(tf.where(history.valid), tf.int32)
        cells = tf.stack([met[:, 0], tf.gather_nd(history.items, met)], axis=1)
        return tf.tensor_scatter_nd_add(self.of_users(users), cells, tf.ones(tf.shape(met)[:1]))

    def of_pairs(self, users: tf.Tensor, items: tf.Tensor) -> tf.Tensor:
        return tf.gather(self.of_users(users), items, batch_dims=1)


class MostBought(Model):
    """Each user's own items, those with the most events first, and then the popular ones."""

    config_class = BaselineConfig

    def _train(self, data: Interactions, monitor: Monitor) -> Arrays:
        targets = data.targets(self.scale)
        counts = targets.matrix(np.ones(len(targets), np.float32))
        return {"counts": counts.data, "items": counts.indices, "indptr": counts.indptr}

    def _scorer(self) -> Scorer:
        parts = (self.arrays[name] for name in ("counts", "items", "indptr"))
        counts = sparse.csr_array(tuple(parts), self.seen.shape)
        return _OwnCounts(counts, self.popularity().astype(np.float32) / 2)


def list_baselines(has_dates: bool, include_seen: bool) -> dict[str, Model]:
    """The unfitted baselines for lists, by name."""
    classes: dict[str, type[Model]] = {"popularity": Popularity}
    if has_dates:
        classes["recent_popularity"] = RecentPopularity
    if include_seen:
        classes["most_bought"] = MostBought
    return {name: baseline(include_seen=include_seen) for name, baseline in classes.items()}


def baselines_for(model: Model, has_dates: bool = False) -> dict[str, Model]:
    """The unfitted baselines that `model` stands beside, by name. A rating model's first is the biases."""
    include_seen = model.config.include_seen
    biases: dict[str, Model] = {"biases": Biases(include_seen=include_seen)} if model.predicts_ratings else {}
    return biases | list_baselines(has_dates, include_seen)
