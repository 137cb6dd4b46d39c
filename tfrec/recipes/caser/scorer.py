"""Caser's scores: a query of the history, times each item's key. A blend's are the mean of its networks'."""

from collections.abc import Mapping, Sequence

import keras
import numpy as np
import tensorflow as tf

from tfrec.layers.successors import added, faded
from tfrec.recipes.caser.successors import SuccessorTable
from tfrec.recipes.caser.training import Network
from tfrec.scoring.scorer import History, Scorer, take

_USERS_A_STEP = 2**9


def _query(
    networks: Sequence[Network],
    tables: Sequence[Mapping[str, tf.Variable]],
    users: tf.Tensor,
    sequences: tf.Tensor,
) -> tf.Tensor:
    """Each network's query, from its embeddings in `tables`, and then a 1 for the bias."""
    ids, parts = {"user_embeddings": users, "item_embeddings": sequences}, []
    for network, own in zip(networks, tables, strict=True):
        parts.append(network.query_after(sequences, {name: take(own[name], ids[name]) for name in own}))
    return tf.pad(tf.concat(parts, axis=1), [[0, 0], [0, 1]], constant_values=1)


def _embeddings(network: Network) -> dict[str, tf.Variable]:
    return {name: table.value for name, table in network.table_weights().items() if "embeddings" in name}


def queries(networks: Sequence[Network], users: np.ndarray, sequences: np.ndarray) -> np.ndarray:
    """The queries of `users`, whose last items are `sequences`."""
    tables, starts = [_embeddings(network) for network in networks], range(0, len(users), _USERS_A_STEP)
    parts = [slice(start, start + _USERS_A_STEP) for start in starts]
    return np.concatenate([_query(networks, tables, users[part], sequences[part]) for part in parts])


def item_keys(networks: Sequence[Network]) -> np.ndarray:
    """Each network's output weights and then the bias, without the padding item."""
    weights = [network.table_weights()[network.output_table].numpy() for network in networks]
    bias = sum(network.table_weights()["b2"].numpy() for network in networks)
    keys = np.hstack([*weights, bias])[1:]
    keys /= len(networks)
    return keys


def last_valid(history: History, length: int) -> tf.Tensor:
    """[n, length]: each history's last valid items, numbered from 1 and padded on the left."""
    items = tf.pad((history.items + 1) * tf.cast(history.valid, tf.int32), [[0, 0], [length, 0]])
    latest_first = tf.math.top_k(tf.where(items > 0, tf.range(tf.shape(items)[1]), 0), length).values
    return tf.gather(items, latest_first[:, ::-1], batch_dims=1)


class CaserScorer(Scorer):
    """Known users' queries are worked out beforehand. Other users get the mean user embedding, if any."""

    def __init__(
        self, networks: Sequence[Network], last_sequences: np.ndarray, known_users: np.ndarray
    ) -> None:
        super().__init__()
        usual = queries(networks, np.arange(len(last_sequences)), last_sequences)
        self._queries, self._keys = self.keep(np.pad(usual, [(0, 1), (0, 0)])), self.keep(item_keys(networks))
        self._length = last_sequences.shape[1]
        self._networks, self._tables = networks, [_embeddings(network) for network in networks]
        for tables in self._tables:
            if "user_embeddings" in tables:
                rows = np.pad(tables["user_embeddings"].numpy(), [(0, 1), (0, 0)])
                known = np.append(known_users, False)
                rows[~known] = rows[known].mean(0)
                tables["user_embeddings"] = self.keep(rows)
            if "item_embeddings" in tables:
                tables["item_embeddings"] = self.keep(tables["item_embeddings"].numpy())

    def of_users(self, users: tf.Tensor) -> tf.Tensor:
        return tf.matmul(take(self._queries, users), self._keys, transpose_b=True)

    def of_histories(self, users: tf.Tensor, history: History) -> tf.Tensor:
        sequences = last_valid(history, self._length)
        # As constants, the filters are rearranged once, when the graph is loaded.
        with tf.init_scope():
            filters = [(one, one.numpy()) for net in self._networks for one in net.dense_weights().values()]
        with keras.StatelessScope(filters):
            query = _query(self._networks, self._tables, users, sequences)
        return tf.matmul(query, self._keys, transpose_b=True)

    def of_pairs(self, users: tf.Tensor, items: tf.Tensor) -> tf.Tensor:
        return tf.reduce_sum(take(self._queries, users) * take(self._keys, items), axis=1)


class WithSuccessors(Scorer):
    """Adds the `table`'s rows for a history's last items to the scores. `last_items` is [users, L]."""

    def __init__(self, scorer: Scorer, table: SuccessorTable, last_items: np.ndarray) -> None:
        super().__init__()
        self._scorer = scorer
        self.variables += scorer.variables
        self._table = [self.keep(part) for part in table.by_catalogue()]
        self._last_items = self.keep(np.pad(last_items, [(0, 1), (0, 0)]))

    def _after(self, sequences: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        sequences = tf.ensure_shape(sequences, [None, self._last_items.shape[1]])
        return faded(*(take(part, sequences) for part in self._table))

    def of_users(self, users: tf.Tensor) -> tf.Tensor:
        return added(self._scorer.of_users(users), *self._after(take(self._last_items, users)))

    def of_histories(self, users: tf.Tensor, history: History) -> tf.Tensor:
        sequences = last_valid(history, self._last_items.shape[1])
        return added(self._scorer.of_histories(users, history), *self._after(sequences))

    def of_pairs(self, users: tf.Tensor, items: tf.Tensor) -> tf.Tensor:
        successors, strengths = self._after(take(self._last_items, users))
        own = tf.where(successors == items[:, None], strengths, 0.0)
        return self._scorer.of_pairs(users, items) + tf.reduce_sum(own, axis=1)
