"""The higher-order model: which item pairs get weights, and ADMM to fit them."""

import numpy as np
import scipy
import tensorflow as tf
from scipy import sparse

from tfrec.errors import InputError, TrainingError
from tfrec.models.easer.config import EASERSettings
from tfrec.precision import full_precision
from tfrec.scoring.scorer import as_tensor
from tfrec.sparse.gram import gram

_MOST_CONDITION_IN_FLOAT32 = 100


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


def _eigenbasis(Z: sparse.csr_array, AF: tf.Tensor, settings: EASERSettings) -> tuple[np.ndarray, np.ndarray]:
    """The rates and the basis V for which V' (Z'Z - A'F + lambda_c I) V = diag(rates), and V V' = Q."""
    counts, ridge = gram(Z), settings.lambda_c + settings.rho
    condition = (counts.sum(0) + counts.sum(1)).max() / ridge  # at most
    dtype = AF.dtype.as_numpy_dtype if condition < _MOST_CONDITION_IN_FLOAT32 else np.float64
    ridged = counts.astype(dtype, copy=False)
    rest = ridged - np.asarray(AF)
    rest[np.diag_indices_from(rest)] += settings.lambda_c
    ridged[np.diag_indices_from(ridged)] += ridge
    try:
        # Transposed, the lower triangles are in LAPACK's order, and it works in their own memory.
        return scipy.linalg.eigh(rest.T, ridged.T, lower=False, overwrite_a=True, overwrite_b=True)
    except scipy.linalg.LinAlgError:
        raise TrainingError("the matrix is too ill-conditioned, even in float64; raise --rho") from None


@tf.function(autograph=False, jit_compile=True)
def _iterate(
    Y: tf.Tensor,
    excess: tf.Tensor,
    G: tf.Tensor,
    V: tf.Tensor,
    rates: tf.Tensor,
    diagonal: tf.Tensor,
    members: tf.Tensor,
) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
    """The next Y, the entries of C at each pair's `members`, and eta. `excess` is rho (C - D + U) there."""
    eta = (1 - tf.reduce_sum(G * Y, axis=1)) / diagonal
    Y += eta[:, None] * G - rates * Y
    Y = tf.tensor_scatter_nd_sub(Y, members[..., None], excess[..., None] * V)
    return Y, tf.reduce_sum(tf.gather(Y, members) * V, axis=2), eta


@full_precision()
def admm(X: sparse.csr_array, P: np.ndarray, pairs: np.ndarray, settings: EASERSettings) -> np.ndarray:
    """B on top of D: [items + pairs, items].

    Matrices are held transposed, an item a row. With A = X'Z and F = P A, the paper's step for B is
    B = I - C F' - diag(eta) P, where eta zeroes the diagonal. So its step for C, with
    Q = (Z'Z + (lambda_c + rho) I)^-1, is C <- (C (A'F + rho I) + diag(eta) F - rho (C - D + U)) Q,
    and B is needed only at the end. C - D and U are zero but for two entries a pair.

    One basis V makes both of that step's matrices diagonal. With C = Y V' and G = F V, the step is
    Y <- Y (1 - rates) + diag(eta) G - rho (C - D + U) V, which needs no product of two dense matrices.
    """
    Z = indicators(X, pairs)
    A = as_tensor(gram(X, Z, P.dtype))
    F = as_tensor(P) @ A
    basis = _eigenbasis(Z, tf.linalg.matmul(A, F, transpose_a=True), settings)
    rates, V = (tf.constant(part, P.dtype) for part in basis)
    G = F @ V
    del A, F, basis

    fixed = G, V, rates, tf.constant(P.diagonal()), tf.constant(pairs.T)
    Y, U = tf.zeros_like(G), tf.zeros([2, len(pairs)], P.dtype)
    forbidden, step = U, _iterate.get_concrete_function(Y, U, *fixed)
    for _ in range(settings.iterations):
        before = Y
        Y, forbidden, eta = step(Y, settings.rho * (forbidden + U), *fixed)
        U += forbidden

    P *= -eta.numpy()
    P -= np.asarray(tf.linalg.matmul(G, before, transpose_b=True))
    np.fill_diagonal(P, 0)
    D = tf.linalg.matmul(V, Y, transpose_b=True).numpy()
    D[np.arange(len(pairs))[:, None], pairs] = 0
    return np.concatenate([P, D], dtype=np.float32)
