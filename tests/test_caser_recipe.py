"""tfrec's own recipe for Caser: the causal network, its batches, and what validation data chooses."""

import dataclasses
import pickle

import keras
import numpy as np
import pandas as pd
import pytest
import tensorflow as tf

import tfrec
from tests.support import QUICK, assert_close, events
from tfrec.data.splits import positions
from tfrec.layers import CausalVerticalConv
from tfrec.layers.products import product
from tfrec.models.caser import steps
from tfrec.recipes.caser.stretches import Stretches
from tfrec.recipes.caser.successors import SuccessorTable
from tfrec.recipes.caser.training import new_network, new_trainer
from tfrec.training import monitor
from tfrec.training.cluster import Cluster

SEARCHING = QUICK["caser"] | {"validation": 0.2, "n_iter": 4, "patience": 1}


@pytest.fixture(scope="module")
def parts():
    return tfrec.split(events())


@pytest.fixture(scope="module")
def model(parts):
    return tfrec.Caser(**SEARCHING).fit(parts.train, validation_data=parts.test)


def numbered_events(lengths):
    """Histories in which every event has an item of its own, so that the item tells the event."""
    user = np.repeat(np.arange(len(lengths)), lengths)
    return tfrec.Interactions.of(user, np.arange(len(user))).in_row_order()


def test_the_vertical_filters_of_a_worked_case():
    layer = CausalVerticalConv(nv=1, window=2)
    layer.build()
    layer.kernel.assign(np.log([[1.0, 3.0]]))
    found = layer([tf.constant([[[2.0], [10.0], [20.0], [40.0]]]), tf.constant([[9, 1, 2]])])
    assert_close(np.ravel(found), [(10 + 3 * 2) / 2, 20, (40 + 3 * 20) / 2])


@pytest.mark.parametrize("width", [2, 7])
def test_the_fast_product_has_the_gradients_of_the_plain_one(width):
    a, b = tf.random.normal([2, 3, 4], seed=0), tf.random.normal([2, 4, width], seed=1)
    with tf.GradientTape(persistent=True) as tape:
        tape.watch([a, b])
        fast, plain = tf.sin(product(a, b)), tf.sin(a @ b)
    for found, wanted in zip(tape.gradient(fast, [a, b]), tape.gradient(plain, [a, b]), strict=True):
        assert_close(found, wanted)


def test_a_stretch_gives_each_position_what_its_own_window_would():
    data, config = numbered_events([1, 2, 40, 3, 7, 20]), tfrec.Caser(d=8, nh=2).config
    network = new_network(config, data.shape, 6)
    _, chunk = next(Stretches(data, 6, config).epoch(0))
    found = network.queries(network.embeddings(chunk["sequences"][0]), chunk["depths"][0])
    last = chunk["sequences"][0, :, 5:].ravel()
    windows = np.where(
        np.arange(5, -1, -1) <= positions(data.user)[0][last - 1, None], last[:, None] + np.arange(-5, 1), 0
    )
    assert_close(found, network.query_after(windows, {"item_embeddings": network.embeddings(windows)}))


@pytest.mark.parametrize("include_seen", [False, True])
def test_an_epoch_has_each_target_once_and_spares_the_past(include_seen):
    data, config = numbered_events([1, 2, 40, 3, 7, 20]), tfrec.Caser(T=2, include_seen=include_seen).config
    ((n, chunk),) = Stretches(data, 4, config).epoch(3)
    last, targets = chunk["sequences"][:n, :, 3:].reshape(n, -1, 1), chunk["targets"][:n]
    for ahead in (1, 2):
        wanted = np.flatnonzero(positions(data.user)[0] >= ahead) + 1
        assert sorted(targets[..., ahead - 1][targets[..., ahead - 1] > 0]) == list(wanted)
    rivals = chunk["negatives"][:n, None]
    is_past = (data.user[rivals - 1] == data.user[last - 1]) & (rivals <= last)
    is_target = (rivals[..., None] == targets[:, :, None]).any(-1)
    np.testing.assert_array_equal(~chunk["unseen"][:n], is_target | (is_past & (not include_seen)))


