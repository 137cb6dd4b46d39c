"""How alike two items are."""

from typing import Protocol

import numpy as np
import tensorflow as tf

from tfrec.scoring.scorer import Holder, take


class Similarity(Protocol):
    """A graph from items to their likeness to all items."""

    variables: list[tf.Variable]

    def of_items(self, items: tf.Tensor) -> tf.Tensor:
        """[n, items], for known `items` [n]."""


class Cosines(Holder):
    """The cosine of two items' `vectors`, measured from the mean of the `listable` ones."""

    def __init__(self, vectors: np.ndarray, listable: np.ndarray) -> None:
        super().__init__()
        vectors = vectors - vectors[listable].mean(0)
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-30
        self._vectors = self.keep(vectors.astype(np.float32, copy=False))

    def of_items(self, items: tf.Tensor) -> tf.Tensor:
        return tf.matmul(take(self._vectors, items), self._vectors, transpose_b=True)
