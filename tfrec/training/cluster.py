"""The workers of a run: one process, or those that `TF_CONFIG` names.

Every worker holds all the data and all the weights, computes its share of the loss, and takes the same step
from the summed gradient. So the weights stay equal without being sent.
"""

import contextlib
import functools
import json
import logging
import os
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import tensorflow as tf

from tfrec.errors import InputError, TrainingError

_ROLES = ("chief", "worker")
_log = logging.getLogger(__name__)


class Cluster:
    """This worker's `rank` among `size`. With no strategy, every method is the plain one-process form."""

    def __init__(self, strategy: tf.distribute.Strategy | None = None) -> None:
        self._strategy = strategy
        self.size = strategy.num_replicas_in_sync if strategy else 1
        self.rank = 0
        # Outside a graph, a sum that fails leaves a thread pool behind, which prints a traceback at exit.
        self._total = self.compile(lambda tensor: self.run(lambda: self.sum(tf.identity(tensor))))
        if strategy:
            rank = strategy.run(lambda: tf.distribute.get_replica_context().replica_id_in_sync_group)
            self.rank = int(strategy.experimental_local_results(rank)[0])

    @property
    def is_chief(self) -> bool:
        """Only the chief writes files."""
        return self.rank == 0

    def share(self, work: np.ndarray) -> slice:
        """This worker's rows; `work` is their cumulative cost, from 0."""
        cuts = [
            0,
            *np.searchsorted(work, np.arange(1, self.size) * work[-1] / self.size).tolist(),
            len(work) - 1,
        ]
        return slice(cuts[self.rank], cuts[self.rank + 1])

    def sum(self, tensors: Any) -> Any:
        """Inside `run`: the sum over workers, with a gradient."""
        return tf.distribute.get_replica_context().all_reduce("sum", tensors) if self._strategy else tensors

    def run(self, body: Callable[..., Any], *inputs: Any) -> Any:
        """Call `body`, which may use `sum`, on every worker in step."""
        return self._strategy.run(body, inputs) if self._strategy else body(*inputs)

    def compile(self, body: Callable[..., Any], jit_compile: bool = False) -> Callable[..., Any]:
        """`body` as a graph. XLA cannot compile the sums between CPU workers."""
        return tf.function(body, autograph=False, jit_compile=jit_compile and self._strategy is None)

    def total(self, array: np.ndarray) -> np.ndarray:
        """Outside a graph: the sum over workers."""
        return self._total(tf.constant(array)).numpy() if self._strategy else array

    def require_same(self, number: int, problem: str) -> None:
        """Refuse to go on unless all workers hold the same `number`."""
        if np.ptp(self.total(np.eye(self.size, dtype=np.int64)[self.rank] * number)):
            raise InputError(problem)

    @contextlib.contextmanager
    def guard(self) -> Iterator[None]:
        """Turn the loss of a worker into an error that says what to do."""
        try:
            yield
        except tf.errors.OpError as error:
            if self._strategy is None:
                raise
            raise TrainingError(
                f"lost contact with another worker ({type(error).__name__}). "
                "Start all workers again with --resume=RUN_DIR."
            ) from error


def _peers(config: dict[str, Any]) -> list[str]:
    """The other workers that `config` names, each as its role, its number and its address."""
    jobs, task = config.get("cluster", {}), config.get("task", {})
    # The workers need nothing from an evaluator, so it is enough that it is refused itself.
    for role in (task.get("type", "worker"), *jobs.keys() - {"evaluator"}):
        if role not in _ROLES:
            raise ValueError(f"tfrec has no task of type {role!r}; make every task a chief or a worker")
    addresses = {(role, index): one for role in _ROLES for index, one in enumerate(jobs.get(role, []))}
    own = (task.get("type"), int(task.get("index", 0)))
    if not addresses or (len(addresses) == 1 and not task):
        return []
    if own not in addresses:
        raise ValueError(f'its "task" must give the type and index of a member of its "cluster", not {task}')
    return [f"{role} {index} at {one}" for (role, index), one in addresses.items() if (role, index) != own]


@functools.cache
def from_environment() -> Cluster:
    """The cluster that `TF_CONFIG` describes. It must be joined before any other TensorFlow op runs."""
    try:
        peers = _peers(json.loads(os.environ.get("TF_CONFIG") or "{}"))
        if not peers:
            return Cluster()
        if len(tf.config.get_visible_devices("GPU")) > 1:
            raise InputError("a worker takes one GPU: start one for each, and set CUDA_VISIBLE_DEVICES")
        _log.info("TF_CONFIG: waiting for %s", ", ".join(peers))
        cluster = Cluster(tf.distribute.MultiWorkerMirroredStrategy())
    except (ValueError, TypeError, AttributeError, RuntimeError, tf.errors.OpError) as error:
        raise InputError(f"cannot join the workers in TF_CONFIG: {error}") from None
    _log.info("TF_CONFIG: all %d workers have joined", cluster.size)
    return cluster