def test_a_released_flag_of_the_papers_network_brings_back_its_recipe():
    assert tfrec.Caser().config.architecture == "causal"
    earlier = tfrec.Caser(loss="softmax").config
    assert (earlier.architecture, earlier.d, earlier.l2, earlier.trials) == ("paper", 50, 5e-5, 1)
    for config in (earlier, tfrec.Caser().config, tfrec.Caser(drop=0.1, T=2).config):
        assert tfrec.Caser(**dataclasses.asdict(config)).config == config
    assert (tfrec.Caser().config.nh, tfrec.Caser(nv=0).config.nh) == (0, 16)
    assert not tfrec.Caser(drop=0.1).config.choose_drop
    with pytest.raises(tfrec.InputError, match="needs --architecture=paper"):
        tfrec.Caser(architecture="causal", loss="sigmoid")


def test_the_trials_weights_are_kept_and_its_choices_train_them_again(model, parts):
    assert list(model.curves) == ["trial", "trial2", "trial3"]
    again = tfrec.Caser(**SEARCHING).fit(parts.train, choices=model.choices, validation_data=parts.test)
    assert not any("trial" in stage for stage in again.curves)
    assert again.arrays.keys() == model.arrays.keys()
    for name, array in again.arrays.items():
        np.testing.assert_array_equal(array, model.arrays[name], name)


def test_a_resumed_search_ends_where_an_uninterrupted_one_does(model, parts, tmp_path, monkeypatch):
    write, watcher = monitor.write_state, tfrec.Monitor(checkpoints=tmp_path, checkpoint_seconds=0)

    def write_and_die(file, state):
        write(file, state)
        if file.stem == "trial2":
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(monitor, "write_state", write_and_die)
        tfrec.Caser(**SEARCHING).fit(parts.train, watcher, validation_data=parts.test)
    resumed = tfrec.Caser(**SEARCHING).fit(parts.train, watcher, validation_data=parts.test)
    for name, array in resumed.arrays.items():
        np.testing.assert_array_equal(array, model.arrays[name], name)


def test_a_new_user_with_a_known_users_history_gets_the_same_list(model):
    data = tfrec.read_interactions(events())
    frame = data.take(data.time_order()).to_frame()
    lengths = frame.groupby("user").size()
    assert lengths.min() < model.network.window < lengths.max()
    for user in (lengths.idxmin(), lengths.idxmax()):
        fresh = model.recommend(history=list(frame.query("user == @user")["item"]))
        known = model.recommend([user])
        assert list(fresh["item"]) == list(known["item"])
        assert_close(fresh["score"], known["score"])


def test_a_blend_is_the_mean_of_its_networks(parts, tmp_path):
    choices = {"epochs": 1, "succession": 40.0, "companions": [{"epochs": 1, "seed": 5}]}
    blend = tfrec.Caser(**SEARCHING).fit(parts.train, choices=choices)
    pairs = parts.train.to_frame()
    cells, inputs = (parts.train.user, parts.train.item + 1), blend.network_inputs()
    scores = [network(inputs).numpy()[cells] for network in blend.networks]
    assert_close(blend.predict(pairs), np.mean(scores, axis=0))
    assert_close(pickle.loads(pickle.dumps(blend)).predict(pairs), blend.predict(pairs))
    assert_close(blend.with_network(blend.networks[1]).predict(pairs), scores[1])
    blend.network.save(tmp_path / "network.keras")
    assert_close(keras.saving.load_model(tmp_path / "network.keras")(inputs).numpy()[cells], scores[0])


def test_successors_of_a_worked_case():
    data = tfrec.Interactions.of([0, 0, 0, 1, 1], [0, 1, 2, 0, 1]).in_row_order()
    table, S = SuccessorTable.of(data), np.zeros((4, 4))
    np.add.at(S, (np.arange(4)[:, None], table.items), table.strengths)
    rare = np.sqrt(22 * 21)
    assert_close(S[1:, 1:], [[0, 2 / 22, 0.5 / rare], [0, 0, 1 / rare], [0, 0, 0]])


