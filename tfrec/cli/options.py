"""The checks on paths that all commands share, and the flags of those that use a saved model."""

import dataclasses
from pathlib import Path

from tfrec.config import Settings, setting
from tfrec.errors import InputError

FILES = ("data", "test_data", "train_root", "test_root", "items")


@dataclasses.dataclass(frozen=True, kw_only=True)
class PathOptions(Settings):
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
class _ModelOptions(PathOptions):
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
