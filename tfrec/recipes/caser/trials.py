"""Trial runs, in which validation data chooses the epochs, the blend and a few settings."""

import dataclasses
from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from tfrec.base.weights import load_weights, weights_of
from tfrec.data.interactions import Interactions
from tfrec.data.windows import Windows
from tfrec.evaluation.validation import RankingValidation
from tfrec.layers.successors import added, faded
from tfrec.models.caser.steps import StepTrainer
from tfrec.recipes.caser.config import CaserConfig
from tfrec.recipes.caser.scorer import item_keys, queries
from tfrec.recipes.caser.successors import SuccessorTable
from tfrec.recipes.caser.training import Network, new_trainer
from tfrec.recipes.search import climb
from tfrec.scoring.scorer import as_tensor
from tfrec.storage import prefixed, under
from tfrec.training.monitor import Curve, Monitor

_LEAST_GAIN = 1.003
_USERS = {"paper": 3000, "causal": 10_000}  # the causal network's last gains are small, and take more to see
_DENSE_FROM = 100  # events an item
_DROPS_IF_DENSE, _DROPS_IF_SPARSE = (0.2, 0.35), (0.5, 0.35)
_MOST_TARGETS = 8
_SUCCESSIONS = (0, 1, 2.5, 5, 10, 20, 40, 80, 160)


class Member(NamedTuple):
    """A trial at its best epoch. `choices` are what it takes to train that network again."""

    choices: dict[str, Any]
    network: Network
    quality: float


def _best_epochs(curve: Curve) -> int:
    """The last epoch that brought a real gain on the validation data."""
    best = 0
    for number, figures in enumerate(curve):
        if figures["validation_map"] > curve[best]["validation_map"] * _LEAST_GAIN:
            best = number
    return best + 1


class _Trial:
    """Measures each of a trainer's epochs, keeps the best one's weights, and stops when gains do."""

    def __init__(self, trainer: StepTrainer, trials: Trials) -> None:
        self._trainer, self._trials = trainer, trials
        self.curve: Curve = []
        self.best_weights: dict[str, np.ndarray] = {}

    def epoch(self, number: int) -> dict[str, float]:
        figures = self._trainer.epoch(number)
        self.curve.append(figures | {"validation_map": self._trials.quality([self._trainer.network])})
        if _best_epochs(self.curve) == len(self.curve):
            self.best_weights = weights_of(self._trainer.network)
        return self.curve[-1]

    def is_done(self, curve: Curve) -> bool:
        return len(curve) - _best_epochs(curve) >= self._trials.config.patience

    def state(self) -> dict[str, Any]:
        return self._trainer.state() | prefixed("best", self.best_weights) | {"curve": self.curve}

    def restore(self, state: dict[str, Any]) -> None:
        self._trainer.restore(state)
        self.best_weights, self.curve = under("best", state), state["curve"]


class Trials:
    """Trains networks that read `length` items on `train`, and measures their lists against `targets`."""

    def __init__(self, train: Interactions, targets: Interactions, length: int, config: CaserConfig) -> None:
        self.config, self._length, self._events = config, length, train.take(train.time_order())
        self._last_items = Windows(self._events, length, 1).last_sequences()
        self._n_targets = np.bincount(targets.user)
        self._validation = RankingValidation(
            train, targets, config.seed, None, config.include_seen, _USERS[config.architecture]
        )

    @cached_property
    def _successors(self) -> SuccessorTable:
        return SuccessorTable.of(self._events).by_catalogue()

    def figures(self, networks: Sequence[Network], succession: float = 0.0) -> dict[str, float]:
        """The metrics of the networks' blend, with this weight on the successors."""
        keys = as_tensor(item_keys(networks).T.copy())

        def scores_of(users: np.ndarray) -> np.ndarray:
            scores = queries(networks, users, self._last_items[users]) @ keys
            if succession:
                last = self._last_items[users, -self.config.L :]
                items, strengths = faded(*(part[last] for part in self._successors))
                scores = added(scores, items, succession * strengths)
            return scores.numpy()

        return self._validation.measure(scores_of)

    def quality(self, networks: Sequence[Network], succession: float = 0.0) -> float:
        """What the choices maximise."""
        return self.figures(networks, succession)["map"]

    def succession(self, networks: Sequence[Network]) -> float:
        """The weight on the successors that suits the networks' blend."""
        rungs = range(len(_SUCCESSIONS))
        best = climb(lambda rung: self.quality(networks, _SUCCESSIONS[rung]), len(rungs) // 2, rungs)
        return float(_SUCCESSIONS[best])

    def _trial(self, name: str, changes: dict[str, Any], monitor: Monitor) -> Member:
        config = dataclasses.replace(self.config, **changes)
        trainer = new_trainer(self._events, self._length, config, monitor.cluster)
        trial = _Trial(trainer, self)
        epochs = _best_epochs(curve := monitor.train(name, trial, config.n_iter))
        network = load_weights(trainer.network, trial.best_weights)
        return Member(changes | {"epochs": epochs}, network, curve[epochs - 1]["validation_map"])

    def _changes(self, earlier: list[Member]) -> dict[str, Any]:
        """The next trial's settings. The likelier dropout rate comes first, and later the better one."""
        config, events = self.config, self._events
        changes: dict[str, Any] = {"seed": (config.seed + 1000 * len(earlier)) % 2**31} if earlier else {}
        if config.choose_T:
            usual = np.median(self._n_targets[self._n_targets > 0])
            changes["T"] = int(np.clip(usual // 2, 1, _MOST_TARGETS))
        if config.choose_drop:
            is_dense = len(events) >= _DENSE_FROM * np.count_nonzero(np.bincount(events.item))
            drops = _DROPS_IF_DENSE if is_dense else _DROPS_IF_SPARSE
            if len(earlier) < len(drops):
                changes["drop"] = drops[len(earlier)]
            else:
                changes["drop"] = max(earlier, key=lambda member: member.quality).choices["drop"]
        return changes

    def run(self, monitor: Monitor) -> list[Member]:
        """The best trial, and those that improve on it in a blend. None, if there is nothing to measure."""
        if not len(self._validation):
            return []
        tried: list[Member] = []
        for number in range(self.config.n_trials(len(self._events))):
            tried.append(self._trial(stage_name("trial", number), self._changes(tried), monitor))
        best, *others = sorted(tried, key=lambda member: -member.quality)
        blend, quality = [best], best.quality
        for other in others:
            found = self.quality([member.network for member in (*blend, other)])
            if found > quality * _LEAST_GAIN:
                blend, quality = [*blend, other], found
        return blend


def stage_name(name: str, number: int) -> str:
    """`name` for the first of its kind, and then `name2`, `name3` and so on."""
    return f"{name}{number + 1}" if number else name
