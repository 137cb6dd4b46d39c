import keras
import numpy as np
import pytest
import tensorflow as tf

import tfrec
from tests.support import QUICK, assert_close, events
from tfrec import layers


def convolved(x):
    return layers.GlobalConv()([x, layers.GlobalKernel(gk_size=2, dot_scale=0.5)(x)])


def local(x):
    return layers.LocalKernel()(
        [keras.layers.Dense(2)(x), keras.ops.transpose(keras.layers.Dense(2)(x), (1, 0, 2))]
    )


@pytest.mark.parametrize(
    ("build", "shape"),
    [
        (lambda x: layers.KernelLayer(4, activation="tanh")(x), (6,)),
        (convolved, (6,)),
        (local, (1, 3)),
        (lambda x: layers.HorizontalConv(3, "tanh")(x), (4, 6)),
        (lambda x: layers.VerticalConv(2)(x), (4, 6)),
        (lambda x: layers.CausalVerticalConv(2, 3)([x, keras.ops.ones_like(x[:, :2, 0]) * 2]), (4, 6)),
    ],
)
def test_a_layer_trains_and_survives_a_save_in_someone_elses_model(build, shape, tmp_path):
    inputs, x = keras.Input(shape, batch_size=5), np.random.default_rng(0).random((5, *shape), np.float32) / 2
    model = keras.Model(inputs, build(inputs))
    model.compile("sgd", "mse")
    assert np.isfinite(model.train_on_batch(x, np.ones(model.output_shape)))
    model.save(tmp_path / "model.keras")
    np.testing.assert_array_equal(keras.saving.load_model(tmp_path / "model.keras")(x), model(x))


@pytest.mark.parametrize("name", ["glocalk", "autorec", "caser"])
@pytest.mark.usefixtures("uncompiled")
def test_the_networks_survive_a_save(name, tmp_path):
    model = tfrec.MODELS[name].model_class()(**QUICK[name] | {"preset": "official"}).fit(events())
    x = [np.arange(3), np.ones((3, 5), int)] if name == "caser" else model.seen.matrix().toarray().T
    network = model.network
    wanted = network(x)
    network.save(tmp_path / "network.keras")
    assert_close(keras.saving.load_model(tmp_path / "network.keras")(x), wanted)


def test_the_global_kernel_of_a_worked_case():
    layer = layers.GlobalKernel(3, dot_scale=0.1)
    layer.build((3, 2))
    digits = np.arange(1, 10)
    layer.conv_kernel.assign(np.stack([digits, digits[::-1], np.roll(digits, -1)]) / 10)
    kernel = layer(np.array([[3.88] * 2, [4.05] * 2, [3.45] * 2], np.float32))
    assert_close(np.ravel(kernel), [0.4723, 0.5051, 0.5379, 0.5707, 0.6035, 0.6363, 0.6691, 0.7019, 0.4242])


def test_the_local_kernel_has_a_gradient_where_positions_meet():
    u = tf.Variable(tf.ones([1, 1, 2]))
    with tf.GradientTape() as tape:
        kernel = layers.LocalKernel()([u, tf.ones([1, 1, 2])])
    assert kernel.numpy().item() == 1
    assert not tape.gradient(kernel, u).numpy().any()
