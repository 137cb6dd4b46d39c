"""What a fitted model is to evaluation, recommendation and export: a graph from users to scores."""

import abc
from typing import NamedTuple

import numpy as np
import tensorflow as tf

# Marks what must not be recommended. It is finite because JSON has no infinity.
FLOOR = -1e30


class History(NamedTuple):
    """A batch of histories, oldest first. Every field is [n, m]."""

    items: tf.Tensor  # positions in the catalogue; 0 where not valid
    stars: tf.Tensor
    valid: tf.Tensor  # not padding, and met in training
    latest: tf.Tensor  # valid, and the last mention of its item


def as_tensor(array: np.ndarray) -> tf.Tensor:
    """A tensor of `array` that shares its memory where TensorFlow's alignment allows."""
    if array.size and array.flags.c_contiguous and array.flags.writeable and array.ctypes.data % 64 == 0:
        return tf.experimental.dlpack.from_dlpack(array.__dlpack__())
    return tf.constant(array)


class Holder:
    """Keeps arrays as variables, which a SavedModel stores once and at any size."""

    def __init__(self) -> None:
        self.variables: list[tf.Variable] = []

    def keep(self, array: np.ndarray) -> tf.Variable:
        """A variable that the export will track."""
        self.variables.append(tf.Variable(as_tensor(array), trainable=False))
        return self.variables[-1]


def take(variable: tf.Variable, rows: tf.Tensor) -> tf.Tensor:
    """Rows of a variable. A gather on the variable itself would make every later read copy it."""
    return tf.gather(variable.read_value(), rows)


def entries(indptr: tf.Variable, users: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """For all CSR entries of `users`: the user's place in the batch, and the entry's place in the matrix."""
    bounds = indptr.read_value()
    splits, places = tf.raw_ops.RaggedRange(
        starts=tf.gather(bounds, users), limits=tf.gather(bounds, users + 1), deltas=1, Tsplits=tf.int32
    )
    rows = tf.raw_ops.UpperBound(sorted_inputs=splits[None, 1:], values=tf.range(tf.size(places))[None])
    return rows[0], places


def with_unknown(indptr: np.ndarray) -> np.ndarray:
    """CSR row bounds with one more, empty row."""
    return np.append(indptr, indptr[-1]).astype(np.int32)


class Scorer(Holder, abc.ABC):
    """Users and items are catalogue positions; the position after the last stands for anyone unknown.

    The graphs may use only ops that the stock TF Serving runs.
    """

    may_be_blank = False  # whether a history can say nothing, and so give every item the same score
    reorders = False  # whether `order` changes the scores

    @abc.abstractmethod
    def of_users(self, users: tf.Tensor) -> tf.Tensor:
        """[n, items] from what training knew of `users` [n]."""

    @abc.abstractmethod
    def of_histories(self, users: tf.Tensor, history: History) -> tf.Tensor:
        """[n, items] from what training knew of `users`, followed by `history`. Either may be nothing."""

    @abc.abstractmethod
    def of_pairs(self, users: tf.Tensor, items: tf.Tensor) -> tf.Tensor:
        """[n]: the entries of `of_users`, without the rest."""

    def order(self, scores: tf.Tensor, users: tf.Tensor, history: History | None) -> tf.Tensor:
        """What lists are ordered by, given the `scores` of `users` or of their `history`."""
        return scores

    def finish(self, scores: tf.Tensor) -> tf.Tensor:
        """A rating model's scores as ratings. It must keep their order."""
        return scores
