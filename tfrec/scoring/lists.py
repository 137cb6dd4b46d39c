"""Recommendations in the user's own terms: raw ids in, DataFrames out."""

import numbers
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import tensorflow as tf

from tfrec.data.ids import Ids
from tfrec.data.interactions import Interactions
from tfrec.data.readers import read_interactions
from tfrec.data.recency import in_time_order
from tfrec.data.scale import Scale
from tfrec.errors import InputError, warn
from tfrec.scoring.filters import ANY, Filters
from tfrec.scoring.queries import Queries
from tfrec.scoring.recommender import Recommender, Top
from tfrec.scoring.similarity import Similarity

type IdList = Iterable[Any] | str | int
type Histories = IdList | Mapping[Any, float] | pd.DataFrame | Interactions | None
# From each listed row's query and item to the text that explains the row.
type Reasons = Callable[[np.ndarray, np.ndarray], list[str]]


class Request(NamedTuple):
    """The queries, and the id to show for each."""

    queries: Queries
    labels: pd.Index


def as_list(ids: Any) -> list[Any]:
    """Ids as a list. One id alone is not taken apart into its letters."""
    if getattr(ids, "ndim", 1) == 0:
        return [ids.item()]
    if getattr(ids, "ndim", 1) > 1:
        if ids.shape[1:] != (1,):
            raise InputError(f"expected one column of ids, not a table of the shape {ids.shape}")
        return list(np.asarray(ids)[:, 0])
    return list(ids) if isinstance(ids, Iterable) and not isinstance(ids, str | bytes) else [ids]


def _stars(ratings: Any, size: int, scale: Scale) -> np.ndarray:
    """An item named without a rating is one that the user loves."""
    if ratings is None:
        return np.full(size, 5, np.float32)
    values = pd.to_numeric(np.asarray(ratings), errors="coerce").astype(np.float64)
    if not np.isfinite(values).all():
        raise InputError("the ratings in a history must be finite numbers")
    if (is_outside := (values < scale.low) | (values > scale.high)).any():
        raise InputError(
            f"a history has the rating {values[is_outside][0]:g}, "
            f"but the model's ratings run from {scale.low:g} to {scale.high:g}"
        )
    return scale.to_stars(values)


def _as_history(history: Any) -> Any:
    """A Series is a column of item ids, or ratings by item id. Which, its index and name have to show."""
    if not isinstance(history, pd.Series):
        return history
    name, index = (str(part.name).lower() for part in (history, history.index))
    if "rating" in name or (history.index.name is not None and "item" in index):
        return history.to_dict()
    if history.name is not None or history.index.equals(pd.RangeIndex(len(history))):
        return history.tolist()
    raise InputError(
        "this Series could hold item ids, or ratings by item id; "
        "give history=series.tolist() or history=series.to_dict()"
    )


def request(seen: Interactions, scale: Scale, users: Any, history: Histories) -> Request:
    """Make sense of `recommend`'s arguments."""
    history = _as_history(history)
    if isinstance(history, Interactions) or (isinstance(history, pd.DataFrame) and history.shape[1] > 1):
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
    events = in_time_order(events)
    bounds = np.searchsorted(events.user, np.arange(len(events.users) + 2))
    owners = events.users.locate(labels)
    lengths = bounds[owners + 1] - bounds[owners]
    ends = np.cumsum(lengths)
    events = events.take(np.arange(lengths.sum()) + np.repeat(bounds[owners] - (ends - lengths), lengths))
    items = seen.items.locate(events.items.values)[events.item]
    ratings = None if seen.rating is None else events.rating
    stars = _stars(None if ratings is None else np.nan_to_num(ratings, nan=scale.high), len(events), scale)
    return Request(Queries(seen.users.locate(labels), np.append(0, ends), items, stars), labels)


def _checked(k: Any, most: int) -> int:
    if not isinstance(k, numbers.Integral) or k < 1:
        raise InputError(f"k must be a whole number of at least 1, not {k!r}")
    return min(int(k), most)


