"""Writing a SavedModel as the next version that TF Serving loads."""

import dataclasses
import errno
import json
import os
import tempfile
from pathlib import Path

import tensorflow as tf

from tfrec.config import decoded
from tfrec.data.extent import Extent
from tfrec.forks import refuse_forked_child
from tfrec.serving.signatures import Servable, Signatures
from tfrec.storage import DAMAGE, WriteError, expanded, writing

_RECORD = Path("assets.extra", "tfrec.json")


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


def _versions(base: Path) -> list[int]:
    return [int(path.name) for path in base.iterdir() if path.name.isdecimal()]


def _write_version(signatures: Signatures, extent: Extent, base: Path) -> Path:
    graphs = signatures.graphs()
    base.mkdir(parents=True, exist_ok=True)
    # The server polls `base` for numbered folders, so a version gets its number only when it is whole.
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=base) as holder:
        partial = Path(holder) / "model"
        options = tf.saved_model.SaveOptions(experimental_custom_gradients=False)
        try:
            # TensorFlow takes a path as UTF-8, whatever the locale.
            tf.saved_model.save(signatures.root, decoded(str(partial)), graphs, options)
            _write_warmup(partial, graphs, signatures.example())
        except tf.errors.OpError as error:  # TensorFlow's own form of a full disk
            raise WriteError(f"cannot write {base}: {_disk_error(error)}") from error
        (partial / _RECORD).write_text(json.dumps(dataclasses.asdict(extent)) + "\n", encoding="utf-8")
        while True:
            version = base / str(max(_versions(base), default=0) + 1)
            try:
                os.rename(partial, version)
                return version
            except OSError as error:
                if error.errno not in (errno.ENOTEMPTY, errno.EEXIST):  # else another export took the number
                    raise


def export(servable: Servable, extent: Extent, base: Path) -> Path:
    """Write the next numbered version under `base`, with a record of the training data's `extent`."""
    refuse_forked_child()
    signatures, base = Signatures(servable), expanded(base)
    with writing(base):
        return _write_version(signatures, extent, base)


def live_extent(base: Path) -> tuple[Path, Extent] | None:
    """The version that the server would load from `base`, and its record. None if either is missing."""
    base = expanded(base)
    version = base / str(max(_versions(base), default=0) if base.is_dir() else 0)
    try:
        return version, Extent(**json.loads((version / _RECORD).read_text(encoding="utf-8")))
    except DAMAGE:
        return None
