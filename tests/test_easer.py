"""EASE and EASER against the authors' notebook, and against their own mathematics."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

import tfrec
from tests.support import QUICK, assert_close, events, reference, settings_of
from tfrec.evaluation.metrics import ranking_metrics, target_ranks
from tfrec.models.easer import inverse


def frame_of(matrix):
    return pd.DataFrame(np.argwhere(matrix), columns=["user", "item"])


def exact_ease(X, ridge):
    P = np.linalg.inv(X.T @ X + ridge * np.eye(X.shape[1]))
    return np.eye(len(P)) - P / P.diagonal()


def test_parity():
    recorded = reference("easer_default")
    settings, train = settings_of(recorded), frame_of(recorded["X"])
    assert_close(tfrec.EASER(lambda_b=settings["lambda_b"]).fit(train).B, recorded["B_ease"])
    model = tfrec.EASER(**settings).fit(train)
    np.testing.assert_array_equal(model.pairs, recorded["pairs"])
    assert_close(model.B, recorded["B"])
    assert_close(model.D, recorded["D"])
    by_number = tfrec.EASER(**settings | {"threshold": None, "n_pairs": len(model.pairs)}).fit(train)
    np.testing.assert_array_equal(by_number.pairs, model.pairs)

    history, held_out = (
        frame_of(recorded[key]).eval("user = user + 1000") for key in ("history", "held_out")
    )
    lists = model.recommend(history=history, k=1000, include_seen=True)
    scores = lists.pivot(index="user", columns="item", values="score").to_numpy()
    assert_close(scores, recorded["scores"])
    wanted = sparse.csr_array(recorded["held_out"])
    ranks = target_ranks(np.where(recorded["history"], -np.inf, scores), wanted.indptr, wanted.indices)
    found = ranking_metrics(wanted.nonzero()[0], ranks, (3, 5))[
        ["capped_recall@3", "capped_recall@5", "ndcg@10"]
    ]
    assert_close(found.mean(), recorded["recall3_recall5_ndcg10"])
    assert_close(
        tfrec.evaluate(model, held_out, history)["capped_recall@5"], recorded["recall3_recall5_ndcg10"][1]
    )


@given(st.integers(0, 10**6), st.integers(3, 40), st.integers(3, 40), st.sampled_from([0.5, 10.0, 300.0]))
def test_the_diagonal_is_zero_and_the_rest_is_optimal(seed, n_users, n_items, ridge):
    X = np.random.default_rng(seed).random((n_users, n_items)) < 0.3
    X[0] = True
    B, X = tfrec.EASER(lambda_b=ridge).fit(frame_of(X)).B.astype(float), X.astype(float)
    assert not B.diagonal().any()
    gradient = X.T @ (X @ B - X) + ridge * B
    assert np.abs(gradient - np.diag(gradient.diagonal())).max() < 1e-4 * (X.T @ X).max()


@pytest.mark.parametrize(("lambda_c", "rho", "iterations"), [(20, 30, 1), (5000, 1e5, 40), (0, 0.01, 7)])
def test_admm_takes_the_papers_steps(lambda_c, rho, iterations):
    X = (np.random.default_rng(0).random((200, 12)) < 0.4).astype(float)
    settings = {"lambda_c": lambda_c, "rho": rho, "iterations": iterations}
    model = tfrec.EASER(lambda_b=5, n_pairs=30, **settings).fit(frame_of(X))
    Z = X[:, model.pairs].prod(2)
    allowed = (model.pairs[:, :, None] != np.arange(12)).all(1)
    P, Q = np.linalg.inv(X.T @ X + 5 * np.eye(12)), np.linalg.inv(Z.T @ Z + (lambda_c + rho) * np.eye(30))
    C = D = U = np.zeros((30, 12))
    for _ in range(iterations):
        T = P @ X.T @ (X - Z @ C)
        B = T - P * T.diagonal() / P.diagonal()
        C = Q @ (Z.T @ (X - X @ B) + rho * (D - U))
        D = C * allowed
        U = U + C - D
    assert_close(model.B, B)
    assert_close(model.D, D)


def test_admm_reaches_the_constrained_optimum():
    X = reference("easer_default")["X"].astype(float)
    model = tfrec.EASER(lambda_b=5, lambda_c=20, rho=30, n_pairs=12, iterations=300).fit(frame_of(X))
    Z = X[:, model.pairs[:, 0]] * X[:, model.pairs[:, 1]]
    residual, forbidden = X @ model.B + Z @ model.D - X, np.zeros(model.D.shape, bool)
    np.put_along_axis(forbidden, model.pairs, True, axis=1)
    assert not model.D[forbidden].any()
    assert np.abs((Z.T @ residual + 20 * model.D)[~forbidden]).max() < 1e-3
    assert np.abs((X.T @ residual + 5 * model.B)[~np.eye(X.shape[1], dtype=bool)]).max() < 1e-3


@pytest.mark.parametrize(("n_users", "density"), [(100, 0.02), (1500, 0.02), (1500, 0.003)])
def test_every_route_gives_the_inverse_in_float32(n_users, density):
    X = sparse.random_array((n_users, 900), density=density, rng=0, dtype=np.float32, format="csr")
    assert inverse.by_users(*X.shape, X.nnz) == (n_users == 100)
    dense = X.toarray().astype(float)
    P = inverse.ridge_inverse(X, 3.0, "lambda_b")
    assert P.dtype == np.float32
    assert_close(P, np.linalg.inv(dense.T @ dense + 3 * np.eye(900)))


def test_an_ill_conditioned_matrix_is_solved_in_float64_or_refused():
    X = np.tile(np.random.default_rng(0).random((400, 15)) < 0.5, 2)  # every item has a twin
    X[:, [0, 15]] = True
    assert_close(tfrec.EASER(lambda_b=1e-4).fit(frame_of(X)).B, exact_ease(X.astype(float), 1e-4), 1e-4)
    with pytest.raises(tfrec.TrainingError, match="raise --lambda_b"):
        tfrec.EASER(lambda_b=1e-15).fit(frame_of(X))


@pytest.mark.slow
def test_float32_agrees_with_float64_on_real_data(real_data):
    train = tfrec.load_dataset("ml-1m", real_data, protocol="held_out_users").train
    X = train.matrix()
    assert inverse.ridge_inverse(X, 500, "lambda_b").dtype == np.float32
    assert_close(tfrec.EASER(lambda_b=500).fit(train).B, exact_ease(X.toarray().astype(float), 500))


def test_a_threshold_that_selects_no_pair_is_an_error():
    with pytest.raises(tfrec.InputError, match="selects no pair"):
        tfrec.EASER(threshold=3500, lambda_b=10).fit(events())


def test_negative_weights_stay_and_a_low_rating_counts_against_similar_items():
    model = tfrec.EASER(lambda_b=30).fit(events())
    assert model.B.min() < 0
    item = events()["item"].mode()[0]
    similar = model.similar_items([item], k=1)["similar"]
    loved, hated = (
        model.recommend(history={item: stars}, candidates=similar)["score"][0] for stars in (5, 1)
    )
    assert hated < 0 < loved


@pytest.mark.parametrize("max_items", [None, 40])
def test_an_explanation_adds_up_to_the_score(max_items):
    model = tfrec.EASER(**QUICK["easer"], max_items=max_items).fit(events())
    history = list(model.items[model.pairs[:2].ravel()])
    for asked in ({"user": "u7"}, {"history": history}):
        best = model.recommend(asked.get("user"), 1, asked.get("history")).iloc[0]
        terms = model.explain(best["item"], **asked)
        assert_close(terms["contribution"].sum(), best["score"], 1e-4)
    assert set(terms["item"]) == set(history)
    assert terms["paired_with"].notna().any()
    assert len(model.items) == (max_items or 120)
    assert set(model.recommend(k=200)["item"]) <= set(model.items)


def test_a_history_that_says_nothing_gets_the_popular_items():
    model = tfrec.EASER(lambda_b=30).fit(events())
    found = model.recommend(history={10: 3}, include_seen=True)
    assert not found["known"].any()
    assert list(found["item"]) == list(model.recommend(["nobody"])["item"])
