"""A softmax over the items that a user has not met, or over a sample that a step's windows share."""

import numpy as np
import tensorflow as tf
from scipy import sparse

from tfrec.models.caser.loss import Chunk, Draw, Tensors, mean_over_items, window_scores
from tfrec.sparse.compiled import kernel


def inclusion(weights: np.ndarray, n: int) -> np.ndarray:
    """Probabilities that sum to `n`, in proportion to `weights` but at most 1."""
    descending = np.sort(weights)[::-1]
    scales = (n - np.arange(n)) / np.cumsum(descending[::-1])[::-1][:n]
    return np.minimum(weights * scales[np.argmax(scales * descending[:n] <= 1 + 1e-9)], 1)


@kernel
def _unseen(
    users: np.ndarray, samples: np.ndarray, indptr: np.ndarray, seen: np.ndarray, slots: np.ndarray
) -> np.ndarray:
    """[steps, batch, samples]: whether the user has not met the item. `slots` is all 0, before and after."""
    out, row = np.empty((*users.shape, samples.shape[1]), np.bool_), np.empty(samples.shape[1] + 1, np.bool_)
    for step in range(len(users)):
        slots[samples[step] - 1] = np.arange(1, samples.shape[1] + 1)
        for place, user in enumerate(users[step]):
            row[:] = True
            for item in seen[indptr[user] : indptr[user + 1]]:
                row[slots[item]] = False
            for column in range(samples.shape[1]):
                out[step, place, column] = row[column + 1]
        slots[samples[step] - 1] = 0
    return out


class SoftmaxLoss:
    """Sets each target against `n_samples` items, drawn by popularity, or against all where that is 0.

    `seen` is users by items. What a user has met is no rival, unless repeats are targets (`include_seen`).
    """

    def __init__(self, seen: sparse.csr_array, n_samples: int, include_seen: bool) -> None:
        users = np.bincount(seen.indices, minlength=seen.shape[1])
        self.n_negatives = min(n_samples or len(users), int((users > 0).sum()))
        self._chance = inclusion(users**0.75, self.n_negatives)
        self._spared = sparse.csr_array(seen.shape) if include_seen else seen
        self._slots = np.zeros(len(users), np.uint32)

    def sampler(self, rng: np.random.Generator) -> Draw:
        order = rng.permutation(np.flatnonzero(self._chance))
        cumulative = np.cumsum(self._chance[order])
        spared = self._spared.indptr, self._spared.indices.astype(np.uint32)

        def draw(users: np.ndarray, is_real: np.ndarray) -> Chunk:
            # One systematic sample a step: distinct items, each with its own chance of being in it.
            points = rng.uniform(1e-6, 1 - 1e-6, (len(users), 1)) + np.arange(self.n_negatives)
            items = order[np.searchsorted(cumulative, points)].astype(np.int32) + 1
            return {
                "negatives": items,
                "log_chance": np.log(self._chance[items - 1], dtype=np.float32),
                "unseen": _unseen(users, items, *spared, self._slots),
            }

        return draw

    def scored_items(self, batch: Tensors) -> tf.Tensor:
        return tf.concat([tf.reshape(batch["targets"], [-1]), batch["negatives"]], 0)

    def __call__(
        self, query: tf.Tensor, W2: tf.Tensor, b2: tf.Tensor, batch: Tensors, own: slice
    ) -> tf.Tensor:
        size, T = batch["targets"].shape
        (W2, shared_W2), (b2, shared_b2) = (tf.split(rows, [size * T, -1]) for rows in (W2, b2))
        # Divided by its chance, a sampled item stands for the rest.
        negative = tf.matmul(query, shared_W2, transpose_b=True) + (shared_b2[:, 0] - batch["log_chance"])
        rivals = tf.reduce_logsumexp(tf.where(batch["unseen"][own], negative, -1e9), axis=1, keepdims=True)
        positive = window_scores(query, W2, b2, size, own)
        return mean_over_items(tf.nn.softplus(rivals - positive), batch["targets"], own)
