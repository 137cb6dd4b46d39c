"""The SavedModel's graphs: from text ids, through the scoring graph, to text ids."""

import dataclasses
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import tensorflow as tf

from tfrec.data.interactions import Interactions
from tfrec.scoring.filters import ANY, Filters
from tfrec.scoring.recommender import Recommender, Scores
from tfrec.scoring.scorer import take
from tfrec.scoring.similarity import Similarity
from tfrec.serving import limits

type Tensors = dict[str, tf.Tensor]

_TEXT, _TEXT_ROWS = tf.TensorSpec([None], tf.string), tf.TensorSpec([None, None], tf.string)
_SPECS = {
    **dict.fromkeys(("user", "item", "group"), _TEXT),
    **dict.fromkeys(("history", "candidates", "exclude"), _TEXT_ROWS),
    "k": tf.TensorSpec([None], tf.int32),
    "include_seen": tf.TensorSpec([None], tf.bool),
    "ratings": tf.TensorSpec([None, None]),
}


def _table(text: pd.Index) -> tf.lookup.StaticHashTable:
    """Gives each text's position, `ANY` for "", and the position after the last for any other."""
    keys, positions = np.append(text.to_numpy(object), ""), np.append(np.arange(len(text)), ANY)
    initializer = tf.lookup.KeyValueTensorInitializer(tf.constant(keys), tf.constant(positions, tf.int32))
    return tf.lookup.StaticHashTable(initializer, len(text))


@dataclasses.dataclass(frozen=True)
class Servable:
    """What an export holds. `groups` are the names of the groups that the recommender's items are in."""

    recommender: Recommender
    similarity: Similarity
    seen: Interactions
    groups: pd.Index


class Signatures:
    """`root` tracks all the tables and variables that the `graphs` read."""

    def __init__(self, servable: Servable) -> None:
        self._recommender, self._similarity, self._seen = (
            servable.recommender,
            servable.similarity,
            servable.seen,
        )
        root = self.root = tf.Module()
        root.users, root.items = _table(self._seen.users.text), _table(self._seen.items.text)
        root.groups = _table(servable.groups)
        root.names = tf.Variable(np.append("", self._seen.items.text.to_numpy(object)), trainable=False)
        variables = [*self._recommender.variables, *self._similarity.variables]
        root.arrays = list({id(variable): variable for variable in variables}.values())

    def graphs(self) -> dict[str, Any]:
        """The concrete function of each signature."""
        ratings = ["ratings"] if self._recommender.predicts_ratings else []
        filters = ["candidates", "exclude", "group", "include_seen", "ratings"]
        signatures: dict[str, tuple[Callable[[Tensors], Tensors], list[str]]] = {
            "serving_default": (self._for_users, ["user", "k"]),
            "recommend_from_history": (self._from_history, ["user", "history", "k", *ratings]),
            "recommend_filtered": (self._filtered, ["user", "history", "k", *filters]),
            "similar_items": (self._similar, ["item", "k", "group"]),
            "predict": (self._predict, ["user", "item"]),
        }
        return {name: self._traced(*signature) for name, signature in signatures.items()}

    def _traced(self, body: Callable[[Tensors], Tensors], names: list[str]) -> Any:
        def signature(**inputs: tf.Tensor) -> Tensors:
            if "k" in inputs:
                return body(
                    limits.checked_lists(inputs, self._recommender.n_items, self._seen.rating is not None)
                )
            return body(limits.checked_pairs(inputs))

        specs = {name: tf.TensorSpec.from_spec(_SPECS[name], name) for name in names}
        return tf.function(signature, autograph=False).get_concrete_function(**specs)

    def _users(self, text: tf.Tensor) -> tf.Tensor:
        return self.root.users.lookup(text) % (len(self._seen.users) + 1)

    def _items(self, text: tf.Tensor) -> tf.Tensor:
        return self.root.items.lookup(text) % (len(self._seen.items) + 1)

    def _listed(self, scores: Scores, k: tf.Tensor) -> Tensors:
        top = self._recommender.top(scores, k)
        outputs = {"items": take(self.root.names, top.items + 1), "scores": top.scores, "known": top.known}
        return outputs if top.ratings is None else outputs | {"ratings": top.ratings}

    def _defaults(self) -> tuple[tf.Tensor, tf.Tensor]:
        return self._recommender.ceilings.default.read_value(), tf.constant([self._recommender.include_seen])

    def _with_history(self, inputs: Tensors, ceiling: tf.Tensor, include_seen: tf.Tensor) -> Tensors:
        items, scale = self._items(inputs["history"]), self._seen.scale
        stars = tf.fill(tf.shape(items), 5.0)
        if "ratings" in inputs and self._seen.rating is not None:
            stars = 5 - (scale.high - inputs["ratings"]) / scale.star
        scores = self._recommender.for_histories(
            self._users(inputs["user"]), items, stars, ceiling, include_seen
        )
        return self._listed(scores, inputs["k"])

    def _for_users(self, inputs: Tensors) -> Tensors:
        scores = self._recommender.for_users(self._users(inputs["user"]), *self._defaults())
        return self._listed(scores, inputs["k"])

    def _from_history(self, inputs: Tensors) -> Tensors:
        return self._with_history(inputs, *self._defaults())

    def _filtered(self, inputs: Tensors) -> Tensors:
        candidates, exclude = (self.root.items.lookup(inputs[name]) for name in ("candidates", "exclude"))
        filters = Filters(candidates, exclude, self.root.groups.lookup(inputs["group"]))
        return self._with_history(inputs, self._recommender.ceilings.of(filters), inputs["include_seen"])

    def _similar(self, inputs: Tensors) -> Tensors:
        nothing = tf.zeros([tf.size(inputs["item"]), 0], tf.int32)
        ceiling = self._recommender.ceilings.of(
            Filters(nothing, nothing, self.root.groups.lookup(inputs["group"]))
        )
        scores = self._recommender.for_items(self._similarity, self._items(inputs["item"]), ceiling)
        return self._listed(scores, inputs["k"])

    def _predict(self, inputs: Tensors) -> Tensors:
        scores, known = self._recommender.for_pairs(self._users(inputs["user"]), self._items(inputs["item"]))
        return {"scores": scores, "known": known}

    def example(self) -> dict[str, list]:
        """A value for every input, with which the server warms up."""
        user, item = self._seen.users.text[self._seen.user[0]], self._seen.items.text[self._seen.item[0]]
        ids = {"user": [user], "item": [item], "history": [[item]], "candidates": [[""]], "exclude": [[item]]}
        return ids | {"k": [10], "ratings": [[self._seen.scale.high]], "group": [""], "include_seen": [False]}
