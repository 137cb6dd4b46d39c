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
import tensorflow as tf

from tfrec.base import item_table, saving
from tfrec.base.learner import Arrays, Learner
from tfrec.data.readers import Data, read_item_table, read_pairs
from tfrec.errors import InputError, warn
from tfrec.forks import refuse_forked_child
from tfrec.formulas import unguarded
from tfrec.precision import full_precision
from tfrec.scoring import lists
from tfrec.scoring.queries import Queries, pair_scores
from tfrec.scoring.recommender import Recommender
from tfrec.scoring.similarity import Cosines, Similarity
from tfrec.serving.export import export
from tfrec.serving.signatures import Servable
from tfrec.storage import prefixed

_SKETCH_SIZE = 128


class Model(Learner):
    """The base class of all models. Settings are keyword arguments, named as the flags are.

    A subclass names its `config_class`, and writes `_train` and `_scorer`. The rest is optional.
    """

    def candidates(self) -> np.ndarray:
        """Which items may be recommended."""
        return np.bincount(self.seen.item, minlength=len(self.seen.items)) > 0

    def item_vectors(self) -> np.ndarray:
        """A row for each item, which `similar_items` compares. By default it sketches who met the item."""
        signs = np.random.default_rng(0).choice(
            np.array([-1, 1], np.float32), (len(self.seen.users), _SKETCH_SIZE)
        )
        return self.seen.matrix().T @ signs

    def summaries(self) -> dict[str, np.ndarray | pd.DataFrame]:
        """Small matrices and tables, by title, that show in the report what the model has learned."""
        return {}

    @property
    def recommender(self) -> Recommender:
        """The scoring graph."""
        refuse_forked_child()
        return self._recommender

    @cached_property
    @full_precision()
    def _recommender(self) -> Recommender:
        seen, popularity = self.seen.matrix(), self.popularity()
        return Recommender(
            self._scorer(),
            seen,
            popularity,
            self.candidates(),
            self.predicts_ratings,
            self.config.include_seen,
            item_table.item_groups(self.groups, self.seen.items),
        )

    def popularity(self) -> np.ndarray:
        """What ranks the items for unknown users: their likes, of which recent ones count most."""
        return self._fitted.popular_now

    def with_titles(
        self,
        items: pd.DataFrame | str | os.PathLike,
        encoding: str | None = None,
        *,
        group_column: str | None = None,
    ) -> Self:
        """Take titles from this table of items, to show in results. They are saved with the model.

        `group_column` names a column, such as a category, that `recommend(group=...)` can then keep to.
        """
        self.titles, groups = read_item_table(items, group_column, encoding=encoding)
        if groups is not None:
            self.groups = groups
            vars(self).pop("_recommender", None)
        return self

    def labels(self, items: pd.Index | pd.Series) -> list[str]:
        """Each item's title, or else its id."""
        return item_table.labels(items, self.titles)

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
        group: Any = None,
        include_seen: bool | None = None,
        explain: bool = False,
    ) -> pd.DataFrame:
        """The best items for each user.

        Args:
            users: User ids. With no users and no history: everyone.
            k: The length of each list.
            history: One person's item ids, oldest first, or `{item: rating}`; or a DataFrame of many users.
                A known user's history adds to what the model knows of them, as their latest events.
            candidates: Recommend only these item ids.
            exclude: Never recommend these item ids.
            group: Recommend only the items of this group; see `with_titles`.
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
            group=group,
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
        group: Any = None,
        include_seen: bool | None = None,
        explain: bool = False,
    ) -> Iterator[pd.DataFrame]:
        """`recommend`, some users at a time."""
        asked = lists.request(self.seen, self.scale, users, history)
        ceiling = self._ceiling(candidates, exclude, group)
        reasons = self._reasons(asked.queries) if explain else None
        frames = lists.recommend(self.recommender, self.seen.items, asked, k, ceiling, include_seen, reasons)
        return (item_table.titled(frame, "item", self.titles) for frame in frames)

    def similar_items(self, items: lists.IdList, k: int = 10, *, group: Any = None) -> pd.DataFrame:
        """The `k` items most like each of `items`, as columns item, rank, similar, score."""
        ceiling = self._ceiling(None, None, group)
        frame = lists.similar(self.recommender, self._similarity, self.seen.items, items, k, ceiling)
        return item_table.titled(frame, "similar", self.titles)

    def save(self, path: str | os.PathLike) -> None:
        """Write a folder that `tfrec.load` reads. It replaces a model there, and no other file."""
        description = {
            "model": self.config.name,
            "config": dataclasses.asdict(self._saved_config()),
            "settings": list(self.settings),
            "choices": self.choices,
        }
        columns = {"titles": self.titles, "groups": self.groups}
        state = {name: None if column is None else column.to_dict() for name, column in columns.items()}
        state["curves"] = self.curves
        saving.write(Path(path), description, state | self._fitted.state() | prefixed("arrays", self.arrays))

    def export(self, path: str | os.PathLike) -> Path:
        """Write a SavedModel as the next numbered version under `path`, and return its folder."""
        servable = Servable(
            self.recommender, self._similarity, self.seen, item_table.group_names(self.groups)
        )
        return export(servable, self._fitted.extent, Path(path))

    def _saved_config(self) -> Any:
        """The config, with nothing in it that JSON cannot hold."""
        return self.config

    def _reasons(self, queries: Queries) -> lists.Reasons:
        raise InputError(f"explanations need an EASER model, and this is {type(self).__name__}")

    def _ceiling(
        self, candidates: lists.IdList | None, exclude: lists.IdList | None, group: Any
    ) -> tf.Tensor:
        groups = item_table.group_names(self.groups)
        return lists.ceiling(self.recommender, self.seen.items, groups, candidates, exclude, group)

    @cached_property
    def _similarity(self) -> Similarity:
        return Cosines(self.item_vectors(), self.recommender.candidates)

    def _with_arrays(self, changes: Arrays) -> Self:
        """A copy in which some arrays are replaced."""
        if not all(np.isfinite(array).all() for array in changes.values()):
            raise InputError("the weights are not all finite")
        model = copy.copy(self)
        model.arrays = self.arrays | changes
        return model
