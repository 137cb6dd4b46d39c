"""Which model to ship."""

import contextlib
import dataclasses
import datetime
from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd

from tfrec.base.model import Model
from tfrec.base.registry import MODELS
from tfrec.data.cut import TEST_FRACTION
from tfrec.data.interactions import Interactions
from tfrec.data.readers import Data, read_interactions
from tfrec.data.splits import Split, validation_split
from tfrec.errors import InputError, TrainingError, UnsuitableError
from tfrec.evaluation import CUTOFFS
from tfrec.evaluation.evaluate import measure
from tfrec.evaluation.exam import Exam, TrainedOn
from tfrec.evaluation.figures import CLEARLY, Evaluation
from tfrec.evaluation.metrics import checked_cutoffs
from tfrec.recipes.baselines import Biases, list_baselines
from tfrec.training.monitor import Monitor
from tfrec.workflows.fitting import timed_fit
from tfrec.workflows.results import LIST_METRIC
from tfrec.workflows.task import SplitChoice, Task, task_of

type Rows = dict[str, dict[str, float]]


@dataclasses.dataclass(frozen=True)
class Comparison:
    """Figures by model, the best first. `skipped` has the reason for each model that could not be fitted.

    Beside the metrics, a row has `+-`, the standard error of NDCG@10; `behind`, how far that is behind the
    chosen model's; and `behind +-`, the paired standard error of this difference.
    """

    validation: Rows
    test: Rows
    skipped: dict[str, str]
    n_candidates: int

    @property
    def best(self) -> str:
        """The model with the best lists on the validation data."""
        return next(iter(self.validation))

    def within_noise(self) -> list[str]:
        """The other models that `best` does not clearly beat."""
        others = list(self.validation.items())[1:]
        return [name for name, row in others if row["behind"] <= CLEARLY * row["behind +-"]]

    def best_for_ratings(self) -> str | None:
        """The model with the lowest RMSE on the validation data, if any has one."""
        errors = {name: row["rmse"] for name, row in self.validation.items() if "rmse" in row}
        return min(errors, key=errors.__getitem__, default=None)


def contenders(names: Iterable[str], seed: int, include_seen: bool) -> dict[str, Model]:
    """These models, unfitted, as they would be trained on a user's file."""
    models = {}
    for name in names:
        if name not in MODELS:
            raise InputError(f"models must be some of {', '.join(MODELS)}, not {name!r}")
        models[name] = MODELS[name].model_class()(preset="auto", seed=seed, include_seen=include_seen)
    return models


def in_shared_order(data: Interactions, models: Iterable[Model]) -> Interactions:
    """If one of `models` takes row order as time, the one split has to follow it."""
    for model in models:
        # A refusal recurs when the model is fitted.
        with contextlib.suppress(UnsuitableError):
            if data.time is None and (prepared := model.prepare(data)).time is not None:
                data = data.replace(time=prepared.time, notes=prepared.notes)
    return data


def _exam(parts: Split, include_seen: bool) -> Exam:
    """One for all, so every model has to find the same events: the likes, where there are ratings."""
    trained = TrainedOn.events(parts.train)
    Exam.of(trained, parts.test, parts.history, include_seen=include_seen)  # raises without targets
    return Exam.of(trained, parts.test, parts.history, include_seen=include_seen, predicts_ratings=True)


def _shared_candidates(models: Mapping[str, Model]) -> np.ndarray:
    return np.all([model.candidates() for model in models.values()], axis=0)


def _rows(found: Mapping[str, Evaluation]) -> Rows:
    first, rows = next(iter(found.values())), {}
    for name, evaluation in found.items():
        behind, error = first.advantage(evaluation, LIST_METRIC)
        spread = {"+-": evaluation.standard_error(LIST_METRIC), "behind": behind, "behind +-": error}
        rows[name] = evaluation.metrics | spread
    return rows


def compare_on(
    task: Task,
    models: Mapping[str, Model],
    seed: int = 0,
    include_seen: bool = False,
    cutoffs: Iterable[int] = CUTOFFS,
    progress: bool = False,
) -> Comparison:
    """The choice comes from validation data. Only the winner and the baselines meet the test data."""
    train, history = task.split.train, task.split.history
    test_exam = _exam(task.split, include_seen)
    part = validation_split(train, TEST_FRACTION, seed, include_seen)
    if not len(part.test.targets(train.scale)):
        raise InputError(f"{task.name} is too small to cut validation data from")
    validation_exam = _exam(part, include_seen)

    baselines = list_baselines(train.has_dates, include_seen)
    biases = {} if train.rating is None else {"biases": Biases(include_seen=include_seen)}
    fitted, seconds, skipped = {}, {}, {}
    for name, model in {**models, **baselines, **biases}.items():
        try:
            model = model.configured_for(model.prepare(part.train))  # a copy, so that the losers can be freed
            seconds[name] = timed_fit(model, part.train, Monitor(progress=progress, name=name))
            fitted[name] = model
        except (InputError, TrainingError) as error:
            skipped[name] = str(error)
    allowed = _shared_candidates(fitted)
    found = {
        name: measure(one, validation_exam, cutoffs=cutoffs, allowed=allowed) for name, one in fitted.items()
    }
    order = sorted(found, key=lambda name: -found[name].metrics[LIST_METRIC])
    rows = _rows({name: found[name] for name in order})
    validation = {name: row | {"seconds": round(seconds[name], 1)} for name, row in rows.items()}

    fitted = {name: fitted[name] for name in (order[0], *baselines)}
    for name, model in fitted.items():
        timed_fit(model, train, Monitor(progress=progress, name=name), model.choices)
    shared = _shared_candidates(fitted)
    tested = {
        name: measure(one, test_exam, history, cutoffs=cutoffs, allowed=shared)
        for name, one in fitted.items()
    }
    return Comparison(validation, _rows(tested), skipped, int(allowed.sum()))


def compare(
    data: Data | Split,
    models: Iterable[str] | None = None,
    *,
    by: str | None = None,
    test_from: str | datetime.date | None = None,
    include_seen: bool = False,
    cutoffs: Iterable[int] = CUTOFFS,
    seed: int = 0,
    progress: bool = False,
) -> pd.DataFrame:
    """Train each model that suits the data, and rank them and the baselines by NDCG@10 on validation data.

    Args:
        data: Events, which are split as `tfrec.split` splits them; or a `Split`.
        models: Names such as "easer". Unset: all.
        by: As in `tfrec.split`.
        test_from: As in `tfrec.split`.
        include_seen: Whether repeats are targets.
        cutoffs: As in `tfrec.evaluate`.
        seed: Every model's seed.
        progress: Whether to show progress bars.

    Returns:
        A row a model, the best first. `attrs["best"]` is its name, `attrs["test"]` has its figures and the
        baselines' on the test data, and `attrs["skipped"]` says why a model has no row.
    """
    cutoffs = checked_cutoffs(cutoffs)
    names = MODELS if models is None else [models] if isinstance(models, str) else models
    unfitted = contenders(names, seed, include_seen)
    if not isinstance(data, Split):
        data = in_shared_order(read_interactions(data), unfitted.values())
    task = task_of(data, SplitChoice(by=by, test_from=test_from, include_seen=include_seen))
    found = compare_on(task, unfitted, seed, include_seen, cutoffs, progress)
    table = pd.DataFrame.from_dict(found.validation, orient="index").rename_axis("model")
    table.attrs = {"best": found.best, "test": found.test, "skipped": found.skipped}
    return table
