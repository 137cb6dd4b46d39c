import pkgutil

import keras
import numpy as np
import pytest
import scipy.optimize
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st

import tfrec
from tests.support import assert_close
from tfrec.optimizers import line_search
from tfrec.optimizers.base import Objective
from tfrec.optimizers.methods import METHODS

CURVATURE = tf.constant(np.linspace(1, 30, 12), tf.float32)


def bowl(x):
    return 100 + tf.reduce_sum(CURVATURE * (x - 1) ** 2), 2 * CURVATURE * (x - 1), tf.zeros([])


def minimize(name, function, iterations):
    objective = Objective(tf.function(function))
    minimizer = pkgutil.resolve_name(METHODS[name])(objective)
    minimizer.point = objective(tf.zeros(12))
    minimizer.minimize(iterations)
    return minimizer.point


@pytest.mark.parametrize("name", METHODS)
def test_it_finds_the_minimum_and_stalls_there_without_an_error(name):
    assert_close(minimize(name, bowl, 200).x, np.ones(12), 1e-2)


@pytest.mark.parametrize("name", ["lbfgs", "scipy", "tfp"])
def test_a_failed_line_search_is_an_error(name):
    with pytest.raises(tfrec.TrainingError):
        minimize(name, lambda x: (bowl(x)[0], -bowl(x)[1], tf.zeros([])), 5)


@pytest.mark.parametrize("name", METHODS)
def test_divergence_is_an_error(name):
    with pytest.raises(tfrec.TrainingError, match="diverged"):
        minimize(name, lambda x: (bowl(x)[0] * np.nan, x, x), 5)


def test_the_native_lbfgs_takes_scipys_steps_beyond_its_memory():
    assert_close(minimize("lbfgs", bowl, 14).x, minimize("scipy", bowl, 14).x, 1e-4)


@given(st.integers(0, 10**6))
def test_the_line_search_tries_the_steps_that_scipy_tries(seed):
    rng = np.random.default_rng(seed)
    for _ in range(20):
        centre, height, pace = 10 ** rng.uniform([-3, -3, -1], [3, 1, 1])

        def wavy(x, tried, centre=centre, height=height, pace=pace):
            tried.append(x := np.sum(x))
            phase = pace * x / centre
            loss = (x / centre - 1) ** 4 - height * np.sin(phase)
            return loss, (4 * (x / centre - 1) ** 3 - height * pace * np.cos(phase)) / centre

        ours, theirs = [], []
        line_search.search(lambda x, tried=ours: wavy(x, tried), *wavy(0.0, ours), 1.0)
        scipy.optimize.minimize(wavy, [0.0], (theirs,), "L-BFGS-B", jac=True, options={"maxiter": 1})
        np.testing.assert_allclose(list(dict.fromkeys(ours)), list(dict.fromkeys(theirs)), 1e-6)


def test_rprop_grows_its_step_by_a_fifth():
    assert_close(minimize("rprop", bowl, 3).x, np.full(12, 1e-3 * (1 + 1.2 + 1.44)))


@pytest.mark.parametrize("method", METHODS)
def test_minimize_trains_anyones_variables(method):
    table, unused = keras.layers.Embedding(4, 1), keras.Variable([7.0])
    table.build()
    shift, wanted = tf.Variable(0.0, dtype=tf.float64), tf.constant([1.0, -2.0, 3.0])

    def loss():
        error = tf.reduce_sum((table(tf.range(3))[:, 0] - wanted) ** 2)
        if error > 1e6:  # Python's own control flow, on a tensor
            error = 0 * error
        return error + tf.cast(shift - 2, tf.float32) ** 2

    result = tfrec.optimizers.minimize(loss, [*table.trainable_variables, shift, unused], method, maxiter=150)
    assert_close([*table.get_weights()[0][:3, 0], shift, *unused.numpy()], [1, -2, 3, 2, 7], 1e-3)
    assert result.loss == pytest.approx(float(loss()), abs=1e-6) and result.loss < result.losses[0]
    assert 0 < result.iterations <= 150


def test_minimize_names_a_mistake_and_leaves_the_variables_as_they_were():
    x = keras.Variable([1.0, 1.0])
    for loss, variables, message in (
        (lambda: x * x, [x], "one number"),
        (lambda: tf.constant(1.0), [x], "does not depend"),
        (lambda: tf.reduce_sum(x), [], "no variables"),
    ):
        with pytest.raises(tfrec.InputError, match=message):
            tfrec.optimizers.minimize(loss, variables)
    with pytest.raises(tfrec.TrainingError):
        tfrec.optimizers.minimize(lambda: tf.reduce_sum(tf.sqrt(x - 0.9)), [x], "rprop")
    assert x.numpy().tolist() == [1, 1]
