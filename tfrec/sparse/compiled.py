"""The one way in which tfrec compiles a loop with Numba."""

from collections.abc import Callable
from typing import Any

import numba


def kernel(function: Callable[..., Any]) -> Any:
    """Compile `function` at its first call, to run without the GIL. The machine code is kept on disk.

    Where neither the install nor the home folder can be written, each process compiles it again.
    """
    try:
        return numba.njit(function, nogil=True, cache=True)
    except RuntimeError:  # Numba has no setting for "cache if possible"
        return numba.njit(function, nogil=True)
