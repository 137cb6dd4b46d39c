"""`tfrec MODEL`: train, test, save and export."""

import dataclasses
import shlex
from pathlib import Path
from typing import Any

from tfrec.base import saving
from tfrec.base.model import Model
from tfrec.base.registry import MODELS
from tfrec.cli import report
from tfrec.cli.flag_files import FLAG_FILE
from tfrec.cli.folder import ResumableFolder, write_json
from tfrec.cli.parsing import Call
from tfrec.cli.process import prepare_for_run
from tfrec.cli.task import data_flags, item_table_for, split_json, task_for
from tfrec.cli.terminal import say, table
from tfrec.cli.training_options import DataOptions, MeasureOptions, RunOptions, SampleOptions
from tfrec.cli.use import publish
from tfrec.config import flag_lines
from tfrec.errors import InputError, TfrecError
from tfrec.storage import write_text
from tfrec.training.cluster import Cluster, from_environment
from tfrec.training.monitor import Monitor
from tfrec.workflows.release import objection_to_export, objection_to_replacing
from tfrec.workflows.results import Results
from tfrec.workflows.run import Run


def _model(call: Call) -> Model:
    entry = MODELS[call.name]
    defaults = {"preset": "official"} if call[DataOptions].train_root else {}
    model = entry.model_class()(**defaults | call.given[entry.config_class()])
    model.titles, model.groups = item_table_for(call)
    return model


def _flags(call: Call, work: Run) -> dict[str, Any]:
    """What repeats the run."""
    fits: dict[str, Any] = {} if work.refits else {"refit": False}
    if reuse := call[RunOptions].reuse:
        fits["reuse"] = Path(reuse).resolve()
    measuring = call.given[MeasureOptions] | call.given[SampleOptions]
    return data_flags(call, work.task) | measuring | fits | dataclasses.asdict(work.config)


def _folder(call: Call, work: Run, cluster: Cluster) -> ResumableFolder | None:
    """The run's folder, which a worker other than the chief needs only for reading checkpoints."""
    options = call[RunOptions]
    flags, fingerprint = _flags(call, work), work.task.fingerprint()
    cluster.require_same(int(fingerprint[0][:12], 16), "the workers do not have the same data")
    if options.resume:
        if options.output_dir not in (None, options.resume):
            raise InputError("--resume writes to the run's own folder; leave out --output_dir")
        folder = ResumableFolder.resume(options.resume, flags, fingerprint)
    elif cluster.is_chief:
        writes = ("metrics.json", "model", "report.html")
        folder = ResumableFolder.start(options.output_dir, call.name, writes, flags, fingerprint)
    else:
        return None
    if options.export_dir and cluster.is_chief:
        # Only until the run is finished: resuming it exports, and repeating it does not.
        pending = {"export_dir": Path(options.export_dir).absolute()}
        write_text(folder.path / FLAG_FILE, flag_lines(flags | pending))
    return folder


def _write_metrics(call: Call, work: Run, results: Results, folder: Path) -> None:
    about = {
        "model": call.name,
        "data": work.task.name,
        "split": split_json(work.task),
        "config": dataclasses.asdict(work.config),
        "choices": work.choices,
        "refitted": "refit_seconds" in work.seconds,
    }
    write_json(folder / "metrics.json", about | work.seconds | results.to_json())


def _refit(work: Run, monitor: Monitor, folder: Path) -> None:
    try:
        work.refit(monitor)
    except TfrecError as error:
        raise TfrecError(
            f"{error}. Nothing was exported; the tested model is in {folder / 'model'}"
        ) from None


def _export(work: Run, results: Results, folder: Path, export_dir: str) -> None:
    if objection := objection_to_export(results) or objection_to_replacing(work.model, export_dir):
        command = shlex.join(["tfrec", "export", f"--model_dir={folder}", f"--export_dir={export_dir}"])
        raise TfrecError(f"not exported, because {objection}. To publish it anyway: {command}")
    publish(work.model, export_dir)


def run(call: Call) -> None:
    """Each result is written as soon as it exists, so that no later failure loses it."""
    cluster = from_environment()  # the workers meet before anything is read
    options, model = call[RunOptions], _model(call)
    choices = saving.describe(saving.find(Path(options.reuse)))["choices"] if options.reuse else None
    work = Run(model, task_for(call, model), options.refit, call[SampleOptions].max_test_users)
    prepare_for_run(work.bytes_needed)
    del model  # the refit needs its memory
    folder = _folder(call, work, cluster)
    checkpoints = folder.checkpoints if folder else None
    monitor = Monitor(progress=True, checkpoints=checkpoints, checkpoint_seconds=options.checkpoint_seconds)
    work.train(monitor, choices)
    if folder is None or not cluster.is_chief:
        if work.has_refit:
            work.refit(monitor)
        return

    work.model.save(folder.path / "model")
    results = work.measure(call[MeasureOptions].cutoffs)
    columns = results.columns(call.given[MeasureOptions].get("cutoffs"))
    _write_metrics(call, work, results, folder.path)
    ranking = work.seconds.get("ranking_seconds")
    apart = "" if ranking is None else f", and its ranking in {ranking:.1f} s"
    print(f"\n{work.task.name}, test set; trained in {work.seconds['train_seconds']:.1f} s{apart}")
    print(table(results.rows(), columns).to_string(), *results.verdict(), sep="\n", flush=True)
    if work.has_refit:
        _refit(work, monitor, folder.path)
        work.model.save(folder.path / "model")
        _write_metrics(call, work, results, folder.path)
    elif not work.refits:
        print("With --norefit, the saved model is the tested one, trained on no validation or test event.")

    write_text(folder.path / "report.html", report.page(work, results, columns))
    write_text(folder.path / FLAG_FILE, flag_lines(_flags(call, work)))
    folder.finish()
    say(f"Wrote {folder.path}: model/, metrics.json, report.html, run.flags")
    if options.export_dir:
        _export(work, results, folder.path, options.export_dir)
