"""An Optuna search over the values that a model's settings declare."""

import contextlib
import dataclasses
import datetime
import itertools
import json
import random
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import optuna

from tfrec.base.model import Model
from tfrec.data.cut import TEST_FRACTION
from tfrec.data.readers import Data, read_interactions
from tfrec.data.splits import Split, validation_split
from tfrec.errors import InputError, TrainingError
from tfrec.evaluation.evaluate import measure
from tfrec.evaluation.exam import Exam, TrainedOn
from tfrec.storage import write_text
from tfrec.workflows.fitting import timed_fit
from tfrec.workflows.task import SplitChoice, Task, task_of

_RANDOM_TRIALS = 6


class Trial(NamedTuple):
    """The settings that were tried, and their `score` on the validation data or their `failure`."""

    values: dict[str, Any]
    score: float | None
    failure: str | None = None


@contextlib.contextmanager
def _quiet_optuna() -> Iterator[None]:
    before = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    try:
        yield
    finally:
        optuna.logging.set_verbosity(before)


class Search:
    """The settings that `model` was given stay fixed, and no others are tried twice.

    The first trial is the defaults, so the result is never worse on the validation data.
    """

    def __init__(self, model: Model, task: Task) -> None:
        train = model.prepare(task.split.train)
        config = model.configured_for(train).config
        self.fixed = model.settings | {"preset": config.preset}
        self.metric = model.headline
        self.trials: list[Trial] = []
        self._model_class, self._seed = type(model), config.seed
        self._sign = -1 if self.metric == "rmse" else 1
        self._space = {
            field.name: field.metadata["search"]
            for field in dataclasses.fields(config)
            if field.metadata["search"] and field.name not in self.fixed
        }
        part = validation_split(train, TEST_FRACTION, config.seed, config.include_seen)
        if not len(part.test.rated() if model.predicts_ratings else part.test.targets(train.scale)):
            raise InputError(f"{task.name} is too small to cut validation data from")
        self._train = part.train
        self._exam = Exam.of(
            TrainedOn.events(part.train),
            part.test,
            include_seen=config.include_seen,
            predicts_ratings=model.predicts_ratings,
        )

    @property
    def finished(self) -> list[Trial]:
        """The trials that have a score."""
        return [trial for trial in self.trials if trial.score is not None]

    @property
    def best(self) -> Trial:
        """The best trial so far; of equals, the earliest."""
        return max(self.finished, key=self._quality)

    def _quality(self, trial: Trial) -> float:
        assert trial.score is not None
        return self._sign * trial.score

    def save(self, path: Path) -> None:
        """Write the trials so far, in one step."""
        write_text(path, json.dumps(self.trials))

    def restore(self, path: Path) -> None:
        """Go on from the trials that `save` wrote."""
        try:
            for values, score, failure in json.loads(path.read_text(encoding="utf-8")):
                # JSON has no tuples.
                values = {name: tuple(one) if isinstance(one, list) else one for name, one in values.items()}
                self.trials.append(Trial(values, score, failure))
        except ValueError, TypeError, AttributeError:
            raise InputError(f"{path} is damaged; start a new search") from None

    def _suggestion(self) -> dict[str, Any]:
        """Optuna's next settings. It chooses among positions, since it cannot hold every kind of value."""
        choices: dict[str, Any] = {
            name: optuna.distributions.CategoricalDistribution(range(len(values)))
            for name, values in self._space.items()
        }
        sampler = optuna.samplers.TPESampler(
            seed=self._seed + len(self.trials), n_startup_trials=_RANDOM_TRIALS
        )
        with _quiet_optuna():
            study = optuna.create_study(direction="maximize", sampler=sampler)
            for trial in self.finished[1:]:
                places = {name: self._space[name].index(value) for name, value in trial.values.items()}
                study.add_trial(
                    optuna.trial.create_trial(
                        params=places, distributions=choices, value=self._quality(trial)
                    )
                )
            return {name: self._space[name][place] for name, place in study.ask(choices).params.items()}

    def _next_values(self) -> dict[str, Any] | None:
        tried = [trial.values for trial in self.trials]
        if (values := self._suggestion() if tried else {}) not in tried:
            return values
        # The sampler returns to its favourites, so a repeat makes way for something new.
        everything = (
            dict(zip(self._space, one, strict=True)) for one in itertools.product(*self._space.values())
        )
        untried = [values for values in everything if values not in tried]
        return random.Random(self._seed).choice(untried) if untried else None

    def _try(self, values: dict[str, Any]) -> Trial:
        try:
            model = self._model_class(**self.fixed | values)
            timed_fit(model, self._train)
        except (InputError, TrainingError) as error:
            if not self.trials:
                raise
            return Trial(values, None, str(error))
        return Trial(values, measure(model, self._exam).metrics[self.metric])

    def run(self, budget_seconds: float, n_trials: int | None = None) -> Iterator[Trial]:
        """Yield each new trial, until `n_trials` in all have a score. None starts after the budget."""
        deadline = time.monotonic() + budget_seconds
        while (not n_trials or len(self.finished) < n_trials) and (values := self._next_values()) is not None:
            self.trials.append(self._try(values))
            yield self.trials[-1]
            if time.monotonic() > deadline:
                return


def tune(
    model_class: type[Model],
    data: Data | Split,
    *,
    budget_seconds: float = 600.0,
    n_trials: int | None = None,
    by: str | None = None,
    test_from: str | datetime.date | None = None,
    **fixed: Any,
) -> dict[str, Any]:
    """Search a model's settings on validation data. `model_class(**tune(model_class, data))` is the best.

    Args:
        model_class: Such as `tfrec.EASER`.
        data: Events, which are split as `tfrec.split` splits them; or a `Split`. The test part is not used.
        budget_seconds: No trial starts after this long.
        n_trials: Stop after this many trials.
        by: As in `tfrec.split`.
        test_from: As in `tfrec.split`.
        fixed: Settings of the model that are not searched. They are in the result too.
    """
    if not (isinstance(model_class, type) and issubclass(model_class, Model)):
        raise InputError(f"tune takes a model's class, such as tfrec.EASER, not {model_class!r}")
    if budget_seconds <= 0 or (n_trials is not None and n_trials < 1):
        raise InputError("budget_seconds and n_trials must be above 0")
    model = model_class(**fixed)
    events = data if isinstance(data, Split) else model.prepare(read_interactions(data))
    choice = SplitChoice(by=by, test_from=test_from, include_seen=model.config.include_seen)
    search = Search(model, task_of(events, choice))
    for _ in search.run(budget_seconds, n_trials):
        pass
    return search.fixed | search.best.values
