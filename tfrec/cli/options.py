"""The commands' own flags. The models' flags are in their configs."""

import dataclasses
from pathlib import Path

from tfrec.config import Settings, setting
from tfrec.data.options import DATASETS
from tfrec.errors import InputError
from tfrec.models import MODELS

FILES = ("data", "test_data", "train_root", "test_root", "items")
_DATA_DIR = "Where named data sets are kept. Unset: $TFREC_DATA, else your cache folder."
_OUTPUT_DIR = "The folder to write. Unset: a new one under runs/."


@dataclasses.dataclass(frozen=True, kw_only=True)
class _Options(Settings):
    """Checks that the files to read exist, and that the folders to write can."""

    def __post_init__(self) -> None:
        super().__post_init__()
        for name, value in vars(self).items():
            if value == "":
                raise InputError(f"--{name} is empty")
            if value and name in (*FILES, "model_dir") and not Path(value).expanduser().exists():
                raise InputError(f"--{name}: {value} does not exist")
            if value and name in ("output_dir", "export_dir"):
                nearest = next(path for path in (Path(value), *Path(value).parents) if path.exists())
                if not nearest.is_dir():
                    raise InputError(f"--{name}: {nearest} is a file, not a folder")

    def require(self, *names: str) -> None:
        for name in names:
            if getattr(self, name) is None:
                raise InputError(f"--{name} is needed")


@dataclasses.dataclass(frozen=True, kw_only=True)
class DataOptions(_Options):
    """Which data to train and test on."""

    dataset: str | None = setting(None, "A named data set. With no data at all: demo.", choices=DATASETS)
    data: str | None = setting(None, "Your own file of ratings, counts or clicks.")
    test_data: str | None = setting(None, "A file to test on, in place of a hold-out from --data.")
    train_root: str | None = setting(None, "A training file of Caser's authors, taken in row order.")
    test_root: str | None = setting(None, "The test file that goes with --train_root.")
    items: str | None = setting(None, "A table of item ids and titles.")
    data_dir: str | None = setting(None, _DATA_DIR)
    split_seed: int | None = setting(
        None, "Seed of the split. On a named set it draws a fresh one.", low=0, below=2**31
    )
    test_fraction: float = setting(
        0.2, "The share of each user's items held out from --data.", above=0, below=1
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if sum(source is not None for source in (self.dataset, self.data, self.train_root)) > 1:
            raise InputError("give only one of --dataset, --data and --train_root")
        if self.test_data:
            self.require("data")
        if self.test_root:
            self.require("train_root")


@dataclasses.dataclass(frozen=True, kw_only=True)
class RunOptions(_Options):
    """Where a training run writes."""

    output_dir: str | None = setting(None, _OUTPUT_DIR)
    export_dir: str | None = setting(None, "Also publish the model here, for TF Serving.")
    resume: str | None = setting(None, "Go on with the interrupted run in this folder.")
    checkpoint_seconds: float = setting(60.0, "The least time between two checkpoints.", low=0)


@dataclasses.dataclass(frozen=True, kw_only=True)
class _ModelOptions(_Options):
    model_dir: str | None = setting(None, "A saved model, or a run's folder.")

    def __post_init__(self) -> None:
        super().__post_init__()
        self.require("model_dir", *({"data", "export_dir"} & vars(self).keys()))


@dataclasses.dataclass(frozen=True, kw_only=True)
class _TableOptions(_ModelOptions):
    output: str | None = setting(None, "A .csv or .parquet file to write. Unset: standard output.")


@dataclasses.dataclass(frozen=True, kw_only=True)
class RecommendOptions(_TableOptions):
    """Whom to recommend to, and from what."""

    users: tuple[str, ...] | None = setting(None, "User ids. With no users and no history: everyone.")
    history: tuple[str, ...] | None = setting(None, "One person's item ids, oldest first.")
    ratings: tuple[float, ...] | None = setting(
        None, "A rating for each item of --history. Unset: the top one."
    )
    k: int = setting(10, "Items in a list.", low=1)
    candidates: tuple[str, ...] | None = setting(None, "Recommend only these item ids.")
    exclude: tuple[str, ...] | None = setting(None, "Never recommend these item ids.")
    include_seen: bool = setting(False, "Also recommend items that the user has met.")
    explain: bool = setting(False, "EASER only: add the history items that count most for each row.")
    encoding: str | None = setting(None, "The text encoding of --items, where it is not UTF-8 or UTF-16.")
    items: str | None = setting(None, "A table of item ids and titles.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.ratings and len(self.ratings) != len(self.history or ()):
            raise InputError("--ratings needs one value for each item of --history")


@dataclasses.dataclass(frozen=True, kw_only=True)
class PredictOptions(_TableOptions):
    """The pairs to score."""

    data: str | None = setting(None, "A file with a user and an item column.")


@dataclasses.dataclass(frozen=True, kw_only=True)
class ExportOptions(_ModelOptions):
    """Where to publish."""

    export_dir: str | None = setting(None, "The folder that TF Serving watches.")


@dataclasses.dataclass(frozen=True, kw_only=True)
class CompareOptions(_Options):
    """What to compare."""

    models: tuple[str, ...] = setting(tuple(MODELS), "The models to try.", choices=tuple(MODELS))
    seed: int = setting(0, "Every model's seed.", low=0, below=2**31)
    output_dir: str | None = setting(None, _OUTPUT_DIR)


@dataclasses.dataclass(frozen=True, kw_only=True)
class TuneOptions(_Options):
    """How long to search. A model's flag that is given stays fixed."""

    budget_seconds: float = setting(600.0, "No trial starts after this long.", above=0)
    n_trials: int | None = setting(None, "Stop after this many trials in all.", low=1)
    output_dir: str | None = setting(None, _OUTPUT_DIR)
    resume: str | None = setting(None, "Go on with the search in this folder.")


@dataclasses.dataclass(frozen=True, kw_only=True)
class ReproduceOptions(_Options):
    """Where and how often to run an experiment."""

    dataset: str = setting("ml-100k", "The named data set.", choices=DATASETS)
    data_dir: str | None = setting(None, _DATA_DIR)
    repeats: int | None = setting(
        None, "Runs of each row, with seeds from 0. Unset: the experiment's own.", low=1
    )
    output_dir: str | None = setting(None, _OUTPUT_DIR)
