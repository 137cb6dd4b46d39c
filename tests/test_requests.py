"""The forms in which a Python user asks for lists, and what a fit makes of its monitor."""

import logging

import numpy as np
import pandas as pd
import pytest

import tfrec
from tests.support import QUICK, events
from tfrec.scoring.queries import Queries


@pytest.fixture(scope="module")
def model():
    return tfrec.EASER(**QUICK["easer"]).fit(events())


def test_a_series_is_a_history_only_where_it_says_what_it_holds(model):
    rows = pd.DataFrame({"item": [100, 210], "rating": [5, 1]}, index=[7, 3])
    rated, listed = model.recommend(history={100: 5, 210: 1}), model.recommend(history=[100, 210])
    assert model.recommend(history=rows.set_index("item")["rating"]).equals(rated)
    for history in (rows["item"], pd.Series([100, 210]), rows[["item"]]):
        assert model.recommend(history=history).equals(listed)
    with pytest.raises(tfrec.InputError, match="to_dict"):
        model.recommend(history=pd.Series({100: 5}))


def test_a_table_of_one_column_is_a_list_of_ids(model):
    best = model.recommend(["u1"], k=4)
    assert list(model.recommend(["u1"], k=2, exclude=best[["item"]][:2])["item"]) == list(best["item"][2:])
    with pytest.raises(tfrec.InputError, match="one column of ids"):
        model.recommend(["u1"], exclude=best)


def test_a_long_history_is_not_batched_with_many_short_ones():
    lengths = np.append(np.full(255, 3), [15_000, 3, 3])
    queries = Queries(np.zeros(len(lengths), np.int32), np.append(0, lengths.cumsum()))
    batches = list(queries.batches(100))
    assert np.concatenate([np.arange(258)[batch] for batch in batches]).tolist() == list(range(258))
    assert sum(lengths[batch].max() * len(lengths[batch]) for batch in batches) < 4 * lengths.sum()


@pytest.mark.parametrize("history", [None, [100, 210, 220, 230]])
def test_reasons_are_the_largest_terms_of_the_explanation(model, history):
    for row in model.recommend(
        ["u1", "u2"] if history is None else None, 3, history, explain=True
    ).itertuples():
        terms = model.explain(row.item, row.user or None, history).head(3).query("contribution > 0")
        pairs = zip(terms["item"], terms["paired_with"], strict=True)
        assert row.because == "; ".join(f"{a}" if b is None else f"{a} with {b}" for a, b in pairs)


def test_repeated_pairs_are_counted():
    with pytest.warns(tfrec.DataWarning, match="5 events repeat"):
        tfrec.EASER(lambda_b=30).fit(pd.concat([events(), events()[:5]]))


def test_a_watched_set_that_was_read_apart_is_matched_by_id():
    is_test = (np.arange(len(events())) % 5 == 0) & (events()["item"] > 300) & (events()["user"] > "u2")
    watch = tfrec.read_interactions(events()[is_test])
    model = tfrec.AutoRec(**QUICK["autorec"]).fit(events()[~is_test], tfrec.Monitor(watch=watch))
    wanted = tfrec.evaluate(model, watch)["rmse"]
    assert model.curves["training"][-1]["test_rmse"] == pytest.approx(wanted, 1e-5)


def test_a_second_fit_with_the_same_checkpoints_gives_its_own_weights(tmp_path):
    monitor, settings = tfrec.Monitor(checkpoints=tmp_path, checkpoint_seconds=0), QUICK["autorec"]
    other = events().assign(rating=6 - events()["rating"])
    tfrec.AutoRec(**settings).fit(events(), monitor)
    for model, data in ((tfrec.AutoRec(**settings), other), (tfrec.AutoRec(**settings, seed=1), events())):
        np.testing.assert_array_equal(model.fit(data, monitor).predict(data), model.fit(data).predict(data))


@pytest.mark.slow
def test_fits_in_a_loop_are_quiet(caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger("tensorflow"), "propagate", True)
    with caplog.at_level(logging.WARNING, "tensorflow"):
        for size in range(6):
            frame = events()[: 3000 + 500 * size]
            tfrec.GLocalK(preset="official", n_hid=4, epoch_p=1, epoch_f=1, iter_f=1).fit(frame).recommend()
            tfrec.EASER(**QUICK["easer"], iterations=1).fit(frame).predict(frame)
    assert not caplog.messages
