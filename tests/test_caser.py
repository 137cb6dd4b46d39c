"""Caser against the authors' code, and what it does beyond that."""

import numpy as np
import pandas as pd
import pytest
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

import official_compat
import tfrec
from tests.support import QUICK, assert_close, events, reference, settings_of
from tfrec.data.windows import NegativeSampler, Windows
from tfrec.evaluation.metrics import ranking_metrics, target_ranks
from tfrec.models.caser.batches import Batches
from tfrec.models.caser.loss import SigmoidLoss
from tfrec.models.caser.training import CaserTrainer
from tfrec.optimizers.adam import Adam
from tfrec.recipes.caser.softmax import inclusion
from tfrec.recipes.caser.training import new_trainer
from tfrec.storage import under
from tfrec.training.cluster import Cluster


class Case:
    """A recorded case, and the translation of its numbering into ours."""

    def __init__(self, name):
        self.recorded = reference(f"caser_{name}")
        self.settings = settings_of(self.recorded)
        self.model = self.imported("weights")
        self.user = self.model.seen.users.find(self.recorded["user_ids"])
        self.item = np.append(
            0, self.model.seen.items.find(self.recorded["item_ids"][-len(self.model.seen.items) :]) + 1
        )
        windows = under("windows", self.recorded)
        self.batch = {
            key: (self.user if key == "users" else self.item)[value] for key, value in windows.items()
        }

    def imported(self, prefix):
        activations = self.settings["ac_conv"], self.settings["ac_fc"]
        return official_compat.import_caser(
            under(prefix, self.recorded), self.recorded["train"], *activations
        )


@pytest.fixture(scope="module", params=["default", "other_activations"])
def case(request):
    return Case(request.param)


def test_windows(case):
    train = tfrec.Interactions.of(*case.recorded["train"].T).in_row_order()
    windows = Windows(train.take(train.time_order()), case.settings["L"], case.settings["T"])
    order = np.lexsort((-np.arange(len(windows)), np.argsort(case.user)[windows.users]))
    for found, key in zip(windows.take(order), ("users", "sequences", "targets"), strict=True):
        np.testing.assert_array_equal(found, case.batch[key])
    np.testing.assert_array_equal(
        windows.last_sequences()[case.user], case.item[case.recorded["last_sequences"]]
    )


def test_scores_and_metrics(case):
    model, recorded = case.model, case.recorded
    scores = model.network([np.arange(len(case.user)), model.arrays["last_sequences"]]).numpy()
    assert_close(scores[case.user][:, case.item], recorded["scores"])
    listed = model.recommend(k=1000, include_seen=True).pivot(index="user", columns="item", values="score")
    assert_close(listed, scores[:, 1:])

    # The recorded metrics rank the padding item, which tfrec never does.
    users, items = (
        model.seen.users.find(recorded["test"][:, 0]),
        model.seen.items.find(recorded["test"][:, 1]),
    )
    test = sparse.csr_array((np.ones(len(users)), (users, items + 1)), scores.shape)
    scores[model.seen.user, model.seen.item + 1] = -np.inf
    rows = np.unique(test.nonzero()[0], return_inverse=True)[1]
    for padding_ranked in (True, False):
        found = ranking_metrics(rows, target_ranks(scores, test.indptr, test.indices)).mean()
        if padding_ranked:
            for name in ("precision", "recall"):
                assert_close([found[f"{name}@{k}"] for k in (1, 5, 10)], recorded[f"{name}_1_5_10"])
            assert_close(found["map"], recorded["map"])
        scores[:, 0] = -np.inf
    assert_close(tfrec.evaluate(model, pd.DataFrame(recorded["test"]))["map"], found["map"])


def test_gradients_and_five_adam_steps(case):
    known = {key: value for key, value in case.settings.items() if key in ("L", "T", "learning_rate", "l2")}
    network = case.imported("weights").network
    config = tfrec.Caser(preset="official", **known).config
    seen = case.model.seen
    batches = Batches(Windows(seen, config.L, config.T), SigmoidLoss(seen.matrix(), config), config, 0)
    trainer = CaserTrainer(network, batches, config, Cluster())
    batch = {key: tf.constant(value, tf.int32) for key, value in case.batch.items()}
    _, gradients, rows = trainer.gradients(batch, {})
    for name, wanted in under("network", case.imported("grad").arrays).items():
        found = gradients[name]
        found = tf.math.unsorted_segment_sum(found, rows[name], len(wanted)) if name in rows else found
        assert_close(found, wanted, label=name)
    losses = [trainer.steps(1, {key: value[None] for key, value in batch.items()}, {}) for _ in range(5)]
    assert_close(losses, case.recorded["step_loss"])
    for name, wanted in under("network", case.imported("after_5_steps").arrays).items():
        assert_close(network.named_weights()[name], wanted, label=name)


