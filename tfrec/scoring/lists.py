"""Recommendations in the user's own terms: raw ids in, DataFrames out."""

import numbers
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from tfrec.data.ids import Ids
from tfrec.data.interactions import Interactions
from tfrec.data.readers import read_interactions
from tfrec.data.scale import Scale
from tfrec.errors import InputError
from tfrec.scoring.queries import Queries
from tfrec.scoring.recommender import Recommender

type Histories = Iterable[Any] | Mapping[Any, float] | pd.DataFrame | Interactions | None


class Request(NamedTuple):
    """The queries, and the id to show for each."""

    queries: Queries
    labels: pd.Index


def as_list(ids: Any) -> list[Any]:
    """Ids as a list. One id alone is not taken apart into its letters."""
    return list(ids) if isinstance(ids, Iterable) and not isinstance(ids, str | bytes) else [ids]


def _stars(ratings: Any, size: int, scale: Scale) -> np.ndarray:
    """An item named without a rating is one that the user loves."""
    if ratings is None:
        return np.full(size, 5, np.float32)
    values = pd.to_numeric(np.asarray(ratings), errors="coerce").astype(np.float64)
    if not np.isfinite(values).all():
        raise InputError("the ratings in a history must be finite numbers")
    return scale.to_stars(values)


def request(seen: Interactions, scale: Scale, users: Any, history: Histories) -> Request:
    """Make sense of `recommend`'s arguments."""
    if isinstance(history, pd.DataFrame | Interactions):
        return _many_histories(seen, scale, users, history)
    if users is None and history is None:
        everyone = np.unique(seen.user)
        return Request(Queries(everyone), seen.users.values[everyone])
    labels = pd.Index([""] if users is None else as_list(users))
    if history is None:
        return Request(Queries(seen.users.locate(labels)), labels)
    if len(labels) != 1:
        raise InputError(
            "one history goes with one user; for many, give a DataFrame of user and item as history"
        )
    items = as_list(history)
    ratings = list(history.values()) if isinstance(history, Mapping) and seen.rating is not None else None
    found = seen.users.locate(labels), np.array([0, len(items)]), seen.items.locate(items)
    return Request(Queries(*found, _stars(ratings, len(items), scale)), labels)


def _many_histories(
    seen: Interactions, scale: Scale, users: Any, history: pd.DataFrame | Interactions
) -> Request:
    # A few ratings may all be equal, and must still be read as ratings.
    events = read_interactions(history, values_are_ratings=seen.rating is not None)
    labels = events.users.values[np.unique(events.user)] if users is None else pd.Index(as_list(users))
    events = events.take((events.in_row_order() if events.time is None else events).time_order())
    bounds = np.searchsorted(events.user, np.arange(len(events.users) + 2))
    owners = events.users.locate(labels)
    lengths = bounds[owners + 1] - bounds[owners]
    ends = np.cumsum(lengths)
    events = events.take(np.arange(lengths.sum()) + np.repeat(bounds[owners] - (ends - lengths), lengths))
    items = seen.items.locate(events.items.values)[events.item]
    stars = _stars(None if seen.rating is None else events.rating, len(events), scale)
    return Request(Queries(seen.users.locate(labels), np.append(0, ends), items, stars), labels)


def _checked(k: Any, most: int) -> int:
    if not isinstance(k, numbers.Integral) or k < 1:
        raise InputError(f"k must be a whole number of at least 1, not {k!r}")
    return min(int(k), most)


def recommend(
    recommender: Recommender,
    catalogue: Ids,
    asked: Request,
    k: int,
    *,
    candidates: Iterable[Any] | None = None,
    exclude: Iterable[Any] = (),
    include_seen: bool = False,
) -> Iterator[pd.DataFrame]:
    """The top-k lists, a batch of users at a time."""
    k, everything = _checked(k, len(catalogue)), np.arange(len(catalogue))
    allowed = recommender.candidates
    if candidates is not None:
        allowed = allowed & np.isin(everything, catalogue.find(as_list(candidates)))
    allowed = allowed & ~np.isin(everything, catalogue.find(as_list(exclude)))
    unknown_items = int((~recommender.known_items[asked.queries.items]).sum())

    def frame(labels: pd.Index, items: np.ndarray, scores: np.ndarray, known: np.ndarray) -> pd.DataFrame:
        row, place = np.nonzero(items >= 0)
        columns = {"user": labels[row], "rank": place + 1, "item": catalogue.values[items[row, place]]}
        table = pd.DataFrame(columns | {"score": scores[row, place], "known": known[row]})
        table.attrs["unknown_items"] = unknown_items
        return table

    if not len(asked.labels):
        yield frame(asked.labels, np.empty((0, k), int), np.empty((0, k), np.float32), np.empty(0, bool))
    for batch, scores in asked.queries.scores(recommender, allowed, include_seen):
        top = recommender.run_top(scores, np.full(batch.stop - batch.start, k, np.int32))
        yield frame(asked.labels[batch], *map(np.asarray, top))


def similar(
    catalogue: Ids,
    recommender: Recommender,
    similarities: Callable[[np.ndarray], np.ndarray],
    items: Any,
    k: int,
) -> pd.DataFrame:
    """The `k` candidates with the highest `similarities` to each of `items`."""
    labels = pd.Index(as_list(items))
    places = catalogue.locate(labels)
    if not (known := recommender.known_items[places]).all():
        raise InputError(f"the model has not met the item {labels[~known].tolist()[0]!r}")
    scores = np.where(recommender.candidates, similarities(places), -np.inf)
    scores[np.arange(len(places)), places] = -np.inf
    best = np.argsort(-scores, axis=1, kind="stable")[:, : _checked(k, len(catalogue))]
    scores = np.take_along_axis(scores, best, axis=1)
    row, place = np.nonzero(np.isfinite(scores))
    similar = catalogue.values[best[row, place]]
    return pd.DataFrame(
        {"item": labels[row], "rank": place + 1, "similar": similar, "score": scores[row, place]}
    )
