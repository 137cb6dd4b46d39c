"""`tfrec.Caser`."""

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
from tfrec.evaluation.validation import RankingValidation
from tfrec.models.caser.network import CaserNetwork
from tfrec.recipes.caser import training
from tfrec.recipes.caser.config import CaserConfig
from tfrec.recipes.caser.scorer import CaserScorer
from tfrec.scoring.recent import AfterRecentItems
from tfrec.storage import prefixed, under
from tfrec.training.monitor import Monitor


class Caser(Model):
    """Ranks the next items with Caser (Tang and Wang, WSDM 2018), from events in time order.

    The network is `tfrec.models.caser.network.CaserNetwork`. `CaserConfig` describes each setting.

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
        config = self.config
        if config.validation and "epochs" not in self.choices:
            part = self._validation_part(data, config.validation, config.seed)
            validation = RankingValidation(
                part.train, part.test.targets(), config.seed, None, config.include_seen
            )
            if len(validation):
                self.choices["epochs"] = training.choose_epochs(part.train, validation, config, monitor)
        network = training.train(data, self.choices.get("epochs", config.n_iter), config, monitor)
        return prefixed("network", weights_of(network))

    def _histories(self, events: Interactions) -> Arrays:
        windows = Windows(events.take(events.time_order()), self.config.L, 1)
        return {"last_sequences": windows.last_sequences()}

    def _warn_of_repeats(self, events: Interactions) -> None:
        """Each repeat is an event of its own."""

    def _scorer(self) -> AfterRecentItems:
        known = np.bincount(self.seen.user, minlength=len(self.seen.users)) > 0
        last_items = self.arrays["last_sequences"]
        return AfterRecentItems(CaserScorer(self._trained_network(), last_items, known), last_items)

    def _trained_network(self) -> CaserNetwork:
        return load_weights(CaserNetwork.of(self.config, *self.seen.shape), under("network", self.arrays))

    @cached_property
    def network(self) -> CaserNetwork:
        """The trained network, as the same Keras model each time. Catalogue item i is its item i + 1.

        Training it further does not change this model. `with_network` makes a model of the result.
        """
        return self._trained_network()

    @property
    def networks(self) -> tuple[CaserNetwork]:
        """`network` alone, since this model is no blend."""
        return (self.network,)

    def network_inputs(self) -> list[np.ndarray]:
        """Each user's number and last items, on which `network` gives the scores of `predict`."""
        return [np.arange(len(self.seen.users)), self.arrays["last_sequences"].copy()]

    def with_network(self, network: CaserNetwork) -> Self:
        """A copy of this model with the weights of `network`."""
        own = CaserNetwork.of(self.config, *self.seen.shape)
        copy_weights(network, own)
        return self._with_arrays(prefixed("network", weights_of(own)))

    def item_vectors(self) -> np.ndarray:
        return self.arrays["network/W2"][1:]

    def portrait(self) -> dict[str, Any]:
        title = "vertical filters, one a row, from the oldest item to the latest"
        return {title: self.arrays["network/conv_v/kernel"]} if self.config.nv else {}

    def memory_needed(self, data: Interactions) -> float:
        config, (n_users, n_items) = self.config, data.shape
        weights = config.d * (n_users + 3 * n_items)
        softmax = min(config.softmax_samples or n_items, n_items) if config.loss == "softmax" else 0
        step = min(config.batch_size, len(data)) * (softmax + config.L * (config.d + config.L * config.nh))
        return 4 * (5 * weights + 6 * step) + 90 * len(data) + 3e8
