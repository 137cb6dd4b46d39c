"""Which items each request may list."""

from typing import NamedTuple

import numpy as np
import tensorflow as tf

from tfrec.scoring.scorer import FLOOR, Holder

ANY = -1  # as a group, or as an empty place among the candidates


class Filters(NamedTuple):
    """Positions in the catalogue and among the groups; the one after the last is any that is unknown."""

    candidates: tf.Tensor  # [n, c]; a row that is all `ANY` allows every item
    exclude: tf.Tensor  # [n, e]
    group: tf.Tensor  # [n]


def ceiling_of(allowed: np.ndarray) -> np.ndarray:
    """[1, items]: the ceiling that lets only the `allowed` items be listed."""
    return np.where(allowed, -FLOOR, FLOOR).astype(np.float32)[None]


class Ceilings(Holder):
    """A ceiling is the highest score that each item may have: `FLOOR` for those that are left out."""

    def __init__(self, listable: np.ndarray, item_groups: np.ndarray | None) -> None:
        """`item_groups` has each item's group, or `ANY` for none."""
        super().__init__()
        self._n_items = len(listable)
        self.default = self.keep(ceiling_of(listable))
        self._groups = self.keep(np.full(1, ANY, np.int32) if item_groups is None else item_groups)

    def _cells(self, items: tf.Tensor) -> tf.Tensor:
        """The row and the item of each known one of `items` [n, m]."""
        at = tf.cast(tf.where((items >= 0) & (items < self._n_items)), tf.int32)
        return tf.stack([at[:, 0], tf.gather_nd(items, at)], axis=1)

    def of(self, filters: Filters) -> tf.Tensor:
        """[n, items]."""
        group, shape = filters.group[:, None], [tf.size(filters.group), self._n_items]
        in_group = tf.where((group == ANY) | (group == self._groups), self.default, FLOOR)
        takes_any = tf.reduce_all(filters.candidates == ANY, axis=1, keepdims=True)
        listed, excluded = self._cells(filters.candidates), self._cells(filters.exclude)
        ceiling = tf.ensure_shape(tf.broadcast_to(in_group, shape), [None, self._n_items])
        ceiling = tf.tensor_scatter_nd_update(
            tf.where(takes_any, ceiling, FLOOR), listed, tf.gather_nd(ceiling, listed)
        )
        return tf.tensor_scatter_nd_update(ceiling, excluded, tf.fill(tf.shape(excluded)[:1], FLOOR))
