"""The SavedModel that TF Serving loads: id lookup, leaving out seen items and top-k, all in the graph."""

import errno
import os
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf

from tfrec.config import decoded
from tfrec.data.interactions import Interactions
from tfrec.data.scale import Scale
from tfrec.forks import refuse_forked_child
from tfrec.scoring.recommender import Recommender, Scores
from tfrec.scoring.scorer import take
from tfrec.storage import WriteError, expanded, writing

_TEXT, _NUMBERS = tf.TensorSpec([None], tf.string), tf.TensorSpec([None], tf.int32)


def _table(text: np.ndarray) -> tf.lookup.StaticHashTable:
    positions = tf.range(len(text), dtype=tf.int32)
    return tf.lookup.StaticHashTable(
        tf.lookup.KeyValueTensorInitializer(tf.constant(text), positions), len(text)
    )


def _signatures(
    root: tf.Module, recommender: Recommender, scale: Scale | None
) -> dict[str, tf.types.experimental.Callable]:
    def listed(scores: Scores, k: tf.Tensor) -> dict[str, tf.Tensor]:
        top = recommender.top(scores, k)
        outputs = {"items": take(root.names, top.items + 1), "scores": top.scores, "known": top.known}
        return outputs if top.ratings is None else outputs | {"ratings": top.ratings}

    def limits() -> tuple[tf.Tensor, tf.Tensor]:
        return recommender.default_ceiling, tf.constant(recommender.include_seen)

    def serving_default(user: tf.Tensor, k: tf.Tensor) -> dict[str, tf.Tensor]:
        return listed(recommender.for_users(root.users.lookup(user), *limits()), k)

    def from_history(user: tf.Tensor, history: tf.Tensor, k: tf.Tensor, ratings: Any = None) -> dict:
        stars = tf.fill(tf.shape(history), 5.0)
        if scale is not None:
            stars = tf.reshape(5 - (scale.high - ratings) / scale.star, tf.shape(history))
        found = root.users.lookup(user), root.items.lookup(history)
        return listed(recommender.for_histories(*found, stars, *limits()), k)

    def predict(user: tf.Tensor, item: tf.Tensor) -> dict[str, tf.Tensor]:
        scores, known = recommender.for_pairs(root.users.lookup(user), root.items.lookup(item))
        return {"scores": scores, "known": known}

    history = {"user": _TEXT, "history": tf.TensorSpec([None, None], tf.string), "k": _NUMBERS}
    graphs = {
        "serving_default": (serving_default, {"user": _TEXT, "k": _NUMBERS}),
        "recommend_from_history": (
            from_history,
            history | ({"ratings": tf.TensorSpec([None, None])} if scale else {}),
        ),
        "predict": (predict, {"user": _TEXT, "item": _TEXT}),
    }
    return {
        name: tf.function(body, autograph=False).get_concrete_function(
            **{key: tf.TensorSpec.from_spec(spec, key) for key, spec in specs.items()}
        )
        for name, (body, specs) in graphs.items()
    }


def _write_warmup(folder: Path, signatures: dict, example: dict[str, list]) -> None:
    from tensorflow_serving.apis.prediction_log_pb2 import PredictionLog

    (folder / "assets.extra").mkdir()
    with tf.io.TFRecordWriter(decoded(str(folder / "assets.extra" / "tf_serving_warmup_requests"))) as writer:
        for name, signature in signatures.items():
            log = PredictionLog()
            log.predict_log.request.model_spec.signature_name = name
            for spec in tf.nest.flatten(signature.structured_input_signature):
                if spec is not None:
                    value = tf.make_tensor_proto(example[spec.name], spec.dtype)
                    log.predict_log.request.inputs[spec.name].CopyFrom(value)
            writer.write(log.SerializeToString())


def _disk_error(error: tf.errors.OpError) -> str:
    """The system's words, from "{{node}} hidden/file; No space left on device [Op:SaveV2]"."""
    return error.message.partition(" [Op:")[0].rpartition("; ")[2].partition("\n")[0]


def _write_version(root: tf.Module, signatures: dict, example: dict[str, list], base: Path) -> Path:
    base.mkdir(parents=True, exist_ok=True)
    # The server polls `base` for numbered folders, so a version gets its number only when it is whole.
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=base) as holder:
        partial = Path(holder) / "model"
        options = tf.saved_model.SaveOptions(experimental_custom_gradients=False)
        try:
            # TensorFlow takes a path as UTF-8, whatever the locale.
            tf.saved_model.save(root, decoded(str(partial)), signatures, options)
            _write_warmup(partial, signatures, example)
        except tf.errors.OpError as error:  # TensorFlow's own form of a full disk
            raise WriteError(f"cannot write {base}: {_disk_error(error)}") from error
        while True:
            taken = [int(path.name) for path in base.iterdir() if path.name.isdecimal()]
            version = base / str(max(taken, default=0) + 1)
            try:
                os.rename(partial, version)
                return version
            except OSError as error:
                if error.errno not in (errno.ENOTEMPTY, errno.EEXIST):  # else another export took the number
                    raise


def export(recommender: Recommender, seen: Interactions, scale: Scale | None, base: Path) -> Path:
    """Write the next numbered version under `base`. With a `scale`, histories come with ratings."""
    refuse_forked_child()
    users, items = (ids.text.to_numpy(object) for ids in (seen.users, seen.items))
    root = tf.Module()
    root.users, root.items = _table(users), _table(items)
    root.names = tf.Variable(np.append("", items), trainable=False)
    root.arrays = list(recommender.variables)
    signatures = _signatures(root, recommender, scale)
    user, item = users[seen.user[0]], items[seen.item[0]]
    example = {
        "user": [user],
        "item": [item],
        "k": [10],
        "history": [[item]],
        "ratings": [[scale and scale.high]],
    }

    base = expanded(base)
    with writing(base):
        return _write_version(root, signatures, example, base)
