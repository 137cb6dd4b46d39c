"""Caser's loss, and the negatives that it needs."""

from collections.abc import Callable
from typing import Protocol

import numpy as np
import tensorflow as tf
from scipy import sparse

from tfrec.data.windows import NegativeSampler
from tfrec.models.caser.config import CaserSettings

type Chunk = dict[str, np.ndarray]
type Tensors = dict[str, tf.Tensor]
# From the users [steps, batch] of some steps, and which of their windows are real, to their negatives.
type Draw = Callable[[np.ndarray, np.ndarray], Chunk]


class Loss(Protocol):
    """What training needs of a loss. A batch has `targets` [batch, T], and whatever `sampler` drew."""

    n_negatives: int

    def sampler(self, rng: np.random.Generator) -> Draw:
        """How one epoch's negatives are drawn."""

    def scored_items(self, batch: Tensors) -> tf.Tensor:
        """The items whose output weights the loss reads."""

    def __call__(
        self, query: tf.Tensor, W2: tf.Tensor, b2: tf.Tensor, batch: Tensors, own: slice
    ) -> tf.Tensor:
        """The `own` windows' share of the loss, from their `query` and the scored items' W2 and b2."""


def window_scores(query: tf.Tensor, W2: tf.Tensor, b2: tf.Tensor, size: int, own: slice) -> tf.Tensor:
    """Equation 10 of the paper at each window's own items. W2 and b2 have their rows for `size` windows."""
    W2, b2 = tf.reshape(W2, [size, -1, W2.shape[1]])[own], tf.reshape(b2, [size, -1])[own]
    return tf.reduce_sum(W2 * query[:, None], axis=2) + b2


def mean_over_items(values: tf.Tensor, items: tf.Tensor, own: slice) -> tf.Tensor:
    """The `own` windows' share of the mean over all `items` that are not padding."""
    real = tf.cast(items > 0, tf.float32)
    return tf.reduce_sum(values * real[own]) / tf.maximum(tf.reduce_sum(real), 1)


class SigmoidLoss:
    """-log sigmoid(y_target) - log(1 - sigmoid(y_negative)) (Tang and Wang, 2018, equation 13).

    As in the authors' code, each of the two terms is a mean. Negatives are uniform over the items that the
    user has not met in `seen`, which is users by items.
    """

    def __init__(self, seen: sparse.csr_array, settings: CaserSettings) -> None:
        self._negatives = NegativeSampler(seen)
        self.n_negatives = settings.neg_samples * (settings.T if settings.negatives_per == "target" else 1)

    def sampler(self, rng: np.random.Generator) -> Draw:
        def draw(users: np.ndarray, is_real: np.ndarray) -> Chunk:
            negatives = self._negatives.draw(users.ravel(), self.n_negatives, rng)
            return {"negatives": negatives.reshape(*users.shape, -1) * is_real}

        return draw

    def scored_items(self, batch: Tensors) -> tf.Tensor:
        return tf.concat([batch["targets"], batch["negatives"]], 1)

    def __call__(
        self, query: tf.Tensor, W2: tf.Tensor, b2: tf.Tensor, batch: Tensors, own: slice
    ) -> tf.Tensor:
        size, T = batch["targets"].shape
        positive, negative = tf.split(window_scores(query, W2, b2, size, own), [T, -1], axis=1)
        missed = mean_over_items(tf.nn.softplus(-positive), batch["targets"], own)
        return missed + mean_over_items(tf.nn.softplus(negative), batch["negatives"], own)
