"""The rows of a matrix that one of several workers computes."""

import dataclasses
from collections.abc import Callable
from typing import Any

import tensorflow as tf


@dataclasses.dataclass(frozen=True)
class Share:
    """This worker's `rows` out of `n_rows`. `total` sums a tensor over all workers."""

    rows: slice
    n_rows: int
    total: Callable[[tf.Tensor], tf.Tensor]

    def gathered(self, values: tf.Tensor) -> tf.Tensor:
        """A value for every row, from each worker's values for its own."""
        return self.total(tf.pad(values, [[self.rows.start, self.n_rows - self.rows.stop]]))


def own_rows(matrix: Any, share: Share | None) -> Any:
    """This worker's rows of a `SparseMatrix`; all of any matrix where there is one worker."""
    return matrix if share is None else matrix.rows(share.rows)
