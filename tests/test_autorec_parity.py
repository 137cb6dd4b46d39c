"""AutoRec against what the authors' code computed."""

import numpy as np
import pytest

import tfrec
from tests.autoencoders import Rig, ratings_of
from tests.support import assert_close, reference, settings_of
from tfrec.storage import under


def renamed(weights):
    return {name.replace("/W", "/kernel").replace("/b", "/bias"): value for name, value in weights.items()}


@pytest.mark.parametrize("optimizer", ["lbfgs", "scipy"])
@pytest.mark.parametrize("name", ["default", "deep"])
def test_parity(name, optimizer):
    recorded = reference(f"autorec_{name}")
    train, config = recorded["train"], settings_of(recorded)
    model = tfrec.AutoRec(
        preset="official", hidden=config["hidden"], lamda=config["lambda"], optimizer=optimizer
    )
    rig = Rig(model, ratings_of(train))
    x = rig.vector(renamed(under("weights", recorded)))
    assert_close(rig.network(train).numpy().clip(1, 5), recorded["pred_clipped"])
    point = rig.objectives[0](x)
    assert_close(point.loss, recorded["loss"])
    assert_close(rig.predictions(point).clip(1, 5), recorded["pred_clipped"])
    gradients = rig.named(point.gradient)
    for key, wanted in renamed(under("grad", recorded)).items():
        assert_close(gradients[key], wanted, label=key)
    assert_close(rig.trainer(0, x).epoch(0)["loss"], recorded["loss_after_10_lbfgs_iterations"], 1e-4)


@pytest.mark.parametrize(
    "settings", [{"based_on": "user"}, {"output_activation": "sigmoid"}, {"hidden_activation": "identity"}]
)
def test_a_fitted_model_predicts_what_its_keras_network_does(settings):
    train = reference("autorec_default")["train"]
    events = ratings_of(train)
    model = tfrec.AutoRec(preset="official", hidden=6, max_iter=30, **settings).fit(events)
    dense = model.network(train.T).numpy().T if "based_on" in settings else model.network(train).numpy()
    assert_close(model.predict(events), np.clip(dense, 1, 5)[events.item, events.user])
