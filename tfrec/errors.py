"""The errors whose message alone tells a user what to do, and the warning about their data."""

import os
import warnings


class TfrecError(Exception):
    """A failure that the commands print without a traceback."""


class InputError(TfrecError, ValueError):
    """A file, a setting or an argument is wrong."""


class UnsuitableError(InputError):
    """The data is sound, but it is not what this model learns from."""


class TrainingError(TfrecError, RuntimeError):
    """Training diverged or could not go on."""


class DataWarning(UserWarning):
    """Counts what was dropped, merged, rewritten or not recognised. The commands print it."""


def warn(message: str) -> None:
    """Raise a `DataWarning` that points at the caller's own line."""
    warnings.warn(message, DataWarning, skip_file_prefixes=(os.path.dirname(__file__) + os.sep,))
