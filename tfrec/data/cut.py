"""How test data was cut from a training part. Light enough for `--help` to import."""

import dataclasses
import datetime

from tfrec.errors import InputError

SPLITS = ("time", "user", "last")
N_FOLDS = 5
TEST_FRACTION = 0.2


@dataclasses.dataclass(frozen=True)
class Cut:
    """What the parts of a split remember, so that validation data is cut in the same way.

    Attributes:
        by: One of `SPLITS`, or "random".
        description: Which events are the test data and why, in words.
        include_seen: Whether repeats are targets.
        test_from: The date of a cut by time, in ISO 8601.
    """

    by: str
    description: str
    include_seen: bool = False
    test_from: str | None = None


def parse_date(date: str | datetime.date) -> datetime.datetime:
    """The moment that `date` names, in UTC and without a zone."""
    try:
        moment = datetime.datetime.fromisoformat(str(date))
    except ValueError:
        raise InputError(
            f"--test_from must be a date such as 2011-11-10 or 2011-11-10T18:30, not {date!r}"
        ) from None
    return moment.astimezone(datetime.UTC).replace(tzinfo=None) if moment.tzinfo else moment


def check_choice(by: str | None, test_from: str | datetime.date | None, fold: int | None = None) -> None:
    """Raise unless these name one split."""
    if by not in (None, *SPLITS):
        raise InputError(f"the split must be by one of {', '.join(SPLITS)}, not {by!r}")
    if fold is not None and (by or test_from):
        raise InputError("--fold is a split of its own; leave out --split and --test_from")
    if fold is not None and fold not in range(1, N_FOLDS + 1):
        raise InputError(f"--fold must be from 1 to {N_FOLDS}, not {fold!r}")
    if test_from is not None:
        parse_date(test_from)
        if by not in (None, "time"):
            raise InputError(f"--test_from goes with --split=time, not with --split={by}")
