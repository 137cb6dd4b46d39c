"""Every released format opens. The folders in tests/saved are never written again."""

import pandas as pd
import pytest

import tfrec
from tests.record import sample_lists
from tests.support import TESTS

SAVED = sorted(path.with_suffix("") for path in (TESTS / "saved").glob("*/*.csv"))
pytestmark = pytest.mark.filterwarnings("ignore::tfrec.errors.DataWarning")


@pytest.mark.parametrize("folder", SAVED, ids=lambda folder: f"{folder.parent.name}/{folder.name}")
def test_a_saved_model_keeps_its_lists_and_saves_again(folder, tmp_path):
    wanted = pd.read_csv(folder.with_suffix(".csv"), keep_default_na=False)
    tfrec.load(folder).save(tmp_path)
    for model in (tfrec.load(folder), tfrec.load(tmp_path)):
        pd.testing.assert_frame_equal(
            sample_lists(model)[wanted.columns], wanted, check_dtype=False, atol=1e-4
        )


def test_a_blend_of_format_1_has_only_its_first_network():
    model = tfrec.load(TESTS / "saved" / "format-1" / "blend")
    assert model.network(model.network_inputs()).shape == model.seen.shape[::-1]
    with pytest.raises(tfrec.InputError, match="only its first network"):
        _ = model.networks


def test_the_times_of_format_1_still_show_a_leak():
    model = tfrec.load(TESTS / "saved" / "format-1" / "blend")
    trained = model.seen.to_frame().assign(timestamp="2020-09-13")
    with pytest.raises(tfrec.InputError, match=r"trained on.*hold them out\.$"):
        tfrec.evaluate(model, trained)
