"""Caser's training: PyTorch's Adam on batches of windows."""

import numpy as np
import tensorflow as tf

from tfrec.models.caser.batches import Batches
from tfrec.models.caser.config import CaserSettings
from tfrec.models.caser.loss import Tensors
from tfrec.models.caser.network import CaserNetwork
from tfrec.models.caser.steps import StepTrainer
from tfrec.optimizers.adam import Adam
from tfrec.training.cluster import Cluster


class CaserTrainer(StepTrainer):
    """With `lazy`, a step moves only the rows of the tables that it reads. The authors' Adam moves all."""

    def __init__(
        self,
        network: CaserNetwork,
        batches: Batches,
        settings: CaserSettings,
        cluster: Cluster,
        lazy: bool = False,
    ) -> None:
        weights = {name: weight.value for name, weight in network.named_weights().items()}
        lazy_tables = set(network.table_weights() if lazy else ())
        adam = Adam.start(weights, settings.learning_rate, settings.l2, lazy_tables)
        super().__init__(network, batches, adam, cluster)

    def _places(self, batch: Tensors) -> Tensors:
        scored = self.batches.loss.scored_items(batch)
        read = {
            "user_embeddings": batch["users"],
            "item_embeddings": batch["sequences"],
            "W2": scored,
            "b2": scored,
        }
        return {name: tf.reshape(read[name], [-1]) for name in self.network.table_weights()}

    def _loss(self, rows: Tensors, keep: Tensors, batch: Tensors) -> tf.Tensor:
        size = batch["targets"].shape[0]
        own = self._cluster.share(np.arange(size + 1))
        shapes = {"user_embeddings": [size, -1], "item_embeddings": [size, self.network.L, -1]}
        inputs = {name: tf.reshape(rows[name], shape)[own] for name, shape in shapes.items() if name in rows}
        query = self.network.query(inputs, keep["masks"][own] if keep else tf.ones([]), training=True)
        return self.batches.loss(query, rows["W2"], rows["b2"], batch, own)
