"""A table of what has followed each item. It holds pairs that are too rare for embeddings to learn."""

from typing import Any

import keras
import numpy as np
import tensorflow as tf

_RECENCY = 2  # an item that was met n events ago counts 1 / (1 + 2 n)


def faded(items: tf.Tensor, weights: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """From the table's rows [batch, L, size] for a history's last items to two lists [batch, L * size]."""
    _, L, size = items.shape
    fading = tf.constant(1 / (1 + _RECENCY * np.arange(L)[::-1, None]), weights.dtype)
    return tf.reshape(tf.cast(items, tf.int32), [-1, L * size]), tf.reshape(weights * fading, [-1, L * size])


def added(scores: tf.Tensor, items: tf.Tensor, weights: tf.Tensor) -> tf.Tensor:
    """`scores`, with each row's `weights` added at its `items`."""
    rows = tf.broadcast_to(tf.range(tf.shape(items)[0])[:, None], tf.shape(items))
    return tf.tensor_scatter_nd_add(scores, tf.stack([rows, items], axis=2), weights)


@keras.saving.register_keras_serializable("tfrec")
class Successors(keras.Layer):
    """Adds sum_l S[x_(t - l), j] / (1 + 2 l) to the score of item j. It is tfrec's own, not the paper's.

    x_t is the history's latest item. S is sparse, and is counted, not trained: its row i has the values
    `strengths[i]` in the columns `items[i]`. Both variables start as zeros.

    Args:
        n_rows: The number of items, with the padding.
        size: The number of entries in a row of S.

    Call arguments:
        inputs: `[scores, sequences]`, of shapes [batch, n_rows] and [batch, L], oldest item first.

    Example:
        >>> layer = Successors(n_rows=3, size=1)
        >>> layer.set_weights([np.array([[0], [2], [1]]), np.array([[0.0], [5.0], [3.0]])])
        >>> layer([tf.zeros([1, 3]), tf.constant([[2, 1]])]).numpy().tolist()
        [[0.0, 1.0, 5.0]]
    """

    def __init__(self, n_rows: int, size: int = 32, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.n_rows, self.size = n_rows, size
        self.items = self.add_weight((n_rows, size), "zeros", "int64", trainable=False, name="items")
        self.strengths = self.add_weight((n_rows, size), "zeros", trainable=False, name="strengths")

    def call(self, inputs: list[tf.Tensor]) -> tf.Tensor:
        scores, sequences = inputs[0], tf.cast(inputs[1], tf.int32)
        tables = map(tf.convert_to_tensor, (self.items, self.strengths))
        return added(scores, *faded(*(tf.gather(table, sequences) for table in tables)))

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"n_rows": self.n_rows, "size": self.size}
