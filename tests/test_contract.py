"""What every registered model promises. A new one gets these tests from its line in `QUICK`."""

import json
import os
import shutil
import socket
import subprocess
import time
import urllib.request

import numpy as np
import pandas as pd
import pytest
import tensorflow as tf
from tensorflow.core.protobuf.saved_model_pb2 import SavedModel
from tensorflow_serving.apis.prediction_log_pb2 import PredictionLog

import tfrec
from tests.record import sample_lists
from tests.support import QUICK, TESTS, assert_close, events, output_of, python
from tfrec.recipes.baselines import baselines_for
from tfrec.training import monitor

pytestmark = pytest.mark.parametrize("name", tfrec.MODELS, scope="module")
HISTORY = {100: 5.0, 210: 4.0, 220: 1.0, 230: 5.0}


def new(name, **settings):
    return tfrec.MODELS[name].model_class()(**QUICK[name] | settings)


@pytest.fixture(scope="module")
def split():
    """Users from u230 on stay out altogether."""
    return tfrec.split(tfrec.read_interactions(events()[events()["user"].str[1:].astype(int) < 230]))


@pytest.fixture(scope="module")
def model(name, split):
    return new(name).fit(split.train)


@pytest.fixture(scope="module")
def exported(model, tmp_path_factory):
    return model.export(tmp_path_factory.mktemp("serving") / "model")


def test_it_beats_its_baseline(model, split):
    baseline = next(iter(baselines_for(model).values())).fit(model.prepare(split.train))
    metric, sign = ("rmse", -1) if model.predicts_ratings else ("ndcg@10", 1)
    assert (
        sign * tfrec.evaluate(model, split.test)[metric] > sign * tfrec.evaluate(baseline, split.test)[metric]
    )


def test_new_users_are_served_from_their_history(model, split):
    strangers = tfrec.split(tfrec.read_interactions(events()[events()["user"].str[1:].astype(int) >= 230]))
    if not model.predicts_ratings:
        popular = baselines_for(model)["popularity"].fit(model.prepare(split.train))
        found, usual = (
            tfrec.evaluate(one, strangers.test, strangers.train)["ndcg@10"] for one in (model, popular)
        )
        assert found > usual
        return
    test = strangers.test.to_frame().merge(model.recommend(history=strangers.train, k=500))
    means = test["item"].map(split.train.to_frame().groupby("item")["rating"].mean())
    assert ((test["score"] - test["rating"]) ** 2).mean() < 0.95 * ((means - test["rating"]) ** 2).mean()


def test_lists_agree_with_predict_and_leave_out_seen_items(model, split):
    lists = model.recommend(k=7)
    assert list(lists.columns) == ["user", "rank", "item", "score", "known"]
    assert (lists.groupby("user")["score"].diff().dropna() <= 0).all()
    assert lists.merge(split.train.to_frame()).empty
    assert lists["item"].dtype == events()["item"].dtype
    assert lists["known"].all()
    assert_close(model.predict(lists), lists["score"])
    assert len(model.recommend(["u1"], k=999, include_seen=True)) == model.candidates().sum()


def test_filters_and_lookup_by_text(model):
    best = list(model.recommend(["u2"], k=4)["item"])
    assert (
        list(model.recommend(["u2"], candidates=[str(item) for item in best[2:]] + ["?"])["item"]) == best[2:]
    )
    assert list(model.recommend(["u2"], k=3, exclude=best[:1])["item"]) == best[1:]
    assert model.recommend([]).empty
    with pytest.raises(tfrec.InputError, match="k must be"):
        model.recommend(["u2"], k=0)


def test_strangers_get_popular_items_and_unknown_items_are_counted(model):
    stranger = model.recommend(["nobody"], k=5)
    assert not stranger["known"].any()
    assert stranger["score"].nunique() > 1
    assert list(model.recommend(history=[], k=5)["item"]) == list(stranger["item"])
    plain, padded = (
        model.recommend(history=HISTORY),
        model.recommend(history={-1: 2.0} | HISTORY | {"?": 5.0}),
    )
    pd.testing.assert_frame_equal(plain, padded, atol=1e-5)
    assert (plain.attrs["unknown_items"], padded.attrs["unknown_items"]) == (0, 2)
    assert not set(plain["item"]) & set(HISTORY)


