"""The higher-order model: which item pairs get weights, and ADMM to fit them."""

import numpy as np
import tensorflow as tf
from scipy import sparse

from tfrec.errors import InputError
from tfrec.models.easer.config import EASERSettings
from tfrec.models.easer.inverse import ridge_inverse
from tfrec.precision import full_precision
from tfrec.scoring.scorer import as_tensor
from tfrec.sparse.gram import gram


def select(X: sparse.csr_array, n_pairs: int, threshold: float | None) -> np.ndarray:
    """[pairs, 2] with i < k in row-major order: the `n_pairs` most frequent, or those above `threshold`."""
    if threshold is None and not n_pairs:
        return np.empty((0, 2), np.int32)
    counts = gram(X > 0)
    np.fill_diagonal(counts, 0)
    floor = threshold
    if floor is None:
        # Each row's best is a pair of its own, so the n-th best of those bounds the n-th best of all.
        floor = max(np.sort(counts.max(1))[-n_pairs] - 1, 0) if n_pairs <= len(counts) else 0
    second, first = np.nonzero(counts > floor)
    if not len(first):
        flag = f"--n_pairs={n_pairs}" if threshold is None else f"--threshold={threshold:g}"
        raise InputError(f"{flag} selects no pair: the most frequent has {counts.max():.0f} users")
    best = np.argsort(-counts[second, first], kind="stable")[: n_pairs or None]
    return np.unique(np.column_stack([first[best], second[best]]), axis=0).astype(np.int32)


def indicators(X: sparse.csr_array, pairs: np.ndarray) -> sparse.csr_array:
    """Z: 1 where a user likes both items of a pair."""
    liked = (X > 0).tocsc()
    return (liked[:, pairs[:, 0]] * liked[:, pairs[:, 1]]).tocsr().astype(np.float32)


@full_precision()
def admm(X: sparse.csr_array, P: np.ndarray, pairs: np.ndarray, settings: EASERSettings) -> np.ndarray:
    """B on top of D: [items + pairs, items].

    With A = Z'X and F = A P, step 1 is B = I - F'C - P diag(eta), where eta zeroes the diagonal. So step 2 is
    C <- Q (F A' + rho I) C + Q F diag(eta) - rho Q (C - D + U), and B is needed only at the end.
    C - D and U are zero but for two entries a pair. Matrices are held transposed, an item a row.
    """
    Z = indicators(X, pairs)
    Q = tf.cast(ridge_inverse(Z, settings.lambda_c + settings.rho, "rho"), P.dtype)
    A, diagonal = as_tensor(gram(X, Z, P.dtype)), tf.constant(P.diagonal())
    F = as_tensor(P) @ A
    step, QF = tf.linalg.matmul(A, F, transpose_a=True) @ Q + settings.rho * Q, F @ Q
    del A
    forbidden = np.stack(np.broadcast_arrays(pairs.T, np.arange(len(pairs))), axis=-1)

    @tf.function(autograph=False)
    def iterate(C: tf.Tensor, U: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
        eta = (1 - tf.reduce_sum(F * C, axis=1)) / diagonal
        excess = settings.rho * (tf.gather_nd(C, forbidden) + U)
        C = tf.tensor_scatter_nd_sub(C @ step + eta[:, None] * QF, pairs.T[..., None], excess[..., None] * Q)
        return C, U + tf.gather_nd(C, forbidden), eta

    C, U = tf.zeros_like(F), tf.zeros([2, len(pairs)], P.dtype)
    graph = iterate.get_concrete_function(C, U)
    for _ in range(settings.iterations):
        before = C
        C, U, eta = graph(C, U)
    P *= -eta.numpy()
    P -= np.asarray(tf.linalg.matmul(F, before, transpose_b=True))
    np.fill_diagonal(P, 0)
    D = tf.tensor_scatter_nd_update(C, forbidden, tf.zeros_like(U))
    return np.concatenate([P, tf.transpose(D)], dtype=np.float32)
