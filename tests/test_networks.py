"""A fitted model's Keras networks: out, and back in."""

import collections
import inspect
import pickle

import keras
import numpy as np
import pandas as pd
import pytest
import tensorflow as tf

import tfrec
from tests.support import QUICK, assert_close, events
from tfrec import layers
from tfrec.layers.local_kernel import local_kernel

SMALL = {"n_hid": 8, "epoch_p": 2, "epoch_f": 1}
OFFICIAL = {"preset": "official", **SMALL}
FORMS = {
    "official": lambda: tfrec.GLocalK(**OFFICIAL),
    "auto": lambda: tfrec.GLocalK(**SMALL, choose_lambda=False),
    "trial without fine-tuning": lambda: tfrec.GLocalK(**OFFICIAL, validation=0.1, dot_scale=1e-3),
    "by user": lambda: tfrec.AutoRec(hidden=8, max_iter=10, based_on="user", validation=0),
    "sigmoid": lambda: tfrec.AutoRec(hidden=8, max_iter=10, output_activation="sigmoid", validation=0),
}


def at_events(model, matrix):
    """The entries of a network's output at the rows of `events()`."""
    matrix = np.asarray(matrix).T if model.config.based_on == "user" else np.asarray(matrix)
    cells = model.seen.items.find(events()["item"]), model.seen.users.find(events()["user"])
    return matrix[cells].clip(*model.scale)


@pytest.mark.parametrize("form", FORMS)
def test_the_network_gives_what_predict_gives_and_can_be_taken_back(form, tmp_path):
    frame = events() if form == "official" else events().assign(rating=events()["rating"] * 10 - 30)
    model = FORMS[form]().fit(frame)
    network, inputs, before = model.network, model.network_inputs(), model.predict(frame)
    assert model.network is network and model.networks == (network,)
    assert_close(at_events(model, network(inputs)), before)

    tfrec.optimizers.minimize(
        lambda: tf.nn.l2_loss(network(inputs) - 2), network.trainable_variables, maxiter=2
    )
    model.with_network(network).save(tmp_path)
    assert_close(tfrec.load(tmp_path).predict(frame), at_events(model, network(inputs)), 1e-4)
    assert np.abs(at_events(model, network(inputs)) - before).max() > 0.01
    np.testing.assert_array_equal(model.predict(frame), before)
    network.save(tmp_path / "network.keras")
    assert_close(keras.saving.load_model(tmp_path / "network.keras")(inputs), network(inputs))


def test_a_blend_is_the_average_of_its_networks(tmp_path):
    settings = {"n_hid": 8, "epoch_p": 3, "companions": ("shallow-user", "shallow-mask"), "n_members": 2}
    tfrec.GLocalK(preset="best", validation=0, **settings).fit(events()).save(tmp_path)
    model = tfrec.load(tmp_path)
    outputs = [network(model.network_inputs(number)) for number, network in enumerate(model.networks)]
    assert len(outputs) == 4 and model.networks[0] is model.network
    wanted = model.predict(events())
    assert_close(at_events(model, np.average(outputs, 0, model.network_shares)), wanted, 1e-3)
    assert_close(model.with_network(model.networks[2], 2).predict(events()), wanted, 1e-3)


def test_the_network_is_not_fed_the_validation_data():
    parts = tfrec.split(events())
    model = tfrec.GLocalK(**OFFICIAL).fit(parts.train, validation_data=parts.test)
    assert_close(at_events(model, model.network(model.network_inputs())), model.predict(events()))


@pytest.mark.usefixtures("uncompiled")
def test_casers_network_gives_its_scores_and_can_be_taken_back():
    model = tfrec.Caser(preset="official", d=8, n_iter=1).fit(events())
    cells = model.seen.users.find(events()["user"]), model.seen.items.find(events()["item"]) + 1
    before = model.predict(events())
    assert_close(model.network(model.network_inputs()).numpy()[cells], before)
    model.network.named_weights()["b2"].assign_add(tf.ones([121, 1]))
    assert_close(model.with_network(model.network).predict(events()), before + 1)
    assert_close(pickle.loads(pickle.dumps(model)).predict(events()), before)
    with pytest.raises(tfrec.InputError, match="expected a CaserNetwork"):
        model.with_network(keras.Sequential())


