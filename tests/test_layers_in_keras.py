"""The public layers under Keras's global settings, on sparse input, and under AutoGraph."""

import keras
import numpy as np
import pytest
import tensorflow as tf

from tests.support import assert_close
from tfrec import layers
from tfrec.layers.global_conv import global_conv

SHAPES = {
    layers.KernelLayer: (5, 6),
    layers.GlobalKernel: (5, 6),
    layers.HorizontalConv: (5, 4, 6),
    layers.VerticalConv: (5, 4, 6),
}


@pytest.mark.parametrize("layer_class", SHAPES)
def test_a_layer_obeys_kerass_seed(layer_class):
    def output(seed):
        keras.utils.set_random_seed(seed)
        return layer_class(3)(tf.ones(SHAPES[layer_class])).numpy()

    assert np.array_equal(output(1), output(1)) and not np.array_equal(output(1), output(2))


@pytest.mark.parametrize("layer_class", SHAPES)
def test_a_layer_runs_in_mixed_precision(layer_class):
    x = tf.ones(SHAPES[layer_class])
    assert_close(layer_class(3, seed=0, dtype="mixed_float16")(x), layer_class(3, seed=0)(x), 1e-2)


@pytest.mark.parametrize("name", layers.__all__)
def test_autograph_converts_a_layers_call(name):
    assert callable(tf.autograph.to_graph(getattr(layers, name).call))


def test_a_failed_conversion_is_an_error_in_these_tests():
    def unconvertible(x):
        match x:
            case _:
                return x

    with pytest.raises(AssertionError, match="outside of any statement"):
        tf.function(unconvertible)(1)


@pytest.mark.parametrize("layer_class", [layers.KernelLayer, layers.SparseDense])
def test_sparse_input_gives_the_dense_result_and_gradient(layer_class):
    x = np.random.default_rng(0).integers(3, size=(5, 6)).astype(np.float32)
    layer, found = layer_class(4), []
    for inputs in (layers.SparseMatrix.of(x), tf.sparse.from_dense(x), x):
        with tf.GradientTape() as tape:
            total = tf.nn.l2_loss(layer(inputs)) + sum(layer.losses)
        found.append(np.append(total, tf.convert_to_tensor(tape.gradient(total, layer.weights[0]))))
    assert_close(found[:2], found[2:] * 2)


@pytest.mark.parametrize(("shape", "size"), [((1, 1), 3), ((5, 2), 4), ((3, 7), 1), ((6, 9), 2), ((8, 8), 7)])
def test_the_dense_convolution_is_conv2d_at_any_shape(shape, size):
    rng = np.random.default_rng(size)
    x, W = (tf.constant(rng.normal(size=one), tf.float32) for one in (shape, (size, size, 1, 1)))
    any_shape = tf.function(global_conv).get_concrete_function(tf.TensorSpec([None, None]), W)
    with tf.GradientTape(persistent=True) as tape:
        tape.watch([x, W])
        found = tf.sin(any_shape(x, W))
        wanted = tf.sin(tf.nn.relu(tf.nn.conv2d(x[None, :, :, None], W, 1, "SAME"))[0, :, :, 0])
    assert_close(found, wanted)
    for source in (x, W):
        assert_close(tape.gradient(found, source), tape.gradient(wanted, source))


@pytest.mark.parametrize("policy", ["mixed_float16", "mixed_bfloat16"])
def test_the_dense_convolution_runs_in_mixed_precision(policy):
    found = layers.GlobalConv(dtype=policy)([tf.ones([2, 3]), tf.ones([3, 3, 1, 1])])
    assert_close(tf.cast(found, tf.float32), [[4, 6, 4]] * 2)
