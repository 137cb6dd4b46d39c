"""`tfrec tune`: an Optuna search over the values that a model's settings declare."""

import dataclasses
import itertools
import random
import sys
from typing import Any

import optuna

from tfrec.base.registry import MODELS
from tfrec.cli.folder import ResumableFolder
from tfrec.cli.parsing import Call
from tfrec.cli.task import data_flags, task_for
from tfrec.cli.terminal import say, table
from tfrec.cli.training_options import TuneOptions
from tfrec.config import flag_lines
from tfrec.errors import InputError, TrainingError
from tfrec.evaluation.evaluate import measure
from tfrec.storage import write_text

_RESULT = "best.flags"


def run(call: Call) -> None:
    """The first trial is the defaults, so the result is never worse on the validation data."""
    options, entry = call[TuneOptions], MODELS[call.subject]
    given = call.given[entry.config_class()]
    model = entry.model_class()(**given)
    task = task_for(call, model)
    config = model.planned(task.split.train).config
    fixed = {"preset": config.preset} | given
    part, metric = model.validation_split(task.split.train, 0.2, config.seed), model.headline
    fields = dataclasses.fields(config)
    space = {f.name: f.metadata["search"] for f in fields if f.metadata["search"] and f.name not in fixed}
    combinations = [dict(zip(space, values, strict=True)) for values in itertools.product(*space.values())]
    random.Random(config.seed).shuffle(combinations)

    flags = data_flags(call) | fixed
    if options.resume:
        folder = ResumableFolder.resume(options.resume, flags, task.fingerprint())
    else:
        folder = ResumableFolder.start(
            options.output_dir, f"tune-{call.subject}", (_RESULT,), flags, task.fingerprint()
        )
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    study = optuna.create_study(
        storage=f"sqlite:///{(folder.checkpoints / 'study.db').resolve()}",
        study_name=call.subject,
        direction="minimize" if model.predicts_ratings else "maximize",
        load_if_exists=True,
    )
    study.sampler = optuna.samplers.TPESampler(seed=config.seed + len(study.trials), n_startup_trials=6)

    def finished() -> list[Any]:
        return study.get_trials(states=[optuna.trial.TrialState.COMPLETE])

    def objective(trial: optuna.Trial) -> float:
        is_first = not finished()
        tried = [other.params for other in study.trials if other.state.name in ("COMPLETE", "PRUNED")]
        values = {} if is_first else {name: trial.suggest_categorical(name, space[name]) for name in space}
        if values in tried and not is_first:
            # The sampler returns to its favourites, so a repeat makes way for something new.
            untried = next((one for one in combinations if one not in tried), None)
            if untried is None:
                study.stop()
            else:
                study.enqueue_trial(untried)
            raise optuna.TrialPruned
        try:
            score = measure(entry.model_class()(**fixed | values).fit(part.train), part.test).metrics[metric]
        except (InputError, TrainingError) as error:
            if is_first:
                raise
            say(f"{values} failed: {error}")
            raise optuna.TrialPruned from None
        say(f"trial {len(finished()) + 1}: {metric} {score:.4f} with {values or 'the defaults'}")
        return score

    def keep_best(*_: Any) -> None:
        write_text(folder.path / _RESULT, flag_lines(flags | study.best_params))

    if len(finished()) < (most := options.n_trials or sys.maxsize):
        enough = optuna.study.MaxTrialsCallback(most)
        study.optimize(objective, timeout=options.budget_seconds, callbacks=[keep_best, enough])
    keep_best()
    rows = {"defaults": {metric: finished()[0].value}, "best": {metric: study.best_value}}
    print(f"\n{task.name}, validation data, {len(finished())} trials", table(rows).to_string(), sep="\n")
    print(flag_lines(study.best_params), end="")
    print(f"To train with it: tfrec {call.subject} --flagfile={folder.path / _RESULT}")
