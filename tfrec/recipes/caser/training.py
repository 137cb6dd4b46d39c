"""Caser's training with tfrec's options: another loss, more windows, lazy updates, and a trial run."""

from typing import Any

import numpy as np

from tfrec.data.interactions import Interactions
from tfrec.data.windows import Windows
from tfrec.evaluation.validation import RankingValidation
from tfrec.models.caser.batches import Batches
from tfrec.models.caser.loss import Loss, SigmoidLoss
from tfrec.models.caser.network import CaserNetwork
from tfrec.models.caser.training import CaserTrainer
from tfrec.recipes.caser.config import CaserConfig
from tfrec.recipes.caser.scorer import item_keys, queries
from tfrec.recipes.caser.softmax import SoftmaxLoss
from tfrec.scoring.scorer import as_tensor
from tfrec.training.cluster import Cluster
from tfrec.training.monitor import Curve, Monitor

_LAZY_ABOVE = 20_000  # users and items
_LEAST_GAIN = 1.003


def _is_lazy(config: CaserConfig, shape: tuple[int, int]) -> bool:
    """Whether a step moves only the rows that it reads."""
    if config.embedding_updates:
        return config.embedding_updates == "lazy"
    return config.preset != "official" and sum(shape) > _LAZY_ABOVE


def new_trainer(data: Interactions, config: CaserConfig, cluster: Cluster) -> CaserTrainer:
    """An untrained network, and its batches."""
    events, network = data.take(data.time_order()), CaserNetwork.of(config, *data.shape, config.seed)
    loss: Loss
    if config.loss == "softmax":
        loss = SoftmaxLoss(events.matrix(), config.softmax_samples, config.include_seen)
        # The scores start as popularity, which Adam would need thousands of steps for.
        counts = np.log(np.bincount(events.item + 1, minlength=len(events.items) + 1) + 1)
        network.table_weights()["b2"].assign((counts - counts.mean())[:, None])
    else:
        loss = SigmoidLoss(events.matrix(), config)
    batches = Batches(Windows(events, config.L, config.T, config.short_windows), loss, config, config.seed)
    return CaserTrainer(network, batches, config, cluster, _is_lazy(config, data.shape))


def train(data: Interactions, epochs: int, config: CaserConfig, monitor: Monitor) -> CaserNetwork:
    """The network after `epochs` epochs."""
    trainer = new_trainer(data, config, monitor.cluster)
    monitor.train("training", trainer, epochs)
    return trainer.network


def _best_epochs(curve: Curve) -> int:
    """The last epoch that brought a real gain on the validation data."""
    best = 0
    for number, figures in enumerate(curve):
        if figures["validation_map"] > curve[best]["validation_map"] * _LEAST_GAIN:
            best = number
    return best + 1


class _Trial:
    """Measures each of a trainer's epochs on validation data, and stops after `patience` without a gain."""

    def __init__(self, trainer: CaserTrainer, validation: RankingValidation, patience: int) -> None:
        self._trainer, self._validation, self._patience = trainer, validation, patience
        self._last_items = trainer.batches.windows.last_sequences()

    def epoch(self, number: int) -> dict[str, float]:
        figures, network = self._trainer.epoch(number), self._trainer.network
        keys = as_tensor(item_keys(network).T.copy())
        found = self._validation.measure(
            lambda users: (queries(network, users, self._last_items[users]) @ keys).numpy()
        )
        return figures | {"validation_map": found["map"]}

    def is_done(self, curve: Curve) -> bool:
        return len(curve) - _best_epochs(curve) >= self._patience

    def state(self) -> dict[str, Any]:
        return self._trainer.state()

    def restore(self, state: dict[str, Any]) -> None:
        self._trainer.restore(state)


def choose_epochs(
    data: Interactions, validation: RankingValidation, config: CaserConfig, monitor: Monitor
) -> int:
    """How many epochs do best on `validation`."""
    trial = _Trial(new_trainer(data, config, monitor.cluster), validation, config.patience)
    return _best_epochs(monitor.train("trial", trial, config.n_iter))
