"""Caser's training: PyTorch's Adam on batches of windows, an epoch in a few compiled loops."""

import math
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import tensorflow as tf

from tfrec.errors import TrainingError
from tfrec.models.caser.batches import Batches
from tfrec.models.caser.config import CaserSettings
from tfrec.models.caser.loss import Chunk, Tensors
from tfrec.models.caser.network import CaserNetwork
from tfrec.optimizers.adam import Adam
from tfrec.training.cluster import Cluster
from tfrec.training.monitor import Curve


class CaserTrainer:
    """With `lazy`, a step moves only the rows of the tables that it reads. The authors' Adam moves all."""

    def __init__(
        self,
        network: CaserNetwork,
        batches: Batches,
        settings: CaserSettings,
        cluster: Cluster,
        lazy: bool = False,
    ) -> None:
        self.network, self.batches, self._cluster = network, batches, cluster
        weights = {name: weight.value for name, weight in network.named_weights().items()}
        lazy_tables = set(network.table_weights() if lazy else ())
        self._adam = Adam(weights, settings.learning_rate, settings.l2, lazy_tables)
        self._masks = tf.Variable(batches.masks(0, network.n_features), trainable=False)
        self.steps = cluster.compile(self._steps, jit_compile=True)

    def _loss(self, rows: Tensors, batch: Tensors) -> tf.Tensor:
        """This worker's share of the loss, from the rows of the tables that the batch reads."""
        size = batch["targets"].shape[0]
        own = self._cluster.share(np.arange(size + 1))
        shapes = {"user_embeddings": [size, -1], "item_embeddings": [size, self.network.L, -1]}
        inputs = {name: tf.reshape(rows[name], shape)[own] for name, shape in shapes.items() if name in rows}
        keep = tf.gather(self._masks, batch["masks"][own]) if "masks" in batch else None
        return self.batches.loss(self.network.query(inputs, keep), rows["W2"], rows["b2"], batch, own)

    def gradients(self, batch: Tensors) -> tuple[tf.Tensor, Tensors, Tensors]:
        """The loss, its gradients, and which rows of each table these are for."""
        scored = self.batches.loss.scored_items(batch)
        read = {
            "user_embeddings": batch["users"],
            "item_embeddings": batch["sequences"],
            "W2": scored,
            "b2": scored,
        }
        tables, dense = self.network.table_weights(), self.network.dense_weights()
        places = {name: tf.reshape(read[name], [-1]) for name in tables}
        rows = {name: tf.gather(table.value, places[name]) for name, table in tables.items()}
        sources = rows | {name: weight.value for name, weight in dense.items()}
        with tf.GradientTape() as tape:
            tape.watch(rows)
            loss = self._loss(rows, batch)
        gradients = tf.nest.map_structure(tf.convert_to_tensor, tape.gradient(loss, sources))
        loss, gradients = self._cluster.sum([loss, gradients])
        return loss, gradients, places

    def _step(self, batch: Tensors) -> tf.Tensor:
        loss, gradients, rows = self.gradients(batch)
        self._adam.apply(gradients, rows)
        return loss

    def _steps(self, n: tf.Tensor, chunk: Tensors) -> tf.Tensor:
        """Take the first `n` steps of `chunk`, and return the sum of their losses."""

        def body(step: tf.Tensor, total: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
            return step + 1, total + self._cluster.run(
                self._step, {name: a[step] for name, a in chunk.items()}
            )

        return tf.while_loop(lambda step, _: step < n, body, (0, 0.0), parallel_iterations=1)[1]

    def epoch(self, number: int) -> dict[str, float]:
        self._masks.assign(self.batches.masks(number, self.network.n_features))
        chunks, total, n_steps = self.batches.epoch(number), 0.0, 0

        def draw() -> tuple[int, Chunk] | None:
            drawn = next(chunks, None)
            return drawn and (drawn[0], tf.nest.map_structure(tf.constant, drawn[1]))

        with ThreadPoolExecutor(1) as host:
            following = host.submit(draw)
            while drawn := following.result():
                following = host.submit(draw)
                count, chunk = drawn
                total += float(self.steps(tf.constant(count), chunk))
                n_steps += count
        if not math.isfinite(total) or total / n_steps > 1e3:
            raise TrainingError(
                f"training diverged: the loss is {total / n_steps:.3g}; lower --learning_rate"
            )
        return {"loss": total / n_steps}

    def is_done(self, curve: Curve) -> bool:
        return False

    def state(self) -> dict[str, Any]:
        return {name: np.asarray(variable.numpy()) for name, variable in self._adam.variables().items()}

    def restore(self, state: dict[str, Any]) -> None:
        for name, variable in self._adam.variables().items():
            variable.assign(state[name])
