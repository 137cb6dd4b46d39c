"""examples/shop, nightly retraining, and what may replace a live version."""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd
import pytest
import tensorflow as tf

import tfrec
from examples.shop import client, make_export
from tests.shop import shop
from tests.support import ROOT, all_slow_but, events, python, quick_flags
from tfrec.data.extent import Extent
from tfrec.evaluation.validation import RankingValidation
from tfrec.recipes.autoencoder import search

pytestmark = pytest.mark.filterwarnings("ignore::tfrec.errors.DataWarning")


@pytest.fixture(scope="module")
def two_nights(tmp_path_factory):
    if sys.platform == "win32":
        pytest.skip("needs bash")
    folder = tmp_path_factory.mktemp("shop")
    make_export.main(folder)
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    command = [ROOT / "examples" / "shop" / "nightly.sh", "orders.csv", "products.csv", "."]
    for searches in (True, False):
        environment = os.environ | {"PATH": path, "PYTHONPATH": str(ROOT)}
        done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        assert ("choosing on validation data" in done.stderr) == searches
    return folder


@pytest.mark.slow
def test_the_shop_answers_its_clients_requests(two_nights, cpp_loader):
    pages = client.PAGES | {"sold out": client.filtered("1000", in_stock=[], k=2)}
    requests = [
        (page["signature_name"], {name: [value] for name, value in page["instances"][0].items()})
        for page in pages.values()
    ]
    answers = dict(zip(pages, cpp_loader(two_nights / "serving" / "shop" / "2", requests), strict=True))
    assert all(answer["known"] == [True] for answer in answers.values())

    def categories(page):
        return {make_export.CATEGORIES[int(item[1:]) // 30] for item in answers[page]["items"][0]}

    assert categories("category page") == {"toys"} and categories("product page") == {"garden"}
    assert not {"P60", "P61"} & set(answers["category page"]["items"][0])
    assert answers["sold out"]["items"] == [["", ""]]


@pytest.mark.parametrize("name", all_slow_but("easer", tfrec.MODELS))
@pytest.mark.usefixtures("uncompiled")
def test_reuse_takes_the_settings_and_choices_and_makes_no_trial(run, monkeypatch, name):
    frame = shop() if name == "easer" else events()
    frame[frame["timestamp"] < frame["timestamp"].quantile(0.9)].to_csv("monday.csv", index=False)
    frame.to_csv("tuesday.csv", index=False)
    small = {
        "glocalk": ["--epoch_p=2", "--epoch_f=1", "--nochoose_lambda", "--nochoose_inputs"],
        "caser": ["--n_iter=2"],
    }
    small["autorec"] = ["--max_iter=10", "--nochoose_lambda"]
    flags = [*quick_flags(name), "--validation=0.1", *small[name]] if name in small else []
    assert run(name, "--data=monday.csv", *flags, "--seed=3", "--output_dir=one")[0] == 0
    monkeypatch.setattr(search, "choose", None)
    monkeypatch.setattr(RankingValidation, "measure", None)
    status, out, err = run(name, "--data=tuesday.csv", "--reuse=one", "--output_dir=two")
    assert status == 0 and "baseline" in out, err
    one, two = (json.loads(Path(folder, "metrics.json").read_text()) for folder in ("one", "two"))
    assert one["choices"] and (two["choices"], two["config"]) == (one["choices"], one["config"])
    assert name != "easer" or two["split"]["test_from"] > one["split"]["test_from"]
    other = "caser" if name == "easer" else "easer"
    assert f"holds a run of {name}" in run(other, "--data=tuesday.csv", "--reuse=one")[2]


@pytest.mark.slow
def test_a_cut_or_stale_file_does_not_replace_the_live_version(run):
    def night(frame, name):
        frame.to_csv(f"{name}.csv", index=False)
        return run(
            "easer", f"--data={name}.csv", "--lambda_b=30", f"--output_dir={name}", "--export_dir=live"
        )

    assert night(shop(), "whole")[0] == 0
    status, _, err = night(shop()[shop()["user"].str.len() < 4], "cut")
    assert status == 1 and "it knew 600 users, and this one knows 100" in err and "tfrec export" in err
    assert "its data reaches 2024-04-0" in night(shop()[shop()["timestamp"] < "2024-03-25"], "stale")[2]
    assert os.listdir("live") == ["1"] and len(tfrec.load("cut").seen.users) == 100
    Path("live/1/assets.extra/tfrec.json").unlink()
    assert night(shop()[shop()["timestamp"] < "2024-03-25"], "unrecorded")[0] == 0
    assert run("export", "--model_dir=cut", "--export_dir=live")[0] == 0
    assert sorted(os.listdir("live")) == ["1", "2", "3"]


def test_one_wrong_date_decides_nothing():
    wrong = pd.concat([shop(), shop()[:1].assign(timestamp=pd.Timestamp("2099-01-01"))])
    stale = wrong[(wrong["timestamp"] < "2024-03-01") | (wrong["timestamp"] > "2099")]
    clean, wrong, stale = (Extent.of(tfrec.read_interactions(frame)) for frame in (shop(), wrong, stale))
    assert not clean.shortfalls(wrong) and stale.shortfalls(clean)


@pytest.mark.slow
def test_two_exports_at_once_get_two_whole_versions(tmp_path, monkeypatch):
    model, rename = tfrec.EASER(lambda_b=30).fit(events()), os.rename

    def overtaken(source, target):
        """Another export takes the number between the look at the folder and the rename."""
        monkeypatch.setattr(os, "rename", rename)
        with ThreadPoolExecutor(1) as other:
            other.submit(model.export, tmp_path).result()
        rename(source, target)

    monkeypatch.setattr(os, "rename", overtaken)
    assert model.export(tmp_path).name == "2" and sorted(os.listdir(tmp_path)) == ["1", "2"]
    for version in tmp_path.iterdir():
        assert "recommend_filtered" in tf.saved_model.load(str(version)).signatures


@pytest.mark.slow
def test_a_killed_export_leaves_nothing_that_the_server_would_load(tmp_path):
    code = (
        "import os, sys, tfrec; from tests.support import events; os.rename = lambda *_: os._exit(9)\n"
        "tfrec.EASER(lambda_b=30).fit(events()).export(sys.argv[1])"
    )
    process = python("-c", code, tmp_path)
    process.communicate()
    assert process.returncode == 9 and [path.name[0] for path in tmp_path.iterdir()] == ["."]
