"""SciPy's L-BFGS-B, as the GLocal-K notebook and AutoRec's authors call it."""

import numpy as np
import tensorflow as tf
from scipy import optimize

from tfrec.optimizers.base import Minimizer, Point

_ABNORMAL = 2


class ScipyLBFGS(Minimizer):
    """SciPy holds a float64 vector, cast to float32 for each evaluation. Every call starts afresh."""

    def _run(self, iterations: int) -> Point:
        latest = start = self.point

        def point_at(vector: np.ndarray) -> Point:
            nonlocal latest
            x = vector.astype(np.float32)
            if not np.array_equal(x, latest.x):
                latest = self.objective(tf.constant(x))
            return latest

        def loss_and_gradient(vector: np.ndarray) -> tuple[float, np.ndarray]:
            point = point_at(vector)
            return point.loss, np.asarray(point.gradient, np.float64)

        options = {"maxiter": iterations, "maxcor": self.corrections}
        first = np.asarray(start.x, np.float64)
        result = optimize.minimize(loss_and_gradient, first, jac=True, method="L-BFGS-B", options=options)
        point = point_at(result.x)
        self.iterations += result.nit
        return self._stalled(point) if result.status == _ABNORMAL or point.loss >= start.loss else point
