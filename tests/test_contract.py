"""The contract of every model, and what tfrec's own four promise beyond it."""

import json
import shutil
import socket
import subprocess
import time
import urllib.request

import numpy as np
import pandas as pd
import pytest
import tensorflow as tf

import tfrec
from tests.support import QUICK, assert_close, output_of, python
from tfrec.testing import HISTORY, ModelContract
from tfrec.training import memory


def assert_same_lists(answer, frames):
    width = len(answer["items"][0])
    for row, frame in enumerate(frames):
        assert answer["items"][row] == [*map(str, frame["item"]), *[""] * (width - len(frame))]
        assert_close(answer["scores"][row][: len(frame)], frame["score"], 1e-4)
        if "rating" in frame:
            assert_close(answer["ratings"][row][: len(frame)], frame["rating"], 1e-4)
        assert answer["known"][row] == frame["known"][0]


class OwnContract(ModelContract):
    bar = 1.0

    def test_similar_items(self, model):
        item = model.recommend(["nobody"], k=1)["item"][0]
        similar = model.similar_items([item], k=4)
        assert list(similar["rank"]) == [1, 2, 3, 4]
        assert item not in set(similar["similar"])
        with pytest.raises(tfrec.InputError, match="has not met"):
            model.similar_items(["?"])

    def test_a_job_that_cannot_fit_is_refused(self, split):
        with pytest.raises(tfrec.InputError, match="this job needs about"):
            self.new(max_memory_gb=0.01).fit(split.train)

    def test_a_cap_that_holds_only_the_fit_is_refused(self, split, monkeypatch):
        monkeypatch.setattr(memory, "in_use", lambda: 0)
        fit_alone = self.new().configured_for(split.train).memory_needed(split.train)
        with pytest.raises(tfrec.InputError, match="this job needs about"):
            self.new(max_memory_gb=fit_alone / memory.GB + 0.01).fit(split.train)

    @pytest.mark.slow
    def test_a_saved_model_scores_the_same_in_a_fresh_process(self, model, tmp_path):
        model.save(tmp_path)
        code = f"import sys, tfrec; print(tfrec.load(sys.argv[1]).recommend(history={HISTORY}).to_csv())"
        code += "; print(tfrec.load(sys.argv[1]).recommend().to_csv())"
        wanted = f"{model.recommend(history=HISTORY).to_csv()}\n{model.recommend().to_csv()}\n"
        assert output_of(python("-c", code, tmp_path)) == wanted

    def test_the_cpp_loader_returns_what_python_does(self, model, exported, cpp_loader):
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

    def test_a_rating_outside_the_scale_is_refused_in_python_and_tamed_in_the_graph(self, model, exported):
        if model.seen.rating is None:
            pytest.skip("this model takes no ratings")
        for rating in (50, np.nan):
            with pytest.raises(tfrec.InputError, match="rating"):
                model.recommend(history={100: rating})
        if model.predicts_ratings:
            served = tf.saved_model.load(str(exported)).signatures["recommend_from_history"]
            history = tf.constant([["100", "", ""], ["100", "210", ""], ["100", "", ""]])
            ratings = tf.constant([[5, 0, 0], [50, np.nan, np.nan], [np.inf, -np.inf, 0]], tf.float32)
            found = served(
                user=tf.constant([""] * 3), history=history, ratings=ratings, k=tf.constant([5] * 3)
            )
            assert_close(found["scores"], [model.recommend(history={100: 5}, k=5)["score"]] * 3, 1e-4)

    def test_validation_events_become_history_and_train_no_weight(self, model, split):
        fitted = self.new().fit(split.train, choices=model.choices, validation_data=split.test)
        assert len(fitted.seen) == len(split.train) + len(split.test)
        assert fitted.recommend().merge(split.test.to_frame(), on=["user", "item"]).empty
        for name in (name for name in model.arrays if name.startswith(("network", "weights"))):
            np.testing.assert_array_equal(fitted.arrays[name], model.arrays[name])

    @pytest.mark.skipif(
        not shutil.which("tensorflow_model_server"), reason="tensorflow_model_server is not on PATH"
    )
    def test_the_real_server_answers_the_documented_request(self, model, exported, tmp_path):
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
                    answer = urllib.request.urlopen(
                        f"http://127.0.0.1:{port}/v1/models/m:predict", body
                    ).read()
                except OSError:
                    time.sleep(0.5)
            server.terminate()
        assert json.loads(answer)["predictions"][0]["items"] == [*map(str, model.recommend(["u3"])["item"])]


class TestGLocalK(OwnContract):
    model_class, settings = tfrec.GLocalK, QUICK["glocalk"]


class TestAutoRec(OwnContract):
    model_class, settings = tfrec.AutoRec, QUICK["autorec"]


class TestEASER(OwnContract):
    model_class, settings = tfrec.EASER, QUICK["easer"]


class TestCaser(OwnContract):
    model_class, settings = tfrec.Caser, QUICK["caser"] | {"succession": 5.0}
