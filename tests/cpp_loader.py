"""Runs requests through TensorFlow's C++ SavedModel loader, the one that TF Serving uses, without tfrec.

`python cpp_loader.py JOBS.json` reads [[folder, signature, inputs], ...] and prints their outputs as JSON.
With a number of bytes after the file, the process may grow only by that much, and errors are answers.
"""

import ctypes
import functools
import json
import resource
import sys
from ctypes import POINTER, c_char_p, c_int, c_int64, c_size_t, c_void_p
from pathlib import Path

import numpy as np
import tensorflow as tf
from tensorflow.core.protobuf.meta_graph_pb2 import MetaGraphDef

LIBRARIES = [ctypes.CDLL(str(path)) for path in Path(tf.__file__).parent.glob("libtensorflow_[cf]*.2*")]
STRING_SIZE = 24


class Port(ctypes.Structure):
    _fields_ = (("operation", c_void_p), ("index", c_int))


class Buffer(ctypes.Structure):
    _fields_ = (("data", c_void_p), ("length", c_size_t))


def call(name, *arguments, returns=c_void_p):
    function = next(getattr(library, name) for library in LIBRARIES if hasattr(library, name))
    function.restype = returns
    return function(
        *(c_void_p(argument) if isinstance(argument, int) else argument for argument in arguments)
    )


def checked(name, *arguments):
    status = call("TF_NewStatus")
    result = call(name, *arguments, status)
    if call("TF_GetCode", status, returns=c_int):
        raise RuntimeError(call("TF_Message", status, returns=c_char_p).decode())
    return result


@functools.cache
def load(folder):
    graph, buffer, tags = call("TF_NewGraph"), call("TF_NewBuffer"), (c_char_p * 1)(b"serve")
    options = call("TF_NewSessionOptions")
    session = checked(
        "TF_LoadSessionFromSavedModel", options, None, folder.encode(), tags, c_int(1), graph, buffer
    )
    held = ctypes.cast(buffer, POINTER(Buffer)).contents
    return session, graph, MetaGraphDef.FromString(ctypes.string_at(held.data, held.length)).signature_def


def to_tensor(values, dtype):
    array = np.array(values, dtype.as_numpy_dtype)
    size = array.size * STRING_SIZE if dtype == tf.string else array.nbytes
    shape = (c_int64 * array.ndim)(*array.shape)
    tensor = call("TF_AllocateTensor", c_int(dtype.as_datatype_enum), shape, c_int(array.ndim), size)
    data = call("TF_TensorData", tensor)
    if dtype != tf.string:
        ctypes.memmove(data, array.tobytes(), size)
        return tensor
    for place, text in enumerate(array.flat):
        call("TF_StringInit", data + place * STRING_SIZE)
        call("TF_StringCopy", data + place * STRING_SIZE, text.encode(), len(text.encode()))
    return tensor


def from_tensor(tensor, dtype):
    rank = call("TF_NumDims", tensor, returns=c_int)
    shape = [call("TF_Dim", tensor, c_int(axis), returns=c_int64) for axis in range(rank)]
    data, count = call("TF_TensorData", tensor) or 0, int(np.prod(shape))
    if dtype != tf.string:
        return (
            np.frombuffer(ctypes.string_at(data, count * dtype.size), dtype.as_numpy_dtype)
            .reshape(shape)
            .tolist()
        )
    cells = range(data, data + count * STRING_SIZE, STRING_SIZE)
    texts = [
        ctypes.string_at(call("TF_StringGetDataPointer", c), call("TF_StringGetSize", c) or 0) for c in cells
    ]
    return np.array([text.decode() for text in texts], object).reshape(shape).tolist()


def run(folder, name, inputs):
    session, graph, signatures = load(folder)
    given, wanted = dict(signatures[name].inputs), dict(signatures[name].outputs)

    def ports(infos):
        names = [info.name.split(":") for info in infos.values()]
        return (Port * len(names))(
            *(Port(call("TF_GraphOperationByName", graph, op.encode()), int(n)) for op, n in names)
        )

    tensors = (c_void_p * len(given))(
        *(to_tensor(inputs[key], tf.as_dtype(info.dtype)) for key, info in given.items())
    )
    results = (c_void_p * len(wanted))()
    feed, fetch = (ports(given), tensors, c_int(len(given))), (ports(wanted), results, c_int(len(wanted)))
    checked("TF_SessionRun", session, None, *feed, *fetch, None, c_int(0), None)
    return {
        key: from_tensor(result, tf.as_dtype(wanted[key].dtype))
        for key, result in zip(wanted, results, strict=True)
    }


def cap_memory(spare_bytes):
    if sys.platform == "linux":
        used = int(Path("/proc/self/status").read_text().split("VmData:")[1].split()[0]) * 1024
        resource.setrlimit(resource.RLIMIT_DATA, (used + spare_bytes,) * 2)


def run_or_error(*job):
    try:
        return run(*job)
    except RuntimeError as error:
        return {"error": str(error)}


if __name__ == "__main__":
    jobs = json.loads(Path(sys.argv[1]).read_text())
    if sys.argv[2:]:
        load(jobs[0][0])
        cap_memory(int(sys.argv[2]))
    answers = [(run_or_error if sys.argv[2:] else run)(*job) for job in jobs]
    assert "tfrec" not in sys.modules
    print(json.dumps(answers, allow_nan=False))
