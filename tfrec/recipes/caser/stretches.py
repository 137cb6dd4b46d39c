"""The causal network's batches: stretches of all histories, laid end to end."""

from collections.abc import Iterator

import numpy as np

from tfrec.data.interactions import Interactions
from tfrec.data.splits import positions
from tfrec.models.caser.batches import N_MASKS, mask_pool
from tfrec.models.caser.loss import Chunk
from tfrec.recipes.caser.config import CaserConfig
from tfrec.recipes.caser.network import CausalCaserNetwork
from tfrec.recipes.caser.softmax import SampledSoftmax

_STRETCH = 32  # positions
_FEWEST_STEPS = 32  # in an epoch; small data gets smaller batches
_CHUNK_STEPS, _CHUNK_BYTES = 16, 2**25


class Stretches:
    """Every event is a position, whose targets are its user's next `T` items. An epoch has each one once.

    A stretch is a run of positions, with the `window - 1` events before it. `events` are sorted by user and
    time. A position's rivals leave out its targets and, unless repeats are targets, its past.
    """

    def __init__(self, events: Interactions, window: int, config: CaserConfig) -> None:
        self._window, self._config, self._items = window, config, (events.item + 1).astype(np.int32)
        place, count = positions(events.user)
        self._depths, self._n_later = (place + 1).astype(np.int32), (count - place - 1).astype(np.int32)
        weights = np.sqrt(np.bincount(events.item, minlength=len(events.items)))
        self.loss = SampledSoftmax(weights, config.softmax_samples, events.item)
        n_stretches = -(-len(events) // _STRETCH)
        # A power of two, so that a trial and the fit after it mostly share one compiled step.
        largest = 2 ** (max(n_stretches // _FEWEST_STEPS, 1).bit_length() - 1)
        self._size = max(min(config.batch_size // _STRETCH, largest), 1)
        self._n_steps = -(-n_stretches // self._size)
        step_bytes = self._size * _STRETCH * self.loss.n_negatives
        self._chunk_steps = int(np.clip(_CHUNK_BYTES // step_bytes, 1, _CHUNK_STEPS))

    def masks(self, number: int, network: CausalCaserNetwork) -> Chunk:
        """Epoch `number`'s dropout masks."""
        rng = np.random.default_rng([self._config.seed, number, 1])
        widths = {"input_masks": network.d, "feature_masks": network.n_features}
        return {name: mask_pool(rng, width, self._config.drop) for name, width in widths.items()}

    def epoch(self, number: int) -> Iterator[tuple[int, Chunk]]:
        """How many of a chunk's steps count, and the chunk. They follow from the number and the seed."""
        rng, T = np.random.default_rng([self._config.seed, number]), self._config.T
        n_events, n_steps = len(self._items), self._n_steps
        # The cuts move from one epoch to the next, and the last stretch runs on into the first events.
        firsts, shift = rng.permutation(n_steps * self._size) * _STRETCH, rng.integers(_STRETCH)
        firsts, draw_rivals = firsts.reshape(n_steps, self._size, 1), self.loss.span_sampler(rng)
        for step in range(0, n_steps, self._chunk_steps):
            first = firsts.take(step + np.arange(self._chunk_steps), axis=0, mode="clip")
            sequences = self._items.take(first + shift + np.arange(1 - self._window, _STRETCH), mode="wrap")
            counted = (first + np.arange(_STRETCH)).reshape(self._chunk_steps, -1)
            places = (counted + shift) % n_events
            depths, n_targets = self._depths[places], self._n_later[places].clip(max=T) * (counted < n_events)
            later = self._items.take(places[..., None] + np.arange(1, T + 1), mode="clip")
            chunk = {
                "sequences": sequences,
                "depths": depths.reshape(self._chunk_steps, self._size, _STRETCH),
                "targets": later * (np.arange(T) < n_targets[..., None]),
                "input_masks": rng.integers(N_MASKS, size=sequences.shape, dtype=np.int32),
                "feature_masks": rng.integers(N_MASKS, size=places.shape, dtype=np.int32),
            }
            spared_from = places + 1 - (0 if self._config.include_seen else depths)
            chunk |= draw_rivals(spared_from, places + 1 + n_targets)
            yield min(self._chunk_steps, n_steps - step), chunk
