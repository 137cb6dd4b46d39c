"""What every fitted model is to its user: predict, recommend, save and export."""

import copy
import dataclasses
import os
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from tfrec.base import saving, titles
from tfrec.base.learner import Arrays, Learner
from tfrec.data.readers import Data, read_pairs, read_titles
from tfrec.errors import InputError, warn
from tfrec.forks import refuse_forked_child
from tfrec.formulas import unguarded
from tfrec.scoring import lists
from tfrec.scoring.queries import Queries, pair_scores
from tfrec.scoring.recommender import Recommender
from tfrec.serving.export import export
from tfrec.storage import prefixed


class Model(Learner):
    """The base class of all models. Settings are keyword arguments, named as the flags are.

    A subclass names its `config_class`, and writes `_train` and `_scorer`. The rest is optional.
    """

    def candidates(self) -> np.ndarray:
        """Which items may be recommended."""
        return np.bincount(self.seen.item, minlength=len(self.seen.items)) > 0

    def item_vectors(self) -> np.ndarray:
        """A row for each item; `similar_items` compares them."""
        raise InputError(f"{type(self).__name__} does not compare items")

    def portrait(self) -> dict[str, np.ndarray | pd.DataFrame]:
        """Small matrices and tables, by title, that show in the report what the model has learned."""
        return {}

    @property
    def recommender(self) -> Recommender:
        """The scoring graph."""
        refuse_forked_child()
        return self._recommender

    @cached_property
    def _recommender(self) -> Recommender:
        seen, popularity = self.seen.matrix(), self.popularity()
        return Recommender(
            self._scorer(),
            seen,
            popularity,
            self.candidates(),
            self.predicts_ratings,
            self.config.include_seen,
        )

    def popularity(self) -> np.ndarray:
        """What ranks the items for unknown users: their likes, of which recent ones count most."""
        return self._fitted.popular_now

    def with_titles(self, items: pd.DataFrame | str | os.PathLike, encoding: str | None = None) -> Self:
        """Show titles from this table of item ids and titles in results, and save them with the model."""
        self.titles = read_titles(items, encoding)
        return self

    def labels(self, items: pd.Index | pd.Series) -> list[str]:
        """Each item's title, or else its id."""
        return titles.labels(items, self.titles)

    def predict(self, pairs: Data) -> np.ndarray:
        """The score of each row of user and item: a rating from the rating models."""
        users, items = read_pairs(pairs)
        # The file may be tfrec's own CSV output, which guards ids that look like formulas.
        return self.score_pairs(
            unguarded(users, self.seen.users.text), unguarded(items, self.seen.items.text)
        )[0]

    def score_pairs(self, users: Iterable[Any], items: Iterable[Any]) -> tuple[np.ndarray, np.ndarray]:
        """`predict` for two columns of ids, and whether the model knows both ids of each pair."""
        places = self.seen.users.locate(users), self.seen.items.locate(items)
        scores, known = pair_scores(self.recommender, *places)
        if not known.all():
            warn(f"{(~known).sum():,} pair(s) have an unknown user or item, and get a fallback score")
        return scores, known

    def recommend(
        self,
        users: lists.IdList | None = None,
        k: int = 10,
        history: lists.Histories = None,
        *,
        candidates: lists.IdList | None = None,
        exclude: lists.IdList | None = None,
        include_seen: bool | None = None,
        explain: bool = False,
    ) -> pd.DataFrame:
        """The best items for each user.

        Args:
            users: User ids. With no users and no history: everyone.
            k: The length of each list.
            history: One person's item ids, oldest first, or `{item: rating}`; or a DataFrame of many users.
            candidates: Recommend only these item ids.
            exclude: Never recommend these item ids.
            include_seen: Whether items that the user has met may be listed. Unset: as the model was trained.
            explain: For EASER, add a column `because` with the history's items that count most.

        Returns:
            The columns user, rank, item, score and known; from the rating models also the predicted
            `rating`. `known` is False where the list holds only the popular items.
            `attrs["unknown_items"]` counts the history's items that were ignored.
        """
        batches = self.recommend_batches(
            users,
            k,
            history,
            candidates=candidates,
            exclude=exclude,
            include_seen=include_seen,
            explain=explain,
        )
        return pd.concat(list(batches), ignore_index=True)

    def recommend_batches(
        self,
        users: lists.IdList | None = None,
        k: int = 10,
        history: lists.Histories = None,
        *,
        candidates: lists.IdList | None = None,
        exclude: lists.IdList | None = None,
        include_seen: bool | None = None,
        explain: bool = False,
    ) -> Iterator[pd.DataFrame]:
        """`recommend`, some users at a time."""
        asked = lists.request(self.seen, self.scale, users, history)
        allowed = lists.allowed_items(self.recommender, self.seen.items, candidates, exclude)
        reasons = self._reasons(asked.queries) if explain else None
        frames = lists.recommend(self.recommender, self.seen.items, asked, k, allowed, include_seen, reasons)
        return (titles.titled(frame, "item", self.titles) for frame in frames)

    def similar_items(self, items: lists.IdList, k: int = 10) -> pd.DataFrame:
        """The `k` items most like each of `items`, as columns item, rank, similar, score."""
        frame = lists.similar(self.seen.items, self.recommender, self._similarities, items, k)
        return titles.titled(frame, "similar", self.titles)

    def save(self, path: str | os.PathLike) -> None:
        """Write a folder that `tfrec.load` reads. It replaces a model there, and no other file."""
        description = {
            "model": self.config.name,
            "config": dataclasses.asdict(self._saved_config()),
            "settings": list(self.settings),
            "choices": self.choices,
        }
        state = {"titles": None if self.titles is None else self.titles.to_dict(), "curves": self.curves}
        saving.write(Path(path), description, state | self._fitted.state() | prefixed("arrays", self.arrays))

    def export(self, path: str | os.PathLike) -> Path:
        """Write a SavedModel as the next numbered version under `path`, and return its folder."""
        return export(self.recommender, self.seen, self.scale if self.predicts_ratings else None, Path(path))

    def _saved_config(self) -> Any:
        """The config, with nothing in it that JSON cannot hold."""
        return self.config

    def _reasons(self, queries: Queries) -> lists.Reasons:
        raise InputError(f"explanations need an EASER model, and this is {type(self).__name__}")

    def _similarities(self, items: np.ndarray) -> np.ndarray:
        vectors = self.item_vectors()
        vectors = vectors - vectors[self.recommender.candidates].mean(0)
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-30
        return vectors[items] @ vectors.T

    def _with_arrays(self, changes: Arrays) -> Self:
        """A copy in which some arrays are replaced."""
        if not all(np.isfinite(array).all() for array in changes.values()):
            raise InputError("the weights are not all finite")
        model = copy.copy(self)
        model.arrays = self.arrays | changes
        return model
