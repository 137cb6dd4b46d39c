"""Sparse EASE: each item's ridge regression on its strongest neighbours alone."""

import numpy as np
import tensorflow as tf
from scipy import sparse

from tfrec.errors import TrainingError
from tfrec.scoring.scorer import as_tensor
from tfrec.sparse.neighbours import GramParts

_FLOATS_A_BATCH = 2**23


def _solve(blocks: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """x in blocks x = targets, for [n, m, m] positive definite matrices given by their lower triangles."""
    for dtype in (tf.float32, tf.float64):
        roots = tf.linalg.cholesky(tf.cast(as_tensor(blocks), dtype))
        solved = tf.linalg.cholesky_solve(roots, tf.cast(targets[..., None], dtype))[..., 0].numpy()
        if np.isfinite(solved).all():
            return solved
    raise TrainingError("the matrix is too ill-conditioned to solve, even in float64; raise --lambda_b")


def sparse_ease(X: sparse.csr_array, ridge: float, n_neighbours: int) -> sparse.csr_array:
    """B, with at most `n_neighbours` entries in a column.

    Column j of EASE's B minimises |x_j - X b|^2 + ridge |b|^2 over all other items. Here b is confined to
    the items N that would each lower that loss most alone, so b_N = (G_NN + ridge I)^-1 G_Nj, with G = X'X.
    """
    gram, n_items = GramParts(X), X.shape[1]
    size = max(min(n_neighbours, n_items - 1), 1)
    neighbours, weights = gram.strongest(size, (gram.diagonal + ridge) ** -0.5)
    counts = (neighbours >= 0).sum(1)
    # From the most neighbours down, so that a batch is hardly padded.
    waiting = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    while len(waiting):
        width = counts[waiting[0]]
        batch, waiting = np.split(waiting, [max(_FLOATS_A_BATCH // width**2, 1)])
        blocks = gram.blocks(neighbours[batch, :width])
        blocks.reshape(len(batch), -1)[:, :: width + 1] += ridge
        weights[batch, :width] = _solve(blocks, weights[batch, :width])
    is_real = neighbours >= 0
    starts = np.append(0, np.cumsum(counts)).astype(np.int32)
    columns = weights[is_real], neighbours[is_real], starts
    del neighbours, weights, is_real
    return sparse.csc_array(columns, (n_items, n_items)).tocsr()
