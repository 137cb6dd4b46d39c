"""Training by Adam, an epoch in a few compiled loops."""

import abc
import math
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from tfrec.errors import TrainingError
from tfrec.models.caser.loss import Chunk, Tensors
from tfrec.optimizers.adam import Adam
from tfrec.training.cluster import Cluster
from tfrec.training.monitor import Curve

# XLA keeps what it has compiled until the process ends. So the graphs hold no variables of their own, and
# fits of the same form share one.
_GRAPHS: dict[tuple[Any, ...], Callable[..., tf.Tensor]] = {}


class StepTrainer(abc.ABC):
    """Trains the weights of `adam`, which have the names and shapes of the network's.

    `batches` has the `loss`, each `epoch`'s chunks of steps, and the pools of dropout `masks` that they
    pick from. A subclass says what a batch reads, and how the loss follows from that.
    """

    def __init__(self, network: Any, batches: Any, adam: Adam, cluster: Cluster) -> None:
        self.network, self.batches, self._adam, self._cluster = network, batches, adam, cluster

    @abc.abstractmethod
    def _places(self, batch: Tensors) -> Tensors:
        """For each of the network's tables, the numbers of the rows that the batch reads."""

    @abc.abstractmethod
    def _loss(self, rows: Tensors, keep: Tensors, batch: Tensors) -> tf.Tensor:
        """This worker's share of the loss, from those rows and the batch's dropout masks."""

    def gradients(
        self, batch: Tensors, masks: Tensors, adam: Adam | None = None
    ) -> tuple[tf.Tensor, Tensors, Tensors]:
        """The loss, its gradients, and which rows of each table these are for."""
        weights, layer_weights = (adam or self._adam).weights(), self.network.dense_weights()
        places = self._places(batch)
        rows = {name: tf.gather(weights[name], numbers) for name, numbers in places.items()}
        sources = rows | {name: weights[name].read_value() for name in layer_weights}
        keep = {name: tf.gather(pool, batch[name]) for name, pool in masks.items()}
        with tf.GradientTape() as tape:
            tape.watch(sources)
            with keras.StatelessScope([(weight, sources[name]) for name, weight in layer_weights.items()]):
                loss = self._loss(rows, keep, batch)
        gradients = tf.nest.map_structure(tf.convert_to_tensor, tape.gradient(loss, sources))
        loss, gradients = self._cluster.sum([loss, gradients])
        return loss, gradients, places

    def _loop(self, n: tf.Tensor, chunk: Tensors, masks: Tensors, adam: Adam) -> tf.Tensor:
        def step(batch: Tensors) -> tf.Tensor:
            loss, gradients, rows = self.gradients(batch, masks, adam)
            adam.apply(gradients, rows)
            return loss

        def body(done: tf.Tensor, total: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
            return done + 1, total + self._cluster.run(step, {name: a[done] for name, a in chunk.items()})

        return tf.while_loop(lambda done, _: done < n, body, (0, 0.0), parallel_iterations=1)[1]

    def _form(self, arguments: tuple[Any, ...]) -> tuple[Any, ...]:
        """All that the graph of `_loop` depends on."""
        shapes = tf.nest.map_structure(lambda array: (array.dtype, array.shape), arguments)
        layers = [(type(layer).call, getattr(layer, "activation", None)) for layer in self.network.layers]
        return type(self), type(self.batches.loss), self._cluster, repr(shapes), *layers

    def steps(self, n: int, chunk: Tensors, masks: Tensors) -> float:
        """Take the first `n` steps of `chunk`, and return the sum of their losses."""
        arguments = tf.constant(n), chunk, masks, self._adam
        if (form := self._form(arguments)) not in _GRAPHS:
            graph: Any = self._cluster.compile(self._loop, jit_compile=True)
            _GRAPHS[form] = graph.get_concrete_function(*arguments)
        return float(_GRAPHS[form](*arguments))

    def epoch(self, number: int) -> dict[str, float]:
        masks = tf.nest.map_structure(tf.constant, self.batches.masks(number, self.network))
        chunks, total, n_steps = self.batches.epoch(number), 0.0, 0

        def draw() -> tuple[int, Chunk] | None:
            drawn = next(chunks, None)
            return drawn and (drawn[0], tf.nest.map_structure(tf.constant, drawn[1]))

        with ThreadPoolExecutor(1) as host:
            following = host.submit(draw)
            while drawn := following.result():
                following = host.submit(draw)
                total += self.steps(*drawn, masks)
                n_steps += drawn[0]
        if not math.isfinite(total) or total / n_steps > 1e3:
            raise TrainingError(
                f"training diverged: the loss is {total / n_steps:.3g}; lower --learning_rate"
            )
        return {"loss": total / n_steps}

    def is_done(self, curve: Curve) -> bool:
        return False

    def _variables(self) -> dict[str, tf.Variable]:
        """All that the next epoch depends on."""
        return self._adam.variables()

    def state(self) -> dict[str, Any]:
        return {name: np.asarray(variable.numpy()) for name, variable in self._variables().items()}

    def restore(self, state: dict[str, Any]) -> None:
        for name, variable in self._variables().items():
            variable.assign(state[name])
