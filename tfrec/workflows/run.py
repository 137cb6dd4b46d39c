"""A training run: train, measure, and fit again on everything."""

import dataclasses
from collections.abc import Iterable
from typing import Any

from tfrec.base.model import Model
from tfrec.data.cut import TEST_FRACTION
from tfrec.data.splits import hold_back
from tfrec.errors import TrainingError
from tfrec.evaluation import CUTOFFS
from tfrec.evaluation.exam import Exam, TrainedOn
from tfrec.training import memory
from tfrec.training.monitor import Curve, Monitor
from tfrec.workflows.fitting import timed_fit, watched
from tfrec.workflows.release import Profile, flaw_in_refit
from tfrec.workflows.results import Results
from tfrec.workflows.task import Task


class Run:
    """Call `train`, `measure` and `refit` in turn, and save `model` between them.

    Test data that leaks or measures nothing, and a job that is too large, are refused at the start.
    Without `refits`, the tested model is the one that validation chose, and it is also the final one.
    """

    def __init__(
        self, model: Model, task: Task, refits: bool = True, max_test_users: int | None = None
    ) -> None:
        self.model, self.task, self.refits = model, task, refits
        self.has_refit = refits and task.everything is not None
        self.seconds: dict[str, float] = {}
        self.choices: dict[str, Any] = {}
        self.curves: dict[str, Curve] = {}
        largest = (refits and task.everything) or task.split.train
        self._final = model.configured_for(largest)
        self.config, self.bytes_needed = self._final.config, self._final.admitted_bytes
        self._exam = Exam.of(
            TrainedOn.events(task.split.train),
            task.split.test,
            task.split.history,
            include_seen=self.config.include_seen,
            predicts_ratings=model.predicts_ratings,
            max_users=max_test_users,
        )

    def train(self, monitor: Monitor, choices: dict[str, Any] | None = None) -> None:
        """Fit the model that is to be tested. With an earlier run's `choices`, nothing is searched."""
        train, validation, config = self.task.split.train, None, self.config
        if not self.refits:
            fraction = getattr(config, "validation", 0) or TEST_FRACTION
            parts = hold_back(train, fraction, config.seed, config.include_seen)
            train, validation = parts.train, parts.test
        monitor = dataclasses.replace(monitor, watch=watched(self.model, self.task.split))
        memory.give_back()
        seconds = timed_fit(self.model, train, monitor, choices, validation)
        self.seconds = {"train_seconds": seconds - sum(self.model.seconds.values())} | self.model.seconds
        self.choices, self.curves = self.model.choices, self.model.curves

    def measure(self, cutoffs: Iterable[int] = CUTOFFS) -> Results:
        """The tested model's results."""
        memory.give_back()
        return Results.of(self.model, self.task, self._exam, cutoffs)

    def refit(self, monitor: Monitor) -> None:
        """Replace `model` by one that knows every event. Raises if that is unlike the tested one."""
        assert self.task.everything is not None
        tested, self.model = Profile.of(self.model), self._final
        memory.give_back()
        monitor = monitor.within("refit")
        self.seconds["refit_seconds"] = timed_fit(self.model, self.task.everything, monitor, self.choices)
        if flaw := flaw_in_refit(self.model, tested):
            raise TrainingError(
                f"the model that was fitted again on all the data is unlike the tested one: {flaw}"
            )
