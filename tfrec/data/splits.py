"""Splitting events into training and test data, and cutting validation data in the same way."""

import dataclasses
import datetime
import numbers

import numpy as np

from tfrec.data import periods
from tfrec.data.cut import N_FOLDS, TEST_FRACTION, Cut, check_choice
from tfrec.data.holdouts import Sides, hold_out
from tfrec.data.ids import Ids
from tfrec.data.interactions import Interactions
from tfrec.data.readers import Data, read_interactions
from tfrec.errors import InputError, warn

_ML_100K_ROWS = 100_000


@dataclasses.dataclass(frozen=True)
class Split:
    """Training and test events. Where whole users are held out, `history` is what is known of them."""

    train: Interactions
    test: Interactions
    history: Interactions | None = None


def positions(sorted_users: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For rows sorted by user: each row's place among its user's rows, and how many these are."""
    counts = np.bincount(sorted_users)
    starts = np.cumsum(counts) - counts
    return np.arange(len(sorted_users)) - starts[sorted_users], counts[sorted_users]


def _follows_rows(data: Interactions, by: str, include_seen: bool) -> bool:
    """Whether row order stands in for missing times. A last event, or a repeat, needs an order."""
    needs_order = by == "last" or (by == "user" and include_seen and len(data.merged()) < len(data))
    return data.time is None and needs_order and data.has_order()


def _describe(data: Interactions, by: str, fraction: float, include_seen: bool) -> str:
    follows_rows = _follows_rows(data, by, include_seen)
    order = ", taking row order as time" if follows_rows else ""
    if data.time is None and not follows_rows:
        if by == "last":
            return "one random item of each user, since the rows are sorted by item and have no times"
        return f"a random {fraction:.0%} of each user's items"
    if by == "last":
        return f"each user's last {'basket' if include_seen else 'item'}{order}"
    return f"each user's latest {fraction:.0%}{order or ', with baskets kept whole'}"


def choose_cut(
    data: Interactions,
    by: str | None = None,
    fraction: float = TEST_FRACTION,
    test_from: str | datetime.date | None = None,
    include_seen: bool = False,
) -> Cut:
    """Settle what was left open: the kind of split, and the date of one by time."""
    check_choice(by, test_from)
    reason = ""
    if by is None and test_from is None:
        objection = periods.objection_to_date_cut(data, fraction, include_seen)
        by = "user" if objection else "time"
        reason = f", because {objection or 'the dates leave enough known users to test and to validate on'}"
    if by in ("user", "last"):
        return Cut(by, _describe(data, by, fraction, include_seen) + reason, include_seen)
    moment = periods.start_of_latest(data, fraction) if test_from is None else periods.moment_of(test_from)
    date = periods.date_of(moment)
    return Cut("time", f"everyone's events from {date} on{reason}", include_seen, date)


def _sides(data: Interactions, cut: Cut, fraction: float, seed: int) -> tuple[Interactions, Sides]:
    """`data` as the parts hold it, and the rows of each part."""
    if _follows_rows(data, cut.by, cut.include_seen):
        data = data.in_row_order()
    if cut.test_from is not None:
        is_test = periods.times_of(data) >= periods.moment_of(cut.test_from)
        sides = Sides(~is_test, is_test)
    elif cut.by == "random":
        sides = hold_out(data.replace(time=None), fraction, seed)
    elif cut.by == "last":
        sides = hold_out(data, 0, seed, include_seen=cut.include_seen, whole_baskets=cut.include_seen)
    else:
        sides = hold_out(data, fraction, seed, include_seen=cut.include_seen)
    return data.replace(cut=cut), sides


def _training_ids_first(ids: Ids, trained: np.ndarray) -> tuple[Ids, Ids, np.ndarray]:
    """The `trained` ids; those followed by the other `ids`; and the new place of each of `ids`."""
    is_trained, place = np.bincount(trained, minlength=len(ids)) > 0, np.empty(len(ids), np.int32)
    # Sorted afresh, since one id that is no number makes all of them sort as text.
    own, place[is_trained] = Ids.encode(ids.values[is_trained])
    place[~is_trained] = np.arange(len(own), len(ids))
    return own, Ids(ids.values[np.argsort(place)]), place


def _without_test_ids(parts: Split) -> Split:
    """Drop the ids that only the test data has from the training part, so they cannot shape a network.

    In the test part they follow the others, so a position means the same in both parts.
    """
    train, test = parts.train, parts.test
    users, all_users, user = _training_ids_first(train.users, train.user)
    items, all_items, item = _training_ids_first(train.items, train.item)
    return Split(
        train.replace(users=users, items=items, user=user[train.user], item=item[train.item]),
        test.replace(users=all_users, items=all_items, user=user[test.user], item=item[test.item]),
    )


def _refuse_empty_period(data: Interactions, parts: Split, cut: Cut) -> None:
    if cut.by == "time" and not (len(parts.train) and len(parts.test)):
        times = periods.times_of(data)
        first, last = periods.date_of(int(times.min())), periods.date_of(int(times.max()))
        raise InputError(
            f"a cut at {cut.test_from} leaves nothing to {'test' if len(parts.train) else 'train'} on: "
            f"the events run from {first} to {last}; give another --test_from, or --split=user"
        )


def split(
    data: Data,
    fraction: float = TEST_FRACTION,
    seed: int = 0,
    *,
    by: str | None = None,
    test_from: str | datetime.date | None = None,
    include_seen: bool = False,
) -> Split:
    """Split events into `train` and `test`. `train.cut.description` says how, and why.

    Args:
        data: `Interactions`, a DataFrame or a path.
        fraction: The share that is held out, of all events by time and of each user's by user.
        seed: Draws the held-out items where histories have no order.
        by: "time" cuts everyone at one date. "user" holds out each user's latest baskets, or random items
            where there are no times. "last" holds out each user's last item. Unset, it is "time" where that
            leaves 300 known users with targets in both the test and the validation period, and else "user".
        test_from: The date of a cut by time, such as "2011-11-10". It is in UTC unless it names a zone.
        include_seen: Repeats are targets, so a pair may be on both sides. A cut by time keeps repeats in
            any case, and `evaluate` counts them as targets only for a model with `include_seen`.
    """
    if isinstance(fraction, bool) or not isinstance(fraction, numbers.Real) or not 0 < float(fraction) < 1:
        raise InputError(f"fraction must be above 0 and below 1, such as 0.2, not {fraction!r}")
    if not isinstance(seed, numbers.Integral) or seed < 0:
        raise InputError(f"seed must be a whole number of at least 0, not {seed!r}")
    events = read_interactions(data)
    if not len(events):
        raise InputError("there are no events to split")
    cut = choose_cut(events, by, fraction, test_from, include_seen)
    events, sides = _sides(events, cut, fraction, seed)
    parts = Split(events.take(sides.train), events.take(sides.test))
    _refuse_empty_period(events, parts, cut)
    if n_dropped := len(events) - len(parts.train) - len(parts.test):
        warn(
            f"{n_dropped:,} later repeats of training pairs are on neither side of the split; "
            "--include_seen makes repeats targets"
        )
    return _without_test_ids(parts)


def fold_numbers(data: Interactions, n_folds: int, seed: int | None) -> np.ndarray:
    """Each event's fold, from 1. Without a seed, ML-100K's five are its publisher's u1 to u5."""
    if (data.dataset, len(data), n_folds, seed) == ("ml-100k", _ML_100K_ROWS, N_FOLDS, None):
        return np.arange(len(data)) * n_folds // len(data) + 1
    return np.unique(data.pair_hashes(seed or 0), return_inverse=True)[1] % n_folds + 1


def one_fold(data: Interactions, numbers: np.ndarray, fold: int) -> Split:
    """The split whose test data is the events with this number among `numbers`."""
    data = data.replace(cut=Cut("random", f"fold {fold} of {numbers.max()}"))
    parts = Split(data.take(numbers != fold), data.take(numbers == fold))
    return parts if data.dataset else _without_test_ids(parts)  # the papers keep the catalogues whole


def folds(data: Data, n_folds: int = N_FOLDS, seed: int | None = None) -> list[Split]:
    """Random splits for cross-validation. Each pair of user and item is test data in exactly one."""
    events = read_interactions(data)
    if not isinstance(n_folds, numbers.Integral) or not 2 <= n_folds <= len(events.merged()):
        raise InputError(f"n_folds must be a whole number from 2 to the number of pairs, not {n_folds!r}")
    fold_of_event = fold_numbers(events, n_folds, seed)
    return [one_fold(events, fold_of_event, fold) for fold in range(1, n_folds + 1)]


def hold_back(data: Interactions, fraction: float, seed: int, include_seen: bool = False) -> Split:
    """The training part of `validation_split`, and as `test` all the other events."""
    if not len(data):
        return Split(data, data)
    include_seen = include_seen or bool(data.cut and data.cut.include_seen)
    if data.cut and (data.cut.by != "time" or data.has_dates):
        by = data.cut.by
    elif data.dataset and data.rating is not None:
        by = "random"
    else:
        by = choose_cut(data, include_seen=include_seen).by
    date = periods.date_of(periods.start_of_latest(data, fraction)) if by == "time" else None
    data, sides = _sides(data, Cut(by, "validation data", include_seen, date), fraction, seed)
    return Split(data.take(sides.train), data.take(~sides.train))


def validation_split(data: Interactions, fraction: float, seed: int, include_seen: bool = False) -> Split:
    """Cut validation data from training data, the way that the test data was cut.

    Data that was never split is cut as `split` would cut it, and a named set's ratings at random. The parts
    keep the catalogues of `data`. The test part may be empty. It has only users of the training part, and
    repeats only where they are targets.
    """
    parts = hold_back(data, fraction, seed, include_seen)
    train, later = parts.train, parts.test
    counts = np.bincount(train.user, minlength=len(train.users))[later.user] > 0
    if not (train.cut and train.cut.include_seen):
        counts &= ~later.is_among(train)
    return Split(train, later.take(counts))
