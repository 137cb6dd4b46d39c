"""Training runs, comparisons and searches: what they choose on, and what they let go live."""

import errno
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import tfrec
from tests.shop import shop
from tests.support import QUICK, all_slow_but, events
from tfrec.cli import report
from tfrec.recipes.baselines import Biases, Popularity
from tfrec.workflows import run as runs
from tfrec.workflows import tuning
from tfrec.workflows.experiments import published_figures
from tfrec.workflows.release import Profile, flaw_in_refit
from tfrec.workflows.task import SplitChoice, own_task

pytestmark = pytest.mark.filterwarnings("ignore::tfrec.DataWarning")
EASE = ("easer", "--lambda_b=30", "--n_pairs=0")
# With these, each model chooses something on validation data, and takes a moment.
CHOOSING = {
    "glocalk": {"n_hid": 4, "epoch_p": 2, "epoch_f": 0, "preset": "official", "validation": 0.2},
    "autorec": {"hidden": 4, "max_iter": 10, "epoch_iter": 5, "preset": "official", "validation": 0.2},
    "easer": {"n_pairs": 0},
    "caser": QUICK["caser"] | {"d": 4, "L": 2, "nh": 1, "n_iter": 2, "validation": 0.2},
}
CHOICES = {
    "time": SplitChoice(test_from="2024-03-20"),
    "user": SplitChoice(by="user"),
    "last": SplitChoice(by="last"),
    "fold": SplitChoice(fold=2),
}


def metrics(folder):
    return json.loads((Path(folder) / "metrics.json").read_text())


@pytest.fixture
def data(tmp_path):
    shop().to_csv(tmp_path / "shop.csv", index=False)
    return "--data=shop.csv"


def with_other_test_events(frame, test, by):
    """Other ratings, and whatever else can change without moving an event to the training part."""
    pairs = pd.MultiIndex.from_frame(frame[["user", "item"]])
    is_test = pairs.isin(pd.MultiIndex.from_frame(test.to_frame()[["user", "item"]]))
    changes = {"rating": 6 - frame["rating"], "timestamp": frame["timestamp"] + pd.Timedelta(days=400)}
    if by != "fold":
        changes["item"] = -frame["item"] - 1
    if by == "time":
        changes["user"] = frame["user"].str.replace("c1", "a1")
    return frame.assign(**{name: frame[name].mask(is_test, other) for name, other in changes.items()})


@pytest.mark.parametrize("by", all_slow_but("time", CHOICES))
@pytest.mark.parametrize("name", CHOOSING)
def test_test_data_changes_no_choice_and_no_weight(name, by, uncompiled):
    frame = shop(40).drop_duplicates(["user", "item"])
    frame = frame.assign(rating=np.random.default_rng(0).integers(1, 6, len(frame)))
    other = with_other_test_events(frame, CHOICES[by].apply(tfrec.read_interactions(frame)).test, by)
    models, tests = [tfrec.MODELS[name].model_class()(**CHOOSING[name]) for _ in range(2)], set()
    for model, one in zip(models, (frame, other), strict=True):
        parts = own_task("shop", model.prepare(tfrec.read_interactions(one)), CHOICES[by]).split
        model.fit(parts.train)
        tests.add(parts.test.fingerprint())
    assert len(tests) == 2 and models[0].choices == models[1].choices != {}
    for key, array in models[0].arrays.items():
        np.testing.assert_array_equal(array, models[1].arrays[key], key)


def test_a_shops_run_is_cut_at_a_date_and_says_so(run, data):
    status, out, err = run(*EASE, data, "--include_seen", "--cutoffs=3", "--output_dir=one")
    assert status == 0, err
    found, flags = metrics("one"), Path("one/run.flags").read_text()
    assert f"--split=time\n--test_from={found['split']['test_from']}\n" in flags
    assert f"events from {found['split']['test_from']} on, because" in err
    assert err.count("repeat") == 1 and f"{shop().duplicated(['user', 'item']).sum():,} repeated" in err
    assert all(words in out for words in ("hit@3", "most_bought", "EASER, new users", "users were unknown"))
    assert found["baseline"]["ndcg@100"] == max(
        found[name]["ndcg@100"] for name in ("popularity", "recent_popularity")
    )
    assert found["differences"]["recent_popularity"]["ndcg@10"]["standard_error"] > 0
    assert found["refitted"] and len(tfrec.load("one").recommend(["c1"]).merge(shop()))


def test_without_a_refit_the_saved_model_is_the_tested_one(run, data):
    status, out, err = run("easer", data, "--n_pairs=0", "--split=last", "--norefit", "--output_dir=one")
    assert status == 0 and "the saved model is the tested one" in out, err
    parts, model = tfrec.split(shop(), by="last"), tfrec.load("one")
    assert len(model.seen) == len(parts.train.merged()) and not metrics("one")["refitted"]
    assert "--refit=false" in Path("one/run.flags").read_text()
    assert not np.array_equal(model.B, tfrec.EASER(n_pairs=0).fit(parts.train, choices=model.choices).B)

    parts.test.to_frame().to_csv("later.csv", index=False)
    status, out, err = run("evaluate", "--model_dir=one", "--data=later.csv", "--output=users.csv")
    assert status == 0 and "600 known users and 600 targets" in out, err
    wanted = metrics("one")["test"]["ndcg@10"]
    assert ["ndcg@10", f"{wanted:.4f}"] in map(str.split, out.splitlines())
    assert pd.read_csv("users.csv", index_col="user")["ndcg@10"].mean() == pytest.approx(wanted)


