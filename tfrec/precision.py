"""Full float32 products on a GPU. TensorFlow's default there, TF32, keeps only three decimal digits."""

import contextlib
import threading
from collections.abc import Iterator

import tensorflow as tf

_lock = threading.Lock()
_earlier: list[bool] = []  # the setting that each open block found, since the switch is the whole process's


@contextlib.contextmanager
def full_precision() -> Iterator[None]:
    """Turn TF32 off. The last block to end, in any thread, puts the caller's setting back."""
    with _lock:
        _earlier.append(tf.config.experimental.tensor_float_32_execution_enabled())
        tf.config.experimental.enable_tensor_float_32_execution(False)
    try:
        yield
    finally:
        with _lock:
            tf.config.experimental.enable_tensor_float_32_execution(_earlier.pop())
