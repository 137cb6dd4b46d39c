"""Full-batch training of any Keras or TensorFlow variables."""

import dataclasses
import numbers
import pkgutil
from collections.abc import Callable, Iterable

import keras
import tensorflow as tf

from tfrec.errors import InputError
from tfrec.optimizers.base import Minimizer, Objective
from tfrec.optimizers.methods import METHODS
from tfrec.optimizers.variables import assign, flatten, loss_and_gradient
from tfrec.precision import full_precision


@dataclasses.dataclass(frozen=True)
class Result:
    """What `minimize` did.

    Attributes:
        loss: The loss at the values that the variables now hold.
        iterations: The steps taken. They are fewer than `maxiter` where a minimum was reached.
        losses: The loss at each evaluation, from the start. With "tfp", only the first and the last.
    """

    loss: float
    iterations: int
    losses: tuple[float, ...]


def new_minimizer(method: str, objective: Objective, corrections: int) -> Minimizer:
    """The minimiser that `method` names."""
    if method not in METHODS:
        raise InputError(f"method must be one of {', '.join(METHODS)}, not {method!r}")
    return pkgutil.resolve_name(METHODS[method])(objective, corrections)


class Minimization:
    """A loss and its variables, traced once and then minimised as often as wanted."""

    def __init__(
        self, loss_fn: Callable[[], tf.Tensor], variables: Iterable[keras.Variable | tf.Variable]
    ) -> None:
        self._variables = list({id(variable): variable for variable in variables}.values())
        if not self._variables:
            raise InputError("there are no variables to train; build the model first, by calling it once")
        # Only the user's function is converted, so that it may hold Python's `if` and `for`.
        traced = tf.function(lambda: loss_fn())
        graph = tf.function(
            lambda x: loss_and_gradient(lambda: (traced(), ()), self._variables, x), autograph=False
        )
        self._function = graph.get_concrete_function(flatten(self._variables))

    @full_precision()
    def run(self, method: str, maxiter: int, corrections: int) -> Result:
        """Start afresh from the variables' values. After an error, they hold those again."""
        for name, value in (("maxiter", maxiter), ("corrections", corrections)):
            if not isinstance(value, numbers.Integral) or value < 1:
                raise InputError(f"{name} must be a whole number of at least 1, not {value!r}")
        objective, x = Objective(self._function), flatten(self._variables)
        minimizer = new_minimizer(method, objective, corrections)
        try:
            minimizer.point = objective(x)
            minimizer.minimize(maxiter)
            x = minimizer.point.x
        finally:
            assign(self._variables, x)
        return Result(minimizer.point.loss, minimizer.iterations, tuple(objective.losses))


def minimize(
    loss_fn: Callable[[], tf.Tensor],
    variables: Iterable[keras.Variable | tf.Variable],
    method: str = "lbfgs",
    maxiter: int = 50,
    corrections: int = 10,
) -> Result:
    """Move `variables` toward a minimum of `loss_fn()`, with the minimisers that train tfrec's own models.

    Args:
        loss_fn: Takes no argument and returns one number, the same each time for the same variables. It is
            traced as a `tf.function`. Add `sum(model.losses)` to it to count the layers' penalties.
        variables: Keras or TensorFlow variables, such as `model.trainable_variables`. The minimisers work
            in float32.
        method: "lbfgs" is native, and takes the steps of "scipy", which is SciPy's L-BFGS-B. "tfp" is
            TensorFlow Probability's L-BFGS, and "rprop" is RProp.
        maxiter: The most iterations to take.
        corrections: How many steps L-BFGS remembers.

    Raises:
        TrainingError: The loss diverged, or no lower point was found. The variables are left as they were.

    Example:
        >>> x = keras.Variable([0.0, 0.0])
        >>> result = minimize(lambda: tf.reduce_sum((x - 3) ** 2), [x])
        >>> x.numpy().round(3).tolist()
        [3.0, 3.0]
    """
    return Minimization(loss_fn, variables).run(method, maxiter, corrections)
