"""Top-k lists from a catalogue long enough to be searched by blocks."""

import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st

import tfrec
from tfrec.recipes.baselines import Popularity
from tfrec.scoring.recommender import Scores
from tfrec.scoring.scorer import FLOOR


@pytest.fixture(scope="module")
def model():
    return Popularity().fit(
        tfrec.Interactions.of([1] * 20_000 + [2, 3, 3], [*range(20_000), 19_999, 19_999, 300])
    )


@given(
    st.integers(0, 10**6), st.integers(0, 3), st.sampled_from([0, 1, 10, 200, 30_000]), st.integers(1, 9000)
)
def test_top_k_of_a_long_row_is_that_of_a_stable_sort(model, seed, n, k, levels):
    scores = np.random.default_rng(seed).integers(levels + 1, size=(n, 20_000)).astype(np.float32)
    scores[scores == 0] = FLOOR
    top = model.recommender.run_top(Scores(tf.constant(scores), tf.ones(n, bool)), np.full(n, k, np.int32))
    order = np.argsort(-scores, kind="stable")[:, : k if n else 0]
    np.testing.assert_array_equal(
        top.items, np.where(np.take_along_axis(scores, order, 1) > FLOOR, order, -1)
    )


@pytest.mark.slow
def test_the_cpp_loader_finds_the_same_items(model, cpp_loader, tmp_path):
    request = ("serving_default", {"user": ["nobody", "2", "1"], "k": [3, 2, 3]})
    (answer,) = cpp_loader(model.export(tmp_path / "serving"), [request])
    assert answer["items"] == [["19999", "300", "0"], ["300", "0", ""], ["", "", ""]]
