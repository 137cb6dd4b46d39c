"""What every model promises, as pytest tests that a new model inherits."""

import copy
import functools
import os
import pickle
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import pandas as pd
import pytest
import tensorflow as tf
from tensorflow.core.protobuf.saved_model_pb2 import SavedModel
from tensorflow_serving.apis.prediction_log_pb2 import PredictionLog

from tfrec.base.loading import load
from tfrec.base.model import Model
from tfrec.data.generated import generate
from tfrec.data.readers import read_interactions
from tfrec.data.splits import Split
from tfrec.data.splits import split as split_events
from tfrec.errors import DataWarning, InputError
from tfrec.evaluation.evaluate import evaluate
from tfrec.recipes.baselines import Biases, Popularity
from tfrec.training import monitor

_LISTED = ["user", "rank", "item", "known"]
HISTORY = {100: 5.0, 210: 4.0, 220: 1.0, 230: 5.0}


@functools.cache
def sample_events() -> pd.DataFrame:
    """Generated ratings with text user ids and integer item ids. Do not change the frame."""
    frame = generate(260, 120, 9000, seed=3).to_frame()
    return frame.assign(user="u" + frame["user"].astype(str), item=frame["item"] * 10)


def assert_close(found: Any, wanted: Any, tolerance: float = 1e-5, label: str = "") -> None:
    """The error is measured against the largest wanted value."""
    found, wanted = np.asarray(found, np.float64), np.asarray(wanted, np.float64)
    assert found.shape == wanted.shape, label
    np.testing.assert_allclose(found, wanted, rtol=0, atol=tolerance * np.abs(wanted).max(), err_msg=label)


def _split_of(new_users: bool) -> Split:
    """Users from u230 on stay out of training altogether."""
    is_new = sample_events()["user"].str[1:].astype(int) >= 230
    return split_events(read_interactions(sample_events()[is_new == new_users]))


