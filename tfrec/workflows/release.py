"""Whether a model may go live."""

import os
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from tfrec.base.model import Model
from tfrec.data.scale import Scale
from tfrec.evaluation.figures import CLEARLY
from tfrec.scoring.queries import Queries
from tfrec.scoring.scorer import FLOOR
from tfrec.serving.export import live_extent
from tfrec.workflows.results import LIST_METRIC, Results

_SAMPLED_USERS = 100
_MOST_SCALE_SHIFT = 0.5  # in stars, at either end
_MOST_LIKES_RATIO = 2


def objection_to_export(results: Results) -> str | None:
    """Why the tested model should stay out of service, if there is a reason."""
    figures = results.own.metrics
    if "rmse" not in figures and figures["n_unreachable"] == figures["n_targets"]:
        return "nothing was measured: no list of the model can hold any of the targets"

    def clearly_loses(baseline: str, metric: str) -> bool:
        gain, error = results.advantage(baseline, metric)
        return gain < -CLEARLY * error

    answers_for_lists = results.ranks_by_likes and LIST_METRIC in figures
    if answers_for_lists and clearly_loses(results.better_popularity(LIST_METRIC), LIST_METRIC):
        return "its lists are clearly worse than popularity's"
    if results.predicts_ratings and results.headline != "rmse":
        return None  # the test data has no ratings to stop it
    is_worse = clearly_loses(results.baseline, results.headline)
    return "the model is clearly worse than its baseline" if is_worse else None


def objection_to_replacing(model: Model, export_dir: str | os.PathLike) -> str | None:
    """Why `model` should not take the place of the live version in `export_dir`, if there is a reason."""
    live = live_extent(Path(export_dir))
    assert model.training_data is not None
    if live is None or not (shortfalls := model.training_data.extent.shortfalls(live[1])):
        return None
    return f"the live version {live[0]} was trained on more or newer data: {'; '.join(shortfalls)}"


class Profile(NamedTuple):
    """How a model read its data. It outlives the tested model, to be compared with the refit's."""

    scale: Scale
    share_of_likes: float

    @classmethod
    def of(cls, model: Model) -> Self:
        """The profile of a fitted model."""
        return cls(model.scale, len(model.seen.likes(model.scale)) / len(model.seen))


def _flaw_in_lists(model: Model) -> str | None:
    users = np.unique(model.seen.user)
    sample = Queries(users[:: max(len(users) // _SAMPLED_USERS, 1)])
    # Seen items stay in, since a user who has met them all rightly gets an empty list.
    for _, scores in sample.scores(model.recommender, include_seen=True):
        values = np.asarray(scores.values)
        if not (values < np.float32(-FLOOR)).all():
            return "its scores are not finite"
        if not (values > np.float32(FLOOR)).any(axis=1).all():
            return "its lists are empty"
    return None


def flaw_in_refit(refit: Model, tested: Profile) -> str | None:
    """How `refit`, which no test data is left for, is unlike the model that was measured, if it is."""
    own = Profile.of(refit)
    if np.abs(np.subtract(own.scale, tested.scale)).max() > _MOST_SCALE_SHIFT * tested.scale.star:
        spans = (f"{scale.low:g} to {scale.high:g}" for scale in (own.scale, tested.scale))
        return "its ratings run from {}, and the tested model's from {}".format(*spans)
    fewer, more = sorted((own.share_of_likes, tested.share_of_likes))
    if more > _MOST_LIKES_RATIO * fewer:
        return (
            f"{own.share_of_likes:.1%} of its events are likes, and {tested.share_of_likes:.1%} of the "
            "tested model's"
        )
    return _flaw_in_lists(refit)
