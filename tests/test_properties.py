"""Splits, repeats, top-k and metrics."""

import numpy as np
import pandas as pd
import pytest
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st

import tfrec
from tests.support import QUICK, events
from tfrec.evaluation.metrics import ranking_metrics, target_ranks
from tfrec.recipes.baselines import Popularity
from tfrec.scoring.recommender import Scores
from tfrec.scoring.scorer import FLOOR

ROWS = st.lists(st.tuples(*(st.integers(0, top) for top in (4, 8, 5, 6))), min_size=1, max_size=40)


def rows_of(data):
    return sorted(data.to_frame().itertuples(index=False, name=None))


@given(ROWS, st.booleans(), st.floats(0.05, 0.95), st.randoms())
@pytest.mark.filterwarnings("ignore::tfrec.DataWarning")
def test_a_split_leaks_nothing_and_ignores_row_order(rows, timed, fraction, random):
    def split(rows):
        rows = [(9, 0, 1, 1), (9, 1, 1, 0), *rows]  # out of time order, so that the rows settle no tie
        return tfrec.split(tfrec.Interactions.of(*np.array(rows).T[: 3 + timed]), fraction, seed=3)

    parts, shuffled = split(rows), split(random.sample(rows, len(rows)))
    train, test = rows_of(parts.train), rows_of(parts.test)
    rows = [(9, 0), (9, 1), *rows]
    assert (train, test) == (rows_of(shuffled.train), rows_of(shuffled.test))
    assert not {row[:2] for row in train} & {row[:2] for row in test}
    assert {row[:2] for row in train + test} == {row[:2] for row in rows}
    assert {row[0] for row in train} == {row[0] for row in rows}
    assert not timed or all(a[3] <= b[3] for a in train for b in test if a[0] == b[0])


def test_a_repeated_pair_keeps_its_latest_rating_or_the_mean():
    assert rows_of(tfrec.Interactions.of([1] * 3, [2] * 3, [1, 5, 2], [3, 9, 4]).merged()) == [(1, 2, 5, 3)]
    assert rows_of(tfrec.Interactions.of([1] * 2, [2] * 2, [1, 4]).merged()) == [(1, 2, 2.5)]


@pytest.fixture(scope="module")
def recommender():
    return Popularity().fit(tfrec.Interactions.of([1] * 12, range(12))).recommender


@given(st.lists(st.sampled_from([FLOOR, -1, 0, 1, 2]), min_size=12, max_size=12), st.integers(1, 15))
def test_top_k_and_ranks_are_those_of_a_stable_sort(recommender, values, k):
    scores = np.array([values], np.float32)
    order = [item for item in np.argsort(-scores[0], kind="stable") if values[item] > FLOOR]
    items = recommender.run_top(Scores(tf.constant(scores), tf.constant([True])), [k]).items.numpy()[0]
    assert list(items[items >= 0]) == order[:k]
    ranks = target_ranks(scores, np.array([0, 12]), np.arange(12))
    assert list(ranks) == [order.index(item) + 1 if item in order else np.inf for item in range(12)]


def test_ranking_metrics_of_a_worked_case():
    found = ranking_metrics(np.zeros(3, int), np.array([4, 1, np.inf])).iloc[0]
    assert found["map"] == pytest.approx((1 + 2 / 4) / 3)
    assert (found["precision@5"], found["recall@1"]) == pytest.approx((2 / 5, 1 / 3))
    assert found["ndcg@10"] == pytest.approx((1 + 1 / np.log2(5)) / (1 + 1 / np.log2(3) + 1 / 2))


def test_one_five_star_rating_does_not_make_a_recommendation():
    lucky = pd.DataFrame({"user": ["u1"], "item": [9999], "rating": [5.0], "timestamp": [0]})
    model = tfrec.AutoRec(**QUICK["autorec"]).fit(pd.concat([events(), lucky]))
    assert 9999 not in set(model.recommend(k=500)["item"])


def test_watching_the_test_set_changes_nothing():
    split = tfrec.load_dataset("demo")
    models = [
        tfrec.GLocalK(n_hid=8, epoch_p=2, epoch_f=2).fit(split.train, tfrec.Monitor(watch=w))
        for w in (None, split.test)
    ]
    np.testing.assert_array_equal(*(model.predict(split.test) for model in models))
    assert models[1].curves["fine-tuning"][-1]["test_rmse"] == pytest.approx(
        tfrec.evaluate(models[1], split.test)["rmse"]
    )
