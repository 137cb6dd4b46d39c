"""`tfrec.Caser`."""

from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from tfrec.base.learner import Arrays
from tfrec.base.model import Model
from tfrec.base.signatures import takes
from tfrec.base.weights import copy_weights, load_weights, weights_of
from tfrec.data.interactions import Interactions
from tfrec.data.windows import Windows
from tfrec.errors import UnsuitableError
from tfrec.recipes.caser.config import CHOOSABLE, CaserConfig
from tfrec.recipes.caser.scorer import CaserScorer, WithSuccessors
from tfrec.recipes.caser.successors import SuccessorTable
from tfrec.recipes.caser.training import Network, input_length, new_network, new_trainer
from tfrec.recipes.caser.trials import Trials, stage_name
from tfrec.scoring.recent import AfterRecentItems
from tfrec.scoring.scorer import Scorer
from tfrec.storage import prefixed, under
from tfrec.training.monitor import Monitor

_COMPILER_BYTES = 4e8


class Caser(Model):
    """Ranks the next items with Caser (Tang and Wang, WSDM 2018), from events in time order.

    The paper's network is `tfrec.models.caser.network.CaserNetwork`. On your own data it is tfrec's own
    `tfrec.recipes.caser.network.CausalCaserNetwork`. `CaserConfig` describes each setting.

    Example:
        >>> model = Caser().fit(tfrec.load_dataset("ml-1m", protocol="sequences").train)  # doctest: +SKIP
    """

    config_class = CaserConfig
    headline = "map"
    size_settings = ("d", "batch_size")
    config: CaserConfig

    @takes(CaserConfig)
    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)

    def prepare(self, data: Interactions) -> Interactions:
        if data.time is None:
            if data.is_sorted_by_item():
                raise UnsuitableError(
                    "Caser learns from the order of events. This data has no times and is sorted by item, "
                    "so it would learn the sort. Use easer, or give a --time_column."
                )
            data = data.in_row_order().replace(notes=(*data.notes, "row order taken as time order"))
        return data.as_clicks()

    def _train(self, data: Interactions, monitor: Monitor) -> Arrays:
        length = input_length(data, self.config)
        networks = self._choose(data, length, monitor) if self.config.validation and not self.choices else []
        events = data.take(data.time_order())
        # The width of the sequences is all that `_histories` needs of them.
        arrays = {"last_sequences": np.zeros((0, length), np.int32)}
        if weight := self._config_with(self.choices).succession:
            arrays |= prefixed("successors", SuccessorTable.of(events).times(weight)._asdict())
        if not networks:
            members = [self.choices, *self.choices.get("companions", [])]
            for number, member in enumerate(members):
                trainer = new_trainer(events, length, self._config_with(member), monitor.cluster)
                monitor.train(
                    stage_name("training", number), trainer, member.get("epochs", self.config.n_iter)
                )
                networks.append(trainer.network)
        for number, network in enumerate(networks):
            arrays |= prefixed(stage_name("network", number), weights_of(network))
        return arrays

    def _config_with(self, choices: dict[str, Any]) -> CaserConfig:
        """The settings of one network. A value that was given beats one that an earlier fit chose."""
        open_names = ["seed", *(name for name in CHOOSABLE if getattr(self.config, f"choose_{name}"))]
        return replace(self.config, **{name: choices[name] for name in open_names if name in choices})

    def _choose(self, data: Interactions, length: int, monitor: Monitor) -> list[Network]:
        """Make the choices. Return the chosen networks if they were trained on all of `data`."""
        part = self._validation_part(data, self.config.validation, self.config.seed)
        trials = Trials(part.train, part.test.targets(), length, self.config)
        blend = trials.run(monitor)
        networks = [member.network for member in blend]
        if blend:
            first, *companions = (member.choices for member in blend)
            self.choices = first | ({"companions": companions} if companions else {})
            if self.config.choose_succession:
                self.choices["succession"] = trials.succession(networks)
        return networks if part.train is data else []

    @property
    def _length(self) -> int:
        return self.arrays["last_sequences"].shape[1]

    def _histories(self, events: Interactions) -> Arrays:
        windows = Windows(events.take(events.time_order()), self._length, 1)
        return {"last_sequences": windows.last_sequences()}

    def _warn_of_repeats(self, events: Interactions) -> None:
        """Each repeat is an event of its own."""

    def _scorer(self) -> AfterRecentItems:
        known = np.bincount(self.seen.user, minlength=len(self.seen.users)) > 0
        last_items = self.arrays["last_sequences"]
        scorer: Scorer = CaserScorer(self._trained_networks(), last_items, known)
        if table := self._successors:
            scorer = WithSuccessors(scorer, table, last_items[:, -self.config.L :])
        return AfterRecentItems(scorer, last_items)

    @property
    def _successors(self) -> SuccessorTable | None:
        parts = under("successors", self.arrays)
        return SuccessorTable(**parts) if parts else None

    def _new_network(self, table: SuccessorTable | None = None) -> Network:
        n_successors = table.items.shape[1] if table else 0
        network = new_network(self._config_with(self.choices), self.seen.shape, self._length, n_successors)
        if table and network.successors:
            network.successors.set_weights(table)
        return network

    def _trained_networks(self, table: SuccessorTable | None = None) -> tuple[Network, ...]:
        names = [key.removesuffix("/b2") for key in sorted(self.arrays) if key.endswith("/b2")]
        return tuple(load_weights(self._new_network(table), under(name, self.arrays)) for name in names)

    @cached_property
    def networks(self) -> tuple[Network, ...]:
        """The trained networks, best first. The model's scores are the mean of theirs."""
        return self._trained_networks(self._successors)

    @property
    def network(self) -> Network:
        """The first of `networks`, as the same Keras model each time. Catalogue item i is its item i + 1.

        Training it further does not change this model. `with_network` makes a model of the result.
        """
        return self.networks[0]

    def network_inputs(self) -> np.ndarray | list[np.ndarray]:
        """Each user's last items, after their numbers for the paper's network: the inputs of `predict`."""
        sequences = self.arrays["last_sequences"].copy()
        return sequences if self.config.architecture == "causal" else [np.arange(len(sequences)), sequences]

    def with_network(self, network: Network) -> Self:
        """A copy of this model with the weights of `network`. It keeps its successors and other networks."""
        own = self._new_network()
        copy_weights(network, own)
        return self._with_arrays(prefixed("network", weights_of(own)))

    def item_vectors(self) -> np.ndarray:
        return self.arrays[
            "network/item_embeddings" if self.config.architecture == "causal" else "network/W2"
        ][1:]

    def summaries(self) -> dict[str, Any]:
        if not self.config.nv:
            return {}
        filters = self.arrays["network/conv_v/kernel"]
        if self.config.architecture == "causal":  # it holds logarithms, from the latest item back
            filters = np.exp(filters[:, ::-1])
        return {"vertical filters, one a row, from the oldest item to the latest": filters}

    def memory_needed(self, data: Interactions) -> float:
        config, (n_users, n_items) = self.config, data.shape
        rows = n_users + 3 * n_items if config.architecture == "paper" else n_users + 2 * n_items
        weights = config.d * rows * (config.n_trials(len(data)) if config.validation else 1)
        softmax = min(config.softmax_samples or n_items, n_items) if config.loss == "softmax" else 0
        step = min(config.batch_size, len(data)) * (softmax + config.L * (config.d + config.L * config.nh))
        return 4 * (5 * weights + 6 * step) + 90 * len(data) + _COMPILER_BYTES
