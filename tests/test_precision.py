"""TF32, which a GPU uses unless it is told otherwise."""

import keras
import pytest
import tensorflow as tf

import tfrec
from tests.support import QUICK, events
from tfrec.precision import full_precision

is_on = tf.config.experimental.tensor_float_32_execution_enabled


@pytest.fixture(params=[True, False])
def callers_setting(request):
    before = is_on()
    tf.config.experimental.enable_tensor_float_32_execution(request.param)
    yield request.param
    tf.config.experimental.enable_tensor_float_32_execution(before)


def test_fits_and_lists_run_without_it_and_leave_the_setting_alone(callers_setting, monkeypatch):
    seen, run = [], tf.types.experimental.ConcreteFunction.__subclasses__()[0]
    call, matmul = run.__call__, tf.linalg.matmul
    monkeypatch.setattr(run, "__call__", lambda *arguments: seen.append(is_on()) or call(*arguments))
    monkeypatch.setattr(tf.linalg, "matmul", lambda *a, **k: seen.append(is_on()) or matmul(*a, **k))
    model, x = tfrec.EASER(**QUICK["easer"]), keras.Variable(1.0)

    def loss():
        return x * x

    for work in (lambda: model.fit(events()), model.recommend, lambda: tfrec.optimizers.minimize(loss, [x])):
        seen.clear()
        work()
        assert seen and not any(seen)
        assert is_on() == callers_setting


def test_blocks_that_overlap_restore_it_once_all_have_ended(callers_setting):
    first, second = full_precision(), full_precision()
    first.__enter__(), second.__enter__()
    first.__exit__(None, None, None)
    assert not is_on()
    second.__exit__(None, None, None)
    assert is_on() == callers_setting