def test_the_papers_split(real_data):
    split = tfrec.load_dataset("ml-1m", real_data, protocol="sequences")
    assert (len(split.train), len(split.test), split.train.shape) == (802_085, 197_526, (6040, 3416))


@given(st.integers(0, 10**6))
def test_negatives_are_exactly_the_unseen_items(seed):
    rng = np.random.default_rng(seed)
    seen = rng.random((6, 9)) < rng.random((6, 1))
    seen[0, 0] = True
    drawn = NegativeSampler(sparse.csr_array(seen)).draw(np.arange(6), 400, rng)
    for user in range(6):
        assert set(drawn[user]) == (set(np.flatnonzero(~seen[user] & seen.any(0)) + 1) or {0})


@given(st.lists(st.integers(1, 10**4), min_size=1, max_size=30), st.integers(1, 30))
def test_inclusion_probabilities(weights, n):
    n = min(n, len(weights))
    chances = inclusion(np.array(weights, float), n)
    assert chances.sum() == pytest.approx(n)
    assert np.ptp(np.append(chances / weights, 0)[np.append(chances < 1, (chances == 1).all())]) < 1e-9


@pytest.mark.parametrize("samples", [0, 30])
def test_an_epoch_has_each_window_once_and_masks_seen_items(samples):
    data = tfrec.read_interactions(events())
    config = tfrec.Caser(loss="softmax", softmax_samples=samples, batch_size=1000).config
    batches = new_trainer(data.take(data.time_order()), config.L, config, Cluster()).batches
    ((n, chunk),) = batches.epoch(0)
    assert (chunk["targets"][:n, :, -1] > 0).sum() == len(batches.windows)
    assert all(len(set(step)) == (samples or 120) for step in chunk["negatives"])
    seen = data.matrix().toarray()[chunk["users"][..., None], chunk["negatives"][:, None] - 1]
    np.testing.assert_array_equal(chunk["unseen"], seen == 0)


def test_lazy_adam_is_dense_adam_on_the_rows_that_are_read():
    rows, gradient = tf.constant([3, 1, 3]), tf.constant([[1.0], [2.0], [-4.0]])
    tables = [tf.Variable(tf.ones([5, 1])) for _ in range(2)]
    for table, lazy in zip(tables, (set(), {"table"}), strict=True):
        adam = Adam.start({"table": table}, 0.1, 0.5, lazy)
        for scale in (1, 3):
            adam.apply({"table": gradient * scale}, {"table": rows})
    assert_close(tables[1].numpy()[[1, 3]], tables[0].numpy()[[1, 3]])
    assert (tables[1].numpy()[[0, 2, 4]] == 1).all()


@pytest.mark.parametrize(
    "settings",
    [
        {"nv": 0, "nh": 0, "loss": "sigmoid", "negatives_per": "target"},
        {"nv": 0, "use_user": False, "embedding_updates": "lazy", "softmax_samples": 40},
        {"nh": 0, "L": 1, "T": 1, "drop": 0.0, "architecture": "paper"},
        {"nv": 0, "T": 2, "embedding_updates": "lazy"},
        {"nh": 0, "nv": 1, "L": 1, "window": 1, "drop": 0.0},
    ],
)
@pytest.mark.slow
def test_every_form_learns(settings):
    model = tfrec.Caser(**QUICK["caser"] | settings).fit(events())
    curve = model.curves["training"]
    assert curve[-1]["loss"] < 0.97 * curve[0]["loss"]
    assert len(model.recommend(history=[10, 20], k=3)) == 3


@pytest.mark.usefixtures("uncompiled")
def test_padding_is_never_a_target():
    model = tfrec.Caser(preset="official", d=4, n_iter=3, l2=0)
    model.fit(pd.DataFrame({"user": [1, 1, 2, 2, 3], "item": [5, 3, 3, 4, 6], "timestamp": range(5)}))
    assert model.arrays["network/b2"][0] == 0
    assert model.arrays["network/b2"][1:].all()


@pytest.mark.parametrize("ascending", [True, False])
def test_histories_sorted_by_item_are_refused(ascending):
    frame = events()[["user", "item"]].sort_values(["item"], ascending=ascending)
    with pytest.raises(tfrec.UnsuitableError, match="learn the sort"):
        tfrec.Caser().fit(frame)
