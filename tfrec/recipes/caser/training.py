"""From settings to a network and its trainer, for either architecture."""

import numpy as np

from tfrec.data.interactions import Interactions
from tfrec.data.windows import Windows
from tfrec.models.caser.batches import Batches
from tfrec.models.caser.loss import Loss, SigmoidLoss
from tfrec.models.caser.network import CaserNetwork
from tfrec.models.caser.steps import StepTrainer
from tfrec.models.caser.training import CaserTrainer
from tfrec.recipes.caser.causal import CausalTrainer
from tfrec.recipes.caser.config import CaserConfig
from tfrec.recipes.caser.network import CausalCaserNetwork
from tfrec.recipes.caser.softmax import SoftmaxLoss
from tfrec.training.cluster import Cluster

type Network = CaserNetwork | CausalCaserNetwork

_LAZY_ABOVE = 20_000  # rows of embeddings


def _is_lazy(config: CaserConfig, n_rows: int) -> bool:
    """Whether a step moves only the rows that it reads."""
    if config.embedding_updates:
        return config.embedding_updates == "lazy"
    return config.preset != "official" and n_rows > _LAZY_ABOVE


def input_length(data: Interactions, config: CaserConfig) -> int:
    """How many items the network reads. The causal one need not be longer than nearly all histories."""
    if config.architecture == "paper":
        return config.L
    lengths = np.bincount(data.user)
    return max(min(int(np.quantile(lengths[lengths > 0], 0.95)), config.window), config.L)


def new_network(config: CaserConfig, shape: tuple[int, int], length: int, n_successors: int = 0) -> Network:
    """An untrained network for users by items of this `shape`, which reads `length` items."""
    if config.architecture == "paper":
        return CaserNetwork.of(config, *shape, config.seed)
    sizes = {name: getattr(config, name) for name in ("L", "d", "nv", "nh", "drop", "seed")}
    return CausalCaserNetwork(shape[1], length, **sizes, n_successors=n_successors)


def new_trainer(events: Interactions, length: int, config: CaserConfig, cluster: Cluster) -> StepTrainer:
    """An untrained network, and its batches. `events` are sorted by user and time."""
    network = new_network(config, events.shape, length)
    if isinstance(network, CausalCaserNetwork):
        return CausalTrainer(network, events, config, cluster, _is_lazy(config, len(events.items)))
    loss: Loss
    if config.loss == "softmax":
        loss = SoftmaxLoss(events.matrix(), config.softmax_samples, config.include_seen)
        # The scores start as popularity, which Adam would need thousands of steps for.
        counts = np.log(np.bincount(events.item + 1, minlength=len(events.items) + 1) + 1)
        network.table_weights()["b2"].assign((counts - counts.mean())[:, None])
    else:
        loss = SigmoidLoss(events.matrix(), config)
    batches = Batches(Windows(events, config.L, config.T, config.short_windows), loss, config, config.seed)
    return CaserTrainer(network, batches, config, cluster, _is_lazy(config, sum(events.shape)))
