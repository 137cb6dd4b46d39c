"""`tfrec compare`: which model to ship."""

import contextlib
import shlex

import numpy as np

from tfrec.base.model import Model
from tfrec.base.registry import MODELS
from tfrec.cli.folder import new_folder, write_json
from tfrec.cli.parsing import Call
from tfrec.cli.results import CLEARLY, timed_fit
from tfrec.cli.task import data_flags, named_task, own_task, read_own
from tfrec.cli.terminal import say, table
from tfrec.cli.training_options import CompareOptions
from tfrec.data.interactions import Interactions
from tfrec.data.splits import split
from tfrec.errors import InputError, TrainingError, UnsuitableError
from tfrec.evaluation.evaluate import Evaluation, measure
from tfrec.recipes.baselines import Biases, Popularity
from tfrec.training.monitor import Monitor

_METRIC = "ndcg@10"
_COLUMNS = (_METRIC, "+-", "recall@20", "map", "coverage@10", "rmse", "mae", "seconds")


def _measure(model: Model, test: Interactions, train: Interactions, allowed: np.ndarray) -> Evaluation:
    """Every model has to find the same events: the likes, where there are ratings."""
    wanted = test.merged().likes(train.scale) if model.seen.rating is None else test
    return measure(model, wanted, caps_recall=False, allowed=allowed)


def _row(evaluation: Evaluation) -> dict[str, float]:
    return evaluation.metrics | {"+-": evaluation.standard_error(_METRIC)}


def run(call: Call) -> None:
    """The table and the choice come from validation data. Only the winner meets the test data."""
    options = call[CompareOptions]
    models: dict[str, Model] = {
        name: MODELS[name].model_class()(preset="auto", seed=options.seed) for name in options.models
    }
    data, skipped = read_own(call), {}
    if data is not None and data.time is None:
        # If a model takes row order as time, the one split has to follow it. A refusal recurs below.
        for model in models.values():
            with contextlib.suppress(UnsuitableError):
                if (prepared := model.prepare(data)).time is not None:
                    data = data.replace(time=prepared.time, notes=prepared.notes)
    task = named_task(call, "ratings") if data is None else own_task(call, data)
    folder = new_folder(options.output_dir, "compare", ("compare.json",))
    part = split(task.split.train, 0.2, options.seed)
    if not len(part.test.likes(part.train.scale)):
        raise InputError(f"{task.name} is too small to cut validation data from")

    seconds = {}
    models |= {"popularity": Popularity()} | ({} if part.train.rating is None else {"biases": Biases()})
    for name, model in list(models.items()):
        try:
            seconds[name] = timed_fit(model, part.train, Monitor(progress=True, name=name))
        except (InputError, TrainingError) as error:
            skipped[name] = str(error)
            say(f"skipped {name}: {error}")
            del models[name]
    allowed = np.all([model.candidates() for model in models.values()], axis=0)
    found = {name: _measure(model, part.test, part.train, allowed) for name, model in models.items()}
    order = sorted(found, key=lambda name: -found[name].metrics[_METRIC])
    rows = {name: _row(found[name]) | {"seconds": round(seconds[name], 1)} for name in order}
    best, choices = order[0], models[order[0]].choices
    finalists = {name: models[name] for name in (best, "popularity")}
    del models
    tested = {}
    for name, model in finalists.items():
        model.fit(task.split.train, Monitor(progress=True, name=name), choices if name == best else None)
        tested[name] = _row(_measure(model, task.split.test, task.split.train, allowed))
    write_json(
        folder / "compare.json", {"validation": rows, "best": best, "test": tested, "skipped": skipped}
    )

    shown = {name: row | {"seconds": f"{row['seconds']:.1f}"} for name, row in rows.items()}
    print(f"\n{task.name}, validation data, {allowed.sum():,} candidates; +- is a standard error over users")
    print(
        table(shown, _COLUMNS).to_string(), "\nTest data:", table(tested, _COLUMNS).to_string(), "", sep="\n"
    )
    leads = {name: found[best].advantage(found[name], _METRIC) for name in order[1:]}
    close = [name for name, (gain, error) in leads.items() if gain <= CLEARLY * error]
    print(
        f"For top-10 lists, ship {best}."
        + (f" Its lead over {' and '.join(close)} is within noise." if close else "")
    )
    if rated := [name for name in order if "rmse" in rows[name]]:
        print(f"For predicted ratings, ship {min(rated, key=lambda name: rows[name]['rmse'])}.")
    if best in MODELS:
        flags = [f"--{name}={value}" for name, value in data_flags(call).items()]
        print(f"  {shlex.join(['tfrec', best, *flags, '--preset=auto', '--export_dir=serving/model'])}")
    say(f"Wrote {folder / 'compare.json'}")
