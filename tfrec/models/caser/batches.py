"""An epoch's batches, drawn on the host a chunk of steps at a time."""

from collections.abc import Iterator

import numpy as np

from tfrec.data.windows import Windows
from tfrec.models.caser.config import CaserSettings
from tfrec.models.caser.loss import Chunk, Loss
from tfrec.models.caser.network import CaserNetwork

_CHUNK_BYTES = 2**24
N_MASKS = 2**11


def mask_pool(rng: np.random.Generator, width: int, drop: float) -> np.ndarray:
    """[N_MASKS, width] dropout masks. Picking one at random costs a window far less than drawing one."""
    return (rng.random((N_MASKS, width), np.float32) >= drop) / np.float32(1 - drop)


class Batches:
    """Each chunk's arrays are [steps, ...], always of one shape so that the step compiles once."""

    def __init__(self, windows: Windows, loss: Loss, settings: CaserSettings, seed: int) -> None:
        self.windows, self.loss = windows, loss
        self._drop, self._seed = settings.drop, seed
        self._size = min(settings.batch_size, len(windows))
        self._n_steps = -(-len(windows) // self._size)
        step_bytes = self._size * (loss.n_negatives + 16 * (settings.L + settings.T))
        self._chunk_steps = int(np.clip(_CHUNK_BYTES // step_bytes, 1, self._n_steps))

    def masks(self, number: int, network: CaserNetwork) -> Chunk:
        """Epoch `number`'s dropout masks."""
        rng = np.random.default_rng([self._seed, number, 1])
        return {"masks": mask_pool(rng, network.n_features, self._drop)}

    def epoch(self, number: int) -> Iterator[tuple[int, Chunk]]:
        """How many of a chunk's steps count, and the chunk. They follow from the number and the seed."""
        rng = np.random.default_rng([self._seed, number])
        shuffled, shape = rng.permutation(len(self.windows)), (self._chunk_steps, self._size)
        draw_negatives = self.loss.sampler(rng)
        for step in range(0, self._n_steps, self._chunk_steps):
            places = (step * self._size + np.arange(np.prod(shape))).reshape(shape)
            users, sequences, targets = self.windows.take(shuffled.take(places, mode="clip"))
            is_real = (places < len(shuffled))[..., None]
            chunk = {"users": users, "sequences": sequences, "targets": targets * is_real}
            chunk |= draw_negatives(users, is_real)
            chunk["masks"] = rng.integers(N_MASKS, size=shape, dtype=np.int32)
            yield min(self._chunk_steps, self._n_steps - step), chunk
