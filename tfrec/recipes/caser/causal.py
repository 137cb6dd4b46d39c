"""The causal network's training."""

import numpy as np
import tensorflow as tf

from tfrec.data.interactions import Interactions
from tfrec.models.caser.loss import Tensors
from tfrec.models.caser.steps import StepTrainer
from tfrec.optimizers.adam import Adam
from tfrec.recipes.caser.config import CaserConfig
from tfrec.recipes.caser.network import CausalCaserNetwork
from tfrec.recipes.caser.stretches import Stretches
from tfrec.training.cluster import Cluster

_AVERAGED_SHARE = 1 / 8  # of the steps so far


class CausalTrainer(StepTrainer):
    """Adam moves a copy of the network's weights, and the network follows as their running average.

    The average does what a falling learning rate would, but needs no end: training can stop at any epoch.
    """

    def __init__(
        self,
        network: CausalCaserNetwork,
        events: Interactions,
        config: CaserConfig,
        cluster: Cluster,
        lazy: bool,
    ) -> None:
        # An item that is never trained adds nothing to a later history.
        embeddings = network.table_weights()["item_embeddings"]
        is_met = np.bincount(events.item + 1, minlength=len(events.items) + 1) > 0
        embeddings.assign(embeddings.numpy() * is_met[:, None])

        self._averages = {name: weight.value for name, weight in network.named_weights().items()}
        weights = {name: tf.Variable(average) for name, average in self._averages.items()}
        l2 = config.l2 + config.total_l2 / len(events)
        adam = Adam.start(weights, config.learning_rate, l2, set(network.table_weights() if lazy else ()))
        super().__init__(network, Stretches(events, network.window, config), adam, cluster)

    def _places(self, batch: Tensors) -> Tensors:
        scored = self.batches.loss.scored_items(batch)
        return {"item_embeddings": tf.concat([tf.reshape(batch["sequences"], [-1]), scored], 0), "b2": scored}

    def _loss(self, rows: Tensors, keep: Tensors, batch: Tensors) -> tf.Tensor:
        (size, length), n = batch["sequences"].shape, batch["depths"].shape[1]
        own = self._cluster.share(np.arange(size + 1))
        own_positions = slice(own.start * n, own.stop * n)
        inputs, scored = tf.split(rows["item_embeddings"], [size * length, -1])
        keep = {
            "input_masks": keep["input_masks"][own],
            "feature_masks": keep["feature_masks"][own_positions],
        }
        embeddings = tf.reshape(inputs, [size, length, -1])[own]
        queries = self.network.queries(embeddings, batch["depths"][own], keep, training=True)
        return self.batches.loss(queries, scored, rows["b2"], batch, own_positions)

    def steps(self, n: int, chunk: Tensors, masks: Tensors) -> float:
        loss = super().steps(n, chunk, masks)
        share = min(n / (_AVERAGED_SHARE * int(self._adam.steps)), 1.0)
        for name, weight in self._adam.weights().items():
            self._averages[name].assign_add(share * (weight - self._averages[name]))
        return loss

    def _variables(self) -> dict[str, tf.Variable]:
        return super()._variables() | {f"{name}/average": one for name, one in self._averages.items()}
