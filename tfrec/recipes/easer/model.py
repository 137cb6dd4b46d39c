"""`tfrec.EASER`."""

from typing import Any

import numpy as np
import pandas as pd
import tensorflow as tf
from scipy import sparse

from tfrec.base import titles
from tfrec.base.learner import Arrays
from tfrec.base.model import Model
from tfrec.base.signatures import takes
from tfrec.data.interactions import Interactions
from tfrec.data.scale import LIKE_ABOVE
from tfrec.data.splits import positions
from tfrec.errors import InputError, UnsuitableError
from tfrec.evaluation.validation import RankingValidation
from tfrec.models.easer import pairs as higher_order
from tfrec.models.easer.inverse import by_users
from tfrec.models.easer.training import ease, easer
from tfrec.recipes.easer.config import EASERConfig
from tfrec.recipes.easer.scorer import EASERScorer
from tfrec.recipes.search import climb
from tfrec.scoring import lists
from tfrec.scoring.queries import Queries
from tfrec.sparse import kernels
from tfrec.training import memory
from tfrec.training.monitor import Monitor

_DISLIKE_UP_TO = 2.5  # stars
_LADDER = (2, 5, 12, 30, 70, 150, 300, 600, 1200, 2500, 5000, 12000, 30000)  # lambda_b's candidates
_FIRST_RUNG = 5
_TRIAL_ITEMS = 3000
_REASONS = 3


def _most_popular(X: sparse.csr_array, n: int | None) -> np.ndarray:
    counts = np.bincount(X.indices, minlength=X.shape[1])
    return np.sort(np.argsort(-counts, kind="stable")[:n]).astype(np.int32)