@pytest.mark.usefixtures("uncompiled")
def test_a_succession_that_was_seen_twice_is_remembered():
    first = np.tile(np.arange(300), 3)
    frame = pd.DataFrame({"user": np.repeat(np.arange(900), 2), "item": np.c_[first, first + 300].ravel()})
    frame["timestamp"] = frame.index
    is_later = (frame["user"] >= 600) & (frame["item"] >= 300)
    model = tfrec.Caser(d=4, n_iter=1, trials=1).fit(frame[~is_later], validation_data=frame[is_later])
    assert model.choices["succession"] > 0
    assert list(model.recommend(history=[7], k=1)["item"]) == [307]


def test_lists_pairs_and_histories_agree_on_successors(parts):
    model = tfrec.Caser(**QUICK["caser"], succession=40).fit(parts.train)
    lists = model.recommend()
    assert_close(model.predict(lists), lists["score"])
    frame = parts.train.take(parts.train.time_order()).to_frame()
    fresh = model.recommend(history=list(frame.query("user == @frame.user[0]")["item"]))
    assert_close(fresh["score"], lists.query("user == @frame.user[0]")["score"])


def test_given_values_beat_an_earlier_fits_choices(parts):
    given = SEARCHING | {"succession": 0, "drop": 0.1, "T": 1}
    earlier = {"epochs": 1, "succession": 40.0, "drop": 0.5, "T": 3}
    model, fresh = (tfrec.Caser(**given).fit(parts.train, choices=one) for one in (earlier, {"epochs": 1}))
    assert model.network.successors is None
    assert_close(model.item_vectors(), fresh.item_vectors())


@pytest.mark.usefixtures("uncompiled")
def test_repeats_are_learned_as_targets():
    rng = np.random.default_rng(0)
    favourites = rng.integers(60, size=(200, 2))
    frame = pd.DataFrame({"user": np.repeat(np.arange(200), 12), "item": np.tile(favourites, 6).ravel()})
    model = tfrec.Caser(**QUICK["caser"], include_seen=True).fit(frame)
    assert (model.recommend(k=1)["item"] == favourites[:, 0]).mean() > 0.9


@pytest.mark.usefixtures("uncompiled")
def test_the_sort_within_a_basket_is_not_learned():
    baskets = np.sort(np.random.default_rng(0).random((300, 40)).argsort()[:, :6])
    frame = pd.DataFrame({"user": np.repeat(np.arange(300), 6), "item": baskets.ravel(), "timestamp": 1})
    model = tfrec.Caser(**QUICK["caser"] | {"n_iter": 1}).fit(frame)
    assert 0.4 < (np.diff(model.network_inputs()) > 0).mean() < 0.6


@pytest.mark.parametrize("preset", ["official", "auto"])
@pytest.mark.slow
def test_fits_of_one_form_share_a_graph_that_holds_no_variable(preset, parts):
    settings = QUICK["caser"] | {"preset": preset, "n_iter": 1}
    first = tfrec.Caser(**settings).fit(parts.train)
    n_graphs = len(steps._GRAPHS)
    other = tfrec.Caser(**settings | {"seed": 1, "learning_rate": 0.1, "drop": 0.1}).fit(parts.train)
    assert len(steps._GRAPHS) == n_graphs
    captured = [tensor for graph in steps._GRAPHS.values() for tensor in graph.captured_inputs]
    assert tf.resource not in {tensor.dtype for tensor in captured}
    assert not np.array_equal(first.arrays["network/b2"], other.arrays["network/b2"])


def test_no_variable_of_a_step_is_int32():
    config = tfrec.Caser(embedding_updates="lazy").config
    trainer = new_trainer(numbered_events([3, 4]), 3, config, Cluster())
    assert tf.int32 not in {variable.dtype for variable in tf.nest.flatten(trainer._adam)}


@pytest.mark.usefixtures("uncompiled")
def test_histories_of_one_or_two_items_are_enough():
    model = tfrec.Caser(d=4, n_iter=2).fit(
        pd.DataFrame({"user": [1, 1, 2, 3, 3], "item": [5, 3, 3, 4, 6], "timestamp": range(5)})
    )
    assert model.recommend(history=[5])["known"].all()