def test_beside_a_test_file_the_split_cuts_the_validation_data():
    train = tfrec.read_interactions(shop(50))
    task = own_task("shop", train, SplitChoice(by="last"), train)
    assert len(tfrec.data.splits.validation_split(task.split.train, 0.2, 0).test) == 50


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"rating": 1}, "no liked item"),
        ({"user": "new"}, "none of its users"),
        ({"item": -1}, "none of its items"),
    ],
)
def test_a_test_file_that_measures_nothing_is_found_before_training(run, monkeypatch, change, message):
    parts = tfrec.split(events())
    parts.train.to_frame().to_csv("train.csv", index=False)
    parts.test.to_frame().assign(**change).to_csv("test.csv", index=False)
    monkeypatch.delattr(runs.Run, "train")
    status, _, err = run(*EASE, "--data=train.csv", "--test_data=test.csv", "--export_dir=serving")
    assert (status, Path("serving").exists()) == (1, False) and message in err


def full_disk(*_):
    raise OSError(errno.ENOSPC, "No space left on device")


@pytest.mark.parametrize("step", [(runs.Run, "measure"), (runs.Run, "refit"), (report, "page")])
def test_a_later_failure_keeps_the_model_and_resuming_exports(run, data, monkeypatch, step):
    with monkeypatch.context() as patch:
        patch.setattr(*step, full_disk)
        assert run(*EASE, data, "--output_dir=one", "--export_dir=serving")[0] == 1
    assert len(tfrec.load("one").recommend(["c1"])) and not Path("serving").exists()
    assert Path("one/metrics.json").exists() == (step[1] != "measure")
    if step[1] == "refit":
        assert run("easer", "--resume=one")[0] == 0 and Path("serving/1").is_dir()
        assert "export_dir" not in Path("one/run.flags").read_text()


def test_a_refit_that_is_unlike_the_tested_model_is_found():
    data = tfrec.read_interactions(events())
    tested = Profile.of(Popularity().fit(data))
    assert flaw_in_refit(Popularity().fit(data), tested) is None
    assert "from 1 to 10" in flaw_in_refit(
        Popularity().fit(data.replace(rating_scale=data.scale._replace(high=10))), tested
    )
    assert "are likes" in flaw_in_refit(Popularity().fit(data.replace(rating=data.rating - 1)), tested)
    for value, flaw in ((np.nan, "not finite"), (-np.inf, "empty")):
        broken = Biases().fit(data)
        broken.arrays["factors/item_bias"] += value
        assert flaw in flaw_in_refit(broken, tested)


def test_such_a_refit_is_neither_saved_nor_exported(run, data, monkeypatch):
    monkeypatch.setattr(runs, "flaw_in_refit", lambda *_: "its lists are empty")
    status, _, err = run(*EASE, data, "--output_dir=one", "--export_dir=serving")
    assert (status, Path("serving").exists()) == (1, False) and "its lists are empty" in err
    assert len(tfrec.load("one").seen) == len(tfrec.split(shop()).train.merged())


@pytest.mark.parametrize(
    ("name", "dataset", "settings", "rmse"),
    [
        ("autorec", "ml-1m", {"seed": 3}, 0.831),
        ("autorec", "ml-1m", {"based_on": "user"}, 0.874),
        ("autorec", "ml-1m", {"hidden": 40}, None),
        ("glocalk", "ml-100k", {"gk_size": 3}, 0.8889),
        ("glocalk", "ml-100k", {"epoch_f": 0}, 0.895),
        ("glocalk", "ml-100k", {"preset": "best"}, None),
        ("glocalk", "douban", {}, 0.7208),
        ("glocalk", "douban", {"epoch_f": 60}, 0.7208),
    ],
)
def test_a_published_figure_is_that_of_the_same_settings(name, dataset, settings, rmse):
    config = tfrec.MODELS[name].config_class().resolve(settings, dataset)
    assert published_figures(config, dataset, "rmse").get("rmse") == rmse


@pytest.mark.parametrize(
    ("flags", "is_shown"), [([], True), (["--split=last"], False), (["--fold=1"], False)]
)
def test_a_published_figure_is_that_of_the_same_split(run, monkeypatch, flags, is_shown):
    monkeypatch.setitem(tfrec.workflows.experiments.PUBLISHED, ("easer", "demo"), {"ndcg@100": 0.5})
    monkeypatch.setattr(report, "page", lambda *_: "")
    status, out, err = run("easer", *flags)
    assert (status, "published" in out) == (0, is_shown), err


def test_compare_gives_a_table(capfd):
    table = tfrec.compare(shop(), ["easer", "autorec"], include_seen=True)
    assert set(table.index) == {"easer", "popularity", "recent_popularity", "most_bought"}
    assert table["ndcg@10"].is_monotonic_decreasing and table["n_targets"].nunique() == 1
    assert (table["behind +-"].iloc[1:] > 0).all() and list(table.attrs["skipped"]) == ["autorec"]
    assert table.attrs["best"] == table.index[0] == next(iter(table.attrs["test"]))
    assert capfd.readouterr() == ("", "")


def test_tune_gives_settings(capfd):
    settings = tfrec.tune(tfrec.EASER, shop(100), n_trials=3, by="last", n_pairs=0)
    assert tfrec.EASER(**settings).config.n_pairs == 0
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("folder", ["a%20b", "q?x"])
def test_tune_writes_only_in_its_folder_and_reports_a_full_disk(run, data, monkeypatch, folder):
    assert run("tune", *EASE, data, "--n_trials=1", f"--output_dir={folder}")[0] == 0
    assert {path.name for path in Path().iterdir()} == {folder, "shop.csv"}
    monkeypatch.setattr(tuning, "write_text", full_disk)
    status, _, err = run("tune", "easer", f"--resume={folder}", "--n_trials=2")
    assert status == 1 and "No space left" in err.splitlines()[-1]