@pytest.mark.filterwarnings("ignore::tfrec.errors.DataWarning")
class ModelContract:
    """Subclass this in a test file, under a name that starts with `Test`.

    Attributes:
        model_class: A registered subclass of `tfrec.Model`.
        settings: Settings with which it learns `sample_events()` in a moment.
        bar: How good it must be there, as a multiple of its baseline. The data is too small to ask for much.
    """

    model_class: ClassVar[type[Model]]
    settings: ClassVar[dict[str, Any]] = {}
    bar: ClassVar[float] = 0.9

    @classmethod
    def new(cls, **settings: Any) -> Model:
        """An unfitted model."""
        return cls.model_class(**cls.settings | settings)

    @pytest.fixture(scope="class")
    @classmethod
    def split(cls) -> Split:
        return _split_of(new_users=False)

    @pytest.fixture(scope="class")
    @classmethod
    def model(cls, split: Split) -> Model:
        return cls.new().fit(split.train)

    @pytest.fixture(scope="class")
    @classmethod
    def exported(cls, model: Model, tmp_path_factory: pytest.TempPathFactory) -> Path:
        return model.export(tmp_path_factory.mktemp("serving") / "model")

    def test_it_learns(self, model: Model, split: Split) -> None:
        baseline = (Biases if model.predicts_ratings else Popularity)().fit(model.prepare(split.train))
        found, usual = (evaluate(one, split.test) for one in (model, baseline))
        if model.predicts_ratings:
            assert self.bar * found["rmse"] < usual["rmse"]
        else:
            assert found["ndcg@10"] > self.bar * usual["ndcg@10"]

    def test_new_users_are_served_from_their_history(self, model: Model, split: Split) -> None:
        newcomers = _split_of(new_users=True)
        if not model.predicts_ratings:
            popular = Popularity().fit(model.prepare(split.train))
            found, usual = (
                evaluate(one, newcomers.test, newcomers.train)["ndcg@10"] for one in (model, popular)
            )
            assert found > self.bar * usual
            return
        test = newcomers.test.to_frame()
        lists = model.recommend(history=newcomers.train, k=500)
        test = test.merge(lists.rename(columns={"rating": "predicted"}))
        means = test["item"].map(split.train.to_frame().groupby("item")["rating"].mean())
        assert ((test["predicted"] - test["rating"]) ** 2).mean() < 0.95 * (
            (means - test["rating"]) ** 2
        ).mean()

    def test_lists_agree_with_predict_and_leave_out_seen_items(self, model: Model, split: Split) -> None:
        lists = model.recommend(k=7)
        rating = ["rating"] if model.predicts_ratings else []
        assert list(lists.columns) == ["user", "rank", "item", "score", "known", *rating]
        assert (lists.groupby("user")["score"].diff().dropna() <= 0).all()
        assert lists.merge(split.train.to_frame(), on=["user", "item"]).empty
        assert lists["item"].dtype == sample_events()["item"].dtype
        assert lists["known"].all()
        assert_close(model.predict(lists), lists["rating" if model.predicts_ratings else "score"])
        assert len(model.recommend(["u1"], k=999, include_seen=True)) == model.candidates().sum()

    def test_filters_and_lookup_by_text(self, model: Model) -> None:
        best = list(model.recommend(["u2"], k=4)["item"])
        assert (
            list(model.recommend(["u2"], candidates=[str(item) for item in best[2:]] + ["?"])["item"])
            == best[2:]
        )
        assert list(model.recommend(["u2"], k=3, exclude=best[:1])["item"]) == best[1:]
        assert model.recommend([]).empty
        with pytest.raises(InputError, match="k must be"):
            model.recommend(["u2"], k=0)

    def test_unknown_users_get_popular_items_and_unknown_items_are_counted(self, model: Model) -> None:
        unknown = model.recommend(["nobody"], k=5)
        assert not unknown["known"].any()
        assert unknown["score"].nunique() > 1
        assert list(model.recommend(history=[], k=5)["item"]) == list(unknown["item"])
        plain, padded = (
            model.recommend(history=HISTORY),
            model.recommend(history={-1: 2.0} | HISTORY | {"?": 5.0}),
        )
        pd.testing.assert_frame_equal(plain, padded, atol=1e-5)
        assert (plain.attrs["unknown_items"], padded.attrs["unknown_items"]) == (0, 2)
        assert not set(plain["item"]) & set(HISTORY)

    def test_training_events_are_refused_as_a_test(self, model: Model, split: Split) -> None:
        with pytest.raises(InputError, match="were trained on"):
            evaluate(model, split.train)

    def test_row_order_and_rating_scale_change_nothing(self, model: Model, split: Split, capfd: Any) -> None:
        frame = split.train.to_frame().sample(frac=1, random_state=0)
        other = self.new().fit(frame.assign(rating=frame["rating"] * 10 - 30)).recommend()
        wanted = model.recommend()
        pd.testing.assert_frame_equal(other[_LISTED], wanted[_LISTED])
        if model.predicts_ratings:
            assert_close(other["rating"], wanted["rating"] * 10 - 30)
        else:
            assert_close(other["score"], wanted["score"])
        assert capfd.readouterr().out == ""

    def test_a_resumed_fit_ends_where_an_uninterrupted_one_does(
        self, model: Model, split: Split, tmp_path: Path, monkeypatch: Any
    ) -> None:
        if not model.curves:
            pytest.skip("this model has no epochs")
        write = monitor.write_state

        def write_and_die(*arguments: Any) -> None:
            write(*arguments)
            if len(arguments[1]["curve"]) == 2:
                raise KeyboardInterrupt

        watcher = monitor.Monitor(checkpoints=tmp_path, checkpoint_seconds=0)
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(monitor, "write_state", write_and_die)
            self.new().fit(split.train, watcher)
        for key, array in self.new().fit(split.train, watcher).arrays.items():
            np.testing.assert_array_equal(array, model.arrays[key], key)

    def test_a_failed_save_or_export_leaves_the_last_one_whole(
        self, model: Model, exported: Path, tmp_path: Path, monkeypatch: Any
    ) -> None:
        (tmp_path / "notes.txt").write_text("mine")
        model.save(tmp_path)
        model.save(tmp_path)
        assert len(list(tmp_path.iterdir())) == 3

        def die(*_: Any) -> None:
            raise KeyboardInterrupt

        with monkeypatch.context() as patch:
            patch.setattr(os, "replace", die)
            patch.setattr(os, "rename", die)
            for write in (lambda: model.save(tmp_path), lambda: model.export(exported.parent)):
                with pytest.raises(KeyboardInterrupt):
                    write()
        assert os.listdir(exported.parent) == ["1"]
        assert load(tmp_path).recommend().equals(model.recommend())
        archive = next(tmp_path.glob("*.npz"))
        archive.write_bytes(archive.read_bytes()[:-200])
        with pytest.raises(InputError, match="cannot load the model"):
            load(tmp_path)

    def test_the_export_keeps_the_servers_rules(self, model: Model, exported: Path) -> None:
        (graph,) = SavedModel.FromString((exported / "saved_model.pb").read_bytes()).meta_graphs
        signatures = {key: value for key, value in graph.signature_def.items() if not key.startswith("__")}
        assert signatures.keys() == {
            "serving_default",
            "recommend_from_history",
            "recommend_filtered",
            "similar_items",
            "predict",
        }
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

    def test_a_saved_pickled_or_copied_model_gives_the_same_lists(self, model: Model, tmp_path: Path) -> None:
        wanted = model.recommend(), model.recommend(history=HISTORY)
        model.save(tmp_path)
        for other in (load(tmp_path), pickle.loads(pickle.dumps(model)), copy.deepcopy(model)):
            pd.testing.assert_frame_equal(other.recommend(), wanted[0])
            pd.testing.assert_frame_equal(other.recommend(history=HISTORY), wanted[1])

    def test_unknown_ids_are_counted_in_a_warning(self, model: Model) -> None:
        with pytest.warns(DataWarning, match="2 pair"):
            model.predict(pd.DataFrame({"user": ["u1", "nobody", "u1"], "item": ["100", "100", "?"]}))
        for argument in ("candidates", "exclude", "history"):
            request: dict[str, Any] = {argument: [100, "?"]}
            with pytest.warns(DataWarning, match=f"1 unknown item.*{argument}"):
                model.recommend(["u1"], **request)

    def test_the_export_gives_the_lists_and_scores_of_python(self, model: Model, exported: Path) -> None:
        signatures, wanted = tf.saved_model.load(str(exported)).signatures, model.recommend(["u3"], k=3)
        items = signatures["serving_default"](user=tf.constant(["u3"]), k=tf.constant([3]))["items"][0]
        assert [item.decode() for item in items.numpy()] == [str(item) for item in wanted["item"]]
        scores = signatures["predict"](user=tf.constant(["u3"]), item=items)["scores"]
        assert_close(scores, model.predict(wanted))

    def test_a_setting_cannot_be_assigned(self, model: Model) -> None:
        with pytest.raises(AttributeError, match="cannot be changed"):
            model.seed = 1