@pytest.mark.parametrize(
    ("model", "wanted"),
    [
        (tfrec.GLocalK(**OFFICIAL), [layers.KernelLayer, layers.GlobalKernel, layers.GlobalConv]),
        (tfrec.AutoRec(preset="official", hidden=8, max_iter=2), [layers.SparseDense]),
        (tfrec.Caser(preset="official", d=8, n_iter=1), [layers.HorizontalConv, layers.VerticalConv]),
    ],
    ids=["glocalk", "autorec", "caser"],
)
@pytest.mark.usefixtures("uncompiled")
def test_training_runs_through_the_layers(model, wanted, monkeypatch):
    """Each layer's `call` is under a gradient tape while the model trains, and its output gets a gradient."""
    reached = collections.Counter()

    def watched(layer_class):
        call = layer_class.call

        @tf.custom_gradient
        def noted(x):
            return x, lambda upstream: reached.update([layer_class]) or upstream

        def watched_call(self, inputs, **arguments):
            output = call(self, inputs, **arguments)
            if isinstance(output, layers.SparseMatrix):
                return layers.SparseMatrix(output.pattern, noted(output.values))
            return noted(output) if isinstance(output, tf.Tensor) else output

        return watched_call

    for layer_class in wanted:
        monkeypatch.setattr(layer_class, "call", watched(layer_class))
    model.fit(events())
    assert set(reached) == set(wanted)


@keras.saving.register_keras_serializable("tests")
def half_kernel(u, v):
    return local_kernel(u, v) / 2


def test_another_kernel_is_trained_with_and_saved_by_its_name(tmp_path, monkeypatch):
    model = tfrec.GLocalK(**OFFICIAL, kernel=half_kernel).fit(events())
    assert_close(model.network.stack[0].nearness().numpy().max(), 0.5, 1e-2)
    model.save(tmp_path)
    assert '"kernel": "tests>half_kernel"' in (tmp_path / "model.json").read_text()
    loaded = tfrec.load(tmp_path)
    assert_close(at_events(loaded, loaded.network(loaded.network_inputs())), model.predict(events()))

    monkeypatch.delitem(keras.saving.get_custom_objects(), "tests>half_kernel")
    pd.testing.assert_frame_equal(tfrec.load(tmp_path).recommend(), model.recommend())
    with pytest.raises(tfrec.InputError, match="import the module"):
        _ = tfrec.load(tmp_path).network
    with pytest.raises(tfrec.InputError, match="register_keras_serializable"):
        model.save(tmp_path)


def test_a_kernel_of_the_wrong_shape_is_named():
    with pytest.raises(tfrec.InputError, match="the kernel gave the shape"):
        tfrec.GLocalK(**OFFICIAL, kernel=lambda u, v: u - v).fit(events())


@pytest.mark.parametrize("name", QUICK)
def test_a_constructor_shows_every_setting(name):
    model_class = tfrec.MODELS[name].model_class()
    assert inspect.signature(model_class).parameters.keys() == vars(model_class().config).keys()


@pytest.mark.parametrize("name", ["glocalk", "caser"])
@pytest.mark.usefixtures("uncompiled")
def test_a_global_mixed_precision_policy_changes_nothing(name):
    def lists():
        settings = QUICK[name] | ({"n_iter": 1} if name == "caser" else SMALL)
        return tfrec.MODELS[name].model_class()(**settings).fit(events()).recommend(history=[10, 20])

    wanted = lists()
    keras.config.set_dtype_policy("mixed_float16")
    try:
        pd.testing.assert_frame_equal(lists(), wanted)
    finally:
        keras.config.set_dtype_policy("float32")
