"""The figures are what they are said to be, for our models and for anyone's."""

import json

import numpy as np
import pandas as pd
import pytest

import tfrec
from tests.shop import shop
from tests.support import events, output_of, python
from tfrec.evaluation import ranking
from tfrec.evaluation.metrics import top_items
from tfrec.recipes.baselines import Biases, MostBought, Popularity, RecentPopularity
from tfrec.scoring.scorer import FLOOR

pytestmark = pytest.mark.filterwarnings("ignore::tfrec.DataWarning")
RANX = """
import json, sys, ranx
qrels, run, names = json.load(open(sys.argv[1]))
run = ranx.Run(run)
ranx.evaluate(ranx.Qrels(qrels), run, names)
print(json.dumps({name: {user: float(x) for user, x in run.scores[name].items()} for name in names}))
"""


@pytest.fixture(scope="module")
def parts():
    return tfrec.split(shop(), test_from="2024-03-20")


def ndcg_by_hand(lists, targets, k=10):
    """The mean over the users of `targets`, a table of user and item."""
    gains = 1 / np.log2(np.arange(k) + 2)
    hits = lists.merge(targets)
    found = pd.Series(gains[hits["rank"] - 1]).groupby(hits["user"]).sum()
    best = targets.groupby("user").size().map(lambda count: gains[:count].sum())
    return (found.reindex(best.index, fill_value=0) / best).mean()


def assert_agrees_with_its_lists(model, parts):
    train, test = (part.to_frame()[["user", "item"]].drop_duplicates() for part in (parts.train, parts.test))
    targets = test[test["user"].isin(train["user"])]
    if not model.config.include_seen:
        targets = targets.merge(train, how="left_anti")
    found, lists = tfrec.evaluate(model, parts.test), model.recommend(targets["user"].unique())
    assert found["ndcg@10"] == pytest.approx(ndcg_by_hand(lists, targets), abs=1e-9)
    assert found["coverage@10"] == lists["item"].nunique() / train["item"].nunique()
    assert (found["n_users"], found["n_targets"]) == (targets["user"].nunique(), len(targets))
    assert found["n_unknown_users"] == len(set(test["user"]) - set(train["user"])) > 0
    assert found["n_unreachable"] == (~targets["item"].isin(train["item"])).sum() > 0
    return found


def test_the_ranking_metrics_agree_with_ranx(tmp_path):
    rng, n_users, n_items = np.random.default_rng(0), 60, 30
    scores = rng.integers(6, size=(n_users, n_items)).astype(float)  # many ties
    scores[:15, 4:] = -np.inf  # short lists
    roles = np.array([rng.permutation(n_items) for _ in range(n_users)])
    is_seen, is_target = roles < 3, (roles >= 3) & (roles < rng.integers(4, 20, size=(n_users, 1)))
    scores[50:][is_target[50:]] = -np.inf  # no hit
    train, test = (tfrec.Interactions.of(*np.nonzero(mask)) for mask in (is_seen, is_target))
    assert len(train.items) == n_items
    ours = tfrec.evaluate_scores(scores.__getitem__, train, test, cutoffs=(1, 3, 10, 40), per_user=True)
    assert (ours["mrr"][50:] == 0).all()

    lists = [
        [item for item in np.argsort(-row, kind="stable") if np.isfinite(row[item]) and not seen[item]]
        for row, seen in zip(scores, is_seen, strict=True)
    ]
    run = {str(user): {str(item): -rank for rank, item in enumerate(row)} for user, row in enumerate(lists)}
    qrels = {str(user): {str(item): 1 for item in np.flatnonzero(row)} for user, row in enumerate(is_target)}
    names = {key.replace("hit", "hit_rate"): key for key in ours if not key.startswith(("capped", "n_"))}
    (tmp_path / "case.json").write_text(json.dumps([qrels, run, list(names)]))
    environment = {"NUMBA_DISABLE_JIT": "1", "IR_DATASETS_HOME": str(tmp_path)}
    theirs = json.loads(output_of(python("-c", RANX, tmp_path / "case.json", environment=environment)))
    for name, key in names.items():
        np.testing.assert_allclose(ours[key], [theirs[name][str(user)] for user in ours.index], 0, 1e-6)


def test_the_top_items_are_those_of_a_stable_sort():
    scores = np.random.default_rng(0).integers(200, size=(20, 700)).astype(np.float32)
    scores[0, 3:] = FLOOR
    wanted = np.argsort(-scores, axis=1, kind="stable")[:, :10]
    wanted[0, 3:] = -1
    np.testing.assert_array_equal(top_items(scores, 10), wanted)


@pytest.mark.parametrize("include_seen", [False, True])
def test_evaluate_agrees_with_the_lists(parts, include_seen):
    model = tfrec.EASER(lambda_b=30, n_pairs=0, include_seen=include_seen).fit(parts.train)
    found = assert_agrees_with_its_lists(model, parts)
    assert (found["n_repeats"] == 0) == include_seen
    assert found["new_users_n_users"] == found["n_unknown_users"] and found["new_users_map"] > 0
    assert found["capped_recall@1"] == found["precision@1"] > found["recall@1"]


def test_online_retail_from_november(real_data):
    data = tfrec.read_interactions(f"{real_data}/own/online-retail.csv.gz")
    parts = tfrec.split(data, test_from="2011-11-10")
    found = assert_agrees_with_its_lists(RecentPopularity().fit(parts.train), parts)
    assert found["ndcg@10"] == pytest.approx(0.095, abs=0.003)


