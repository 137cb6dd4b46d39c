"""Measuring a fitted model, ours or anyone's, on events that it has not seen."""

from collections.abc import Callable, Iterable
from typing import Any, Literal, Protocol, overload

import numpy as np
import pandas as pd
from scipy import sparse

from tfrec.data.interactions import Interactions
from tfrec.data.readers import Data, read_interactions
from tfrec.errors import InputError
from tfrec.evaluation import CUTOFFS, metrics
from tfrec.evaluation.exam import Exam, Trained, TrainedOn, read_beside
from tfrec.evaluation.figures import NEW_USERS, Evaluation
from tfrec.evaluation.metrics import checked_cutoffs
from tfrec.evaluation.ranking import COVERAGE_AT, Batches, batches_of, rank_targets
from tfrec.scoring import lists
from tfrec.scoring.filters import ceiling_of
from tfrec.scoring.queries import pair_scores
from tfrec.scoring.recommender import Recommender

type Figures = dict[str, float]


class Fitted(Trained, Protocol):
    """All that evaluation needs of a model."""

    @property
    def recommender(self) -> Recommender: ...
    @property
    def predicts_ratings(self) -> bool: ...


def _rate(model: Fitted, ratings: Interactions) -> tuple[Figures, pd.DataFrame]:
    if not len(ratings):
        return {}, pd.DataFrame()
    seen, scale = model.seen, model.scale
    users, items = seen.users.locate(ratings.users.values), seen.items.locate(ratings.items.values)
    predicted = pair_scores(model.recommender, users[ratings.user], items[ratings.item])[0]
    figures = metrics.rating_errors(
        ratings.user, ratings.item, scale.to_stars(predicted), ratings.stars(scale)
    )
    figures |= {name: figures[name] * scale.star for name in ("rmse", "mae")}
    if np.isnan(figures["ndcg"]):  # nobody has two ratings
        del figures["ndcg"]
    table = pd.DataFrame({"user": ratings.user, "item": ratings.item, "error": predicted - ratings.rating})
    return figures | {"n_ratings": len(ratings)}, table


def _rank(
    seen: Interactions,
    targets: Interactions,
    batches_for: Callable[[pd.Index], Batches],
    cutoffs: Iterable[int],
) -> tuple[Figures, pd.DataFrame, pd.DataFrame]:
    if not len(targets):
        return {"n_users": 0, "n_targets": 0, "n_unreachable": 0}, pd.DataFrame(), pd.DataFrame()
    users, row = np.unique(targets.user, return_inverse=True)
    items = seen.items.locate(targets.items.values)[targets.item]
    listed: set[int] = set()
    ranks = rank_targets(batches_for(targets.users.values[users]), row, items, listed)
    by_user = metrics.ranking_metrics(row, ranks, cutoffs).set_index(users)
    figures = by_user.mean().to_dict() | {
        f"coverage@{COVERAGE_AT}": len(listed) / int(np.count_nonzero(np.bincount(seen.item))),
        "n_users": len(users),
        "n_targets": len(targets),
        "n_unreachable": int(np.isinf(ranks).sum()),
    }
    return figures, by_user, pd.DataFrame({"user": targets.user, "item": targets.item, "rank": ranks})


def _counts(exam: Exam) -> Figures:
    return {name: getattr(exam, name) for name in ("n_unknown_users", "n_repeats", "n_unsampled_users")}


def exam_for(
    model: Fitted, test: Interactions, history: Interactions | None = None, max_users: int | None = None
) -> Exam:
    """What `test` asks of `model`."""
    include_seen, predicts_ratings = model.recommender.include_seen, model.predicts_ratings
    return Exam.of(
        model,
        test,
        history,
        include_seen=include_seen,
        predicts_ratings=predicts_ratings,
        max_users=max_users,
    )


def measure(
    model: Fitted,
    exam: Exam,
    history: Interactions | None = None,
    *,
    cutoffs: Iterable[int] = CUTOFFS,
    allowed: np.ndarray | None = None,
) -> Evaluation:
    """`evaluate` in full. To compare models, give all the same `exam`, and perhaps `allowed` items."""
    seen, recommender = model.seen, model.recommender
    ceiling = None if allowed is None else ceiling_of(allowed)

    def batches_for(user_ids: pd.Index) -> Batches:
        queries = lists.request(seen, model.scale, user_ids, history).queries
        for batch, scores in queries.scores(recommender, ceiling):
            yield batch, np.asarray(scores.values)

    ratings = exam.ratings if model.predicts_ratings else exam.ratings.as_clicks().rated()
    # The papers' rating errors cover the whole catalogue, with its users who have no training rating.
    is_rated = seen.users.find(ratings.users.values)[ratings.user] >= 0
    is_ranked = exam.is_known[exam.targets.user]
    rated, by_rating = _rate(model, ratings.take(is_rated))
    ranked, by_user, by_target = _rank(seen, exam.targets.take(is_ranked), batches_for, cutoffs)
    of_new_users = _rate(model, ratings.take(~is_rated))[0]
    if not is_ranked.all():
        of_new_users |= _rank(seen, exam.targets.take(~is_ranked), batches_for, cutoffs)[0]
    apart = {NEW_USERS + key: value for key, value in of_new_users.items()}
    return Evaluation(rated | ranked | _counts(exam) | apart, by_user, by_rating, by_target)