class EASER(Model):
    """Ranks items from clicks, counts or ratings. Settings: `EASERConfig`.

    The rows and columns of `B`, and the entries of `pairs`, are positions in `items`.
    """

    config_class = EASERConfig
    config: EASERConfig
    caps_recall = True  # TEMP
    size_settings = ("n_pairs",)

    @takes(EASERConfig)
    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)

    @property
    def items(self) -> pd.Index:
        """The ids of the items that have weights."""
        return self.seen.items.values[self.arrays["kept"]]

    @property
    def B(self) -> np.ndarray:
        """[items, items]: what the row's item adds to the column's score."""
        return self.arrays["weights"][: len(self.items)]

    @property
    def D(self) -> np.ndarray:
        """[pairs, items]: what a pair adds to each item's score."""
        return self.arrays["weights"][len(self.items) :]

    @property
    def pairs(self) -> np.ndarray:
        """[pairs, 2]."""
        return self.arrays["pairs"]

    def _signal(self, stars: Any) -> tf.Tensor:
        """The entry of X for a rating."""
        return tf.where(stars > LIKE_ABOVE, 1.0, tf.where(stars <= _DISLIKE_UP_TO, -self.config.dislike, 0.0))

    def _matrix(self, events: Interactions, kept: np.ndarray | None = None) -> sparse.csr_array:
        X = events.matrix(None if events.rating is None else self._signal(events.stars(self.scale)).numpy())
        if events.weight is not None:
            X = X * events.matrix(events.weight.astype(np.float32))
        X.eliminate_zeros()
        return X if kept is None or len(kept) == X.shape[1] else X[:, kept]

    def _features(self, X: sparse.csr_array) -> sparse.csr_array:
        return sparse.hstack([X, higher_order.indicators(X, self.pairs)], "csr") if len(self.pairs) else X

    def _choose_lambda(self, data: Interactions, kept: np.ndarray, monitor: Monitor) -> float:
        """Climb the ladder while NDCG@100 rises, with plain EASE on the most popular items."""
        part = self._validation_part(data, 0.2, self.config.seed)
        X, targets = self._matrix(part.train.merged(), kept), part.test.merged().targets(self.scale)
        validation = RankingValidation(part.train, targets, self.config.seed, kept, self.config.include_seen)

        def quality(rung: int) -> float:
            B = ease(X, _LADDER[rung])
            bar.update()

            def scores(users: np.ndarray) -> np.ndarray:
                rows = X[users]
                return kernels.multiply(
                    rows.indptr.astype(np.int64), rows.indices.astype(np.int32), rows.data, B
                )

            return validation.measure(scores)["ndcg@100"]

        with monitor.bar("choosing lambda_b", None, unit="fit") as bar:
            rung = climb(quality, _FIRST_RUNG, range(len(_LADDER))) if len(validation) else _FIRST_RUNG
        return float(_LADDER[rung])

    def _train(self, data: Interactions, monitor: Monitor) -> Arrays:
        config, X = self.config, self._matrix(self.seen)
        if not (np.diff(X.indptr) > 1).any():
            raise UnsuitableError(
                "no user likes or dislikes two items, so there is nothing to relate them by"
            )
        kept = _most_popular(X, config.max_items)
        if config.lambda_b is None and "lambda_b" not in self.choices:
            head = _most_popular(X, min(len(kept), _TRIAL_ITEMS))
            self.choices["lambda_b"] = self._choose_lambda(data, head, monitor)
        X = X if len(kept) == X.shape[1] else X[:, kept]
        pairs = higher_order.select(X, config.n_pairs, config.threshold)
        if config.threshold is not None:
            memory.require(
                self._bytes(data, len(pairs)),
                config.max_memory_gb,
                lambda _: "raise --threshold, or use --n_pairs",
            )
        with monitor.bar("solving", 1, unit="fit") as bar:
            weights = easer(X, pairs, config.lambda_b or self.choices["lambda_b"], config)
            bar.update()
        return {"weights": weights, "pairs": pairs, "kept": kept}

    def _scorer(self) -> EASERScorer:
        features = self._features(self._matrix(self.seen, self.arrays["kept"]))
        return EASERScorer(features, n_items=len(self.seen.items), signal=self._signal, **self.arrays)

    def candidates(self) -> np.ndarray:
        return super().candidates() & np.isin(np.arange(len(self.seen.items)), self.arrays["kept"])

    def _similarities(self, items: np.ndarray) -> np.ndarray:
        kept, weights = self.arrays["kept"], np.full((len(items), len(self.seen.items)), -np.inf, np.float32)
        is_kept = np.isin(items, kept)
        weights[np.ix_(is_kept, kept)] = self.B[np.searchsorted(kept, items[is_kept])]
        return weights

    def explain(self, item: Any, user: Any = None, history: lists.Histories = None) -> pd.DataFrame:
        """The terms of `item`'s score for a user or a history, largest first.

        Columns: `item` from the history, `paired_with` (None but for a pair's term) and `contribution`.
        """
        seen, kept = self.seen, self.arrays["kept"]
        target = np.flatnonzero(kept == seen.items.locate([item])[0])
        if not len(target):
            raise InputError(f"the model has no weights for the item {item!r}")
        asked = lists.request(seen, self.scale, None if user is None else [user], history).queries
        if len(asked.users) != 1:
            raise InputError("explain takes one user or one history")
        terms = self._features_of(asked, np.arange(1))
        first, second = self._items_of(terms.indices)
        ids = np.array([*self.items, None], object)
        columns = {
            "item": self.items[first],
            "paired_with": pd.Series(ids[second], dtype=object),
            "contribution": terms.data * self.arrays["weights"][terms.indices, target[0]],
        }
        frame = pd.DataFrame(columns).sort_values("contribution", ascending=False, ignore_index=True)
        return titles.titled(frame, "item", self.titles)

    def _items_of(self, features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The item behind each feature, and the second item of a pair or else -1."""
        own = np.arange(len(self.items))
        return np.append(own, self.pairs[:, 0])[features], np.append(own * 0 - 1, self.pairs[:, 1])[features]

    def _features_of(self, queries: Queries, rows: np.ndarray) -> sparse.csr_array:
        """[X, Z] for some of the queries: from the history where it has a known item, else from training."""
        scorer: Any = self.recommender.scorer
        usual = scorer.features[queries.users[rows]]
        if queries.bounds is None:
            return usual
        n_items, lengths = len(self.seen.items), np.diff(queries.bounds)
        owner = np.repeat(np.arange(len(lengths)), lengths)
        events = pd.DataFrame({"owner": owner, "item": queries.items, "stars": queries.stars})
        events = events[(queries.items < n_items) & np.isin(owner, rows)]
        events = events.drop_duplicates(["owner", "item"], keep="last")
        signal = self._signal(events["stars"].to_numpy()).numpy()
        cells = np.searchsorted(rows, events["owner"]), events["item"]
        X = sparse.csr_array((signal, cells), (len(rows), n_items))[:, self.arrays["kept"]]
        has_none = np.bincount(cells[0], minlength=len(rows)) == 0
        features = sparse.csr_array(self._features(X) + usual * has_none[:, None])
        features.eliminate_zeros()
        return features

    def _reasons(self) -> lists.Reasons:
        kept, names = self.arrays["kept"], np.array(self.labels(self.items), object)

        def reasons(queries: Queries, owners: np.ndarray, items: np.ndarray) -> list[str]:
            rows, row = np.unique(owners, return_inverse=True)
            terms = self._features_of(queries, rows)[row]
            listed = np.repeat(np.arange(len(items)), np.diff(terms.indptr))
            values = terms.data * self.arrays["weights"][terms.indices, np.searchsorted(kept, items)[listed]]
            order = np.lexsort((-values, listed))
            best = order[(positions(listed)[0] < _REASONS) & (values[order] > 0)]
            first, second = self._items_of(terms.indices[best])
            texts: list[list[str]] = [[] for _ in items]
            for at, name, other in zip(listed[best], names[first], second, strict=True):
                texts[at].append(name if other < 0 else f"{name} with {names[other]}")
            return ["; ".join(text) for text in texts]

        return reasons

    def portrait(self) -> dict[str, Any]:
        tables = {}
        for title, sign, columns in (("positive", 1, self.B.argmax(1)), ("negative", -1, self.B.argmin(1))):
            weights = self.B[np.arange(len(columns)), columns]
            rows = np.argsort(-sign * weights)[:8]
            tables[f"Strongest {title} weights"] = pd.DataFrame(
                {
                    "from": self.labels(self.items[rows]),
                    "to": self.labels(self.items[columns[rows]]),
                    "weight": [f"{weight:+.3f}" for weight in weights[rows]],
                }
            )
        return tables

    def _bytes(self, data: Interactions, n_pairs: int) -> float:
        n_users, n = len(data.users), min(len(data.items), self.config.max_items or len(data.items))
        n_pairs = min(n_pairs, n * (n - 1) // 2)
        floats = n * n + (n_users**2 if by_users(n_users, n, len(data)) else 0.55 * n * n)
        if n_pairs:
            floats = max(floats, 2.1 * n * n + 6 * n * n_pairs + 5 * n_pairs**2)
        return 4 * floats + 50 * len(data) + 5e7

    def memory_needed(self, data: Interactions) -> float:
        return self._bytes(data, self.config.n_pairs)

    def _memory_advice(self, data: Interactions, free: float) -> str:
        if self.config.n_pairs:
            return super()._memory_advice(data, free)
        return "use --max_items"
