"""What all commands' flags share, and the flags of those that use a saved model."""

import dataclasses

from tfrec.config import Settings, setting
from tfrec.errors import InputError

# The flags that name a file to read, or a folder or a glob of its parts.
FILES = ("data", "test_data", "train_root", "test_root", "items", "candidates_file", "exclude_file")
GROUP_COLUMN = "The column of --items, such as a category, that requests can keep to."


@dataclasses.dataclass(frozen=True, kw_only=True)
class PathOptions(Settings):
    """Flags among which are paths. `tfrec.cli.paths` checks those against the disk, once."""

    def __post_init__(self) -> None:
        super().__post_init__()
        for name, value in vars(self).items():
            if value == "":
                raise InputError(f"--{name} is empty")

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
    output: str | None = setting(
        None,
        "A .csv, .tsv, .jsonl or .parquet file to write. Text may add .gz. Unset: standard output.",
    )


@dataclasses.dataclass(frozen=True, kw_only=True)
class _ListOptions(_TableOptions):
    k: int = setting(10, "Items in a list.", low=1)
    group: str | None = setting(None, "List only the items of this group.")
    items: str | None = setting(None, "A table of item ids and titles.")
    group_column: str | None = setting(None, GROUP_COLUMN)
    encoding: str | None = setting(None, "The text encoding of --items, where it is not UTF-8 or UTF-16.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.group_column:
            self.require("items")


@dataclasses.dataclass(frozen=True, kw_only=True)
class SimilarOptions(_ListOptions):
    """The items to find others like."""

    item_ids: tuple[str, ...] | None = setting(None, "Item ids.")

    def __post_init__(self) -> None:
        super().__post_init__()
        self.require("item_ids")


@dataclasses.dataclass(frozen=True, kw_only=True)
class RecommendOptions(_ListOptions):
    """Whom to recommend to, and from what."""

    users: tuple[str, ...] | None = setting(None, "User ids. With no users and no history: everyone.")
    history: tuple[str, ...] | None = setting(None, "One person's latest item ids, oldest first.")
    ratings: tuple[float, ...] | None = setting(
        None, "A rating for each item of --history. Unset: the top one."
    )
    candidates: tuple[str, ...] | None = setting(None, "Recommend only these item ids.")
    exclude: tuple[str, ...] | None = setting(None, "Never recommend these item ids.")
    candidates_file: str | None = setting(None, "A file of more candidates, with one id on each line.")
    exclude_file: str | None = setting(None, "A file of more ids to exclude, with one on each line.")
    include_seen: bool | None = setting(
        None, "Also recommend items that the user has met. Unset: as the model was trained."
    )
    explain: bool = setting(False, "EASER only: add the history items that count most for each row.")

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
