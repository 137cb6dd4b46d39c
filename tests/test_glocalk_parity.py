"""GLocal-K against what the authors' notebook computed."""

import json

import numpy as np
import pytest

import tfrec
from tests.autoencoders import Rig, ratings_of
from tests.support import TESTS, all_slow_but, assert_close, reference, settings_of
from tfrec.evaluation.metrics import rating_errors
from tfrec.layers import GlobalConv, LocalKernel
from tfrec.storage import under


@pytest.fixture(scope="module", params=["default", "even_kernel", "deep"])
def case(request):
    return request.param, reference(f"glocalk_{request.param}")


def rig_of(recorded, **settings):
    return Rig(
        tfrec.GLocalK(preset="official", **settings_of(recorded), **settings), ratings_of(recorded["train"])
    )


def errors(predictions, test):
    return list(rating_errors(test.user, test.item, predictions[test.item, test.user], test.rating).values())


def test_forward_values_losses_and_gradients(case):
    _, recorded = case
    rig = rig_of(recorded)
    x, network = rig.vector(under("weights", recorded)), rig.network
    for layer in network.stack:
        assert_close(LocalKernel()([layer.u, layer.v]), recorded[f"w_hat/{layer.name}"])
    kernel = network.global_kernels[0](network(rig.problem.inputs, fine_tuning=False, factored=True))
    assert_close(kernel, recorded["gk"])
    assert_close(GlobalConv()([recorded["train"], kernel]), recorded["global_conv"])
    convolved = GlobalConv()([rig.problem.inputs, kernel])
    assert_close(convolved.pattern.holding(convolved.values.numpy()).toarray(), recorded["global_conv"])
    assert_close(network(recorded["train"]), recorded["pred_f"])
    for objective, stage in zip(rig.objectives, "pf", strict=True):
        point = objective(x)
        assert_close(point.loss, recorded[f"loss_{stage}"])
        assert_close(rig.predictions(point), recorded[f"pred_{stage}"])
        gradients = rig.named(point.gradient)
        for name, wanted in under(f"grad_{stage}", recorded).items():
            assert_close(gradients[name], wanted, label=name)


@pytest.mark.parametrize("optimizer", ["lbfgs", "scipy"])
def test_trajectory(case, optimizer):
    name, recorded = case
    rig = rig_of(recorded, optimizer=optimizer)
    starts = under("weights", recorded), under("train_p/weights", recorded)
    for stage, prefix in enumerate(("train_p", "train_f")):
        wanted, trainer = under(prefix, recorded), rig.trainer(stage, rig.vector(starts[stage]))
        # Fine-tuning amplifies rounding, so in two cases only its first epoch can be repeated.
        epochs = 3 if stage == 0 or name == "deep" else 1
        bounds, losses = (
            np.append(0, np.cumsum(wanted["evaluations_per_epoch"])),
            rig.objectives[stage].losses,
        )
        for epoch in range(epochs):
            # The notebook begins an epoch by evaluating the last point again; tfrec keeps it.
            first = max(len(losses) - 1, 0)
            assert_close(trainer.epoch(epoch)["loss"], wanted["epoch_loss"][epoch], 1e-4)
            np.testing.assert_allclose(
                losses[first:], wanted["evaluated_loss"][bounds[epoch] : bounds[epoch + 1]], 1e-4
            )
        if epochs == 3:
            assert_close(rig.predictions(trainer.at(trainer.kept)), wanted["pred"], 1e-3)
        point = rig.objectives[stage](rig.vector(under("weights", wanted)))
        assert_close(rig.predictions(point), wanted["pred"])
        assert_close(errors(rig.predictions(point), ratings_of(recorded["test"])), wanted["rmse_mae_ndcg"])


@pytest.mark.parametrize("name", all_slow_but("ml-100k", ["ml-100k", "douban", "ml-1m"]))
def test_real_data(real_data, name):
    recorded = json.loads((TESTS / "reference" / f"glocalk_{name}.json").read_text())
    split = tfrec.load_dataset(name, real_data)
    train, test = split.train, split.test
    found = {
        "users": len(train.users),
        "items": len(train.items),
        "train_ratings": len(train),
        "test_ratings": len(test),
        "train_sum": train.rating.sum(),
        "test_sum": test.rating.sum(),
        "test_item_index_sum": test.item.sum(),
        "test_user_index_sum": test.user.sum(),
    }
    assert found == {key: recorded[key] for key in found}

    rig = Rig(
        tfrec.GLocalK(iter_p=recorded["iter_p"], iter_f=recorded["iter_f"]).configured_for(train), train
    )
    random, variables = np.random.RandomState(7), rig.network.named_weights()
    scales = {"W": 0.05, "b": 0.05, "u": 0.002, "v": 0.002, "conv_kernel": 0.1}
    x = rig.vector(
        {
            key: random.uniform(-1, 1, variables[key].shape) * scales[key.split("/")[-1]]
            for key in recorded["order"]
        }
    )
    assert_close(
        [objective(x).loss for objective in rig.objectives], [recorded["loss_p"], recorded["loss_f"]]
    )
    for stage, key in enumerate(("epochs_p", "epochs_f")):
        trainer = rig.trainer(stage, x)
        for epoch, wanted in enumerate(recorded[key]):
            # Fine-tuning amplifies rounding, which shows after about seven iterations. On ML-1M, the order
            # of a sum alone moves the ninth loss by 1e-3.
            late = stage == 1 and (epoch + 1) * recorded["iter_f"] > 5
            tolerance = (3e-3 if name == "ml-1m" else 1e-3) if late else 1e-4
            before = len(rig.objectives[stage].losses)
            loss = trainer.epoch(epoch)["loss"]
            losses = rig.objectives[stage].losses[before - (epoch > 0) :]
            assert_close(losses, wanted["evaluations"], tolerance)
            assert_close(loss, wanted["loss"], tolerance)
            if epoch == 0:
                assert_close(losses[:6], wanted["evaluations"][:6], 1e-4)
            found = errors(rig.predictions(trainer.at(trainer.kept)), test)
            assert_close(found[:2], wanted["rmse_mae_ndcg"][:2], tolerance)
            assert_close(found[2], wanted["rmse_mae_ndcg"][2], 3e-3 if late else 1e-4)
        x = trainer.kept


@pytest.mark.parametrize(
    "settings", [{"n_conv": 2}, {"gk_size": 5, "conv_start": "identity"}, {"epoch_f": 0}]
)
def test_a_fitted_model_predicts_what_its_keras_network_does(settings):
    train = reference("glocalk_default")["train"]
    model = tfrec.GLocalK(**{"preset": "official", "n_hid": 8, "epoch_p": 2, "epoch_f": 2} | settings)
    events = ratings_of(train)
    wanted = model.fit(events).network(train).numpy().clip(1, 5)[events.item, events.user]
    assert_close(model.predict(events), wanted)
