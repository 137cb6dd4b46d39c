"""Caser's scores: [z, user embedding] . W2 + b2."""

import keras
import numpy as np
import tensorflow as tf

from tfrec.models.caser.network import CaserNetwork
from tfrec.scoring.scorer import History, Scorer, take

_USERS_A_STEP = 2**13


def queries(network: CaserNetwork, users: np.ndarray, sequences: np.ndarray) -> np.ndarray:
    """[z, user embedding, 1] of `users`, whose last items are `sequences`."""
    parts, tables = [], network.table_weights()
    for start in range(0, len(users), _USERS_A_STEP):
        part = slice(start, start + _USERS_A_STEP)
        ids = {"user_embeddings": users[part], "item_embeddings": sequences[part]}
        parts.append(
            network.query({name: tf.gather(tables[name].value, ids[name]) for name in ids if name in tables})
        )
    return np.pad(np.concatenate(parts), [(0, 0), (0, 1)], constant_values=1)


def item_keys(network: CaserNetwork) -> np.ndarray:
    """[W2, b2] without the padding item."""
    return np.hstack([network.table_weights()[name].numpy()[1:] for name in ("W2", "b2")])


class CaserScorer(Scorer):
    """Known users' queries are worked out beforehand. Anyone else has the average user's embedding."""

    def __init__(self, network: CaserNetwork, last_sequences: np.ndarray, known_users: np.ndarray) -> None:
        super().__init__()
        usual = queries(network, np.arange(len(last_sequences)), last_sequences)
        self._queries, self._keys = self.keep(np.pad(usual, [(0, 1), (0, 0)])), self.keep(item_keys(network))
        self._network, self._tables = network, {}
        for name, table in network.table_weights().items():
            if name == "user_embeddings":
                rows = np.vstack([table.numpy(), np.zeros(table.shape[1], np.float32)])
                known = np.append(known_users, False)
                rows[~known] = rows[known].mean(0)
                self._tables[name] = self.keep(rows)
            elif name == "item_embeddings":
                self._tables[name] = self.keep(table.numpy())

    def of_users(self, users: tf.Tensor) -> tf.Tensor:
        return tf.matmul(take(self._queries, users), self._keys, transpose_b=True)

    def of_histories(self, users: tf.Tensor, history: History) -> tf.Tensor:
        L, valid = self._network.L, tf.cast(history.valid, tf.int32)
        place = L - tf.cumsum(valid, axis=1, reverse=True)
        sequences = tf.reduce_sum(
            tf.one_hot(place, L, dtype=tf.int32) * ((history.items + 1) * valid)[..., None], 1
        )
        ids = {"user_embeddings": users, "item_embeddings": sequences}
        rows = {name: take(table, ids[name]) for name, table in self._tables.items()}
        # As constants, the filters are rearranged once, when the graph is loaded.
        with tf.init_scope():
            filters = [(weight, weight.numpy()) for weight in self._network.dense_weights().values()]
        with keras.StatelessScope(filters):
            query = self._network.query(rows)
        return tf.matmul(tf.pad(query, [[0, 0], [0, 1]], constant_values=1), self._keys, transpose_b=True)

    def of_pairs(self, users: tf.Tensor, items: tf.Tensor) -> tf.Tensor:
        return tf.reduce_sum(take(self._queries, users) * take(self._keys, items), axis=1)
