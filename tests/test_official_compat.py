import numpy as np
import pytest
import tensorflow as tf

import official_compat
import tfrec
from official_compat import global_conv, global_kernel, kernel_layer
from tests.autoencoders import ratings_of
from tests.support import TESTS, assert_close, reference, settings_of
from tfrec.storage import under


def autoencoder(y, config):
    shared = {name: config[name] for name in ("n_dim", "lambda_s", "lambda_2")}
    n_users, penalty = y.shape[1], 0
    for name in map(str, range(config["n_layers"])):
        y, part = kernel_layer(y, config["n_hid"], name=name, **shared)
        penalty += part
    y, part = kernel_layer(y, n_users, activation=tf.identity, name="out", **shared)
    return y, penalty + part


def test_the_notebooks_network_runs_in_a_graph():
    recorded = reference("glocalk_default")
    config, R = settings_of(recorded), tf.constant(recorded["train"])

    @tf.function
    def loss_and_gradients():
        with tf.GradientTape() as tape:
            kernel = global_kernel(autoencoder(R, config)[0], config["gk_size"], config["dot_scale"])
            predicted, penalty = autoencoder(global_conv(R, kernel), config)
            loss = tf.nn.l2_loss(tf.where(R > 0, R - predicted, 0)) + penalty
        return loss, tape.gradient(loss, scope.variables)

    with official_compat.scope() as scope:
        loss_and_gradients()
    assert scope.variables.keys() == under("weights", recorded).keys()
    for name, variable in scope.variables.items():
        variable.assign(recorded[f"weights/{name}"])
    loss, gradients = loss_and_gradients()
    assert_close(loss, recorded["loss_f"])
    for name, gradient in gradients.items():
        assert_close(gradient, recorded[f"grad_f/{name}"], label=name)


def test_scopes_share_nothing_and_one_is_needed():
    x, outputs = tf.ones([2, 3]), []
    for seed in (0, 1):
        with official_compat.scope(seed):
            outputs += [kernel_layer(x, 4, name="a")[0] for _ in range(2)]
            with pytest.raises(tfrec.InputError, match="was made with"):
                kernel_layer(x, 5, name="a")
    assert np.array_equal(outputs[0], outputs[1])
    assert not np.array_equal(outputs[0], outputs[2])
    with pytest.raises(tfrec.InputError, match="scope"):
        kernel_layer(x)


@pytest.mark.parametrize("name", ["default", "even_kernel", "deep"])
def test_import_glocalk(name, tmp_path):
    recorded = reference(f"glocalk_{name}")
    checkpoint = TESTS / "reference" / "glocalk_default_checkpoint" / "model"
    weights = checkpoint if name == "default" else under("train_f/weights", recorded)
    official_compat.import_glocalk(weights, recorded["train"], settings_of(recorded)["dot_scale"]).save(
        tmp_path
    )
    model, every_pair = tfrec.load(tmp_path), ratings_of(np.ones_like(recorded["train"]))
    assert_close(model.predict(every_pair), recorded["train_f/pred"].clip(1, 5).ravel())
    found = tfrec.evaluate(model, ratings_of(recorded["test"]))
    assert_close([found[key] for key in ("rmse", "mae", "ndcg")], recorded["train_f/rmse_mae_ndcg"])


def test_weights_that_do_not_fit_are_named():
    recorded = reference("glocalk_default")
    with pytest.raises(tfrec.InputError, match="0/W has the shape"):
        official_compat.import_glocalk(under("weights", recorded), recorded["train"].T)
    with pytest.raises(tfrec.InputError, match="cannot read the checkpoint"):
        official_compat.import_glocalk("nowhere", recorded["train"])


def test_the_notebooks_training_cell_takes_the_notebooks_steps():
    recorded = reference("glocalk_default")
    config, R = settings_of(recorded), tf.constant(recorded["train"])

    def loss_p():
        predicted, penalty = autoencoder(R, config)
        return tf.nn.l2_loss(tf.where(R > 0, R - predicted, 0)) + penalty

    with official_compat.scope() as scope:
        options = {"disp": True, "maxiter": 5, "maxcor": 10}
        optimizer_p = official_compat.ScipyOptimizerInterface(loss_p, options=options, method="L-BFGS-B")
    for name, variable in scope.variables.items():
        variable.assign(recorded[f"weights/{name}"])
    results = [optimizer_p.minimize() for _ in range(3)]
    losses = [loss for result in results for loss in result.losses]
    np.testing.assert_allclose(losses, recorded["train_p/evaluated_loss"], 1e-4)