@overload
def evaluate(
    model: Fitted,
    test: Data,
    history: Data | None = None,
    *,
    cutoffs: Iterable[int] = CUTOFFS,
    max_users: int | None = None,
    per_user: Literal[False] = False,
) -> Figures: ...
@overload
def evaluate(
    model: Fitted,
    test: Data,
    history: Data | None = None,
    *,
    cutoffs: Iterable[int] = CUTOFFS,
    max_users: int | None = None,
    per_user: Literal[True],
) -> pd.DataFrame: ...
def evaluate(
    model: Fitted,
    test: Data,
    history: Data | None = None,
    *,
    cutoffs: Iterable[int] = CUTOFFS,
    max_users: int | None = None,
    per_user: bool = False,
) -> Figures | pd.DataFrame:
    """A model's metrics on events that it was not trained on, and the counts that they rest on.

    The figures are on known users. Those on users whom the model does not know have keys that start with
    `new_users_`. A target that no list can hold counts as a miss.

    Args:
        model: A fitted model.
        test: `Interactions`, a DataFrame or a path.
        history: Events from which the test users are ranked, where whole users are held out.
        cutoffs: The list lengths k for `precision@k`, `recall@k`, `ndcg@k` and `hit@k`.
        max_users: Measure the lists of a fixed sample of this many users. Unset: of all, or of 5,000 where
            users times items pass 20 billion.
        per_user: Return a DataFrame instead, with a row for each known user who has a target.
    """
    cutoffs = checked_cutoffs(cutoffs)
    given = None if history is None else read_beside(model, history)
    exam = exam_for(model, read_beside(model, test), given, max_users)
    exam.warn_of_what_is_set_apart()
    found = measure(model, exam, given, cutoffs=cutoffs)
    return found.per_user(exam.targets.users.values) if per_user else found.metrics


def _own_copy(scores: Any, shape: tuple[int, int]) -> np.ndarray:
    """Another library's scores as an array that keeps their precision."""
    array = np.asarray(scores.toarray() if sparse.issparse(scores) else scores)
    if array.shape != shape:
        raise InputError(
            f"score gave the shape {array.shape}, not {shape}: a row for each user id that it is given, and "
            "a column for each of train.items, in that order"
        )
    array = np.array(array, np.float32 if array.dtype == np.float32 else np.float64, order="C")
    if np.isnan(array.min()):
        raise InputError("score gave NaN; to leave an item out of a list, give it -inf")
    return array


def evaluate_scores(
    score: Callable[[np.ndarray], Any],
    train: Data,
    test: Data,
    *,
    cutoffs: Iterable[int] = CUTOFFS,
    max_users: int | None = None,
    per_user: bool = False,
    include_seen: bool | None = None,
) -> Figures | pd.DataFrame:
    """`evaluate` for anyone's model, under the same rules.

    Args:
        score: Takes an array of n ids of users in `train`, and returns their scores [n, items], in the order
            of `train.items`. It is called for a batch of users at a time. An item at -inf is left out.
        train: The events that the model was trained on.
        test: The events to find.
        cutoffs: As in `evaluate`.
        max_users: As in `evaluate`.
        per_user: As in `evaluate`.
        include_seen: Whether repeats are targets, and so are ranked. Unset: as `train` was split.
    """
    cutoffs, seen = checked_cutoffs(cutoffs), read_interactions(train)
    if include_seen is None:
        include_seen = bool(seen.cut and seen.cut.include_seen)
    trained = TrainedOn.events(seen)
    exam = Exam.of(trained, read_beside(trained, test), include_seen=include_seen, max_users=max_users)
    exam.warn_of_what_is_set_apart()

    def scores_of(users: np.ndarray) -> np.ndarray:
        return _own_copy(score(seen.users.values[users].to_numpy()), (len(users), len(seen.items)))

    def batches_for(user_ids: pd.Index) -> Batches:
        return batches_of(scores_of, seen.users.find(user_ids), seen.matrix(), include_seen)

    targets = exam.targets.take(exam.is_known[exam.targets.user])
    figures, by_user, by_target = _rank(seen, targets, batches_for, cutoffs)
    found = Evaluation(figures | _counts(exam), by_user, pd.DataFrame(), by_target)
    return found.per_user(targets.users.values) if per_user else found.metrics
