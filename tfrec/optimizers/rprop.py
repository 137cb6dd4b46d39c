"""RProp without backtracking (Riedmiller and Braun, 1993), as the AutoRec paper trains."""

from typing import Any

import tensorflow as tf

from tfrec.errors import TrainingError
from tfrec.optimizers.base import VECTOR, Minimizer, Objective, Point

_GROW, _SHRINK = 1.2, 0.5
_SMALLEST, _FIRST, _LARGEST = 1e-6, 1e-3, 1.0


@tf.function(input_signature=[VECTOR] * 3, autograph=False, jit_compile=True)
def _step(x: tf.Tensor, gradient: tf.Tensor, last: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """`last` holds each weight's step size, with the sign of its last gradient."""
    agreement = tf.sign(gradient) * last
    factor = tf.where(agreement > 0, _GROW, tf.where(agreement < 0, _SHRINK, 1.0))
    size = tf.where(last == 0, _FIRST, tf.clip_by_value(tf.abs(last) * factor, _SMALLEST, _LARGEST))
    step = tf.sign(gradient) * size
    return x - step, tf.where(gradient == 0, last, step)


class RProp(Minimizer):
    """Each weight has its own step, which grows while its gradient keeps its sign."""

    def __init__(self, objective: Objective, corrections: int = 10) -> None:
        super().__init__(objective, corrections)
        self.restore({})

    def state(self) -> dict[str, Any]:
        return {} if self._last is None else {"last": self._last.numpy(), "first_loss": self._first_loss}

    def restore(self, state: dict[str, Any]) -> None:
        self._last = tf.constant(state["last"]) if state else None
        self._first_loss = state.get("first_loss", 0.0)

    def _run(self, iterations: int) -> Point:
        if self._last is None:
            self._last, self._first_loss = tf.zeros_like(self.point.x), self.point.loss
        for _ in range(iterations):
            x, self._last = _step(self.point.x, self.point.gradient, self._last)
            self.point = self.objective(x)
        self.iterations += iterations
        if self.point.loss > 100 * abs(self._first_loss):
            raise TrainingError(
                f"training diverged: the loss rose to {self.point.loss:.3g}; try --optimizer=lbfgs"
            )
        return self.point
