"""TensorFlow Probability's L-BFGS, with its Hager-Zhang line search."""

import warnings
from functools import cached_property
from typing import Any

import tensorflow as tf

from tfrec.optimizers.base import Minimizer, Point

with warnings.catch_warnings(action="ignore"):
    from tensorflow_probability import optimizer


class TfpLBFGS(Minimizer):
    """The whole run is one graph. Every call starts afresh."""

    @cached_property
    def _graph(self) -> Any:
        @tf.function(autograph=False)
        def run(x: tf.Tensor, iterations: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
            result = optimizer.lbfgs_minimize(
                lambda x: self.objective.function(x)[:2],
                x,
                num_correction_pairs=self.corrections,
                max_iterations=iterations,
            )
            return result.position, result.num_iterations, result.failed | result.converged

        return run.get_concrete_function(self.point.x, tf.constant(0))

    def _run(self, iterations: int) -> Point:
        x, taken, stopped_early = self._graph(self.point.x, tf.constant(iterations))
        self.iterations += int(taken)
        point = self.objective(x)
        # It raises nothing when its line search fails, and calls any step too small for float32 convergence.
        return self._stalled(point) if stopped_early else point
