"""The programs in examples/, and what a model from outside the package gets."""

import json
import re

import pytest

import tfrec
from examples import fifth_model, new_kernel, own_network
from tests.support import events, output_of, python
from tfrec.testing import ModelContract

# Only these tests are to see it.
PURESVD = tfrec.MODELS.pop("puresvd")


@pytest.fixture(autouse=True)
def registered(monkeypatch):
    monkeypatch.setitem(tfrec.MODELS, "puresvd", PURESVD)


def figures(text):
    return [float(figure) for figure in re.findall(r"test \S+ (\d\.\d+)", text)]


@pytest.mark.slow
def test_a_new_kernel_is_compared_with_the_papers(capsys):
    new_kernel.main("demo")
    paper, gaussian = figures(capsys.readouterr().out)
    assert paper != gaussian and max(paper, gaussian) < 0.8


def test_a_kernel_layer_trains_in_ones_own_model(capsys):
    own_network.main()
    (rmse,) = figures(capsys.readouterr().out)
    assert rmse < 0.85 * tfrec.load_dataset("demo").test.rating.std()


def test_a_fifth_model_goes_through_to_an_export(capsys, tmp_path):
    fifth_model.main(tmp_path)
    assert figures(capsys.readouterr().out)[0] > 0.1
    assert (tmp_path / "serving" / "1" / "saved_model.pb").exists()


class TestPureSVD(ModelContract):
    model_class = fifth_model.PureSVD


@pytest.mark.slow
def test_an_installed_model_gets_a_command_and_loads_in_any_process(tmp_path):
    info = tmp_path / "puresvd-1.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Name: puresvd\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[tfrec.models]\npuresvd = examples.fifth_model:PureSVD\n")
    events().to_csv(tmp_path / "ratings.csv", index=False)
    flags = ["--data=ratings.csv", "--rank=6", "--output_dir=run", "--export_dir=serving"]
    assert "Exported" in output_of(python("-m", "tfrec", "puresvd", *flags, cwd=tmp_path))
    assert json.loads((tmp_path / "run" / "metrics.json").read_text())["config"]["rank"] == 6
    lists = output_of(python("-m", "tfrec", "recommend", "--model_dir=run", "--users=u1", cwd=tmp_path))
    assert len(lists.splitlines()) == 11


def test_a_model_that_is_not_registered_is_named(tmp_path, monkeypatch):
    fifth_model.PureSVD().fit(events()).save(tmp_path)
    monkeypatch.delitem(tfrec.MODELS, "puresvd")
    with pytest.raises(tfrec.InputError, match="no model 'puresvd'"):
        tfrec.load(tmp_path)
