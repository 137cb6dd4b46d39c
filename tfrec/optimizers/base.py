"""What a minimiser is given, and what it promises."""

import abc
import functools
import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf

from tfrec.errors import TrainingError

# A float32 sum of many terms is noisy in about its last two digits.
_RESOLUTION = 1e-5


class Point(NamedTuple):
    """A float32 vector, and what the objective gave there."""

    x: tf.Tensor
    loss: float
    gradient: tf.Tensor
    extra: Any = None


class Objective:
    """Wraps `function(x) -> (loss, gradient, extra)`, and keeps the loss of every evaluation."""

    def __init__(self, function: Callable[[tf.Tensor], tuple[tf.Tensor, tf.Tensor, Any]]) -> None:
        self.function = function
        self.losses: list[float] = []

    def __call__(self, x: tf.Tensor) -> Point:
        loss, gradient, extra = self.function(x)
        self.losses.append(float(loss))
        return Point(x, self.losses[-1], gradient, extra)


VECTOR = tf.TensorSpec([None])


@tf.function(input_signature=[VECTOR] * 2, autograph=False, jit_compile=True)
def _dot(a: tf.Tensor, b: tf.Tensor) -> tf.Tensor:
    # Summed as a tree. A matrix product's running sum loses three digits, enough to change the steps.
    return tf.reduce_sum(a * b)


def dot(a: tf.Tensor, b: tf.Tensor) -> float:
    """The inner product of two vectors."""
    return float(_dot(a, b))


@functools.cache
def _dots_graph(count: int) -> Callable[..., tf.Tensor]:
    graph = tf.function(lambda a, *others: tf.stack([_dot(a, b) for b in others]), autograph=False)
    return graph.get_concrete_function(*[VECTOR] * (count + 1))


def dots(a: tf.Tensor, others: Sequence[tf.Tensor]) -> np.ndarray:
    """The inner products in one call, since for short vectors, a call costs more than its work."""
    return np.asarray(_dots_graph(len(others))(a, *others), np.float64)


class Minimizer(abc.ABC):
    """Moves its `point` downhill, some iterations at a time. `corrections` is L-BFGS's memory.

    It holds the point itself, so that no caller keeps the vectors of an earlier one in memory.
    """

    point: Point

    def __init__(self, objective: Objective, corrections: int = 10) -> None:
        self.objective, self.corrections = objective, corrections
        self.iterations = 0  # the steps taken so far

    def minimize(self, iterations: int) -> None:
        """Take `iterations` steps, or fewer to a minimum. Raises `TrainingError` on a failure."""
        self._finite(self.point)
        self.point = self._finite(self._run(iterations))

    @abc.abstractmethod
    def _run(self, iterations: int) -> Point: ...

    def state(self) -> dict[str, Any]:
        """What carries over from one call of `minimize` to the next."""
        return {}

    def restore(self, state: dict[str, Any]) -> None:  # noqa: B027
        """Go on from `state`; start afresh if it is empty."""

    @staticmethod
    def _finite(point: Point) -> Point:
        if not math.isfinite(point.loss + float(tf.reduce_sum(point.gradient))):
            raise TrainingError(
                "training diverged: the loss or its gradient is not finite; try milder settings"
            )
        return point

    def _stalled(self, point: Point) -> Point:
        """After a failed line search: `point` if float32 can show no better one downhill, else an error."""
        slope = dot(self._finite(point).gradient, point.gradient)
        if slope == 0:
            return point
        # The step that should gain a visible amount: at a minimum, it overshoots and the slope turns.
        step = 10 * _RESOLUTION * max(abs(point.loss), 1) / slope
        if dot(self.objective(point.x - step * point.gradient).gradient, point.gradient) <= 0:
            return point
        raise TrainingError(
            f"the line search failed at loss {point.loss:.6g}, which is not a minimum; "
            "try another --optimizer or --seed"
        )