def test_anyones_scores_are_measured_by_the_same_rules_a_batch_at_a_time(parts, monkeypatch):
    model, asked = Popularity().fit(parts.train), []
    monkeypatch.setattr(ranking, "_SCORES_A_BATCH", 100 * len(parts.train.items))

    def score(users):
        asked.append(len(users))
        return np.broadcast_to(model.popularity(), (len(users), len(parts.train.items)))

    found = tfrec.evaluate_scores(score, parts.train, parts.test, cutoffs=(7,))
    assert found.items() <= tfrec.evaluate(model, parts.test, cutoffs=(7,)).items()
    assert {"precision@7", "recall@7", "ndcg@7", "hit@7", "mrr", "map", "recall@50"} <= found.keys()
    assert max(asked) == 100 and sum(asked) == found["n_users"]


@pytest.mark.parametrize(("value", "extra", "message"), [(0, 1, "train.items"), (np.nan, 0, "NaN")])
def test_scores_that_cannot_be_ranked_are_refused(parts, value, extra, message):
    with pytest.raises(tfrec.InputError, match=message):
        width = len(parts.train.items) + extra
        tfrec.evaluate_scores(lambda users: np.full((len(users), width), value), parts.train, parts.test)


def test_figures_by_user_average_to_the_whole():
    parts = tfrec.split(events())
    model = Biases().fit(parts.train)
    whole, table = tfrec.evaluate(model, parts.test), tfrec.evaluate(model, parts.test, per_user=True)
    assert (len(table), table["n_targets"].sum()) == (whole["n_users"], whole["n_targets"])
    assert table["ndcg@10"].mean() == pytest.approx(whole["ndcg@10"])
    own = parts.test.to_frame().query("user == @table.index[0]")
    assert table["mae"].iloc[0] == pytest.approx(np.abs(model.predict(own) - own["rating"]).mean())


def test_an_unrated_event_is_a_target_but_no_rating_and_a_view_is_neither():
    parts = tfrec.split(events())
    model, test = Biases().fit(parts.train), parts.test
    unrated = test.replace(rating=np.where(np.arange(len(test)) < 100, test.rating, np.nan))
    found = tfrec.evaluate(model, unrated)
    assert (found["n_ratings"], found["rmse"]) == (
        100,
        tfrec.evaluate(model, test.take(np.arange(100)))["rmse"],
    )
    assert found["n_targets"] == len(test) - (test.rating[:100] < 4).sum()
    assert (
        tfrec.evaluate(model, unrated.replace(is_target=np.isnan(unrated.rating)))["n_targets"]
        == len(test) - 100
    )


def test_unknown_ids_are_counted_and_new_users_stand_apart():
    parts = tfrec.split(events())
    model, test = Biases().fit(parts.train), parts.test.to_frame()
    with pytest.warns(tfrec.DataWarning, match=r"1 unknown user\(s\)"):
        found = tfrec.evaluate(model, pd.concat([test, test.drop_duplicates("item").assign(user="new")]))
    assert found["rmse"] == tfrec.evaluate(model, test)["rmse"] != found["new_users_rmse"]
    for column in ("user", "item"):
        with pytest.raises(tfrec.InputError, match=f"none of its {column}s"):
            tfrec.evaluate(model, test.assign(**{column: "x" + test[column].astype(str)}))
    with pytest.raises(tfrec.InputError, match="scale"):
        tfrec.evaluate(model, test.assign(rating=test["rating"] * 2))


@pytest.mark.parametrize("unit", ["seconds", "milliseconds", "dates", "counts"])
def test_trained_events_are_found_whatever_the_unit_of_their_times(unit):
    frame = shop(50).drop_duplicates(["user", "item"])
    seconds = frame["timestamp"].astype("M8[s]").astype(np.int64)
    times = {
        "seconds": seconds,
        "milliseconds": seconds * 1000,
        "dates": frame["timestamp"],
        "counts": frame.index,
    }
    model = Popularity().fit(frame.assign(timestamp=seconds)[:1000])
    with pytest.raises(tfrec.InputError, match=r"1,000 of the .* were trained on"):
        tfrec.evaluate(model, frame.assign(timestamp=times[unit]))


def test_later_repeats_alone_are_a_test_for_a_model_that_may_list_them():
    later = shop(50).assign(timestamp=pd.Timestamp("2025-01-01"))
    assert tfrec.evaluate(MostBought(include_seen=True).fit(shop(50)), later)["map"] == 1
    with pytest.raises(tfrec.InputError, match="only repeats"):
        tfrec.evaluate(Popularity().fit(shop(50)), later)


def test_the_baselines_rank_by_what_their_names_say():
    rows = [(user, "old", "2024-01-01") for user in "abc"] + [(user, "new", "2024-03-01") for user in "ab"]
    rows += [("c", "own", f"2024-01-0{day}") for day in (2, 3, 4)]
    frame = pd.DataFrame(rows, columns=["user", "item", "timestamp"])
    orders = {Popularity: "old new own", RecentPopularity: "new old own", MostBought: "own old new"}
    for baseline, order in orders.items():
        model = baseline(include_seen=True).fit(frame)
        lists = model.recommend(["c"])
        assert list(lists["item"]) == order.split()
        np.testing.assert_array_equal(model.predict(lists), lists["score"])
    assert model.recommend(history=["new", "new"])["item"][0] == "new"
    assert RecentPopularity().fit(frame).recommend(["nobody"])["item"][0] == "new"
