"""Seeds for starting weights, so that layers never draw from a global generator."""

import keras
import numpy as np


def seeds(seed: int | None, n: int) -> list[int]:
    """`n` independent seeds that follow from `seed`; fresh ones if it is None."""
    return np.random.default_rng(seed).integers(2**31 - 2, size=n).tolist()


def uniform(limit: float, seed: int) -> keras.Initializer:
    """Uniform between -limit and limit."""
    return keras.initializers.RandomUniform(-limit, limit, seed)
