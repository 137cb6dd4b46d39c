"""Settings of the whole process, which the command may change and the library may not."""

import atexit
import ctypes
import gc
import logging
import os
import platform
import sys

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8
_LARGE_RUN = 6e9  # bytes
# Keras imports these if it can, for its galleries of images and for audio, and that takes a second.
_SPARED_IMPORTS = {"matplotlib", "scipy.signal"}


def prepare_process() -> None:
    """Keep freed memory for reuse, and import TensorFlow without its start-up messages."""
    if "tensorflow" in sys.modules:
        return
    if platform.libc_ver()[0] == "glibc":
        # Otherwise every large tensor is new memory from the system, which has to zero it.
        for parameter, value in ((_M_MMAP_THRESHOLD, 2**25), (_M_TRIM_THRESHOLD, 2**29), (_M_ARENA_MAX, 1)):
            ctypes.CDLL(None).mallopt(parameter, value)
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")
    os.environ["KERAS_BACKEND"] = "tensorflow"
    # Under a read-only home it takes a temporary folder for its cache, and would say so at length.
    logging.getLogger("matplotlib").setLevel(logging.ERROR)
    stderr = os.dup(2)
    # Modules are never garbage, and looking through them would take a second at each end of the process.
    gc.disable()
    atexit.register(gc.freeze)
    spared = _SPARED_IMPORTS - sys.modules.keys()
    sys.modules.update(dict.fromkeys(spared))  # type: ignore[arg-type]  # None makes an import fail
    try:
        with open(os.devnull, "w") as nowhere:
            os.dup2(nowhere.fileno(), 2)
        import tensorflow as tf

        tf.get_logger().setLevel("ERROR")
        tf.config.list_physical_devices()
    finally:
        for name in spared:
            del sys.modules[name]
        os.dup2(stderr, 2)
        os.close(stderr)
        gc.freeze()
        gc.enable()


def prepare_for_run(n_bytes: float) -> None:
    """Call before TensorFlow's first tensor. A large run does without oneDNN's allocator.

    That one never gives memory back, so NumPy cannot reuse what TensorFlow has freed. For smaller tensors
    it wastes less than the system's.
    """
    if n_bytes > _LARGE_RUN:
        os.environ.setdefault("TF_ONEDNN_USE_SYSTEM_ALLOCATOR", "1")
