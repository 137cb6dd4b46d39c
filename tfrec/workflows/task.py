"""What a workflow trains and tests on."""

import dataclasses
import datetime
import os

from tfrec.data.cut import N_FOLDS, TEST_FRACTION, Cut, check_choice
from tfrec.data.datasets import load_dataset
from tfrec.data.interactions import Interactions
from tfrec.data.splits import Split, choose_cut, fold_numbers, one_fold, split
from tfrec.errors import InputError, warn


@dataclasses.dataclass(frozen=True, kw_only=True)
class SplitChoice:
    """The arguments of `tfrec.split`, or the number of one of five folds."""

    by: str | None = None
    test_from: str | datetime.date | None = None
    fraction: float = TEST_FRACTION
    seed: int | None = None
    fold: int | None = None
    include_seen: bool = False

    def __post_init__(self) -> None:
        check_choice(self.by, self.test_from, self.fold)

    def apply(self, data: Interactions) -> Split:
        """`data`, split in this way."""
        if self.fold:
            return one_fold(data, fold_numbers(data, N_FOLDS, self.seed), self.fold)
        return split(
            data,
            self.fraction,
            self.seed or 0,
            by=self.by,
            test_from=self.test_from,
            include_seen=self.include_seen,
        )


@dataclasses.dataclass(frozen=True)
class Task:
    """A named split.

    Attributes:
        everything: Set where the test data was held out of it, and the final model should know it all.
        is_published: Whether this is the split that the paper's figures are on.
    """

    name: str
    split: Split
    everything: Interactions | None = None
    is_published: bool = False

    @property
    def cut(self) -> Cut:
        """How the test data was cut."""
        return self.split.train.cut or Cut("user", "the given test data")

    def fingerprint(self) -> list[str]:
        """Changes if the data does."""
        return [part.fingerprint() for part in (self.split.train, self.split.test, self.everything) if part]


def named_task(
    name: str, protocol: str, choice: SplitChoice, data_dir: str | os.PathLike | None, progress: bool = False
) -> Task:
    """A named data set under a paper's `protocol`, whose cut `choice` may replace."""
    parts = load_dataset(
        name,
        data_dir,
        protocol=protocol,
        split_seed=choice.seed,
        by=choice.by,
        test_from=choice.test_from,
        fraction=choice.fraction,
        fold=choice.fold,
        progress=progress,
    )
    is_u1 = (name, protocol, choice.fold) == ("ml-100k", "ratings", 1)
    keeps_cut = not (choice.by or choice.test_from) and (choice.fold is None or is_u1)
    label = "demo (generated data)" if name == "demo" else name
    return Task(label, parts, is_published=keeps_cut and choice.seed is None)


def own_task(name: str, data: Interactions, choice: SplitChoice, test: Interactions | None = None) -> Task:
    """`data` with its `test` data, where `choice` cuts only validation data; or else with a hold-out."""
    if repeats := len(data) - len(data.merged()):
        rule = "; a pair keeps its latest rating, or the mean where no time tells"
        warn(f"{repeats:,} repeated pairs of user and item{rule * (data.rating is not None)}")
    if test is not None:
        by = choose_cut(data, choice.by, include_seen=choice.include_seen).by
        cut = Cut(by, f"the given test data; validation data is cut by --split={by}", choice.include_seen)
        return Task(name, Split(data.replace(cut=cut), test))
    parts = choice.apply(data)
    if not len(parts.test):
        raise InputError(f"no user in {name} has two items, one to learn from and one to test on")
    if data.time is None and parts.train.time is not None:  # the split took row order as time
        data = data.in_row_order()
    return Task(name, parts, data.replace(cut=parts.train.cut))


def task_of(data: Interactions | Split, choice: SplitChoice) -> Task:
    """The task of a call from Python, which may bring its own split."""
    if not isinstance(data, Split):
        return own_task("the data", data, choice)
    if choice.by or choice.test_from:
        raise InputError("the data is split already; leave out by and test_from")
    return Task("the data", data)