def ceiling(
    recommender: Recommender,
    catalogue: Ids,
    groups: pd.Index,
    candidates: IdList | None,
    exclude: IdList | None,
    group: Any,
) -> tf.Tensor:
    """The ceiling that these filters give all rows of a request."""
    if candidates is None and exclude is None and group is None:
        return recommender.ceilings.default.read_value()

    def places(ids: IdList | None, argument: str) -> np.ndarray:
        if ids is None:
            return np.full((1, 1), ANY, np.int32)
        found = catalogue.locate(as_list(ids))
        if n_unknown := int((~recommender.known_items[found]).sum()):
            warn(f"{n_unknown:,} unknown item(s) in {argument} were ignored")
        return np.append(found, len(catalogue)).astype(np.int32)[None]  # so that an empty list allows nothing

    position = ANY
    if group is not None and group != "":
        if groups.empty:
            raise InputError(
                "the model has no groups; give --items and --group_column, or in Python call with_titles"
            )
        if (position := int(Ids(groups).locate([group])[0])) == len(groups):
            warn(f"no item is in the group {group!r}, so the lists are empty")
    parts = places(candidates, "candidates"), places(exclude, "exclude"), np.array([position], np.int32)
    return recommender.ceilings.of(Filters(*map(tf.constant, parts)))


def recommend(
    recommender: Recommender,
    catalogue: Ids,
    asked: Request,
    k: int,
    ceiling: tf.Tensor,
    include_seen: bool | None = None,
    reasons: Reasons | None = None,
) -> Iterator[pd.DataFrame]:
    """The top-k lists, a batch of users at a time."""
    k, n_popular = _checked(k, len(catalogue)), 0
    if unknown_items := int((~recommender.known_items[asked.queries.items]).sum()):
        warn(f"{unknown_items:,} unknown item(s) in the history were ignored")

    def frame(first: int, top: Top) -> pd.DataFrame:
        row, place = cells = np.nonzero(top.items >= 0)
        listed = top.items[cells]
        columns = {"user": asked.labels[first + row], "rank": place + 1, "item": catalogue.values[listed]}
        table = pd.DataFrame(columns | {"score": top.scores[cells], "known": top.known[row]})
        if top.ratings is not None:
            table["rating"] = top.ratings[cells]
        if reasons is not None:
            table["because"] = pd.Series(reasons(first + row, listed), dtype=str)
            table["because"] = table["because"].where(table["known"], "")
        table.attrs["unknown_items"] = unknown_items
        return table

    if not len(asked.labels):
        empty = np.empty((0, k), np.float32)
        ratings = empty if recommender.predicts_ratings else None
        yield frame(0, Top(np.empty((0, k), int), empty, np.empty(0, bool), ratings))
    for batch, scores in asked.queries.scores(recommender, ceiling, include_seen):
        top = recommender.run_top(scores, np.full(batch.stop - batch.start, k, np.int32))
        top = Top(*(None if part is None else part.numpy() for part in top))
        n_popular += int((~top.known).sum())
        yield frame(batch.start, top)
    if n_popular:
        warn(f"{n_popular:,} unknown user(s) got the popular items, marked known=false")


def similar(
    recommender: Recommender,
    similarity: Similarity,
    catalogue: Ids,
    items: IdList,
    k: int,
    ceiling: tf.Tensor,
) -> pd.DataFrame:
    """The `k` items most like each of `items`."""
    labels, k = pd.Index(as_list(items)), _checked(k, len(catalogue))
    places = catalogue.locate(labels)
    if not (known := recommender.known_items[places]).all():
        raise InputError(f"the model has not met the item {labels[~known].tolist()[0]!r}")
    best, scores = np.empty((len(places), k), np.int32), np.empty((len(places), k), np.float32)
    for batch in Queries(places).batches(len(catalogue)):
        alike = recommender.for_items(similarity, tf.constant(places[batch]), ceiling)
        best[batch], scores[batch] = recommender.top(alike, tf.fill(tf.shape(alike.known), k))[:2]
    row, place = cells = np.nonzero(best >= 0)
    columns = {"item": labels[row], "rank": place + 1, "similar": catalogue.values[best[cells]]}
    return pd.DataFrame(columns | {"score": scores[cells]})
