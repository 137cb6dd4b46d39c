"""Between a network's variables and a model's arrays. The networks have a `named_weights` method."""

from collections.abc import Mapping
from typing import Any

import keras
import numpy as np

from tfrec.errors import InputError


def weights_of(network: Any) -> dict[str, np.ndarray]:
    """Copies of the variables, by name."""
    return {name: weight.numpy() for name, weight in network.named_weights().items()}


def load_weights[Network: keras.Model](network: Network, weights: Mapping[str, np.ndarray]) -> Network:
    """Set each of the network's variables from `weights`, and return the network."""
    for name, variable in network.named_weights().items():
        if weights[name].shape != tuple(variable.shape):
            raise InputError(
                f"{name} has the shape {weights[name].shape}, but the data needs {tuple(variable.shape)}"
            )
        variable.assign(weights[name])
    return network


def copy_weights(source: Any, target: Any) -> None:
    """Set the variables of `target` from those of `source`, which must be a network like it."""
    if not isinstance(source, type(target)) or source.named_weights().keys() != target.named_weights().keys():
        raise InputError(f"expected a {type(target).__name__} with the layers of this model's `network`")
    load_weights(target, weights_of(source))
