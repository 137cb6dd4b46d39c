"""An epoch's batches, drawn on the host a chunk of steps at a time."""

from collections.abc import Iterator

import numba
import numpy as np

from tfrec.data.interactions import Interactions
from tfrec.data.windows import NegativeSampler, Windows
from tfrec.models.caser.config import CaserConfig

Chunk = dict[str, np.ndarray]
_CHUNK_BYTES = 2**24
_MASKS = 2**11


def inclusion(weights: np.ndarray, n: int) -> np.ndarray:
    """Probabilities that sum to `n`, in proportion to `weights` but at most 1."""
    descending = np.sort(weights)[::-1]
    scales = (n - np.arange(n)) / np.cumsum(descending[::-1])[::-1][:n]
    return np.minimum(weights * scales[np.argmax(scales * descending[:n] <= 1 + 1e-9)], 1)


@numba.njit(nogil=True, cache=True)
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


class Batches:
    """Each chunk's arrays are [steps, ...], always of one shape so that the step compiles once."""

    def __init__(self, events: Interactions, config: CaserConfig, n_features: int) -> None:
        self.windows = Windows(events, config.L, config.T, config.short_windows)
        self._config, self._n_features, self._seen = config, n_features, events.matrix()
        self._size = min(config.batch_size, len(self.windows))
        self._n_steps = -(-len(self.windows) // self._size)
        if config.loss == "sigmoid":
            self._sampler = NegativeSampler(self._seen)
            self._n_negatives = config.neg_samples * (config.T if config.negatives_per == "target" else 1)
        else:
            users = np.bincount(self._seen.indices, minlength=len(events.items))
            self._n_negatives = min(config.softmax_samples or len(users), int((users > 0).sum()))
            self._chance = inclusion(users**0.75, self._n_negatives)
            self._slots = np.zeros(len(users), np.uint32)
        step_bytes = self._size * (self._n_negatives + 16 * (config.L + config.T))
        self._chunk_steps = int(np.clip(_CHUNK_BYTES // step_bytes, 1, self._n_steps))

    def masks(self, number: int) -> np.ndarray:
        """Epoch `number`'s dropout masks. Picking one at random costs a window far less than drawing one."""
        rng, drop = np.random.default_rng([self._config.seed, number, 1]), self._config.drop
        return (rng.random((_MASKS, self._n_features), np.float32) >= drop) / np.float32(1 - drop)

    def _shared_negatives(self, users: np.ndarray, order: np.ndarray, rng: np.random.Generator) -> Chunk:
        """One systematic sample a step: distinct items, each with its own chance of being in it."""
        points = rng.uniform(1e-6, 1 - 1e-6, (len(users), 1)) + np.arange(self._n_negatives)
        items = order[np.searchsorted(self._cumulative, points)].astype(np.int32) + 1
        unseen = _unseen(
            users, items, self._seen.indptr, self._seen.indices.astype(np.uint32, copy=False), self._slots
        )
        return {
            "negatives": items,
            "log_chance": np.log(self._chance[items - 1], dtype=np.float32),
            "unseen": unseen,
        }

    def epoch(self, number: int) -> Iterator[tuple[int, Chunk]]:
        """How many of a chunk's steps count, and the chunk. They follow from the number and the seed."""
        rng = np.random.default_rng([self._config.seed, number])
        shuffled, shape = rng.permutation(len(self.windows)), (self._chunk_steps, self._size)
        if self._config.loss == "softmax":
            order = rng.permutation(np.flatnonzero(self._chance))
            self._cumulative = np.cumsum(self._chance[order])
        for step in range(0, self._n_steps, self._chunk_steps):
            places = (step * self._size + np.arange(np.prod(shape))).reshape(shape)
            users, sequences, targets = self.windows.take(shuffled.take(places, mode="clip"))
            is_real = (places < len(shuffled))[..., None]
            chunk = {"users": users, "sequences": sequences, "targets": targets * is_real}
            if self._config.loss == "softmax":
                chunk |= self._shared_negatives(users, order, rng)
            else:
                negatives = self._sampler.draw(users.ravel(), self._n_negatives, rng)
                chunk["negatives"] = negatives.reshape(*shape, -1) * is_real
            chunk["masks"] = rng.integers(_MASKS, size=shape, dtype=np.int32)
            yield min(self._chunk_steps, self._n_steps - step), chunk
