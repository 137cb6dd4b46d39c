"""A softmax over the items that a user has not met, or over a sample that a step's windows share."""

from collections.abc import Callable

import numpy as np
import tensorflow as tf
from scipy import sparse

from tfrec.layers.products import product, transposed
from tfrec.models.caser.loss import Chunk, Draw, Tensors, mean_over_items, window_scores
from tfrec.sparse.compiled import kernel


def inclusion(weights: np.ndarray, n: int) -> np.ndarray:
    """Probabilities that sum to `n`, in proportion to `weights` but at most 1."""
    descending = np.sort(weights)[::-1]
    scales = (n - np.arange(n)) / np.cumsum(descending[::-1])[::-1][:n]
    return np.minimum(weights * scales[np.argmax(scales * descending[:n] <= 1 + 1e-9)], 1)


@kernel
def _unseen(
    starts: np.ndarray, stops: np.ndarray, met: np.ndarray, samples: np.ndarray, slots: np.ndarray
) -> np.ndarray:
    """[steps, batch, samples]: whether the item is not in `met[start:stop]`. `slots` is and stays all 0."""
    out, row = np.empty((*starts.shape, samples.shape[1]), np.bool_), np.empty(samples.shape[1] + 1, np.bool_)
    for step in range(len(starts)):
        slots[samples[step] - 1] = np.arange(1, samples.shape[1] + 1)
        first = reached = -1
        for place in range(starts.shape[1]):
            start, stop = starts[step, place], stops[step, place]
            if start != first or stop < reached:  # otherwise the last row's span has merely grown
                row[:], first, reached = True, start, start
            for item in met[reached:stop]:
                row[slots[item]] = False
            reached = stop
            for column in range(samples.shape[1]):
                out[step, place, column] = row[column + 1]
        slots[samples[step] - 1] = 0
    return out


class SampledSoftmax:
    """Sets each target against `n_samples` items, drawn by their `weights`, or against all where that is 0.

    `met` holds catalogue positions. Each window names a span of them, which are not its rivals.
    """

    def __init__(self, weights: np.ndarray, n_samples: int, met: np.ndarray) -> None:
        self.n_negatives = min(n_samples or len(weights), int((weights > 0).sum()))
        self._chance = inclusion(weights, self.n_negatives)
        self._met, self._slots = met.astype(np.uint32), np.zeros(len(weights), np.uint32)

    def span_sampler(self, rng: np.random.Generator) -> Callable[[np.ndarray, np.ndarray], Chunk]:
        """One epoch's draw of rivals, from the starts and stops [steps, batch] of the windows' spans."""
        order = rng.permutation(np.flatnonzero(self._chance))
        cumulative = np.cumsum(self._chance[order])

        def draw(starts: np.ndarray, stops: np.ndarray) -> Chunk:
            # One systematic sample a step: distinct items, each with its own chance of being in it.
            points = rng.uniform(1e-6, 1 - 1e-6, (len(starts), 1)) + np.arange(self.n_negatives)
            items = order[np.searchsorted(cumulative, points)].astype(np.int32) + 1
            return {
                "negatives": items,
                "log_chance": np.log(self._chance[items - 1], dtype=np.float32),
                "unseen": _unseen(starts, stops, self._met, items, self._slots),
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
        negative = product(query, transposed(shared_W2)) + (shared_b2[:, 0] - batch["log_chance"])
        rivals = tf.reduce_logsumexp(tf.where(batch["unseen"][own], negative, -1e9), axis=1, keepdims=True)
        positive = window_scores(query, W2, b2, size, own)
        return mean_over_items(tf.nn.softplus(rivals - positive), batch["targets"], own)


class SoftmaxLoss(SampledSoftmax):
    """For the paper's windows. What a user has met in `seen` is no rival, unless repeats are targets."""

    def __init__(self, seen: sparse.csr_array, n_samples: int, include_seen: bool) -> None:
        spared = sparse.csr_array(seen.shape) if include_seen else seen
        super().__init__(
            np.bincount(seen.indices, minlength=seen.shape[1]) ** 0.75, n_samples, spared.indices
        )
        self._bounds = spared.indptr.astype(np.int64)

    def sampler(self, rng: np.random.Generator) -> Draw:
        draw = self.span_sampler(rng)
        return lambda users, is_real: draw(self._bounds[users], self._bounds[users + 1])
