import io
import json
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import tfrec
from tests.support import ROOT, events, output_of, python, quick_flags
from tfrec.training import memory
from tfrec.workflows.experiments import EXPERIMENTS, Experiment


@pytest.fixture
def data(tmp_path):
    events().to_csv(tmp_path / "ratings.csv", index=False)
    return "--data=ratings.csv"


def metrics(folder):
    return json.loads((Path(folder) / "metrics.json").read_text())


def test_the_demo_beats_its_baseline_quietly(tmp_path):
    out, err = python(ROOT / "run_glocalk.py", cwd=tmp_path).communicate()
    assert "generated data" in out and "GLocalK beats" in out and "best test epoch" in out
    assert "tensorflow" not in err.lower() and "warning" not in err.lower()
    found = metrics(next((tmp_path / "runs").iterdir()))
    assert found["test"]["rmse"] < 0.85 * found["baseline"]["rmse"]


@pytest.mark.parametrize("name", tfrec.MODELS)
def test_from_a_file_to_an_export(run, data, name):
    status, out, err = run(name, data, *quick_flags(name), "--output_dir=one", "--export_dir=serving")
    assert status == 0, err
    assert "docker run" in out and "curl" in out and "taken as ratings" in err
    assert {path.name for path in Path("one").iterdir()} == {
        "model",
        "metrics.json",
        "report.html",
        "run.flags",
    }
    assert {"train_seconds", "test", "baseline"} <= metrics("one").keys()
    assert len(tfrec.load("one").seen) == len(events())
    assert Path("serving/1/saved_model.pb").exists()
    assert "data:image/png" in Path("one/report.html").read_text()


def test_a_run_can_be_repeated_but_not_overwritten(run, data):
    assert (
        run("easer", data, "--output_dir=one")[0]
        == run("easer", "--flagfile=one/run.flags", "--output_dir=two")[0]
        == 0
    )
    assert metrics("one")["test"] == metrics("two")["test"]
    assert "already has metrics.json" in run("easer", data, "--output_dir=one")[2]
    assert "finished" in run("easer", "--resume=one")[2]


def test_an_admitted_run_is_not_refused_at_its_refit(run, data, monkeypatch):
    at_the_start = iter([np.inf] * 2)
    monkeypatch.setattr(memory, "_headrooms", lambda: [next(at_the_start, 0)])
    status, _, err = run("easer", data, "--lambda_b=30", "--output_dir=one")
    assert status == 0, err
    assert len(tfrec.load("one").seen) == len(events())


def test_a_fitted_model_is_sized_again_for_its_next_fit(monkeypatch):
    model = tfrec.EASER(lambda_b=30).fit(events())
    monkeypatch.setattr(memory, "_headrooms", lambda: [0])
    with pytest.raises(tfrec.InputError, match="this job needs about"):
        model.fit(events())


def test_a_clearly_worse_model_is_saved_but_not_exported(run, data):
    flags = ["--preset=official", "--hidden=4", "--max_iter=1", "--output_dir=bad", "--export_dir=serving"]
    status, out, err = run("autorec", data, *flags)
    assert (status, Path("serving").exists()) == (1, False)
    assert "LOSES to" in out and "tfrec export" in err
    for version in "12":
        assert run("export", "--model_dir=bad", "--export_dir=serving")[0] == 0
        assert Path("serving", version).is_dir()


@pytest.mark.slow
def test_a_killed_run_resumes_and_refuses_changes(run, data, tmp_path):
    flags = [data, *quick_flags("autorec"), "--max_iter=300", "--epoch_iter=2", "--optimizer=rprop"]
    process = python(
        ROOT / "run_autorec.py", *flags, "--output_dir=cut", "--checkpoint_seconds=0", cwd=tmp_path
    )
    while process.poll() is None and not any(Path("cut/checkpoints").rglob("training.npz")):
        time.sleep(0.01)
    process.kill()
    process.communicate()
    assert "--resume=cut" in run("autorec", *flags, "--output_dir=cut")[2]
    assert "settings have changed" in run("autorec", "--resume=cut", "--seed=1")[2]
    events()[1:].to_csv("ratings.csv", index=False)
    assert "data has changed" in run("autorec", "--resume=cut")[2]
    events().to_csv("ratings.csv", index=False)
    assert run("autorec", "--resume=cut")[0] == run("autorec", *flags, "--output_dir=whole")[0] == 0
    assert metrics("cut")["test"] == metrics("whole")["test"]
    np.testing.assert_array_equal(*(tfrec.load(folder).predict(events()) for folder in ("cut", "whole")))


def test_ids_and_titles_stay_text(run):
    frame = events().assign(item="=" + events()["item"].astype(str), user="<b>" + events()["user"])
    frame.to_csv("ratings.csv", index=False)
    pd.DataFrame({"item": frame["item"].unique(), "title": "@<script>"}).to_csv("items.csv", index=False)
    assert run("easer", "--data=ratings.csv", "--items=items.csv", "--output_dir=one")[0] == 0
    page = Path("one/report.html").read_text()
    assert "&lt;script&gt;" in page and "<script" not in page and "<b>" not in page
    rows = pd.read_csv(io.StringIO(run("recommend", "--model_dir=one", "--users=<b>u1", "--explain")[1]))
    assert all(rows[column].str.startswith("'").all() for column in ("item", "title", "because"))
    assert run("recommend", "--model_dir=one", "--k=2", "--output=all.parquet")[0] == 0
    pd.testing.assert_frame_equal(
        pd.read_parquet("all.parquet"), tfrec.load("one").recommend(k=2), check_dtype=False
    )

    Path("pairs.csv").write_text("user,item\n<b>u2,=20\nnobody,=10\n<b>u1,=10\n")
    _, out, err = run("predict", "--model_dir=one/model", "--data=pairs.csv")
    np.testing.assert_allclose(
        pd.read_csv(io.StringIO(out))["score"], tfrec.load("one").predict("pairs.csv"), 1e-6
    )
    assert "1 pair(s)" in err
    assert (
        "1 unknown item(s)" in run("recommend", "--model_dir=one", "--history==10,what", "--ratings=5,1")[2]
    )


