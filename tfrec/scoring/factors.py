"""Predicted ratings as a low-rank product, which every rating model here reduces to."""

import dataclasses
from collections.abc import Sequence
from typing import Self

import numpy as np
import scipy
import tensorflow as tf
from scipy import sparse

from tfrec.data.scale import Scale
from tfrec.layers.activations import squashed
from tfrec.scoring.scorer import History, Scorer, take
from tfrec.sparse import kernels

_FOLD_IN_RANK = 64  # the directions in which a new user is placed
_NOISE = 0.7  # the variance of a rating about its prediction, in stars squared


@dataclasses.dataclass(frozen=True)
class Factors:
    """The score of user u for item i is user[u] . item[i] + user_bias[u] + item_bias[i]."""

    user: np.ndarray
    item: np.ndarray
    user_bias: np.ndarray
    item_bias: np.ndarray

    def transposed(self) -> Self:
        """With the roles of users and items exchanged."""
        return type(self)(self.item, self.user, self.item_bias, self.user_bias)

    def at(self, users: np.ndarray, items: np.ndarray) -> np.ndarray:
        """The scores of these pairs."""
        scores = self.user_bias[users] + self.item_bias[items]
        if self.user.shape[1]:
            order = np.argsort(users.astype(np.int64) * len(self.item) + items, kind="stable")
            indptr = np.searchsorted(users[order], np.arange(len(self.user) + 1))
            scores[order] += kernels.sample(indptr, items[order].astype(np.int32), self.user, self.item)
        return scores

    @classmethod
    def blend(cls, parts: Sequence[Self], weights: Sequence[float]) -> Self:
        """The factors of the weighted sum of the parts' scores."""
        used = [
            (part, np.float32(weight))
            for part, weight in zip(parts, weights, strict=True)
            if weight or len(parts) == 1
        ]
        return cls(
            np.hstack([part.user * weight for part, weight in used]),
            np.hstack([part.item for part, _ in used]),
            np.sum([part.user_bias * weight for part, weight in used], axis=0),
            np.sum([part.item_bias * weight for part, weight in used], axis=0),
        )

    def principal(self, rank: int) -> Self:
        """The nearest scores with at most `rank` factors; the users' have mean 0 and variance 1."""
        if not self.user.shape[1]:
            return self
        user_mean, item_mean = self.user.mean(0), self.item.mean(0)
        user, item = self.user - user_mean, self.item - item_mean
        # With user' user = n V S^2 V', user V / S is white. The rotation then sorts what the items see of it.
        variances, axes = scipy.linalg.eigh(_gram(user) / len(user))
        kept = variances > 1e-6 * variances[-1] + 1e-20
        axes, spread = axes[:, kept], np.sqrt(variances[kept])
        _, rotation = scipy.linalg.eigh((axes * spread).T @ _gram(item) @ (axes * spread))
        rotation = rotation[:, ::-1][:, :rank]
        return type(self)(
            user @ (axes / spread @ rotation).astype(np.float32),
            item @ (axes * spread @ rotation).astype(np.float32),
            self.user_bias + user @ item_mean,
            self.item_bias + self.item @ user_mean,
        )

    def with_unknown(self, user_counts: np.ndarray, item_counts: np.ndarray) -> Self:
        """With one more user and item for the unknown, who are most like those with the fewest ratings.

        Users and items whose count is 0 become the unknown one too.
        """

        def extended(array: np.ndarray, counts: np.ndarray) -> np.ndarray:
            weights = np.where(counts > 0, 1 / np.maximum(counts, 1.0) ** 2, 0).astype(np.float32)
            rows = np.concatenate([array, array[:1]])
            rows[np.append(counts == 0, True)] = weights @ array / weights.sum()
            return rows

        return type(self)(*map(extended, vars(self).values(), (user_counts, item_counts) * 2, strict=True))


def _gram(matrix: np.ndarray) -> np.ndarray:
    return (matrix.T @ matrix).astype(np.float64)


