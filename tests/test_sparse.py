"""The CPU kernels and the TensorFlow forms that a GPU takes, against dense NumPy."""

import gc
from unittest import mock

import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from tests.autoencoders import Rig, ratings_of
from tests.support import QUICK, assert_close, events, reference, settings_of
from tfrec import MODELS, GLocalK
from tfrec.layers.global_conv import global_conv
from tfrec.sparse import chunked, convolution, kernels, matrix
from tfrec.sparse.convolution import convolve
from tfrec.sparse.gram import gram
from tfrec.storage import under

cases = given(
    st.integers(0, 10**6), st.integers(1, 200), st.integers(1, 400), st.sampled_from([1, 7, 64, 500])
)


def random(seed, *shape):
    return sparse.random_array(shape, density=0.2, rng=seed, dtype=np.float32, format="csr").sorted_indices()


@pytest.mark.parametrize("tile_rows", [3, kernels._TILE_ROWS])
@cases
def test_kernels(tile_rows, seed, rows, columns, width):
    X, rng = random(seed, rows, columns), np.random.default_rng(seed)
    X.data *= rng.random(X.nnz) < 0.8
    left, right = rng.random((rows, width), np.float32), rng.random((columns, width), np.float32)
    pattern = matrix.Pattern(X)
    with mock.patch.object(kernels, "_TILE_ROWS", tile_rows):
        product = kernels.multiply(pattern.indptr, pattern.indices, X.data, right)
        everywhere = kernels.sample(pattern.indptr, pattern.indices, left, right)
        wanted = kernels.sample(pattern.indptr, pattern.indices, left, right, X.data)
    np.testing.assert_allclose(product, X @ right, 1e-5)
    np.testing.assert_allclose(everywhere, (left @ right.T)[pattern.rows(), pattern.indices], 1e-5)
    np.testing.assert_array_equal(wanted, everywhere * (X.data != 0))


@pytest.mark.parametrize("floats_a_chunk", [50, chunked._FLOATS_A_CHUNK])
@given(st.integers(0, 10**6), st.integers(1, 12), st.integers(1, 20), st.sampled_from([1, 7, 64]))
def test_the_chunked_products_of_a_gpu(floats_a_chunk, seed, rows, columns, width):
    X, rng = random(seed, rows, columns), np.random.default_rng(seed)
    left, right = rng.random((rows, width), np.float32), rng.random((columns, width), np.float32)
    pattern = matrix.Pattern(X)
    with (
        mock.patch.object(chunked, "_FLOATS_A_CHUNK", floats_a_chunk),
        mock.patch.object(matrix, "has_gpu", lambda: True),
    ):
        values, left, right = map(tf.constant, (X.data, left, right))
        np.testing.assert_allclose(pattern.multiply(values, right), X @ right.numpy(), 1e-5)
        np.testing.assert_allclose(pattern.multiply_transposed(values, left), X.T @ left.numpy(), 1e-5)
        wanted = (left.numpy() @ right.numpy().T)[pattern.rows(), pattern.indices]
        np.testing.assert_allclose(pattern.sample(left, right), wanted, 1e-5)


@cases
def test_gram(seed, rows, columns, width):
    X, Z = random(seed, rows, columns), random(seed + 1, rows, width)
    np.testing.assert_allclose(gram(X), np.tril((X.T @ X).toarray()), 1e-5)
    np.testing.assert_allclose(gram(X, Z), (X.T @ Z).toarray(), 1e-5)


@given(st.integers(0, 10**6), st.integers(2, 12), st.integers(2, 12), st.integers(1, 6))
def test_convolution(seed, rows, columns, size):
    X = random(seed, rows, columns)
    kernel = tf.constant(np.random.default_rng(seed).normal(size=(size, size, 1, 1)), tf.float32)
    found = convolve(matrix.SparseMatrix.of(X), kernel)
    dense = found.pattern.holding(found.values.numpy()).toarray()
    np.testing.assert_allclose(dense, global_conv(X.toarray(), kernel), atol=1e-5)


def test_with_a_gpu_training_uses_tensorflow_ops_only(monkeypatch):
    monkeypatch.setattr(matrix, "has_gpu", lambda: True)
    monkeypatch.setattr(convolution, "has_gpu", lambda: True)
    monkeypatch.setattr(chunked, "_FLOATS_A_CHUNK", 500)
    monkeypatch.setattr(tf, "numpy_function", lambda *_, **__: pytest.fail("left TensorFlow"))
    recorded = reference("glocalk_default")
    rig = Rig(GLocalK(preset="official", **settings_of(recorded)), ratings_of(recorded["train"]))
    point = rig.objectives[1](rig.vector(under("weights", recorded)))
    assert_close(point.loss, recorded["loss_f"])
    for name, gradient in rig.named(point.gradient).items():
        assert_close(gradient, recorded[f"grad_f/{name}"], label=name)


@pytest.mark.parametrize("name", ["glocalk", "autorec"])
def test_a_fit_leaves_no_matrix_of_its_training_behind(name):
    def n_patterns():
        gc.collect()
        return sum(type(thing) is matrix.Pattern for thing in gc.get_objects())

    before = n_patterns()
    MODELS[name].model_class()(**QUICK[name], preset="official").fit(events())
    assert n_patterns() <= before
