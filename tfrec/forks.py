"""TensorFlow's threads do not survive a fork, so a forked child would wait for them for ever."""

import functools
import os

from tfrec.errors import TfrecError


@functools.cache
def _first_process() -> int:
    return os.getpid()


def refuse_forked_child() -> None:
    """Call before TensorFlow computes. Raises in a child that was forked after such a call."""
    if _first_process() != os.getpid():
        raise TfrecError(
            "this process was forked after its parent had used TensorFlow, which cannot run in it. "
            'Start children with spawn: multiprocessing.get_context("spawn")'
        )
