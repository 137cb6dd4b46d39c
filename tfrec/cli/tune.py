"""`tfrec tune`: search a model's settings on validation data."""

import shlex

from tfrec.base.registry import MODELS
from tfrec.cli.folder import ResumableFolder
from tfrec.cli.parsing import Call
from tfrec.cli.task import data_flags, task_for
from tfrec.cli.terminal import say, table
from tfrec.cli.training_options import TuneOptions
from tfrec.config import flag_lines
from tfrec.storage import write_text
from tfrec.workflows.tuning import Search

_RESULT = "best.flags"


def run(call: Call) -> None:
    """The folder holds the best flags so far after every trial."""
    options, entry = call[TuneOptions], MODELS[call.subject]
    model = entry.model_class()(**call.given[entry.config_class()])
    task = task_for(call, model)
    search = Search(model, task)
    flags = data_flags(call, task) | search.fixed
    if options.resume:
        folder = ResumableFolder.resume(options.resume, flags, task.fingerprint())
    else:
        name = f"tune-{call.subject}"
        folder = ResumableFolder.start(options.output_dir, name, (_RESULT,), flags, task.fingerprint())
    trials, result = folder.checkpoints / "trials.json", folder.path / _RESULT
    if trials.exists():
        search.restore(trials)

    for trial in search.run(options.budget_seconds, options.n_trials):
        if trial.failure:
            say(f"{trial.values} failed: {trial.failure}")
        else:
            tried = trial.values or "the defaults"
            say(f"trial {len(search.finished)}: {search.metric} {trial.score:.4f} with {tried}")
        write_text(result, flag_lines(flags | search.best.values))
        search.save(trials)

    shown = {"defaults": search.finished[0], "best": search.best}
    rows = {label: {search.metric: trial.score} for label, trial in shown.items()}
    print(f"\n{task.name}, validation data, {len(search.finished)} trials", table(rows).to_string(), sep="\n")
    print(flag_lines(search.best.values), end="")
    print(f"To train with it: {shlex.join(['tfrec', call.subject, f'--flagfile={result}'])}")