def test_similar_items(model):
    item = model.recommend(["nobody"], k=1)["item"][0]
    similar = model.similar_items([item], k=4)
    assert list(similar["rank"]) == [1, 2, 3, 4]
    assert item not in set(similar["similar"])
    with pytest.raises(tfrec.InputError, match="has not met"):
        model.similar_items(["?"])


def test_training_events_are_refused_as_a_test(model, split):
    with pytest.raises(tfrec.InputError, match="were trained on"):
        tfrec.evaluate(model, split.train)


def test_row_order_and_rating_scale_change_nothing(name, model, split, capfd):
    frame = split.train.to_frame().sample(frac=1, random_state=0)
    other = new(name).fit(frame.assign(rating=frame["rating"] * 10 - 30)).recommend()
    wanted = model.recommend()
    pd.testing.assert_frame_equal(other.drop(columns="score"), wanted.drop(columns="score"))
    assert_close(other["score"], wanted["score"] * 10 - 30 if model.predicts_ratings else wanted["score"])
    assert capfd.readouterr().out == ""


def test_a_resumed_fit_ends_where_an_uninterrupted_one_does(name, model, split, tmp_path, monkeypatch):
    if not model.curves:
        pytest.skip("this model has no epochs")
    write = monitor.write_state

    def write_and_die(*arguments):
        write(*arguments)
        if len(arguments[1]["curve"]) == 2:
            raise KeyboardInterrupt

    watcher = tfrec.Monitor(checkpoints=tmp_path, checkpoint_seconds=0)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(monitor, "write_state", write_and_die)
        new(name).fit(split.train, watcher)
    for key, array in new(name).fit(split.train, watcher).arrays.items():
        np.testing.assert_array_equal(array, model.arrays[key], key)


def test_a_job_that_cannot_fit_is_refused(name, split):
    with pytest.raises(tfrec.InputError, match="this job needs about"):
        new(name, max_memory_gb=0.01).fit(split.train)


def test_a_saved_model_scores_the_same_in_a_fresh_process(model, tmp_path):
    model.save(tmp_path)
    code = f"import sys, tfrec; print(tfrec.load(sys.argv[1]).recommend(history={HISTORY}).to_csv())"
    code += "; print(tfrec.load(sys.argv[1]).recommend().to_csv())"
    wanted = f"{model.recommend(history=HISTORY).to_csv()}\n{model.recommend().to_csv()}\n"
    assert output_of(python("-c", code, tmp_path)) == wanted


def test_format_1_still_opens(name):
    folder = TESTS / "saved" / "format-1"
    model, wanted = tfrec.load(folder / name), pd.read_csv(folder / f"{name}.csv", keep_default_na=False)
    pd.testing.assert_frame_equal(sample_lists(model), wanted, check_dtype=False, atol=1e-4)


