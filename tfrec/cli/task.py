"""From the flags to what a command trains and tests on."""

from pathlib import Path
from typing import Any

import pandas as pd

from tfrec.base.model import Model
from tfrec.cli.options import FILES
from tfrec.cli.parsing import Call
from tfrec.cli.terminal import say
from tfrec.cli.training_options import DataOptions
from tfrec.data.datasets import load_titles
from tfrec.data.interactions import Interactions
from tfrec.data.options import ReadOptions
from tfrec.data.readers import read_interactions, read_item_table
from tfrec.evaluation.exam import TrainedOn, read_beside
from tfrec.workflows.task import SplitChoice, Task, named_task, own_task


def data_flags(call: Call, task: Task | None = None) -> dict[str, Any]:
    """The flags that give the same data again, from any folder; with a `task`, its very split too."""
    options, given = call[DataOptions], call.given[DataOptions] | call.given[ReadOptions]
    paths = {*FILES, "data_dir"} & given.keys()
    flags = given | {name: str(Path(given[name]).resolve()) for name in paths}
    is_own = options.data or options.train_root
    if task and (is_own or options.split or options.test_from) and not options.fold:
        flags |= {"split": task.cut.by, "test_from": task.cut.test_from}
    return flags


def split_json(task: Task) -> dict[str, Any]:
    """The split, for a file of results."""
    return {"by": task.cut.by, "test_from": task.cut.test_from, "description": task.cut.description}


def _read_options(call: Call) -> dict[str, Any]:
    if call[DataOptions].train_root:  # user, item and a constant, with no header
        return {"rating_column": "none", "time_column": "none"} | call.given[ReadOptions]
    return call.given[ReadOptions]


def read_own(call: Call) -> Interactions | None:
    """The user's own training file, if they gave one."""
    options = call[DataOptions]
    if options.train_root:
        return read_interactions(options.train_root, **_read_options(call)).in_row_order()
    return read_interactions(options.data, **_read_options(call)) if options.data else None


def item_table_for(call: Call) -> tuple[pd.Series | None, pd.Series | None]:
    """The titles and the groups of `--items`, or the titles of a named set."""
    options, reading = call[DataOptions], call[ReadOptions]
    if options.items:
        return read_item_table(
            options.items, options.group_column, encoding=reading.encoding, quote=reading.quote
        )
    return load_titles(options.dataset, options.data_dir) if options.dataset else None, None


def load_task(call: Call, data: Interactions | None, protocol: str, include_seen: bool) -> Task:
    """Split the user's `data`, or else the named set by its `protocol`, and say how."""
    options = call[DataOptions]
    choice = SplitChoice(
        by=options.split,
        test_from=options.test_from,
        fraction=options.test_fraction,
        seed=options.split_seed,
        fold=options.fold,
        include_seen=include_seen,
    )
    if data is None:
        task = named_task(options.dataset or "demo", protocol, choice, options.data_dir, progress=True)
    else:
        name, test_file = (
            Path(options.data or options.train_root or "").name,
            options.test_data or options.test_root,
        )
        say(f"{name}: {data}", *data.notes, sep="\n  ")
        test = read_beside(TrainedOn.events(data), test_file, **_read_options(call)) if test_file else None
        task = own_task(name, data, choice, test)
    say(f"{task.name}: training on {len(task.split.train):,} events, testing on {len(task.split.test):,}")
    say(f"  split: {task.cut.description}")
    return task


def task_for(call: Call, model: Model) -> Task:
    """The data as `model` reads it."""
    data = read_own(call)
    prepared = None if data is None else model.prepare(data)
    return load_task(call, prepared, model.config.protocol, model.config.include_seen)
