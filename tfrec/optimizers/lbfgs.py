"""L-BFGS in float32 on TensorFlow ops, taking the steps that SciPy's L-BFGS-B takes without bounds."""

import functools
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf
from scipy.linalg import solve_triangular

from tfrec.optimizers import line_search
from tfrec.optimizers.base import VECTOR, Minimizer, Objective, Point, dot, dots

_EPSILON = np.finfo(np.float64).eps
_TERMS = 11


@functools.cache
def _combination_graph(count: int) -> Callable[..., tf.Tensor]:
    def combine(weights: tf.Tensor, *vectors: tf.Tensor) -> tf.Tensor:
        return sum(weights[place] * vector for place, vector in enumerate(vectors))

    graph = tf.function(combine, autograph=False, jit_compile=True)
    return graph.get_concrete_function(tf.TensorSpec([count]), *[VECTOR] * count)


def _combination(weights: Any, vectors: list[tf.Tensor]) -> tf.Tensor:
    return _combination_graph(len(vectors))(tf.constant(weights, tf.float32), *vectors)


class _Step(NamedTuple):
    s: tf.Tensor
    sy: float
    gradient_before: tf.Tensor


class LBFGS(Minimizer):
    """Uses the compact form of Byrd, Nocedal and Schnabel (1994).

    That reads the stored steps S and gradient changes Y twice an iteration, and leaves the rest to small
    float64 matrices.
    """

    def __init__(self, objective: Objective, corrections: int = 10) -> None:
        super().__init__(objective, corrections)
        self.restore({})

    def state(self) -> dict[str, Any]:
        self._remember()
        vectors = {f"vector{place}": vector.numpy() for place, vector in enumerate(self._pairs)}
        return vectors | {"sy": self._sy, "yy": self._yy, "along": self._along}

    def restore(self, state: dict[str, Any]) -> None:
        self._step: _Step | None = None  # not worked in yet, since a restart would waste that
        # The upper triangle of S'Y, and Y'Y.
        self._sy, self._yy = (state.get(name, np.empty((0, 0))) for name in ("sy", "yy"))
        self._along = state.get("along", np.empty((0, 2)))  # each pair's s and y, times the gradient
        # s, y, s, y, ...
        self._pairs = [tf.constant(state[f"vector{place}"]) for place in range(self._along.size)]

    def _direction(self, gradient: tf.Tensor) -> tf.Tensor:
        if not self._pairs:
            return -gradient
        gamma = self._sy[-1, -1] / self._yy[-1, -1]
        alpha = solve_triangular(self._sy, self._along[:, 0])
        rest = np.diag(self._sy) * alpha + gamma * (self._yy @ alpha - self._along[:, 1])
        beta = solve_triangular(self._sy, rest, trans="T")
        weights = np.append(np.stack([-beta, gamma * alpha], axis=1), -gamma)
        # Each length of list is compiled anew, and a vector that is read anyway costs nothing to read again.
        spare = -len(weights) % _TERMS
        return _combination(np.pad(weights, (0, spare)), [*self._pairs, *[gradient] * (1 + spare)])

    def _search(self, direction: tf.Tensor, is_scaled: bool) -> bool:
        """Search along `direction`, and say whether it has moved to a lower point."""
        start = self.point
        slope = dot(start.gradient, direction)
        if not slope < 0:
            return False
        point = start

        def measure(step: float) -> tuple[float, float]:
            nonlocal point
            point = start  # frees the last trial before the next is made
            point = self.objective(_combination([1, step], [start.x, direction]))
            return point.loss, dot(point.gradient, direction)

        last = line_search.search(measure, start.loss, slope, 1.0 if is_scaled else 1 / math.sqrt(-slope))
        if not point.loss < start.loss:
            return False
        self.point, step, rise = point, float(last.step), float(last.slope) - slope
        if rise > _EPSILON:
            self._step = _Step(direction if step == 1 else step * direction, step * rise, start.gradient)
        else:
            self.restore({})
        return True

    def _make_room(self) -> None:
        """Forget the oldest pair of a full memory. Done before the search, this lowers the peak."""
        if len(self._sy) >= self.corrections:
            self._pairs, self._along = self._pairs[2:], self._along[1:]
            self._sy, self._yy = self._sy[1:, 1:], self._yy[1:, 1:]

    def _remember(self) -> None:
        if self._step is None:
            return
        (s, sy, before), self._step = self._step, None
        gradient = self.point.gradient
        y = gradient - before
        self._pairs = [*self._pairs, s, y]
        along = dots(gradient, self._pairs).reshape(-1, 2)
        # y is the change of the gradient, so the older vectors' products with it come free.
        with_y = along[:-1] - self._along
        self._sy, self._yy = (np.pad(matrix, (0, 1)) for matrix in (self._sy, self._yy))
        self._sy[:, -1] = [*with_y[:, 0], sy]
        self._yy[:, -1] = self._yy[-1] = [*with_y[:, 1], dot(y, y)]
        self._along = along

    def _run(self, iterations: int) -> Point:
        while iterations:
            self._remember()
            self.point = self.point._replace(extra=None)  # it may be as large as the vectors
            has_memory, direction = bool(self._pairs), self._direction(self.point.gradient)
            self._make_room()
            if self._search(direction, is_scaled=has_memory):
                iterations -= 1
                self.iterations += 1
            elif has_memory:
                self.restore({})
            else:
                return self.objective(self._stalled(self.point).x)
        return self.point
