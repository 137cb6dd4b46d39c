"""Measuring a fitted model on events that it has not seen."""

import dataclasses
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from tfrec.data.interactions import Interactions
from tfrec.data.readers import Data, read_interactions
from tfrec.errors import InputError
from tfrec.evaluation import metrics
from tfrec.scoring import lists
from tfrec.scoring.queries import pair_scores

if TYPE_CHECKING:
    from tfrec.base.model import Model

_COVERAGE_AT = 10


@dataclasses.dataclass(frozen=True)
class Evaluation:
    """`metrics`, and what they are made of: a row for each ranked user, and one for each rating."""

    metrics: dict[str, float]
    by_user: pd.DataFrame
    by_rating: pd.DataFrame
    by_target: pd.DataFrame

    def contributions(self, metric: str) -> pd.Series:
        """A value a user, whose mean moves as `metric` does. Their spread gives its standard error."""
        if metric in self.by_user:
            return self.by_user[metric]
        errors = self.by_rating["error"]
        mean = self.metrics[metric]
        # To first order, d rmse = d mse / (2 rmse).
        deviations = errors.abs() - mean if metric == "mae" else (errors**2 - mean**2) / (2 * mean or 1)
        sums = deviations.groupby(self.by_rating["user"]).sum()
        return mean + sums * len(sums) / len(errors)

    def standard_error(self, metric: str) -> float:
        """The uncertainty of `metric` over users."""
        return float(np.nan_to_num(self.contributions(metric).sem()))

    def advantage(self, other: Evaluation, metric: str) -> tuple[float, float]:
        """How much better this is than `other` on the same users, and the standard error of that."""
        gains = (self.contributions(metric) - other.contributions(metric)) * (
            1 if metric in self.by_user else -1
        )
        return float(gains.mean()), float(np.nan_to_num(gains.sem()))


def refuse_overlap(
    train: Interactions, last_times: np.ndarray, test: Interactions, what: str = "trained on"
) -> None:
    """Raise if `test` holds events of `train`. A repeat after its user's `last_times` is a new event."""
    user, item = (
        train.users.find(test.users.values)[test.user],
        train.items.find(test.items.values)[test.item],
    )
    keys, trained = user.astype(np.int64) * len(train.items) + item, np.sort(train.pair_keys())
    repeated = (user >= 0) & (item >= 0) & (trained.take(np.searchsorted(trained, keys), mode="clip") == keys)
    if test.time is not None and len(last_times) and not repeated.all():
        repeated &= test.time <= last_times[user]
    if repeated.any():
        first = test.take(repeated).to_frame().astype(str).iloc[0]
        raise InputError(
            f"{repeated.sum():,} of the {len(test):,} test events were {what} (user {first['user']}, item "
            f"{first['item']}, for one), so a score on them would be too good; hold them out"
        )


def _rate(model: Model, test: Interactions) -> tuple[dict[str, float], pd.DataFrame]:
    users, items = model.seen.users.locate(test.users.values), model.seen.items.locate(test.items.values)
    predicted = pair_scores(model.recommender, users[test.user], items[test.item])[0]
    scale = model.scale
    figures = metrics.rating_errors(test.user, test.item, scale.to_stars(predicted), test.stars(scale))
    figures |= {name: figures[name] * scale.star for name in ("rmse", "mae")}
    table = pd.DataFrame({"user": test.user, "item": test.item, "error": predicted - test.rating})
    return {name: value for name, value in figures.items() if np.isfinite(value)}, table


def _rank(
    model: Model,
    targets: Interactions,
    history: Interactions | None,
    allowed: np.ndarray,
    caps_recall: bool,
) -> tuple[dict[str, float], pd.DataFrame, pd.DataFrame]:
    users, row = np.unique(targets.user, return_inverse=True)
    bounds = np.searchsorted(row, np.arange(len(users) + 1))
    items = model.seen.items.locate(targets.items.values)[targets.item]
    queries = lists.request(model.seen, model.scale, targets.users.values[users], history).queries
    ranks, shown = np.empty(len(targets)), np.zeros(len(allowed) + 1, bool)
    for batch, scores in queries.scores(model.recommender, allowed):
        own = slice(bounds[batch.start], bounds[batch.stop])
        within = bounds[batch.start : batch.stop + 1] - own.start
        ranks[own] = metrics.target_ranks(np.asarray(scores.values), within, items[own])
        shown[model.recommender.run_top(scores, np.full(len(within) - 1, _COVERAGE_AT, np.int32)).items] = (
            True
        )
    by_user = metrics.ranking_metrics(row, ranks, caps_recall).set_index(users)
    coverage = {f"coverage@{_COVERAGE_AT}": float(shown[:-1].sum() / model.recommender.known_items.sum())}
    by_target = pd.DataFrame({"user": targets.user, "item": targets.item, "rank": ranks})
    return by_user.mean().to_dict() | coverage, by_user, by_target


def measure(
    model: Model,
    test: Interactions,
    history: Interactions | None = None,
    *,
    caps_recall: bool | None = None,
    allowed: np.ndarray | None = None,
) -> Evaluation:
    """`evaluate` in full. To compare models, give all the same `caps_recall` and `allowed` items."""
    if not len(test):
        raise InputError(
            "there is nothing to test on: no user has two items, one to learn from and one to find"
        )
    caps_recall = model.caps_recall if caps_recall is None else caps_recall
    refuse_overlap(model.seen, model.last_times, test)
    if history is not None:
        refuse_overlap(history, np.empty(0), test, "given as history")
    pairs = test.merged()
    figures: dict[str, float] = {}
    by_user = by_rating = by_target = pd.DataFrame()
    if model.predicts_ratings and pairs.rating is not None and history is None:
        figures, by_rating = _rate(model, pairs)
    if len(targets := pairs.likes(model.scale) if model.seen.rating is not None else pairs):
        candidates = model.recommender.candidates if allowed is None else allowed
        ranking, by_user, by_target = _rank(model, targets, history, candidates, caps_recall)
        figures |= ranking
    if not figures:
        raise InputError(
            "the test data holds no liked item (above 3.5 on a scale of 1 to 5), so nothing to find"
        )
    return Evaluation(figures, by_user, by_rating, by_target)


def evaluate(model: Model, test: Data, history: Data | None = None) -> dict[str, float]:
    """The model's metrics on `test`. With a `history`, the test users are ranked from that alone."""
    rated = model.seen.rating is not None
    given = None if history is None else read_interactions(history, values_are_ratings=rated)
    return measure(model, read_interactions(test, values_are_ratings=rated), given).metrics
