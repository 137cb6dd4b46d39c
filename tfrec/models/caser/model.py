"""Caser: the next items, from a user's last few and from who they are."""

from typing import Any

import numpy as np

from tfrec.base.model import Arrays, Model
from tfrec.data.interactions import Interactions
from tfrec.data.windows import Windows
from tfrec.errors import UnsuitableError
from tfrec.evaluation.validation import RankingValidation
from tfrec.models.caser.batches import Batches
from tfrec.models.caser.config import ACTIVATIONS, CaserConfig
from tfrec.models.caser.network import CaserNetwork
from tfrec.models.caser.scorer import CaserScorer, item_keys, queries
from tfrec.models.caser.trainer import CaserTrainer, best_epochs, is_lazy
from tfrec.scoring.scorer import as_tensor
from tfrec.storage import prefixed, under
from tfrec.training.monitor import Curve, Monitor

_SORTED_SHARE = 0.99


def _is_sorted_by_item(data: Interactions) -> bool:
    events = data.take(np.argsort(data.user, kind="stable"))
    same_user = np.diff(events.user) == 0
    for rank in (np.arange(len(data.items)), np.argsort(np.argsort(data.items.text))):
        steps = np.diff(rank[events.item])[same_user]
        if steps.any() and max((steps > 0).sum(), (steps < 0).sum()) >= _SORTED_SHARE * np.count_nonzero(
            steps
        ):
            return True
    return False


class Caser(Model):
    """Ranks the next items from events in time order. Settings: `CaserConfig`."""

    config_class = CaserConfig
    config: CaserConfig
    headline = "map"

    def prepare(self, data: Interactions) -> Interactions:
        if data.time is None:
            if _is_sorted_by_item(data):
                raise UnsuitableError(
                    "Caser learns from the order of events. This data has no times and is sorted by item, "
                    "so it would learn the sort. Use easer, or give a --time_column."
                )
            data = data.in_row_order().replace(notes=(*data.notes, "row order taken as time order"))
        return data.as_clicks()

    def new_network(self, shape: tuple[int, int]) -> CaserNetwork:
        """An untrained network for this many users and items."""
        config = self.config
        sizes = {name: getattr(config, name) for name in ("L", "d", "nv", "nh", "use_user", "drop", "seed")}
        return CaserNetwork(
            *shape, **sizes, ac_conv=ACTIVATIONS[config.ac_conv], ac_fc=ACTIVATIONS[config.ac_fc]
        )

    @property
    def network(self) -> CaserNetwork:
        """The trained network, as a Keras model. Item i of the catalogue is its item i + 1."""
        network = self.new_network(self.seen.shape)
        for name, weight in network.named_weights().items():
            weight.assign(under("network", self.arrays)[name])
        return network

    def arrays_of(self, weights: Arrays, events: Interactions) -> Arrays:
        """What the scorer needs, given the network's weights and the events in time order."""
        return prefixed("network", weights) | {
            "last_sequences": Windows(events, self.config.L, 1).last_sequences()
        }

    def _run(
        self, events: Interactions, epochs: int, monitor: Monitor, validation: RankingValidation | None = None
    ) -> tuple[CaserNetwork, Curve]:
        network = self.new_network(events.shape)
        if self.config.loss == "softmax":
            # It starts as popularity, which Adam would need thousands of steps for.
            counts = np.log(np.bincount(events.item + 1, minlength=len(events.items) + 1) + 1)
            network.table_weights()["b2"].assign((counts - counts.mean())[:, None])
        batches = Batches(events, self.config, network.n_features)

        def observe() -> dict[str, float]:
            if validation is None:
                return {}
            last, keys = batches.windows.last_sequences(), as_tensor(item_keys(network).T.copy())
            figures = validation.measure(lambda users: (queries(network, users, last[users]) @ keys).numpy())
            return {"validation_map": figures["map"]}

        lazy = is_lazy(self.config, events.shape)
        trainer = CaserTrainer(network, batches, self.config, monitor.cluster, lazy, observe)
        return network, monitor.train("training" if validation is None else "trial", trainer, epochs)

    def _choose(self, data: Interactions, monitor: Monitor) -> None:
        part = self.validation_split(data, self.config.validation, self.config.seed)
        if len(part.test):
            validation = RankingValidation(part.train, part.test, self.config.seed)
            events = part.train.take(part.train.time_order())
            self.choices["epochs"] = best_epochs(
                self._run(events, self.config.n_iter, monitor, validation)[1]
            )

    def _train(self, data: Interactions, monitor: Monitor) -> Arrays:
        if self.config.validation and "epochs" not in self.choices:
            self._choose(data, monitor)
        events = data.take(data.time_order())
        network, _ = self._run(events, self.choices.get("epochs", self.config.n_iter), monitor)
        return self.arrays_of(
            {name: weight.numpy() for name, weight in network.named_weights().items()}, events
        )

    def _scorer(self) -> CaserScorer:
        known = np.bincount(self.seen.user, minlength=len(self.seen.users)) > 0
        return CaserScorer(self.network, self.arrays["last_sequences"], known)

    def item_vectors(self) -> np.ndarray:
        return self.arrays["network/W2"][1:]

    def portrait(self) -> dict[str, Any]:
        filters = self.arrays.get("network/conv_v/kernel")
        return (
            {}
            if filters is None
            else {"vertical filters, one a row, from the oldest item to the latest": filters}
        )

    def memory_needed(self, data: Interactions) -> float:
        config, (n_users, n_items) = self.config, data.shape
        weights = config.d * (n_users + 3 * n_items)
        softmax = min(config.softmax_samples or n_items, n_items) if config.loss == "softmax" else 0
        step = min(config.batch_size, len(data)) * (softmax + config.L * (config.d + config.L * config.nh))
        return 4 * (5 * weights + 6 * step) + 90 * len(data) + 3e8

    def memory_advice(self, data: Interactions, free: float) -> str:
        for name in ("d", "batch_size"):
            if value := self._largest_fitting(name, getattr(self.config, name), data, free):
                return f"--{name}={value} would fit"
        return "use less data"
