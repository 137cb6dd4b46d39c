"""PyTorch's Adam, for dense weights and for tables of which a step reads a few rows."""

from typing import NamedTuple, Self

import tensorflow as tf

_BETA_1, _BETA_2, _EPSILON = 0.9, 0.999, 1e-8


class Adam(NamedTuple):
    """Unlike Keras's, it adds epsilon after bias correction, and `l2` times the weight to the gradient.

    It is a tuple of variables, so that a graph can take it as an argument and serve many fits.
    """

    learning_rate: tf.Variable
    l2: tf.Variable
    steps: tf.Variable
    state: dict[str, tuple[tf.Variable, tf.Variable, tf.Variable]]  # each weight and its two moments
    slots: dict[str, tf.Variable]  # a scratch number for each row of the lazy tables

    @classmethod
    def start(cls, weights: dict[str, tf.Variable], learning_rate: float, l2: float, lazy: set[str]) -> Self:
        """Before the first step. The `lazy` tables move only in the rows that a step has read."""
        state = {
            name: (weight, tf.Variable(tf.zeros_like(weight)), tf.Variable(tf.zeros_like(weight)))
            for name, weight in weights.items()
        }
        # A GPU keeps int32 variables on the host, where a compiled step cannot reach them.
        slots = {name: tf.Variable(tf.zeros(weights[name].shape[0], tf.int64)) for name in sorted(lazy)}
        step_size, penalty = tf.Variable(learning_rate, dtype=tf.float32), tf.Variable(l2, dtype=tf.float32)
        return cls(step_size, penalty, tf.Variable(0, dtype=tf.int64), state, slots)

    def weights(self) -> dict[str, tf.Variable]:
        """The variables that it trains."""
        return {name: state[0] for name, state in self.state.items()}

    def variables(self) -> dict[str, tf.Variable]:
        """The weights, and all that the next step depends on."""
        return {"steps": self.steps} | {
            f"{name}/{part}": variable
            for name, state in self.state.items()
            for part, variable in enumerate(state)
        }

    def apply(self, gradients: dict[str, tf.Tensor], rows: dict[str, tf.Tensor]) -> None:
        """One step. A table's gradient has a row for each of its `rows`, which may repeat."""
        steps = tf.cast(self.steps.assign_add(1), tf.float64)
        first, second = (tf.cast(1 / (1 - beta**steps), tf.float32) for beta in (_BETA_1, _BETA_2))

        def moved(gradient: tf.Tensor, weight: tf.Tensor, m: tf.Tensor, v: tf.Tensor) -> list[tf.Tensor]:
            gradient += self.l2 * weight
            m, v = m + (1 - _BETA_1) * (gradient - m), v + (1 - _BETA_2) * (gradient * gradient - v)
            return [weight - self.learning_rate * first * m / (tf.sqrt(v * second) + _EPSILON), m, v]

        for name, gradient in gradients.items():
            state = self.state[name]
            if name in self.slots:
                # The repeats of a row agree on one of their places, and sum their gradients there.
                at, slots, n = rows[name][:, None], self.slots[name], rows[name].shape[0]
                slots.scatter_nd_update(at, tf.range(n, dtype=tf.int64))
                place = tf.gather(slots, rows[name])
                gradient = tf.gather(tf.math.unsorted_segment_sum(gradient, place, n), place)
                values = moved(gradient, *(tf.gather(variable, rows[name]) for variable in state))
                for variable, value in zip(state, values, strict=True):
                    variable.scatter_nd_update(at, value)
                continue
            if name in rows:
                gradient = tf.math.unsorted_segment_sum(gradient, rows[name], state[0].shape[0])
            for variable, value in zip(state, moved(gradient, *state), strict=True):
                variable.assign(value)
