"""Seeds for starting weights."""

import keras
import numpy as np


def seeds(seed: int | None, n: int) -> list[int] | list[None]:
    """`n` independent seeds that follow from `seed`. Without one, Keras draws them, as for its own layers."""
    return [None] * n if seed is None else np.random.default_rng(seed).integers(2**31 - 2, size=n).tolist()


def uniform(limit: float, seed: int | None) -> keras.Initializer:
    """Uniform between -limit and limit."""
    return keras.initializers.RandomUniform(-limit, limit, seed)
