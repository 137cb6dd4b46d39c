"""The line search of More and Thuente (ACM TOMS, 1994), with the constants that L-BFGS-B gives it."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

_SUFFICIENT_DECREASE, _CURVATURE = 1e-3, 0.9  # the strong Wolfe conditions
_LONGEST_STEP, _MOST_TRIALS = 1e10, 21
_LEAST_GROWTH, _MOST_GROWTH = 1.1, 4.0  # of the step, until a minimum is enclosed
_SHRINKAGE = 0.66  # that the interval must show in two trials, or it is halved
_NARROWEST = 0.1  # interval, as a share of its far end


class Trial(NamedTuple):
    """The loss and its slope, a `step` along the line."""

    step: float
    loss: float
    slope: float

    def tilted(self, slope: float) -> Trial:
        """As seen from a line of this `slope` through the origin."""
        return Trial(self.step, self.loss - self.step * slope, self.slope - slope)


def _cubic(a: Trial, b: Trial) -> tuple[float, bool]:
    """The minimum of the cubic through both, and whether there is one on the side of `a` away from `b`."""
    theta = 3 * (a.loss - b.loss) / (b.step - a.step) + a.slope + b.slope
    gamma = np.copysign(np.sqrt(max(theta**2 - a.slope * b.slope, 0)), b.step - a.step)
    share = (gamma - a.slope + theta) / (2 * gamma - a.slope + b.slope)
    return a.step + share * (b.step - a.step), share < 0 and gamma != 0


def _quadratic(a: Trial, b: Trial) -> float:
    """The minimum of the parabola with both losses and the slope of `a`."""
    chord = (b.loss - a.loss) / (b.step - a.step)
    return a.step + a.slope / (a.slope - chord) / 2 * (b.step - a.step)


def _secant(a: Trial, b: Trial) -> float:
    """The minimum of the parabola with both slopes."""
    return a.step + a.slope / (a.slope - b.slope) * (b.step - a.step)


def _next_step(best: Trial, other: Trial | None, latest: Trial, low: float, high: float) -> float:
    """The four cases of the paper's section 4. `other` is the interval's far end, once there is one."""

    def distance(step: float) -> float:
        return abs(step - latest.step)

    if latest.loss > best.loss:
        cubic, quadratic = _cubic(best, latest)[0], _quadratic(best, latest)
        return cubic if abs(cubic - best.step) <= abs(quadratic - best.step) else (cubic + quadratic) / 2
    if latest.slope * best.slope < 0:
        return max(_secant(latest, best), _cubic(latest, best)[0], key=distance)
    is_onward = latest.step > best.step
    limit = high if is_onward else low
    if abs(latest.slope) >= abs(best.slope):
        return limit if other is None else _cubic(latest, other)[0]
    cubic, lies_ahead = _cubic(latest, best)
    guesses = _secant(latest, best), cubic if lies_ahead else limit
    if other is None:
        return min(max(max(guesses, key=distance), low), high)
    guess, furthest = min(guesses, key=distance), latest.step + _SHRINKAGE * (other.step - latest.step)
    return min(guess, furthest) if is_onward else max(guess, furthest)


def search(measure: Callable[[float], tuple[float, float]], loss: float, slope: float, step: float) -> Trial:
    """Try steps downhill from a `loss` and `slope`, starting with `step`, and return the last trial.

    `measure(step)` gives the loss and slope there. The last trial may be no better than the start.
    """
    best = Trial(*np.array([0, loss, slope]))  # NumPy's floats give no error where they overflow
    other: Trial | None = None
    least_slope, has_turned = _SUFFICIENT_DECREASE * slope, False
    low, high = 0.0, step + _MOST_GROWTH * step
    widths, is_last = [2 * _LONGEST_STEP, _LONGEST_STEP], False
    for _ in range(_MOST_TRIALS):
        latest = Trial(*np.array([step, *measure(float(step))]))
        has_fallen = latest.loss <= loss + step * least_slope
        is_at_limit = step == _LONGEST_STEP and latest.slope <= least_slope
        if is_last or (has_fallen and (abs(latest.slope) <= -_CURVATURE * slope or is_at_limit)):
            break
        has_turned |= has_fallen and latest.slope >= 0
        # A loss that has fallen, but too little, is judged by how far it lies above the line it had to reach.
        tilt = least_slope if not (has_turned or has_fallen) and latest.loss <= best.loss else 0.0
        seen_best, seen_latest = best.tilted(tilt), latest.tilted(tilt)
        with np.errstate(all="ignore"):
            step = _next_step(seen_best, other and other.tilted(tilt), seen_latest, low, high)
        if seen_latest.loss > seen_best.loss:
            other = latest
        else:
            best, other = latest, best if seen_latest.slope * seen_best.slope < 0 else other
        if other is None:
            low, high = (step + growth * (step - best.step) for growth in (_LEAST_GROWTH, _MOST_GROWTH))
        else:
            low, high = sorted([best.step, other.step])
            if high - low >= _SHRINKAGE * widths[-2]:
                step = (low + high) / 2
            widths.append(high - low)
            if is_last := step <= low or step >= high or high - low <= _NARROWEST * high:
                step = best.step
        if not math.isfinite(step):
            break
        step = min(max(step, 0.0), _LONGEST_STEP)
    return latest
