"""What every model is to its user: fit, predict, recommend, save and export."""

import abc
import dataclasses
import os
import pkgutil
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from tfrec.base import saving
from tfrec.base.registry import MODELS
from tfrec.config import ModelConfig
from tfrec.data.ids import Ids
from tfrec.data.interactions import Interactions
from tfrec.data.readers import Data, read_interactions, read_pairs, read_titles
from tfrec.data.scale import Scale
from tfrec.data.splits import Split, split
from tfrec.errors import InputError, TfrecError, TrainingError
from tfrec.scoring import lists
from tfrec.scoring.queries import pair_scores
from tfrec.scoring.recommender import Recommender
from tfrec.scoring.scorer import Scorer
from tfrec.serving.export import export
from tfrec.storage import prefixed, under
from tfrec.training import memory
from tfrec.training.monitor import Curve, Monitor

Arrays = dict[str, np.ndarray]


class Model(abc.ABC):
    """Settings are keyword arguments, named as the flags are.

    A subclass writes `_train`, which returns arrays, and `_scorer`, which scores from them.
    """

    config_class: ClassVar[type[ModelConfig]]
    predicts_ratings: ClassVar[bool] = False
    headline: ClassVar[str] = "ndcg@100"  # the metric by which its paper judges it
    caps_recall: ClassVar[bool] = False  # whether Recall@k divides by min(k, targets)

    def __init__(self, **settings: Any) -> None:
        self.settings = settings
        self.config: Any = self.config_class.resolve(settings)
        self.choices: dict[str, Any] = {}  # what validation data decided
        self.curves: dict[str, Curve] = {}
        self.arrays: Arrays = {}
        self.titles: pd.Series | None = None
        self._seen: Interactions | None = None
        self._granted = 0.0  # the bytes that `planned` has found free for the next fit

    def __repr__(self) -> str:
        settings = ", ".join(f"{name}={value!r}" for name, value in self.settings.items())
        return f"{type(self).__name__}({settings})"

    @abc.abstractmethod
    def _train(self, data: Interactions, monitor: Monitor) -> Arrays:
        """Learn from `data`. Choices made on validation data go in `self.choices`, unless they are there."""

    @abc.abstractmethod
    def _scorer(self) -> Scorer: ...

    def item_vectors(self) -> np.ndarray:
        """A row an item; `similar_items` compares them."""
        raise InputError(f"{type(self).__name__} does not compare items")

    def portrait(self) -> dict[str, np.ndarray | pd.DataFrame]:
        """Small matrices and tables, by title, that show in the report what the model has learned."""
        return {}

    def prepare(self, data: Interactions) -> Interactions:
        """`data` as this model reads it. Raises `UnsuitableError` if it is not what the model learns from."""
        return data

    def validation_split(self, data: Interactions, fraction: float, seed: int) -> Split:
        """Cut validation data from training data, the way that the test data was cut."""
        return split(data, fraction, seed)

    def candidates(self) -> np.ndarray:
        """Which items may be recommended."""
        return np.bincount(self.seen.item, minlength=len(self.seen.items)) > 0

    def memory_needed(self, data: Interactions) -> float:
        """About how many more bytes a fit on `data` takes at its peak."""
        return 0.0

    def memory_advice(self, data: Interactions, free: float) -> str:
        """The setting with which a fit would take at most `free` bytes."""
        return "use less data"

    def _largest_fitting(self, name: str, current: int, data: Interactions, free: float) -> int | None:
        """A smaller value of the setting `name` with which a fit takes at most `free` bytes."""
        trial = type(self)()
        while (current := current * 3 // 4) > 1:
            trial.config = dataclasses.replace(self.config, **{name: current})
            if trial.memory_needed(data) <= free:
                return current
        return None

    def planned(self, data: Interactions) -> Self:
        """An unfitted copy with the settings for `data`. Raises if the fit would not fit in memory.

        The copy is not refused later, when memory that TensorFlow keeps for reuse would count as taken.
        """
        model = type(self)(**self.settings)
        model.titles, model.config = self.titles, self.config_class.resolve(self.settings, data.dataset)
        model._granted = model.memory_needed(data)
        if model._granted > self._granted:
            memory.require(
                model._granted, model.config.max_memory_gb, lambda free: model.memory_advice(data, free)
            )
        return model

    def fit(self, data: Data, monitor: Monitor | None = None, choices: dict[str, Any] | None = None) -> Self:
        """Train from scratch on `Interactions`, a DataFrame or a file. A failure leaves the model as it was.

        The `choices` of an earlier fit spare this one its validation.
        """
        events = self.prepare(read_interactions(data))
        if not len(events):
            raise InputError("there are no events to train on")
        model = self.planned(events)
        monitor = dataclasses.replace(monitor or Monitor(), curves={})
        model.choices, model.curves = dict(choices or {}), monitor.curves
        model.know(events)
        model.arrays = model._train(events, monitor)
        if not all(np.isfinite(array.sum()) for array in model.arrays.values()):
            raise TrainingError("training diverged: the weights are not finite; try milder settings")
        model._granted = 0.0
        self.__dict__ = model.__dict__
        return self

    def know(self, events: Interactions, scale: Scale | None = None) -> None:
        """Take `events` as the training data. With `arrays`, that makes a fitted model."""
        self._seen = events.merged().replace(time=None, notes=())
        self.scale = scale or events.scale
        self.last_times = events.last_times()

    @property
    def seen(self) -> Interactions:
        """The training events, one a pair."""
        if self._seen is None:
            raise TfrecError(f"this {type(self).__name__} is not fitted yet; call fit first")
        return self._seen

    def popularity(self) -> np.ndarray:
        """The share of users who like each item."""
        return np.bincount(self.seen.likes(self.scale).item, minlength=len(self.seen.items)) / len(
            self.seen.users
        )

    @cached_property
    def recommender(self) -> Recommender:
        """The scoring graph."""
        seen = self.seen.matrix()
        return Recommender(self._scorer(), seen, self.popularity(), self.candidates(), self.predicts_ratings)

    def with_titles(self, items: pd.DataFrame | str | os.PathLike, encoding: str | None = None) -> Self:
        """Show titles from this table of item ids and titles in results, and save them with the model."""
        self.titles = read_titles(items, encoding)
        return self

    def predict(self, pairs: Data) -> np.ndarray:
        """The score of each row of user and item: a rating from the rating models."""
        return self.score_pairs(*read_pairs(pairs))[0]

    def score_pairs(self, users: Iterable[Any], items: Iterable[Any]) -> tuple[np.ndarray, np.ndarray]:
        """`predict` for two columns of ids, and whether the model knows both ids of each pair."""
        return pair_scores(self.recommender, self.seen.users.locate(users), self.seen.items.locate(items))

    def recommend(
        self, users: Iterable[Any] | None = None, k: int = 10, history: lists.Histories = None, **filters: Any
    ) -> pd.DataFrame:
        """The best `k` items for `users` (everyone by default), as columns user, rank, item, score, known.

        `history` is one person's items, oldest first, or {item: rating}; or many people's DataFrame.
        `filters` are `candidates`, `exclude` and `include_seen`. `known` is False where the list is only the
        popular items. `attrs["unknown_items"]` counts the history's items that were ignored.
        """
        return pd.concat(self.recommend_batches(users, k, history, **filters), ignore_index=True)

    def recommend_batches(
        self, users: Iterable[Any] | None = None, k: int = 10, history: lists.Histories = None, **filters: Any
    ) -> Iterator[pd.DataFrame]:
        """`recommend`, some users at a time."""
        request = lists.request(self.seen, self.scale, users, history)
        frames = lists.recommend(self.recommender, self.seen.items, request, k, **filters)
        return (self._titled(frame, "item") for frame in frames)

    def similar_items(self, items: Iterable[Any], k: int = 10) -> pd.DataFrame:
        """The `k` items most like each of `items`, as columns item, rank, similar, score."""
        frame = lists.similar(self.seen.items, self.recommender, self._similarities, items, k)
        return self._titled(frame, "similar")

    def _similarities(self, items: np.ndarray) -> np.ndarray:
        vectors = self.item_vectors()
        vectors = vectors - vectors[self.recommender.candidates].mean(0)
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-30
        return vectors[items] @ vectors.T

    def _titles_of(self, items: Iterable[Any]) -> np.ndarray:
        titles = pd.Series(dtype=object) if self.titles is None else self.titles
        return np.append(titles.to_numpy(object), "")[Ids(titles.index).find(items)]

    def _titled(self, frame: pd.DataFrame, column: str) -> pd.DataFrame:
        if self.titles is not None:
            frame["title"] = self._titles_of(frame[column])
        return frame

    def labels(self, items: pd.Index | pd.Series) -> list[str]:
        """Each item's title, or else its id."""
        return [title or str(item) for title, item in zip(self._titles_of(items), items, strict=True)]

    def save(self, path: str | os.PathLike) -> None:
        """Write a folder that `tfrec.load` reads. It replaces a model there, and no other file."""
        seen = self.seen
        description = {
            "model": self.config.name,
            "config": dataclasses.asdict(self.config),
            "settings": list(self.settings),
        }
        state = {
            "users": seen.users.to_json(),
            "items": seen.items.to_json(),
            "titles": None if self.titles is None else self.titles.to_dict(),
            "scale": self.scale,
            "last_times": self.last_times,
            "curves": self.curves,
            **prefixed(
                "seen",
                {name: getattr(seen, name) for name in ("user", "item", "rating", "feedback", "dataset")},
            ),
            **prefixed("arrays", self.arrays),
        }
        saving.write(Path(path), description | {"choices": self.choices}, state)

    def export(self, path: str | os.PathLike) -> Path:
        """Write a SavedModel as the next numbered version under `path`, and return its folder."""
        return export(self.recommender, self.seen, self.scale if self.predicts_ratings else None, Path(path))


def load(path: str | os.PathLike) -> Model:
    """Read what `Model.save` wrote, or the model in a run's folder."""
    folder = saving.find(Path(path))
    try:
        description, state = saving.read(folder)
        config = description["config"]
        model_class = pkgutil.resolve_name(MODELS[description["model"]].model)
        model: Model = model_class(**{name: config[name] for name in description["settings"]})
        model.config, model.choices = model_class.config_class.create(config), description["choices"]
        model._seen = Interactions(Ids(state["users"]), Ids(state["items"]), **under("seen", state))
        model.scale, model.last_times, model.curves = (
            Scale(*state["scale"]),
            state["last_times"],
            state["curves"],
        )
        model.titles = None if state["titles"] is None else pd.Series(state["titles"], dtype=object)
        model.arrays = under("arrays", state)
    except saving.DAMAGE as error:
        raise InputError(f"cannot load the model in {folder}: {type(error).__name__}: {error}") from None
    return model
