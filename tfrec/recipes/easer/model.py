"""`tfrec.EASER`."""

import dataclasses
import functools
from typing import Any

import numpy as np
import pandas as pd

from tfrec.base import item_table
from tfrec.base.learner import Arrays
from tfrec.base.model import Model
from tfrec.base.signatures import takes
from tfrec.data.cut import TEST_FRACTION
from tfrec.data.interactions import Interactions
from tfrec.errors import InputError, UnsuitableError
from tfrec.recipes.easer.config import EASERConfig
from tfrec.recipes.easer.explaining import Explainer
from tfrec.recipes.easer.fitting import Fitting, weights_in
from tfrec.recipes.easer.recipe import Weights
from tfrec.recipes.easer.scorer import EASERScorer
from tfrec.scoring import lists
from tfrec.scoring.queries import Queries
from tfrec.training.monitor import Monitor


class EASER(Model):
    """Ranks items with EASE (Steck, WWW 2019) or its higher-order form (Steck and Liang, RecSys 2021).

    It learns from clicks, counts or ratings. The equations are in `tfrec.models.easer.training`, and
    `EASERConfig` describes each setting. The rows and columns of `B`, and the entries of `pairs`, are
    positions in `items`.

    Example:
        >>> model = EASER(lambda_b=500).fit("clicks.csv")  # doctest: +SKIP
    """

    config_class = EASERConfig
    config: EASERConfig

    @takes(EASERConfig)
    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)

    @property
    def items(self) -> pd.Index:
        """The ids of the items that have weights."""
        return self.seen.items.values[self.arrays["kept"]]

    @property
    def B(self) -> Weights:
        """[items, items]: what the row's item adds to the column's score. Sparse EASE has a SciPy matrix."""
        weights = weights_in(self.arrays)
        return weights[: len(self.items)] if len(self.pairs) else weights

    @property
    def D(self) -> Weights:
        """[pairs, items]: what a pair adds to each item's score."""
        return weights_in(self.arrays)[len(self.items) :]

    @property
    def pairs(self) -> np.ndarray:
        """[pairs, 2]."""
        return self.arrays["pairs"]

    @property
    def _fitting(self) -> Fitting:
        return Fitting(self.config, self.choices)

    def _train(self, data: Interactions, monitor: Monitor) -> Arrays:
        counted = self._fitting.recipe.inputs(self.seen) != 0
        if np.bincount(self.seen.user, counted).max() < 2:
            raise UnsuitableError(
                "no user likes or dislikes two items, so there is nothing to relate them by"
            )
        validation_part = functools.partial(self._validation_part, data, TEST_FRACTION, self.config.seed)
        return self._fitting.train(data, self.seen, validation_part, monitor)

    def _histories(self, events: Interactions) -> Arrays:
        return self._fitting.histories(events)

    def _scorer(self) -> EASERScorer:
        return self._fitting.scorer(self.arrays, self.seen)

    def candidates(self) -> np.ndarray:
        return super().candidates() & (np.bincount(self.arrays["kept"], minlength=len(self.seen.items)) > 0)

    @property
    def _similarity(self) -> Any:
        return self.recommender.scorer

    def explain(self, item: Any, user: Any = None, history: lists.Histories = None) -> pd.DataFrame:
        """The terms of `item`'s score for a user or a history, largest first.

        Columns: `item` from the history, `paired_with` (None but for a pair's term) and `contribution`.
        """
        target = self.seen.items.locate([item])
        if target[0] not in self.arrays["kept"]:
            raise InputError(f"the model has no weights for the item {item!r}")
        asked = lists.request(self.seen, self.scale, None if user is None else [user], history).queries
        if len(asked.users) != 1:
            raise InputError("explain takes one user or one history")
        terms = self._explainer(asked).terms(np.arange(1), target)
        seconds = [None if second < 0 else self.items[second] for second in terms.paired_with]
        columns = {"item": self.items[terms.item], "paired_with": pd.Series(seconds, dtype=object)}
        return item_table.titled(pd.DataFrame(columns | {"contribution": terms.value}), "item", self.titles)

    def _explainer(self, queries: Queries) -> Explainer:
        return Explainer(queries, self.arrays, self.seen, self._fitting.recipe)

    def _reasons(self, queries: Queries) -> lists.Reasons:
        return functools.partial(self._explainer(queries).reasons, np.array(self.labels(self.items), object))

    def summaries(self) -> dict[str, Any]:
        B: Any = self.B
        tables = {}
        for title, sign, extreme in (("positive", 1, B.max(1)), ("negative", -1, B.min(1))):
            weights = extreme if isinstance(extreme, np.ndarray) else extreme.toarray()
            rows = np.argsort(-sign * weights)[:8]
            tables[f"Strongest {title} weights"] = pd.DataFrame(
                {
                    "from": self.labels(self.items[rows]),
                    "to": self.labels(self.items[(sign * B[rows]).argmax(1)]),
                    "weight": [f"{weight:+.3f}" for weight in weights[rows]],
                }
            )
        return tables

    def memory_needed(self, data: Interactions) -> float:
        return self._fitting.bytes_needed(data, self.config.n_pairs)

    def _memory_advice(self, data: Interactions, free: float) -> str:
        sparse_form = type(self)()
        sparse_form.config = dataclasses.replace(self.config, n_pairs=0, threshold=None, neighbours=100)
        if sparse_form.memory_of_run(data) > free:
            return "use less data"
        return f"--neighbours=100{', without pairs,' * self.config.has_pairs} would fit"
