"""What a model must say, and the fit that calls it."""

import abc
import copy
import dataclasses
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from tfrec.base.training_data import TrainingData
from tfrec.config import ModelConfig
from tfrec.data.interactions import Interactions
from tfrec.data.joining import followed_by, matched, on_common_catalogues
from tfrec.data.readers import Data, read_interactions
from tfrec.data.scale import Scale
from tfrec.data.splits import Split, validation_split
from tfrec.errors import InputError, TfrecError, TrainingError, warn
from tfrec.precision import full_precision
from tfrec.scoring.queries import users_a_batch
from tfrec.scoring.scorer import Scorer
from tfrec.training import memory
from tfrec.training.monitor import Curve, Monitor

type Arrays = dict[str, np.ndarray]

_COPIES_OF_SCORES, _TESTING_BYTES_AN_EVENT = 6, 60
_LIBRARY_BYTES = 2.5e8  # for Numba, the report's pictures and the graphs, which are loaded later


class Learner(abc.ABC):
    """The half of `Model` that a subclass fills in. It needs `config_class`, `_train` and `_scorer`.

    Attributes:
        settings: The keyword arguments that were given.
        config: All settings, with those of the preset or the named data set.
        choices: What validation data decided, as JSON values.
        curves: Each stage's figures, an epoch at a time.
        seconds: How long the parts of the last fit took that are reported apart from its training.
        arrays: All that training produced, which is what a saved model holds.
        admitted_bytes: The memory that `configured_for` found free for the next fit.
    """

    config_class: ClassVar[type[ModelConfig]]
    predicts_ratings: ClassVar[bool] = False
    headline: ClassVar[str] = "ndcg@100"  # the metric by which its paper judges it
    size_settings: ClassVar[tuple[str, ...]] = ()  # whole-number settings that its memory grows with

    def __init__(self, **settings: Any) -> None:
        self.settings = settings
        self.config: Any = self.config_class.resolve(settings)
        self.choices: dict[str, Any] = {}
        self.curves: dict[str, Curve] = {}
        self.seconds: dict[str, float] = {}
        self.arrays: Arrays = {}
        self.training_data: TrainingData | None = None
        self.titles: pd.Series | None = None
        self.groups: pd.Series | None = None
        self._validation: Interactions | None = None  # given to the fit that is running
        self.admitted_bytes = 0.0

    @abc.abstractmethod
    def _train(self, data: Interactions, monitor: Monitor) -> Arrays:
        """Learn from `data`. Choices made on validation data go in `self.choices`, unless they are there."""

    @abc.abstractmethod
    def _scorer(self) -> Scorer:
        """The graph from users to scores, made from `self.arrays`."""

    def _histories(self, events: Interactions) -> Arrays:
        """What the scorer needs of all known events beyond `self.seen`, such as their order."""
        return {}

    def prepare(self, data: Interactions) -> Interactions:
        """`data` as this model reads it. Raises `UnsuitableError` if it is not what the model learns from."""
        return data

    def memory_needed(self, data: Interactions) -> float:
        """About how many more bytes a fit on `data` takes at its peak."""
        return 0.0

    def memory_of_run(self, data: Interactions) -> float:
        """`memory_needed`, and what testing, the baselines, the report and the export add to it."""
        fit, n_items = self.memory_needed(data), len(data.items)
        if not fit:  # as for a baseline, which the run that it is part of has counted already
            return 0.0
        scores = _COPIES_OF_SCORES * 4 * n_items * users_a_batch(n_items)
        return fit + scores + _TESTING_BYTES_AN_EVENT * len(data) + _LIBRARY_BYTES

    @full_precision()
    def fit(
        self,
        data: Data,
        monitor: Monitor | None = None,
        choices: dict[str, Any] | None = None,
        *,
        validation_data: Data | None = None,
    ) -> Self:
        """Train from scratch. A failure leaves the model as it was.

        Args:
            data: `Interactions`, a DataFrame, a file, or a SciPy matrix of users by items.
            monitor: Asks for progress bars, checkpoints, or figures on watched data.
            choices: The `choices` of an earlier fit, which spare this one its search.
            validation_data: Later events on which the choices are made, in place of a cut from `data`. No
                weight is trained on them. Afterwards they count as part of each user's history.
        """
        events, validation = self._read(data, validation_data)
        model = self.configured_for(events)
        model.choices, model._validation = copy.deepcopy(choices or {}), validation
        monitor = model._monitor_for(monitor or Monitor(), events)
        model.curves, model.training_data = monitor.curves, TrainingData.of(events)
        model._warn_of_repeats(events)
        model.arrays = model._train(events, monitor)
        if not all(np.isfinite(array.sum()) for array in model.arrays.values()):
            raise TrainingError("training diverged: the weights are not finite; try milder settings")
        if validation is not None:
            events = followed_by(events, validation)
            model.training_data = TrainingData.of(events, model.scale)
        model.arrays |= model._histories(events)
        self.__setstate__(model.__getstate__())
        return self

    def configured_for(self, data: Interactions) -> Self:
        """An unfitted copy with the settings for `data`. Raises if its run would not fit in memory.

        The copy is not refused later, when memory that TensorFlow keeps for reuse would count as taken.
        """
        model = type(self)(**self.settings)
        model.titles, model.groups = self.titles, self.groups
        model.config = self.config_class.resolve(self.settings, data.dataset)
        needed = model.admitted_bytes = model.memory_of_run(data)
        if needed > self.admitted_bytes:
            memory.require(needed, model.config.max_memory_gb, lambda free: model._memory_advice(data, free))
        return model

    @property
    def seen(self) -> Interactions:
        """The known events, one for each pair of a user and an item."""
        return self._fitted.seen

    @property
    def scale(self) -> Scale:
        """The scale of the ratings."""
        return self._fitted.scale

    @property
    def last_times(self) -> np.ndarray:
        """Each user's latest time; empty where there were no times."""
        return self._fitted.last_times

    @property
    def has_dates(self) -> bool:
        """Whether `last_times` are calendar times."""
        return self._fitted.has_dates

    @property
    def _fitted(self) -> TrainingData:
        if self.training_data is None:
            raise TfrecError(f"this {type(self).__name__} is not fitted yet; call fit first")
        return self.training_data

    def _validation_part(self, data: Interactions, fraction: float, seed: int) -> Split:
        """For `_train`: the data to make choices on. Its test part may be empty."""
        if self._validation is not None:
            return Split(data, self._validation)
        return validation_split(data, fraction, seed, self.config.include_seen)

    def _read(self, data: Data, validation_data: Data | None) -> tuple[Interactions, Interactions | None]:
        given = read_interactions(data)
        events = self.prepare(given)
        if not len(events):
            raise InputError("there are no events to train on")
        if validation_data is None:
            return events, None
        validation = read_interactions(validation_data, values_are_ratings=given.rating is not None)
        if events.rating is None:
            validation = validation.as_clicks()
        if validation.time is None and given.time is None and events.time is not None:
            validation = validation.replace(time=len(events) + np.arange(len(validation)))  # by row order
        events, validation = on_common_catalogues(events, validation)
        followed_by(events.take(np.arange(1)), validation)  # refuses times of two kinds before the work
        return events, validation

    def _monitor_for(self, monitor: Monitor, events: Interactions) -> Monitor:
        identity = ""
        if monitor.checkpoints:
            parts = (part.fingerprint() for part in (events, self._validation) if part is not None)
            identity = repr((self.config.name, self.config.identity(), self.choices, events.scale, *parts))
        watch = monitor.watch
        if watch is not None:
            watch = matched(read_interactions(watch, values_are_ratings=True), events.users, events.items)
        return dataclasses.replace(monitor, watch=watch).for_fit(identity)

    def _warn_of_repeats(self, events: Interactions) -> None:
        if repeats := len(events) - len(self.seen):
            rule = "; a pair keeps its latest rating, or the mean where no time tells"
            warn(f"{repeats:,} events repeat a pair of user and item{rule * (events.rating is not None)}")

    def _memory_advice(self, data: Interactions, free: float) -> str:
        """A smaller value of one of `size_settings` with which a run takes at most `free` bytes."""
        trial = type(self)()
        for name in self.size_settings:
            size = int(np.max(getattr(self.config, name) or 0))
            while (size := size * 3 // 4) > 1:
                trial.config = dataclasses.replace(self.config, **{name: size})
                if trial.memory_of_run(data) <= free:
                    return f"--{name}={size} would fit"
        return "use less data"

    def __repr__(self) -> str:
        settings = ", ".join(f"{name}={value!r}" for name, value in self.settings.items())
        return f"{type(self).__name__}({settings})"

    def __setattr__(self, name: str, value: Any) -> None:
        if name in self.config_class.__dataclass_fields__:
            raise AttributeError(f"settings cannot be changed; make a new {type(self).__name__}({name}=...)")
        super().__setattr__(name, value)

    def __getstate__(self) -> dict[str, Any]:
        """Graphs and Keras models are left out, and are made again from the arrays."""
        return {
            name: value
            for name, value in vars(self).items()
            if not isinstance(getattr(type(self), name, None), cached_property)
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).clear()
        vars(self).update(state, _validation=None, admitted_bytes=0.0)
