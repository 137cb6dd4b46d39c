"""What a command trains and tests on."""

import dataclasses
from pathlib import Path
from typing import Any

import pandas as pd

from tfrec.base.model import Model
from tfrec.cli.options import FILES
from tfrec.cli.parsing import Call
from tfrec.cli.terminal import say
from tfrec.cli.training_options import DataOptions
from tfrec.data.datasets import load_dataset, load_titles
from tfrec.data.interactions import Interactions
from tfrec.data.options import ReadOptions
from tfrec.data.readers import read_interactions, read_titles
from tfrec.data.splits import Split, split
from tfrec.errors import InputError
from tfrec.evaluation.evaluate import refuse_overlap


@dataclasses.dataclass(frozen=True)
class Task:
    """`everything` is set where the test data was held out of it, and the final model should know it all."""

    name: str
    split: Split
    titles: pd.Series | None
    everything: Interactions | None = None

    def fingerprint(self) -> list[str]:
        """Changes if the data does."""
        return [part.fingerprint() for part in (self.split.train, self.split.test, self.everything) if part]


def data_flags(call: Call) -> dict[str, Any]:
    """The flags that give the same task again, from any folder."""
    given = call.given[DataOptions] | call.given[ReadOptions]
    paths = {*FILES, "data_dir"} & given.keys()
    return given | {name: str(Path(given[name]).expanduser().resolve()) for name in paths}


def _read(call: Call, path: str, **changes: Any) -> Interactions:
    options = call.given[ReadOptions] | changes
    if call[DataOptions].train_root:  # user, item and a constant, with no header
        options = {"rating_column": "none", "time_column": "none"} | options
    return read_interactions(path, **options)


def read_own(call: Call) -> Interactions | None:
    """The user's own training file, if they gave one."""
    options = call[DataOptions]
    if options.train_root:
        return _read(call, options.train_root).in_row_order()
    return _read(call, options.data) if options.data else None


def named_task(call: Call, protocol: str) -> Task:
    """A named data set, split by `protocol`."""
    options = call[DataOptions]
    name = options.dataset or "demo"
    parts = load_dataset(
        name, options.data_dir, protocol=protocol, split_seed=options.split_seed, progress=True
    )
    titles = _titles(call) if options.items else load_titles(name, options.data_dir)
    return Task("demo (generated data)" if name == "demo" else name, parts, titles)


def _titles(call: Call) -> pd.Series | None:
    items = call[DataOptions].items
    return read_titles(items, call[ReadOptions].encoding) if items else None


def own_task(call: Call, data: Interactions) -> Task:
    """`data`, with the test file or a hold-out."""
    options = call[DataOptions]
    name = Path(options.data or options.train_root or "").name
    repeats = len(data) - len(data.merged())
    rule = "a pair keeps its latest rating, or the mean where no time tells; Caser keeps every event"
    say(
        f"{name}: {data}",
        *data.notes,
        *([f"{repeats:,} repeated pairs: {rule}"] if repeats else []),
        sep="\n  ",
    )
    if path := options.test_data or options.test_root:
        test = _read(call, path, values_are_ratings=data.rating is not None)
        refuse_overlap(data.merged(), data.last_times(), test)
        return Task(name, Split(data, test), _titles(call))
    parts = split(data, options.test_fraction, options.split_seed or 0)
    if not len(parts.test):
        raise InputError(f"no user in {name} has two items, one to learn from and one to test on")
    return Task(name, parts, _titles(call), data)


def task_for(call: Call, model: Model) -> Task:
    """The data as `model` reads it."""
    data = read_own(call)
    task = named_task(call, model.config.protocol) if data is None else own_task(call, model.prepare(data))
    say(f"{task.name}: training on {len(task.split.train):,} events, testing on {len(task.split.test):,}")
    return task
