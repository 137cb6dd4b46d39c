"""User and item biases: a baseline, and what the centred autoencoders build on."""

import numpy as np

from tfrec.data.interactions import Interactions
from tfrec.data.splits import Split
from tfrec.scoring.factors import Factors

VALIDATION_SHARE = 0.15
_STRENGTHS = (0.5, 1.5, 3.0, 6.0, 12.0, 25.0, 50.0, 150.0)


def fit_biases(data: Interactions, stars: np.ndarray, strengths: tuple[float, float]) -> Factors:
    """mean + user bias + item bias by alternating ridge regression, with a penalty for each side."""
    residual = stars - (mean := stars.mean(dtype=np.float64))
    met, sides = data.matrix().astype(np.float64), (data.user, data.item)
    sums = [np.bincount(side, residual, size) for side, size in zip(sides, data.shape, strict=True)]
    counts = [np.bincount(side, minlength=size) for side, size in zip(sides, data.shape, strict=True)]
    user = np.zeros(len(data.users))
    for _ in range(12):
        item = (sums[1] - user @ met) / (counts[1] + strengths[1])
        user = (sums[0] - met @ item) / (counts[0] + strengths[0])
    empty = (np.empty((size, 0), np.float32) for size in data.shape)
    return Factors(*empty, user.astype(np.float32), (item + mean).astype(np.float32))  # type: ignore[call-arg]


def tune_biases(part: Split) -> tuple[float, float]:
    """The penalties for `fit_biases` that do best on `part.test`, found one side at a time."""
    best, scale = (6.0, 6.0), part.train.scale
    if not (len(part.train) and len(part.test)):
        return best
    stars, wanted = part.train.stars(scale), part.test.stars(scale)

    def error(strengths: tuple[float, float]) -> float:
        predicted = fit_biases(part.train, stars, strengths).at(part.test.user, part.test.item)
        return float(np.mean((predicted.clip(1, 5) - wanted) ** 2))

    best = min(((best[0], strength) for strength in _STRENGTHS), key=error)
    return min(((strength, best[1]) for strength in _STRENGTHS), key=error)