def test_a_failed_save_or_export_leaves_the_last_one_whole(model, exported, tmp_path, monkeypatch):
    (tmp_path / "notes.txt").write_text("mine")
    model.save(tmp_path)
    model.save(tmp_path)
    assert len(list(tmp_path.iterdir())) == 3

    def die(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(os, "replace", die)
        patch.setattr(os, "rename", die)
        for write in (lambda: model.save(tmp_path), lambda: model.export(exported.parent)):
            with pytest.raises(KeyboardInterrupt):
                write()
    assert os.listdir(exported.parent) == ["1"]
    assert tfrec.load(tmp_path).recommend().equals(model.recommend())
    archive = next(tmp_path.glob("*.npz"))
    archive.write_bytes(archive.read_bytes()[:-200])
    with pytest.raises(tfrec.InputError, match="cannot load the model"):
        tfrec.load(tmp_path)


def assert_same_lists(answer, frames):
    width = len(answer["items"][0])
    for row, frame in enumerate(frames):
        assert answer["items"][row] == [*map(str, frame["item"]), *[""] * (width - len(frame))]
        assert_close(answer["scores"][row][: len(frame)], frame["score"], 1e-4)
        assert answer["known"][row] == frame["known"][0]


def test_the_cpp_loader_returns_what_python_does(model, exported, cpp_loader):
    users, ks = ["u3", "nobody", "u4", ""], [3, 5, 999, 1]
    histories = [HISTORY, {}, {}, {"?": 1.0, 100: 4.0}, HISTORY]
    owners = ["", "", "u5", "nobody", "u6"]
    from_history = {
        "user": owners,
        "k": [4] * 5,
        "history": [[*map(str, one), *[""] * (5 - len(one))] for one in histories],
    }
    if model.predicts_ratings:
        from_history["ratings"] = [[*one.values(), *[0] * (5 - len(one))] for one in histories]
    else:
        histories = [list(one) for one in histories]
    pairs = {"user": ["u3", "u3", "nobody", "nobody"], "item": ["100", "?", "100", "?"]}
    jobs = [
        ("serving_default", {"user": users, "k": ks}),
        ("serving_default", {"user": ["nobody"], "k": [2]}),
        ("recommend_from_history", from_history),
        ("recommend_from_history", {"user": [""], "k": [2], "history": [[]], "ratings": [[]]}),
        ("predict", pairs),
    ]
    listed, stranger, fresh, empty, predicted = cpp_loader(exported, jobs)
    assert len(listed["items"][0]) == len(model.seen.items)
    assert_same_lists(listed, [model.recommend([user], k) for user, k in zip(users, ks, strict=True)])
    assert_same_lists(
        fresh, [model.recommend([user], 4, one) for user, one in zip(owners, histories, strict=True)]
    )
    for answer in (stranger, empty):
        assert_same_lists(answer, [model.recommend(["nobody"], 2)])
    np.testing.assert_allclose(predicted["scores"], model.predict(pd.DataFrame(pairs)), 1e-4)
    assert predicted["known"] == [True, False, False, False]


def test_the_export_keeps_the_servers_rules(model, exported):
    (graph,) = SavedModel.FromString((exported / "saved_model.pb").read_bytes()).meta_graphs
    signatures = {key: value for key, value in graph.signature_def.items() if not key.startswith("__")}
    assert signatures.keys() == {"serving_default", "recommend_from_history", "predict"}
    assert ("ratings" in signatures["recommend_from_history"].inputs) == model.predicts_ratings
    for signature in signatures.values():
        for tensor in (*signature.inputs.values(), *signature.outputs.values()):
            assert tensor.tensor_shape.dim[0].size == -1
    functions = graph.graph_def.library.function
    nodes = [*graph.graph_def.node, *(node for function in functions for node in function.node_def)]
    assert not [node.op for node in nodes if "PyFunc" in node.op or node.op.startswith(("Xla", "_"))]
    assert not any(part.attr["_XlaMustCompile"].b for part in (*nodes, *functions))
    records = tf.data.TFRecordDataset(str(exported / "assets.extra" / "tf_serving_warmup_requests"))
    loaded = tf.saved_model.load(str(exported))
    requests = [PredictionLog.FromString(record.numpy()).predict_log.request for record in records]
    assert {request.model_spec.signature_name for request in requests} == signatures.keys()
    for request in requests:
        inputs = {key: tf.constant(tf.make_ndarray(value)) for key, value in request.inputs.items()}
        assert loaded.signatures[request.model_spec.signature_name](**inputs)["known"].shape == (1,)


@pytest.mark.skipif(
    not shutil.which("tensorflow_model_server"), reason="tensorflow_model_server is not on PATH"
)
def test_the_real_server_answers_the_documented_request(model, exported, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as rest, socket.create_server(("127.0.0.1", 0)) as grpc:
        port, other = rest.getsockname()[1], grpc.getsockname()[1]
    flags = [
        f"--rest_api_port={port}",
        f"--port={other}",
        "--model_name=m",
        f"--model_base_path={exported.parent}",
    ]
    body, answer = json.dumps({"instances": [{"user": "u3", "k": 10}]}).encode(), None
    with subprocess.Popen(["tensorflow_model_server", *flags]) as server:
        deadline = time.monotonic() + 60
        while answer is None and time.monotonic() < deadline:
            try:
                answer = urllib.request.urlopen(f"http://127.0.0.1:{port}/v1/models/m:predict", body).read()
            except OSError:
                time.sleep(0.5)
        server.terminate()
    assert json.loads(answer)["predictions"][0]["items"] == [*map(str, model.recommend(["u3"])["item"])]
