"""What follows what, by counting."""

import numpy as np
from scipy import sparse

from tfrec.data.interactions import Interactions

_WINDOW = 5  # events
_PRIOR_COUNT = 20  # keeps one chance succession of two rare items from counting much


def successions(
    events: Interactions,
    inputs: np.ndarray,
    kept: np.ndarray,
    within: np.ndarray | sparse.csr_array | None = None,
) -> sparse.csr_array:
    """S_ij over the items `kept`: how often j closely follows i, over the root of both their counts.

    `events` are sorted by user and time. One that is d places later counts 1 / d of its value in `inputs`.
    If `within` is sparse, S has only its entries.
    """
    column = np.full(len(events.items), -1, np.int32)
    column[kept] = np.arange(len(kept))
    item, inputs = column[events.item], np.maximum(inputs, 0)
    scales = (np.bincount(events.item, minlength=len(column)) + _PRIOR_COUNT).astype(np.float32) ** -0.5
    scales = scales[events.item]
    pattern = within.astype(bool) if isinstance(within, sparse.csr_array) else None
    S = sparse.csr_array((len(kept), len(kept)), dtype=np.float32)
    for distance in range(1, _WINDOW + 1):
        before, after = slice(None, -distance), slice(distance, None)
        counts = (events.user[before] == events.user[after]) & (item[before] != item[after])
        counts &= (item[before] >= 0) & (item[after] >= 0)
        values = (inputs[after] * scales[before] * scales[after] / distance)[counts]
        step = sparse.csr_array((values, (item[before][counts], item[after][counts])), S.shape)
        S = S + (step if pattern is None else step * pattern)
    return S
