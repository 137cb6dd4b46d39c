"""`tfrec MODEL`: train, test, save and export."""

import dataclasses
import gc

from tfrec.base.model import Model
from tfrec.base.registry import MODELS
from tfrec.cli import report
from tfrec.cli.folder import ResumableFolder, write_json
from tfrec.cli.parsing import Call
from tfrec.cli.results import Results, timed_fit, watched
from tfrec.cli.task import Task, data_flags, task_for
from tfrec.cli.terminal import say, table
from tfrec.cli.training_options import DataOptions, RunOptions
from tfrec.cli.use import publish
from tfrec.errors import InputError, TfrecError
from tfrec.storage import write_text
from tfrec.training.cluster import Cluster, from_environment
from tfrec.training.monitor import Monitor


def _folder(call: Call, model: Model, task: Task, cluster: Cluster) -> ResumableFolder | None:
    options = call[RunOptions]
    flags, fingerprint = data_flags(call) | dataclasses.asdict(model.config), task.fingerprint()
    cluster.require_same(int(fingerprint[0][:12], 16), "the workers do not have the same data")
    if options.resume:
        if options.output_dir not in (None, options.resume):
            raise InputError("--resume writes to the run's own folder; leave out --output_dir")
        return ResumableFolder.resume(options.resume, flags, fingerprint)
    if not cluster.is_chief:
        return None
    writes = ("metrics.json", "model", "report.html")
    return ResumableFolder.start(options.output_dir, call.name, writes, flags, fingerprint)


def run(call: Call) -> None:
    """With `--data` alone, the model is tested on a hold-out and then fitted again on everything."""
    options, entry, cluster = call[RunOptions], MODELS[call.name], from_environment()
    settings = call.given[entry.config_class()]
    model: Model = entry.model_class()(
        **({"preset": "official"} if call[DataOptions].train_root else {}) | settings
    )
    task = task_for(call, model)
    model.titles = task.titles
    final = model.planned(task.everything or task.split.train)
    folder = _folder(call, final, task, cluster)
    monitor = Monitor(
        True, watched(model, task.split), folder.checkpoints if folder else None, options.checkpoint_seconds
    )

    seconds = {"train_seconds": timed_fit(model, task.split.train, monitor)}
    results = Results.of(model, task.split, call[DataOptions].split_seed is None)
    curves, choices = model.curves, model.choices
    if task.everything:
        model = final
        gc.collect()  # frees the first fit, whose scoring graph refers to itself
        seconds["refit_seconds"] = timed_fit(model, task.everything, monitor.within("refit"), choices)
    if folder is None or not cluster.is_chief:
        return

    model.save(folder.path / "model")
    write_text(folder.path / "report.html", report.page(model, task, results, curves))
    about = {
        "model": call.name,
        "data": task.name,
        "config": dataclasses.asdict(model.config),
        "choices": choices,
    }
    write_json(folder.path / "metrics.json", about | seconds | results.to_json())
    folder.finish()
    print(f"\n{task.name}, test set; trained in {seconds['train_seconds']:.1f} s")
    print(table(results.rows(), results.columns).to_string(), *results.verdict(), sep="\n")
    say(f"Wrote {folder.path}: model/, metrics.json, report.html, run.flags")
    if options.export_dir and results.is_clearly_worse():
        raise TfrecError(
            "not exported, because the model is clearly worse than its baseline. To publish it anyway: "
            f"tfrec export --model_dir={folder.path} --export_dir={options.export_dir}"
        )
    if options.export_dir:
        publish(model, options.export_dir)
