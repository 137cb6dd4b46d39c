"""The one way in which tfrec compiles a loop with Numba."""

import functools
from collections.abc import Callable
from typing import Any


def compiled(function: Callable[..., Any]) -> Any:
    """Compile `function` at its first call, to run without the GIL. The machine code is kept on disk.

    Where neither the install nor the home folder can be written, each process compiles it again.
    """
    import numba

    try:
        return numba.njit(function, nogil=True, cache=True)
    except RuntimeError:  # Numba has no setting for "cache if possible"
        return numba.njit(function, nogil=True)


def kernel(function: Callable[..., Any]) -> Any:
    """As `compiled`, for a loop that only Python calls. Until that happens, Numba is not even imported."""
    dispatcher = functools.cache(lambda: compiled(function))
    return functools.wraps(function)(lambda *arguments: dispatcher()(*arguments))
