import pkgutil

import numpy as np
import pytest
import tensorflow as tf

import tfrec
from tests.support import assert_close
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


def test_rprop_grows_its_step_by_a_fifth():
    assert_close(minimize("rprop", bowl, 3).x, np.full(12, 1e-3 * (1 + 1.2 + 1.44)))