def fold_in_basis(factors: Factors, seen: sparse.csr_array) -> np.ndarray:
    """[items, rank + 2]: the ways in which users differ, the spread of their biases, their mean scores."""
    known = np.diff(seen.indptr) > 0
    users = dataclasses.replace(
        factors, user=factors.user[:-1][known], user_bias=factors.user_bias[:-1][known]
    )
    principal = users.principal(_FOLD_IN_RANK)
    bias_spread = np.full(len(principal.item), principal.user_bias.std())
    average = principal.item_bias + principal.user_bias.mean()
    return np.column_stack([principal.item, bias_spread, average])[:-1].astype(np.float32)


class FactorScorer(Scorer):
    """Scores in stars, from factors that end with the unknown user and item.

    A fresh history moves a user along `basis`, by ridge regression on the item codes. The penalty is whitened
    by the trained users' columns, so a new user's short history stays near the average user, and has nothing
    to tune. A known user starts from their own scores, and each of their ratings in `rated` holds them there
    as firmly as a typical rating would.
    """

    def __init__(
        self, factors: Factors, basis: np.ndarray, rated: sparse.csr_array, scale: Scale, squash: bool = False
    ) -> None:
        super().__init__()
        # The biases ride along as two more factors.
        user = np.column_stack([factors.user, factors.user_bias, np.ones(len(factors.user), np.float32)])
        item = np.column_stack([factors.item, np.ones(len(factors.item), np.float32), factors.item_bias])
        # The unknown item is kept apart, because slicing it off would copy the matrix in every request.
        self._user, self._item, self._unknown_item = map(self.keep, (user, item[:-1], item[-1]))
        codes, shares = basis[:, :-1], (rated.sum(0) / max(rated.nnz, 1)).astype(np.float32)
        self._codes, self._average = self.keep(codes), self.keep(basis[:, -1])
        self._typical_gram = self.keep(codes.T @ (codes * shares[:, None]))
        self._n_ratings = self.keep(np.append(np.diff(rated.indptr), 0).astype(np.float32))
        self._scale, self._squash = scale, squash

    def of_users(self, users: tf.Tensor) -> tf.Tensor:
        return tf.matmul(take(self._user, users), self._item, transpose_b=True)

    def of_histories(self, users: tf.Tensor, history: History) -> tf.Tensor:
        target = history.stars
        if self._squash:
            share = tf.clip_by_value((target - 1) / 4, 0.1, 0.9)
            target = tf.math.log(share / (1 - share))
        n_ratings, has_events = take(self._n_ratings, users), tf.reduce_any(history.valid, axis=1)
        is_new = (n_ratings == 0) & has_events
        start = tf.where(is_new[:, None], self._average, self.of_users(users))
        codes = take(self._codes, history.items) * tf.cast(history.latest, tf.float32)[..., None]
        firmness = n_ratings[:, None, None] * self._typical_gram + _NOISE * tf.eye(codes.shape[-1])
        gram = tf.matmul(codes, codes, transpose_a=True) + firmness
        residuals = target - tf.gather(start, history.items, batch_dims=1)
        step = tf.linalg.solve(gram, tf.matmul(codes, residuals[..., None], transpose_a=True))[..., 0]
        return start + tf.matmul(step, self._codes, transpose_b=True)

    def of_pairs(self, users: tf.Tensor, items: tf.Tensor) -> tf.Tensor:
        last = self._item.shape[0] - 1
        rows = tf.where(items[:, None] > last, self._unknown_item, take(self._item, tf.minimum(items, last)))
        return tf.reduce_sum(take(self._user, users) * rows, axis=1)

    def stars(self, scores: tf.Tensor) -> tf.Tensor:
        """The predicted ratings in stars, before clipping."""
        return squashed(scores) if self._squash else scores

    def finish(self, scores: tf.Tensor) -> tf.Tensor:
        low, high = self._scale
        return tf.clip_by_value(self.stars(scores) * self._scale.star + (low - self._scale.star), low, high)
