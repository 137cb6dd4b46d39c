"""The flags of the commands that train or measure: which data, how it is split, and where the results go."""

import dataclasses

from tfrec.base.registry import MODELS
from tfrec.cli.options import GROUP_COLUMN, PathOptions
from tfrec.config import Settings, setting
from tfrec.data.cut import N_FOLDS, SPLITS, TEST_FRACTION, check_choice
from tfrec.data.options import DATASETS
from tfrec.errors import InputError
from tfrec.evaluation import CUTOFFS, MOST_SCORES, SAMPLED_USERS

_DATA_DIR = "Where named data sets are kept. Unset: $TFREC_DATA, else your cache folder."
_OUTPUT_DIR = "The folder to write. Unset: a new one under runs/."


@dataclasses.dataclass(frozen=True, kw_only=True)
class DataOptions(PathOptions):
    """Which data to train and test on."""

    dataset: str | None = setting(None, "A named data set. With no data at all: demo.", choices=DATASETS)
    data: str | None = setting(None, "Your own file of ratings, counts or clicks.")
    test_data: str | None = setting(None, "A file to test on, in place of a hold-out from --data.")
    train_root: str | None = setting(None, "A training file of Caser's authors, taken in row order.")
    test_root: str | None = setting(None, "The test file that goes with --train_root.")
    items: str | None = setting(None, "A table of item ids and titles.")
    group_column: str | None = setting(None, GROUP_COLUMN)
    data_dir: str | None = setting(None, _DATA_DIR)
    split: str | None = setting(
        None,
        "What is held out: everyone's events from one date on, each user's latest share, or each user's last "
        "event. Unset: a named set's own split; else by time where the dates allow it, or by user.",
        choices=SPLITS,
    )
    test_from: str | None = setting(
        None, "The date of --split=time, such as 2011-11-10. Unset: that of --test_fraction."
    )
    fold: int | None = setting(
        None, "Test on this one of five random folds; on ml-100k, on u1 to u5.", low=1, high=N_FOLDS
    )
    split_seed: int | None = setting(
        None, "Seed of the split. On a named set it draws a fresh one.", low=0, below=2**31
    )
    test_fraction: float = setting(
        TEST_FRACTION, "The share that --split holds out, of all events or of each user's.", above=0, below=1
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if sum(source is not None for source in (self.dataset, self.data, self.train_root)) > 1:
            raise InputError("give only one of --dataset, --data and --train_root")
        if self.test_data:
            self.require("data")
        if self.group_column:
            self.require("items")
        if self.test_root:
            self.require("train_root")
        check_choice(self.split, self.test_from, self.fold)
        if (self.test_data or self.test_root) and (self.test_from or self.fold):
            raise InputError("a test file is the test data; leave out --test_from and --fold")


@dataclasses.dataclass(frozen=True, kw_only=True)
class MeasureOptions(Settings):
    """What to measure."""

    cutoffs: tuple[int, ...] = setting(
        CUTOFFS, "The list lengths k for precision@k, recall@k, ndcg@k and hit@k.", low=1
    )


@dataclasses.dataclass(frozen=True, kw_only=True)
class SampleOptions(Settings):
    """Whose lists to measure."""

    max_test_users: int | None = setting(
        None,
        f"Measure the lists of a fixed sample of this many users. Unset: of all, or of {SAMPLED_USERS:,} "
        f"where users times items pass {MOST_SCORES:,}.",
        low=1,
    )


@dataclasses.dataclass(frozen=True, kw_only=True)
class RunOptions(PathOptions):
    """Which fits a training run makes, and where it writes."""

    output_dir: str | None = setting(None, _OUTPUT_DIR)
    export_dir: str | None = setting(None, "Also publish the model here, for TF Serving.")
    refit: bool = setting(
        True,
        "Train again on the validation data, and last on all the data. With --norefit, the model that "
        "validation chose is tested and saved.",
    )
    reuse: str | None = setting(
        None, "Take the flags and the choices of the run in this folder, and search nothing."
    )
    resume: str | None = setting(None, "Go on with the interrupted run in this folder.")
    checkpoint_seconds: float = setting(60.0, "The least time between two checkpoints.", low=0)


@dataclasses.dataclass(frozen=True, kw_only=True)
class EvaluateOptions(PathOptions):
    """The saved model, and the events to score it on."""

    model_dir: str | None = setting(None, "A saved model, or a run's folder.")
    data: str | None = setting(None, "A file of events that the model was not trained on.")
    output: str | None = setting(None, "Also write each known user's figures to this file.")

    def __post_init__(self) -> None:
        super().__post_init__()
        self.require("model_dir", "data")


@dataclasses.dataclass(frozen=True, kw_only=True)
class CompareOptions(PathOptions):
    """What to compare."""

    models: tuple[str, ...] = setting(tuple(MODELS), "The models to try.")
    seed: int = setting(0, "Every model's seed.", low=0, below=2**31)
    include_seen: bool = setting(
        False, "Repeats are targets, and lists may hold items that the user has met."
    )
    output_dir: str | None = setting(None, _OUTPUT_DIR)


@dataclasses.dataclass(frozen=True, kw_only=True)
class TuneOptions(PathOptions):
    """How long to search. A model's flag that is given stays fixed."""

    budget_seconds: float = setting(600.0, "No trial starts after this long.", above=0)
    n_trials: int | None = setting(None, "Stop after this many trials in all.", low=1)
    output_dir: str | None = setting(None, _OUTPUT_DIR)
    resume: str | None = setting(None, "Go on with the search in this folder.")


@dataclasses.dataclass(frozen=True, kw_only=True)
class ReproduceOptions(PathOptions):
    """Where and how often to run an experiment."""

    dataset: str = setting("ml-100k", "The named data set.", choices=DATASETS)
    data_dir: str | None = setting(None, _DATA_DIR)
    repeats: int | None = setting(
        None, "Runs of each row, with seeds from 0. Unset: the experiment's own.", low=1
    )
    output_dir: str | None = setting(None, _OUTPUT_DIR)
