"""What the presets add to the papers' autoencoders: other inputs, trial runs and blends."""

import re

import numpy as np
import pytest

import tfrec
from tests.autoencoders import Rig, ratings_of
from tests.support import assert_close, events
from tfrec.recipes.baselines import Biases
from tfrec.training import memory

RATINGS = np.array([[5, 0, 0], [1, 4, 2]])  # items x users
GAINS = (np.array([[11], [13]]) / 12.5) ** -0.5  # ten more than each row's count, over their mean a rating


@pytest.mark.parametrize(
    ("settings", "wanted"),
    [
        ({}, RATINGS),
        ({"mask_only": True}, 3 * (RATINGS > 0)),
        ({"two_channels": True}, [[4, 0, 0, 0, 0, 0], [0, 3, 1, 4, 1, 3]]),
        ({"row_scaling": 0.5}, RATINGS * GAINS),
    ],
)
def test_inputs_change_and_targets_do_not(settings, wanted):
    problem = Rig(tfrec.AutoRec(preset="official", hidden=2, **settings), ratings_of(RATINGS)).problem
    assert_close(problem.inputs.pattern.holding(problem.inputs.values.numpy()).toarray(), wanted)
    assert_close(problem.targets.pattern.holding(problem.targets.values.numpy()).toarray(), RATINGS)


def test_lambda_hidden_leaves_the_output_layer_alone():
    settings = {"preset": "official", "lambda_hidden": 0.25}
    glocalk = Rig(tfrec.GLocalK(lambda_2=8, **settings), ratings_of(RATINGS)).network
    autorec = Rig(tfrec.AutoRec(lamda=8, **settings), ratings_of(RATINGS)).network
    assert [layer.lambda_2 for layer in glocalk.stack] == [2, 2, 8]
    assert [layer.lambda_2 / 2 for layer in autorec.stack] == [2, 8]


@pytest.mark.parametrize("mask_tells", [True, False])
def test_validation_data_chooses_the_inputs_and_a_saved_model_keeps_them(mask_tells, tmp_path):
    """An item's genre shows in its ratings and, if `mask_tells`, more clearly in who rated it."""
    rng = np.random.default_rng(0)
    genre, taste = rng.integers(4, size=120), rng.normal(0, 0.5 if mask_tells else 1, (4, 150))
    stars = (3 + taste[genre] + rng.normal(0, 1 if mask_tells else 0.3, (120, 150))).round().clip(1, 5)
    chance = np.where(rng.random((4, 150)) < 0.5, 0.9, 0.2)[genre] if mask_tells else 1
    data = ratings_of(stars * (rng.random(stars.shape) < chance))
    model = tfrec.GLocalK(n_hid=16, epoch_p=12, epoch_f=0, choose_lambda=False, lambda_scale=1).fit(data)
    model.save(tmp_path)
    assert model.choices["main"].get("mask_only", False) == mask_tells
    assert tfrec.load(tmp_path).network.stack[0].W.shape == (150 if mask_tells else 300, 16)


@pytest.mark.parametrize(
    ("preset", "settings"),
    [("auto", {}), ("fast", {}), ("best", {"validation": 0.0}), ("best", {"companions": "shallow-user"})],
)
@pytest.mark.slow
def test_every_preset_gives_one_model_that_saves_and_takes_new_users(preset, settings, tmp_path):
    split = tfrec.split(tfrec.read_interactions(events()))
    tfrec.GLocalK(preset=preset, n_hid=24, epoch_p=8, **settings).fit(split.train).save(tmp_path)
    model = tfrec.load(tmp_path)
    assert (
        tfrec.evaluate(model, split.test)["rmse"]
        < tfrec.evaluate(Biases().fit(split.train), split.test)["rmse"]
    )
    assert model.recommend(history={10: 5})["known"].all()


def test_the_width_that_a_refusal_names_fits_the_whole_blend(monkeypatch):
    data = tfrec.read_interactions(events())
    free = tfrec.GLocalK(preset="best", n_hid=100).memory_of_run(data)
    monkeypatch.setattr(memory, "_headrooms", lambda: [free])
    with pytest.raises(tfrec.InputError, match="would fit") as refusal:
        tfrec.GLocalK(preset="best").configured_for(data)
    n_hid = int(re.search(r"--n_hid=(\d+)", str(refusal.value))[1])
    parts = tfrec.GLocalK(preset="best", n_hid=n_hid).config.parts()
    assert {part.n_hid for part in parts.values()} == {n_hid}
    assert 75 <= n_hid <= 100
