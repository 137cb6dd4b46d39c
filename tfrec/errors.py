"""The errors whose message alone tells a user what to do."""


class TfrecError(Exception):
    """A failure that the commands print without a traceback."""


class InputError(TfrecError, ValueError):
    """A file, a setting or an argument is wrong."""


class UnsuitableError(InputError):
    """The data is sound, but it is not what this model learns from."""


class TrainingError(TfrecError, RuntimeError):
    """Training diverged or could not go on."""