@pytest.mark.usefixtures("uncompiled")
def test_the_files_of_casers_authors_work_unchanged(run):
    split = tfrec.split(tfrec.read_interactions(events()))
    for name, part in (("train", split.train), ("test", split.test)):
        rows = part.take(part.time_order()).to_frame().assign(rating=1)
        rows[["user", "item", "rating"]].to_csv(f"{name}.txt", sep=" ", header=False, index=False)
    assert (
        run(
            "caser",
            "--train_root",
            "train.txt",
            "--test_root=test.txt",
            "--n_iter=1",
            "--d=4",
            "--output_dir=one",
        )[0]
        == 0
    )
    assert metrics("one")["config"]["loss"] == "sigmoid"
    assert len(tfrec.load("one").seen) == len(split.train)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["glocalk", "--gk_sise=3"], "did you mean --gk_size"),
        (["glocalk", "--gk_size=0"], "--gk_size must be at least 1"),
        (["caser", "--drop=1"], "--drop must be"),
        (["easer", "--data=nowhere.csv"], "nowhere.csv does not exist"),
        (["easer", "--data=ratings.csv", "--test_data=ratings.csv"], "were trained on"),
        (["easer", "--data=ratings.csv", "--export_dir=ratings.csv/x"], "is a file"),
        (["glocalk", "--data=ratings.csv", "--feedback=counts"], "Use easer"),
        (["recommend", "--model_dir=."], "not a saved model"),
        (["reproduce"], "takes one of"),
        (["train"], "no command"),
    ],
)
def test_bad_input_gets_one_message(run, data, arguments, message):
    status, out, err = run(*arguments)
    assert (status, out) == (1, "")
    assert message in err.splitlines()[-1]


def test_help_and_early_errors_import_nothing_heavy():
    code = (
        "import sys; from tfrec.cli.main import main\n"
        "for flag in ('--help', '--wrong', '--data=nowhere'): main(['glocalk', flag])\n"
        "assert not {'tensorflow', 'pandas', 'numpy'} & set(sys.modules)"
    )
    assert "--gk_size=3" in output_of(python("-c", code))


def test_compare_chooses_on_validation_data(run):
    events()[["user", "item"]].to_csv("clicks.csv", index=False)
    status, out, _ = run("compare", "--data=clicks.csv", "--models=easer,autorec", "--output_dir=one")
    found = json.loads(Path("one/compare.json").read_text())
    assert (status, found["best"], list(found["skipped"])) == (0, "easer", ["autorec"])
    assert list(found["validation"]) == list(found["test"]) == ["easer", "popularity"]
    assert "ship easer" in out


def test_tune_resumes_and_writes_flags_that_a_run_takes(run, data):
    assert "2 trials" in run("tune", "easer", data, "--n_pairs=0", "--n_trials=2", "--output_dir=search")[1]
    _, out, err = run("tune", "easer", "--resume=search", "--n_trials=4")
    assert "4 trials" in out and "the defaults" not in err
    assert run("easer", "--flagfile=search/best.flags", "--output_dir=one")[0] == 0


def test_tune_tries_nothing_twice_and_stops_when_it_has_tried_everything(run, data):
    _, out, err = run("tune", "easer", data, "--n_pairs=0", "--lambda_c=500", "--dislike=0", "--rho=100")
    tried = [line.partition(" with ")[2] for line in err.splitlines() if line.startswith("trial")]
    values = tfrec.EASER.config_class.__dataclass_fields__["lambda_b"].metadata["search"]
    assert sorted(tried) == sorted(["the defaults", *(str({"lambda_b": value}) for value in values)])
    assert f"{len(tried)} trials" in out


def test_reproduce_writes_a_table_and_a_plot(run, monkeypatch):
    rows = {"all": {}, "thin": {"train_ratio": 0.2}}
    monkeypatch.setitem(EXPERIMENTS, "easer-pairs", Experiment("easer", "Trial", rows, {"demo": (0.5, None)}))
    assert run("reproduce", "easer-pairs", "--dataset=demo", "--output_dir=one")[0] == 0
    found = pd.read_csv("one/table.csv")
    assert found["ndcg@100"][0] > found["ndcg@100"][1] and found["published"][0] == 0.5
    assert Path("one/plot.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("experiment", EXPERIMENTS.values(), ids=EXPERIMENTS)
def test_experiments_are_well_formed(experiment):
    for row in experiment.rows.values():
        tfrec.MODELS[experiment.model].config_class().resolve(
            {k: v for k, v in row.items() if k != "train_ratio"}, "demo"
        )
    assert all(len(figures) == len(experiment.rows) for figures in experiment.published.values())
