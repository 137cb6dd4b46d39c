"""What tfrec adds to EASE: the sparse form, the normalisation, and the weights for time."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

import tfrec
from tests.support import assert_close, events
from tfrec.data.generated import generate
from tfrec.recipes.easer import config
from tfrec.recipes.easer.recipe import Recipe
from tfrec.recipes.easer.sparse_ease import sparse_ease
from tfrec.sparse import neighbours
from tfrec.testing import ModelContract

pytestmark = pytest.mark.filterwarnings("ignore::tfrec.errors.DataWarning")
EVERYTHING = {"lambda_b": 20, "interest": 0.5, "user_damping": 0.3, "count_penalty": 0.7, "recency": 0.5}
EVERYTHING |= {"succession": 0.3, "season": 1, "repeats": 0.3, "include_seen": True}


def dated():
    """The sample events by day, with some repeats."""
    frame = pd.concat([events(), events()[::7].eval("timestamp = timestamp + 0.5")])
    return frame.assign(timestamp=pd.Timestamp("2024-01-01") + pd.to_timedelta(frame["timestamp"], "D"))


def signed_matrix(seed, shape):
    rng = np.random.default_rng(seed)
    return (rng.random(shape) < 0.3) * rng.uniform(-0.5, 1, shape).astype(np.float32)


class TestSparseEASE(ModelContract):
    model_class, settings = tfrec.EASER, {"neighbours": 30, "lambda_b": 300, "recency": 0.1}
    bar = 1.0


@given(st.integers(0, 10**6), st.integers(2, 30), st.integers(2, 30), st.integers(1, 35), st.integers(1, 12))
def test_each_column_is_the_ridge_regression_on_its_strongest_neighbours(seed, n_users, n, size, popular):
    X = signed_matrix(seed, (n_users, n))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(neighbours, "_POPULAR_FROM", popular)
        B = sparse_ease(sparse.csr_array(X), 2.0, size).toarray()
    G = X.T.astype(float) @ X
    for j in range(n):
        strengths = np.abs(G[:, j]) / np.sqrt(G.diagonal() + 2) * (np.arange(n) != j)
        N = np.argsort(-strengths)[: min(size, np.count_nonzero(strengths))]
        wanted = np.zeros(n)
        wanted[N] = np.linalg.solve(G[np.ix_(N, N)] + 2 * np.eye(len(N)), G[N, j])
        np.testing.assert_allclose(B[:, j], wanted, atol=1e-5)


@pytest.mark.parametrize("n_neighbours", [0, 11])
def test_the_normalised_weights_minimise_their_loss(n_neighbours):
    X = signed_matrix(0, (200, 12))
    B = Recipe(5, user_damping=0.3, count_penalty=0.7).solve(sparse.csr_array(X), n_neighbours)
    B, lengths = B.toarray() if n_neighbours else B, np.count_nonzero(X, axis=1)
    weights = np.maximum(lengths, 1) ** -0.3
    G = X.T @ (X * (weights / np.average(weights, weights=lengths))[:, None])
    gradient = G @ B - G + (5 + 0.7 * G.diagonal())[:, None] * B
    assert not B.diagonal().any()
    assert np.abs(gradient[~np.eye(12, dtype=bool)]).max() < 1e-4


@pytest.mark.parametrize("form", [{"neighbours": 20}, {"max_items": 60}], ids=["sparse", "dense"])
@pytest.mark.slow
def test_lists_histories_pairs_explanations_and_the_export_agree(form, cpp_loader, tmp_path):
    tfrec.EASER(**EVERYTHING, **form).fit(dated()).save(tmp_path)
    model, own = tfrec.load(tmp_path), dated().query("user == 'u7'").sort_values("timestamp")
    best = model.recommend(["u7"], k=30)
    assert best["item"].isin(own["item"]).any()
    assert_close(model.predict(best), best["score"])
    assert_close(model.recommend(history=own.assign(user="new"), k=30)["score"], best["score"])
    for asked in ({"user": "u7"}, {"history": own.assign(user="new")}):
        totals = [model.explain(item, **asked)["contribution"].sum() for item in best["item"][::5]]
        assert_close(totals, best["score"][::5])
    assert len(model.similar_items(best["item"][:1], k=5)) == 5
    assert len(model.summaries()["Strongest positive weights"]) == 8

    history = [str(item) for item in own["item"]]
    requests = [
        ("serving_default", {"user": ["u7"], "k": [30]}),
        ("recommend_from_history", {"user": [""], "history": [history], "k": [30]}),
        ("predict", {"user": ["u7"], "item": [str(item) for item in best["item"]]}),
    ]
    listed, fresh, predicted = cpp_loader(model.export(tmp_path / "serving"), requests)
    assert_close([listed["scores"][0], predicted["scores"]], [best["score"]] * 2)
    assert_close(fresh["scores"][0], model.recommend(history=history, k=30)["score"])


def test_a_large_catalogue_is_sparse_and_no_dense_fit_is_tried(monkeypatch):
    monkeypatch.setattr(config, "DENSE_UP_TO", 100)
    with monkeypatch.context() as patch:
        patch.setattr("tfrec.recipes.easer.recipe.ease", None)
        B = tfrec.EASER().fit(events()).B
    assert sparse.issparse(B) and np.diff(B.tocsc().indptr).max() <= 100
    assert isinstance(tfrec.EASER(preset="official", lambda_b=30).fit(events()).B, np.ndarray)


def test_a_dense_fit_that_is_too_large_is_told_of_the_sparse_one():
    with pytest.raises(tfrec.InputError, match="--neighbours=100 would fit"):
        tfrec.EASER(neighbours=0, max_memory_gb=200).fit(tfrec.Interactions.of([1] * 300_000, range(300_000)))


def test_giving_lambda_b_means_plain_ease_and_named_settings_stay():
    plain = tfrec.EASER(lambda_b=30).fit(dated())
    assert plain.choices == {} and plain.arrays.keys() == {"weights", "pairs", "kept"}
    chosen = tfrec.EASER(recency=0, dislike=1).fit(dated()).choices
    assert "season" in chosen and not {"recency", "dislike", "interest"} & chosen.keys()


def test_order_counts_only_where_it_is_real():
    frame = generate(400, 200, 12_000).to_frame()[["user", "item", "timestamp"]]
    ordered = tfrec.EASER().fit(tfrec.split(frame, by="last").train).choices
    assert ordered["recency"] > 0 and ordered["succession"] > 0
    by_id = frame[["user", "item"]].sort_values(["user", "item"])
    assert (
        not {"recency", "succession"} & tfrec.EASER().fit(tfrec.split(by_id, by="last").train).choices.keys()
    )
    with pytest.raises(tfrec.UnsuitableError, match="sorted by item"):
        tfrec.EASER(recency=1).fit(by_id)


def test_unknown_users_get_what_is_popular_now_whatever_one_wrong_date_says():
    days = {"old": ("2024-01-01", 1500), "new": ("2024-09-01", 1100), "wrong": ("2099-01-01", 1)}
    frame = pd.concat(
        pd.DataFrame({"user": range(n), "item": item, "date": day}) for item, (day, n) in days.items()
    )
    model = tfrec.EASER(lambda_b=30).fit(frame)
    assert list(model.recommend(["nobody"], k=1)["item"]) == ["new"]


def test_a_sample_of_users_is_stated(run):
    events().to_csv("ratings.csv", index=False)
    status, out, _ = run(
        "easer", "--data=ratings.csv", "--neighbours=20", "--max_test_users=50", "--output_dir=a"
    )
    found = json.loads(Path("a/metrics.json").read_text())
    assert status == 0 and "They are a sample" in out
    assert found["test"]["n_users"] == found["baseline"]["n_users"] == 50 < found["test"]["n_unsampled_users"]


@pytest.mark.parametrize("neighbours", [0, 5])
def test_a_pair_has_one_score_whether_it_comes_alone_or_with_many(neighbours):
    model = tfrec.EASER(lambda_b=5, neighbours=neighbours, recency=0.5).fit(generate(100, 600, 6000))
    lists = model.recommend(k=20)
    assert_close(model.predict(lists), lists["score"])
    assert_close(model.predict(lists[::20]), lists["score"][::20])
