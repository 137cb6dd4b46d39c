"""A model as a weighted sum of networks and biases. Most models have one network."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from tfrec.layers.seeds import seeds
from tfrec.recipes.autoencoder.member import Member
from tfrec.scoring.factors import Factors

RANK = 256  # a blend of several networks is cut to this many factors
_NEGLIGIBLE = 0.1  # a weight that does not repay more than one network


class Part(NamedTuple):
    """One network of a blend. `iterations` are those that validation data chose for its stages."""

    name: str
    member: Member
    weight: float
    iterations: list[int] | None


def parts_of(kinds: dict[str, Member], choices: dict[str, Any]) -> list[Part]:
    """The networks to train, with the settings that were chosen for each kind."""
    parts: list[Part] = []
    for name, kind in kinds.items():
        chosen = dict(choices.get(name, {}))
        weight, iterations = chosen.pop("weight", 1 / len(kinds)), chosen.pop("iterations", None)
        if parts and not weight:
            continue
        if iterations and not any(iterations[1:]):  # the later stages gained nothing, so their layers go
            chosen |= kind.config.first_stage
        count = kind.config.n_members if weight > _NEGLIGIBLE else 1
        for number, seed in enumerate([kind.config.seed, *seeds(kind.config.seed, count - 1)]):
            label = f"{name} {number + 1}" if len(kinds) * kind.config.n_members > 1 else ""
            parts.append(Part(label, kind.changed(**chosen, seed=seed), weight / count, iterations))
    return parts


def blended(parts: Sequence[Part], factors: Sequence[Factors], biases: Factors | None) -> Factors:
    """The weighted sum of the networks' predictions. The biases take the rest of the weight."""
    weights = [part.weight for part in parts]
    if biases is not None:
        factors, weights = [*factors, biases], [*weights, 1 - sum(weights)]
    whole = Factors.blend(factors, weights)
    return whole.principal(RANK) if len(parts) > 1 else whole


def bytes_needed(kinds: Sequence[Member], shape: tuple[int, int]) -> float:
    """What a blend takes beyond the training of one network, for this many users and items."""
    configs = [kind.config for kind in kinds]
    if sum(config.n_members for config in configs) == 1:
        return 0.0
    rank = sum(config.n_members * int(np.max(getattr(config, config.width))) for config in configs)
    # Cutting takes about four copies of all factors, and of their square in float64.
    cutting = 16 * rank * (sum(shape) + 2 * rank)
    kept_weights = 4 * rank * 2 * max(shape)
    return cutting + kept_weights
