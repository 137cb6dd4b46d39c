"""EASE with tfrec's recipe, from events to a scorer. EASER is this, and the rating models rank with it."""

import dataclasses
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse

from tfrec.base.learner import Arrays
from tfrec.data.interactions import Interactions
from tfrec.data.recency import ages_and_counts, in_time_order
from tfrec.data.splits import Split
from tfrec.errors import UnsuitableError
from tfrec.models.easer import pairs as higher_order
from tfrec.models.easer.inverse import by_users
from tfrec.models.easer.training import easer
from tfrec.recipes.easer import search
from tfrec.recipes.easer.config import EASERConfig
from tfrec.recipes.easer.features import Histories, habits_of, most_popular
from tfrec.recipes.easer.recipe import Recipe, Weights, with_successions
from tfrec.recipes.easer.scorer import EASERScorer
from tfrec.recipes.succession import successions
from tfrec.storage import prefixed, under
from tfrec.training import memory
from tfrec.training.monitor import Monitor

_NAMES = tuple(field.name for field in dataclasses.fields(Recipe))
_SPARSE_PARTS = ("data", "indices", "indptr")
_USUAL_DISLIKE = 0.3


def weights_in(arrays: Arrays) -> Weights:
    """B on top of the pairs' weights, dense or sparse."""
    if "weights" in arrays:
        return arrays["weights"]
    size, parts = len(arrays["kept"]), under("sparse", arrays)
    return sparse.csr_array(tuple(parts[name] for name in _SPARSE_PARTS), (size, size))


def histories_in(arrays: Arrays, seen: Interactions) -> Histories:
    """The known users' histories."""
    return Histories(seen, arrays.get("ages"), arrays.get("counts"), arrays["kept"], arrays.get("habits"))


@dataclasses.dataclass(frozen=True)
class Fitting:
    """`choices` holds what validation data has decided. `train` fills it where it is empty."""

    config: EASERConfig
    choices: dict[str, Any]

    @property
    def recipe(self) -> Recipe:
        """A setting that was given beats a choice, which beats the default."""
        config = self.config
        dislikes = config.preset == "auto" and not config.interest
        values = {"lambda_b": search.FIRST_LAMBDA, "dislike": _USUAL_DISLIKE * dislikes}
        values |= {name: self.choices[name] for name in _NAMES if name in self.choices}
        return Recipe(
            **values | {name: value for name in _NAMES if (value := getattr(config, name)) is not None}
        )

    def _open_names(self, data: Interactions, part: Split) -> list[str]:
        """The values beside `lambda_b` that are unset, and that mean something for this data."""
        config = self.config
        # Validation data that is drawn at random from each history cannot tell what the order is worth.
        is_random = part.train.time is None or (part.train.cut is not None and part.train.cut.by == "random")
        is_ordered = not is_random and data.has_order()
        is_unset = config.dislike is None and config.interest is None
        chooses_inputs = is_unset and data.rating is not None and not config.has_pairs
        applies = {
            "dislike": chooses_inputs,
            "interest": chooses_inputs,
            "user_damping": not config.has_pairs,
            "count_penalty": not config.has_pairs,
            "succession": is_ordered and not config.has_pairs,
            "recency": is_ordered,
            "season": data.has_dates and not is_random,
            "repeats": config.include_seen,
        }
        is_recipe = config.preset != "official"
        return [name for name in applies if is_recipe and applies[name] and getattr(config, name) is None]

    def _choose(self, data: Interactions, part: Split, monitor: Monitor) -> None:
        names = self._open_names(data, part)
        with monitor.bar("choosing on validation data", None, unit="solve") as bar:
            best = search.choose(self.recipe, names, part, self.config, bar.update)
        self.choices.update({name: getattr(best, name) for name in ("lambda_b", *names)})
        memory.give_back()

    def _refuse_what_cannot_apply(self, data: Interactions) -> None:
        if self.config.season and not data.has_dates:
            raise UnsuitableError("--season needs calendar dates, and this data has none")
        for name in ("recency", "succession"):
            if getattr(self.config, name) and not data.has_order():
                raise UnsuitableError(f"--{name} needs events in order, and this data is only sorted by item")

    def train(
        self, data: Interactions, seen: Interactions, validation_part: Callable[[], Split], monitor: Monitor
    ) -> Arrays:
        """The weights. `seen` is `data` with one event for each pair."""
        config = self.config
        self._refuse_what_cannot_apply(data)
        if config.lambda_b is None and "lambda_b" not in self.choices:
            self._choose(data, validation_part(), monitor)
        recipe = self.recipe
        X = Histories(seen).inputs(recipe)
        kept = most_popular(X, config.max_items)
        X = X if len(kept) == X.shape[1] else X[:, kept]
        pairs = higher_order.select(X, config.n_pairs, config.threshold)
        if config.threshold is not None:
            advice = "raise --threshold, or use --n_pairs"
            memory.require(self.bytes_needed(data, len(pairs)), config.max_memory_gb, lambda _: advice)
        with monitor.bar("solving", 1, unit="solve") as bar:
            if len(pairs):
                weights: Weights = easer(X, pairs, recipe.lambda_b, config)
            else:
                weights = recipe.solve(X, config.neighbours_for(len(data.items)))
            if recipe.succession:
                events = in_time_order(data)
                S = successions(events, recipe.inputs(events), kept, weights)
                weights = with_successions(weights, S, recipe.succession)
            bar.update()
        arrays = {"pairs": pairs, "kept": kept}
        if isinstance(weights, np.ndarray):
            return arrays | {"weights": weights}
        return arrays | prefixed("sparse", {name: getattr(weights, name) for name in _SPARSE_PARTS})

    def histories(self, events: Interactions) -> Arrays:
        """What the scorer needs of the events' order, counts and dates."""
        recipe, arrays = self.recipe, {}
        if recipe.recency or recipe.repeats:
            ages, counts = ages_and_counts(events)
            if recipe.recency and events.has_order():
                arrays["ages"] = ages
            if recipe.repeats:
                arrays |= {"counts": counts, "habits": habits_of(events.merged(), counts)}
        if recipe.season and events.has_dates:
            arrays["seasons"] = recipe.seasons(events)
        return arrays

    def scorer(self, arrays: Arrays, seen: Interactions) -> EASERScorer:
        """The graph from users to scores."""
        histories = histories_in(arrays, seen)
        return EASERScorer(weights_in(arrays), arrays["pairs"], histories, self.recipe, arrays.get("seasons"))

    def bytes_needed(self, data: Interactions, n_pairs: int) -> float:
        """About the memory of a fit with this many pairs of items."""
        n_users, n = len(data.users), min(len(data.items), self.config.max_items or len(data.items))
        if n_neighbours := self.config.neighbours_for(len(data.items)):
            return 24 * n * min(n_neighbours, n) + 110 * len(data) + 2e8
        n_pairs = min(n_pairs, n * (n - 1) // 2)
        floats = n * n + (n_users**2 if by_users(n_users, n, len(data)) else 0.55 * n * n)
        if n_pairs:
            floats = max(floats, 2.1 * n * n + 6 * n * n_pairs + 5 * n_pairs**2)
        return 4 * floats + 50 * len(data) + 5e7
