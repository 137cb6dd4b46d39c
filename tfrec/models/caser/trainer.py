"""Caser's losses, and an epoch of steps in one compiled loop."""

import math
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import tensorflow as tf

from tfrec.errors import TrainingError
from tfrec.models.caser.batches import Batches, Chunk
from tfrec.models.caser.config import CaserConfig
from tfrec.models.caser.network import CaserNetwork
from tfrec.optimizers.adam import Adam
from tfrec.training.cluster import Cluster
from tfrec.training.monitor import Curve

Tensors = dict[str, tf.Tensor]
_LAZY_ABOVE = 20_000  # users and items
_LEAST_GAIN = 1.003


def is_lazy(config: CaserConfig, shape: tuple[int, int]) -> bool:
    """Whether a step moves only the rows that it reads."""
    if config.embedding_updates:
        return config.embedding_updates == "lazy"
    return config.preset != "official" and sum(shape) > _LAZY_ABOVE


def best_epochs(curve: Curve) -> int:
    """The last epoch that brought a real gain on the validation data."""
    best = 0
    for number, figures in enumerate(curve):
        if figures["validation_map"] > curve[best]["validation_map"] * _LEAST_GAIN:
            best = number
    return best + 1


def _mean(values: tf.Tensor, items: tf.Tensor, own: slice) -> tf.Tensor:
    """The `own` windows' share of the mean over all `items` that are not padding."""
    real = tf.cast(items > 0, tf.float32)
    return tf.reduce_sum(values * real[own]) / tf.maximum(tf.reduce_sum(real), 1)


class CaserTrainer:
    """`observe` gives an epoch's figures. If they hold `validation_map`, that ends training early."""

    def __init__(
        self,
        network: CaserNetwork,
        batches: Batches,
        config: CaserConfig,
        cluster: Cluster,
        lazy: bool,
        observe: Callable[[], dict[str, float]] = dict,
    ) -> None:
        self._network, self._batches, self._config = network, batches, config
        self._cluster, self._observe = cluster, observe
        weights = {name: weight.value for name, weight in network.named_weights().items()}
        self._adam = Adam(
            weights, config.learning_rate, config.l2, set(network.table_weights() if lazy else ())
        )
        self._masks = tf.Variable(batches.masks(0), trainable=False)
        self.steps = cluster.compile(self._steps, jit_compile=True)

    def _loss(self, rows: Tensors, batch: Tensors) -> tf.Tensor:
        """This worker's share of the loss, from the rows of the tables that the batch reads."""
        size, T = batch["targets"].shape
        own = self._cluster.share(np.arange(size + 1))
        shapes = {"user_embeddings": [size, -1], "item_embeddings": [size, self._config.L, -1]}
        inputs = {name: tf.reshape(rows[name], shape)[own] for name, shape in shapes.items() if name in rows}
        keep = tf.gather(self._masks, batch["masks"][own]) if "masks" in batch else None
        query = self._network.query(inputs, keep)

        def scores(W2: tf.Tensor, b2: tf.Tensor) -> tf.Tensor:
            W2, b2 = tf.reshape(W2, [size, -1, W2.shape[1]])[own], tf.reshape(b2, [size, -1])[own]
            return tf.reduce_sum(W2 * query[:, None], axis=2) + b2

        if self._config.loss == "sigmoid":
            positive, negative = tf.split(scores(rows["W2"], rows["b2"]), [T, -1], axis=1)
            missed = _mean(tf.nn.softplus(-positive), batch["targets"], own)
            return missed + _mean(tf.nn.softplus(negative), batch["negatives"], own)
        (W2, shared_W2), (b2, shared_b2) = (tf.split(rows[name], [size * T, -1]) for name in ("W2", "b2"))
        # A target's rivals are the unseen items. Divided by its chance, a sampled one stands for the rest.
        negative = tf.matmul(query, shared_W2, transpose_b=True) + (shared_b2[:, 0] - batch["log_chance"])
        rivals = tf.reduce_logsumexp(tf.where(batch["unseen"][own], negative, -1e9), axis=1, keepdims=True)
        return _mean(tf.nn.softplus(rivals - scores(W2, b2)), batch["targets"], own)

    def gradients(self, batch: Tensors) -> tuple[tf.Tensor, Tensors, Tensors]:
        """The loss, its gradients, and which rows of each table these are for."""
        scored = [batch["targets"], batch["negatives"]]
        scored = (
            tf.concat(scored, 1)
            if self._config.loss == "sigmoid"
            else tf.concat([tf.reshape(scored[0], [-1]), scored[1]], 0)
        )
        read = {
            "user_embeddings": batch["users"],
            "item_embeddings": batch["sequences"],
            "W2": scored,
            "b2": scored,
        }
        tables, dense = self._network.table_weights(), self._network.dense_weights()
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
        self._masks.assign(self._batches.masks(number))
        chunks, total, n_steps = self._batches.epoch(number), 0.0, 0

        def draw() -> tuple[int, Chunk] | None:
            drawn = next(chunks, None)
            return drawn and (drawn[0], tf.nest.map_structure(tf.constant, drawn[1]))

        with ThreadPoolExecutor(1) as host:
            following = host.submit(draw)
            while drawn := following.result():
                following = host.submit(draw)
                total, n_steps = (
                    total + float(self.steps(tf.constant(drawn[0]), drawn[1])),
                    n_steps + drawn[0],
                )
        if not math.isfinite(total) or total / n_steps > 1e3:
            raise TrainingError(
                f"training diverged: the loss is {total / n_steps:.3g}; lower --learning_rate"
            )
        return {"loss": total / n_steps, **self._observe()}

    def is_done(self, curve: Curve) -> bool:
        return "validation_map" in curve[-1] and len(curve) - best_epochs(curve) >= self._config.patience

    def state(self) -> dict[str, Any]:
        return {name: np.asarray(variable.numpy()) for name, variable in self._adam.variables().items()}

    def restore(self, state: dict[str, Any]) -> None:
        for name, variable in self._adam.variables().items():
            variable.assign(state[name])
