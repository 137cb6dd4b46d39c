"""`tf.contrib.opt.ScipyOptimizerInterface`, with which the GLocal-K notebook trains."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import tensorflow as tf

from tfrec.errors import InputError
from tfrec.optimizers.minimizing import Minimization, Result

_SCIPY_DEFAULTS = {"maxiter": 15000, "maxcor": 10, "disp": False}


class ScipyOptimizerInterface:
    """Runs SciPy's L-BFGS-B afresh at each `minimize()`, as an epoch of the notebook does.

    Args:
        loss: A function without arguments, in place of TensorFlow 1's loss tensor. It is traced here,
            in the `scope` that is open now.
        var_list: The variables to train. Unset: all trainable ones that the loss reads.
        method: Only "L-BFGS-B".
        options: `maxiter` and `maxcor`, as in SciPy. `disp` is accepted, and prints nothing.
    """

    def __init__(
        self,
        loss: Callable[[], tf.Tensor],
        var_list: Iterable[Any] | None = None,
        *,
        method: str = "L-BFGS-B",
        options: Mapping[str, Any] | None = None,
    ) -> None:
        if not callable(loss):
            raise InputError("give a function that computes the loss, since TensorFlow 2 has no sessions")
        if method.upper() != "L-BFGS-B":
            raise InputError(f"the method must be L-BFGS-B, not {method!r}")
        self._options = _SCIPY_DEFAULTS | dict(options or {})
        if unknown := self._options.keys() - _SCIPY_DEFAULTS.keys():
            raise InputError(f"the options are {', '.join(_SCIPY_DEFAULTS)}, not {min(unknown)!r}")
        with tf.GradientTape() as tape:
            loss()
        self._minimization = Minimization(loss, tape.watched_variables() if var_list is None else var_list)

    def minimize(self) -> Result:
        """Take up to `maxiter` steps, and leave the result in the variables."""
        return self._minimization.run("scipy", self._options["maxiter"], self._options["maxcor"])
