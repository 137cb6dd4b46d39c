"""What test data asks of a model: the targets of its lists, and the ratings to predict."""

import dataclasses
from typing import Any, Protocol, Self

import numpy as np

from tfrec.data.interactions import Interactions
from tfrec.data.readers import Data, read_interactions
from tfrec.data.scale import Scale
from tfrec.errors import InputError, warn
from tfrec.evaluation import MOST_SCORES, SAMPLED_USERS


class Trained(Protocol):
    """What a model keeps of its training data."""

    @property
    def seen(self) -> Interactions: ...
    @property
    def scale(self) -> Scale: ...
    @property
    def last_times(self) -> np.ndarray: ...
    @property
    def has_dates(self) -> bool: ...


@dataclasses.dataclass(frozen=True)
class TrainedOn:
    """`Trained`, where there are only the events."""

    seen: Interactions
    scale: Scale
    last_times: np.ndarray
    has_dates: bool

    @classmethod
    def events(cls, train: Interactions) -> Self:
        """What a model would keep of `train`."""
        return cls(train, train.scale, train.last_times(), train.has_dates)


def read_beside(trained: Trained, source: Data, **options: Any) -> Interactions:
    """Read test events or histories, with their values taken as the training data's were, on its scale."""
    has_ratings = trained.seen.rating is not None
    if (
        has_ratings
        and trained.scale.low < trained.scale.high
        and options.get("feedback") in (None, "ratings")
    ):
        options = {"rating_scale": trained.scale} | options
    return read_interactions(source, values_are_ratings=has_ratings, **options)


def _repeats(trained: Trained, test: Interactions, what: str) -> np.ndarray:
    """Which test events repeat a known pair. Raises unless their times show that they are new events."""
    is_repeat = test.is_among(trained.seen)
    is_known, doubt = is_repeat, ""
    if test.time is not None and len(trained.last_times):
        if test.has_dates != trained.has_dates:
            doubt = " Only one side's times are dates, so they cannot show that these are later repeats."
        elif test.has_dates or test.cut or not is_repeat.all():  # else the two may just count in other units
            user = trained.seen.users.find(test.users.values)[test.user]
            is_known = is_repeat & (test.time <= trained.last_times[user])
    if is_known.any():
        first = test.take(is_known.argmax()[None]).to_frame().astype(str).iloc[0]
        raise InputError(
            f"{is_known.sum():,} of the {len(test):,} test events were {what} (user {first['user']}, item "
            f"{first['item']}, for one), so a score on them would be too good; hold them out.{doubt}"
        )
    return is_repeat


def _present(positions: np.ndarray, size: int) -> np.ndarray:
    """Which positions occur, up to and including `size`, which stands for the unknown."""
    return np.bincount(positions, minlength=size + 1) > 0


def _sampled(targets: Interactions, n_items: int, max_users: int | None) -> tuple[Interactions, int]:
    """The targets of a sample of users that depends on their ids alone, and how many users it leaves out."""
    users = np.flatnonzero(np.bincount(targets.user))
    if max_users is None:
        max_users = SAMPLED_USERS if len(users) * n_items > MOST_SCORES else len(users)
    elif max_users < 1:
        raise InputError(f"max_users must be at least 1, not {max_users}")
    if len(users) <= max_users:
        return targets, 0
    chosen = users[np.argsort(targets.users.hashes[users])[:max_users]]
    return targets.take(np.isin(targets.user, chosen)), len(users) - max_users


@dataclasses.dataclass(frozen=True)
class Exam:
    """Test data as one model meets it. The events have the test data's catalogues, and one row a pair.

    Attributes:
        targets: What the lists should find, sorted by user.
        ratings: What RMSE is on.
        is_known: For each user of the catalogue, whether training or a history tells anything of them.
        n_unknown_users: How many users with test events are not known.
        n_unknown_items: How many items with test events have no training event.
        n_repeats: How many test pairs were set aside, because their user had met the item before.
        n_unsampled_users: How many users with targets were left out, because only a sample is ranked.
    """

    targets: Interactions
    ratings: Interactions
    is_known: np.ndarray
    n_unknown_users: int
    n_unknown_items: int
    n_repeats: int
    n_unsampled_users: int

    @classmethod
    def of(
        cls,
        trained: Trained,
        test: Interactions,
        history: Interactions | None = None,
        *,
        include_seen: bool = False,
        predicts_ratings: bool = False,
        max_users: int | None = None,
    ) -> Self:
        """Raises if `test` was trained on, or if it could measure nothing."""
        if not len(test):
            raise InputError(
                "there is nothing to test on: no user has two items, one to learn from and one to find"
            )
        seen = trained.seen
        is_repeat = _repeats(trained, test, "trained on")
        known_users, known_items = _present(seen.user, len(seen.users)), _present(seen.item, len(seen.items))
        is_known = known_users[seen.users.locate(test.users.values)]
        if history is not None:
            is_repeat |= _repeats(TrainedOn.events(history), test, "given as history")
            tells = known_items[seen.items.locate(history.items.values)][history.item]
            is_known |= _present(history.user[tells], len(history.users))[
                history.users.locate(test.users.values)
            ]
        is_known_item = known_items[seen.items.locate(test.items.values)]

        counted = test if include_seen else test.take(~is_repeat)
        pairs = (counted.as_clicks() if seen.rating is None else counted).merged()
        targets, n_unsampled_users = _sampled(pairs.targets(trained.scale), len(seen.items), max_users)
        exam = cls(
            targets=targets,
            n_unsampled_users=n_unsampled_users,
            ratings=(pairs if predicts_ratings and history is None else pairs.as_clicks()).rated(),
            is_known=is_known,
            n_unknown_users=len(np.unique(test.user[~is_known[test.user]])),
            n_unknown_items=len(np.unique(test.item[~is_known_item[test.item]])),
            n_repeats=0 if include_seen else len(np.unique(test.pair_keys()[is_repeat])),
        )
        exam._require_something(test, is_known_item)
        return exam

    def _require_something(self, test: Interactions, is_known_item: np.ndarray) -> None:
        def can_be_measured(events: Interactions) -> bool:
            return bool((self.is_known[events.user] & is_known_item[events.item]).any())

        if can_be_measured(self.targets) or can_be_measured(self.ratings):
            return
        if not self.is_known[test.user].any():
            cause = f"none of its users ({test.users.text[test.user[0]]}, for one) is in the training data"
        elif not is_known_item[test.item].any():
            cause = f"none of its items ({test.items.text[test.item[0]]}, for one) is in the training data"
        elif not can_be_measured(test):
            cause = "none of its events has both a known user and a known item"
        elif self.n_repeats == len(test.merged()):
            cause = "it holds only repeats, which are targets only for a model with --include_seen"
        else:
            cause = (
                "it holds no liked item (above 3.5 on a scale of 1 to 5, and among --target_events) "
                "that is new to a known user, so there is nothing to find"
            )
        raise InputError(f"the test data measures nothing: {cause}")

    def warn_of_what_is_set_apart(self) -> None:
        """Count the unknown ids and the repeats in a `DataWarning`."""
        counts = {
            "unknown user(s), who are left out of the main figures": self.n_unknown_users,
            "unknown item(s), which no list can hold": self.n_unknown_items,
            "repeated pair(s), which are targets only with include_seen": self.n_repeats,
            "user(s) outside the sample whose lists are measured (max_users)": self.n_unsampled_users,
        }
        if found := [f"{count:,} {what}" for what, count in counts.items() if count]:
            warn(f"the test data has {'; '.join(found)}")
