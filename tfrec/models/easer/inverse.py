"""P = (X'X + lambda I)^-1, which is nearly all of EASE's work."""

import itertools
from typing import Any

import numpy as np
import tensorflow as tf
from scipy import sparse

from tfrec.errors import TrainingError
from tfrec.precision import full_precision
from tfrec.sparse.gram import gram
from tfrec.sparse.threads import aligned, each

_TOLERANCE = 1e-3  # on a signed sum of all of B's columns, so far less on each
_SPARSE_COST = 70  # a sparse multiply-add, in dense operations
_COLUMNS_A_STEP = 256


def _small_inverse(tile: tf.Tensor) -> tf.Tensor:
    """By halves down to a size at which Cholesky is as fast as a product."""
    if len(tile) <= 192:
        root = tf.linalg.triangular_solve(tf.linalg.cholesky(tile), tf.eye(len(tile), dtype=tile.dtype))
        return tf.linalg.matmul(root, root, transpose_a=True)
    (a, _), (b, c) = (
        tf.split(rows, [len(tile) // 2, -1], 1) for rows in tf.split(tile, [len(tile) // 2, -1])
    )
    a = _small_inverse(a)
    w = b @ a
    c = _small_inverse(c - tf.linalg.matmul(w, b, transpose_b=True))
    b = -(c @ w)
    return tf.concat(
        [tf.concat([a - tf.linalg.matmul(w, b, True), tf.transpose(b)], 1), tf.concat([b, c], 1)], 0
    )


def _sweep(tiles: dict[tuple[int, int], tf.Tensor], k: int, count: int) -> None:
    """Eliminate tile row and column `k`. Sweeping them all turns A into -A^-1."""
    pivot = tf.cast(_small_inverse(tf.cast(tiles[k, k], tf.float64)), tiles[k, k].dtype)
    others = [i for i in range(count) if i != k]
    row = {i: tiles[k, i] if i < k else tf.transpose(tiles[i, k]) for i in others}
    scaled = dict(zip(others, each(lambda i: tf.linalg.matmul(row[i], pivot, True), others), strict=True))

    def update(at: tuple[int, int]) -> None:
        tiles[at] -= tf.linalg.matmul(scaled[at[0]], row[at[1]])

    each(update, [(i, j) for i in others for j in others if j <= i])
    for i in others:
        tiles[max(i, k), min(i, k)] = tf.transpose(scaled[i]) if i < k else scaled[i]
    tiles[k, k] = -pivot


def invert(matrix: np.ndarray) -> np.ndarray:
    """Invert a positive definite matrix in place, reading its lower triangle.

    Sweeping tiles takes n^3 operations, as Cholesky does, and nearly all are in matrix products.
    """
    size = int(np.clip(len(matrix) // 12 // 64 * 64, 384, 1024))
    spans = [slice(start, start + size) for start in range(0, len(matrix), size)]
    lower = [(i, j) for j, i in itertools.combinations_with_replacement(range(len(spans)), 2)]
    tiles = {(i, j): tf.constant(matrix[spans[i], spans[j]]) for i, j in lower}
    for k in range(len(spans)):
        _sweep(tiles, k, len(spans))

    def put(at: tuple[int, int]) -> None:
        tile, (rows, columns) = -tiles.pop(at), (spans[place] for place in at)
        matrix[rows, columns], matrix[columns, rows] = tile, tf.transpose(tile)

    each(put, lower)
    return matrix


def _ridged(X: sparse.csr_array, ridge: float, dtype: Any) -> np.ndarray:
    matrix = gram(X, dtype=dtype)
    matrix[np.diag_indices_from(matrix)] += ridge
    return matrix


def _expanded(E: sparse.csr_array, inner: np.ndarray, scale: float, diagonal: Any) -> np.ndarray:
    """scale E inner E' + diag(diagonal)."""
    E, P = E.astype(inner.dtype), aligned((E.shape[0], E.shape[0]), inner.dtype)

    def fill(start: int) -> None:
        columns = slice(start, start + _COLUMNS_A_STEP)
        P[:, columns] = E @ (E[columns] * scale @ inner).T

    each(fill, range(0, len(P), _COLUMNS_A_STEP))
    P[np.diag_indices_from(P)] += diagonal
    return P


def _unrelated_items(by_item: sparse.csr_array) -> np.ndarray:
    """A mask of rare items of which no two share a user."""
    taken, chosen = np.zeros(by_item.shape[1], bool), np.zeros(by_item.shape[0], bool)
    for item in np.argsort(np.diff(by_item.indptr), kind="stable"):
        users = by_item.indices[by_item.indptr[item] : by_item.indptr[item + 1]]
        if not taken[users].any():
            taken[users] = chosen[item] = True
    return chosen


def _solve(X: sparse.csr_array, ridge: float, dtype: Any) -> np.ndarray:
    by_item = X.T.tocsr()
    if by_users(X.shape[0], X.shape[1], X.nnz):
        # Woodbury: P = (I - X' (X X' + lambda I)^-1 X) / lambda.
        return _expanded(by_item, invert(_ridged(by_item, ridge, dtype)), -1 / ridge, 1 / ridge)
    apart = _unrelated_items(by_item)
    if dtype != np.float32 or not 0.1 < apart.mean() < 1:
        return invert(_ridged(X, ridge, dtype))
    # The block of those items is a diagonal D, so only its Schur complement is inverted. With G their block
    # against the rest, that is A - G' G / D, and P = E (A - G' G / D)^-1 E' + 1 / D, where E = [I; -G / D].
    rest, own = X[:, ~apart], sparse.diags_array(apart, dtype=dtype) @ by_item
    reciprocal, G = apart / (own.power(2).sum(1) + ridge), own @ rest
    schur = _ridged(rest, ridge, dtype)
    schur -= gram((sparse.diags_array(np.sqrt(reciprocal)) @ G).sorted_indices())
    E = sparse.eye_array(len(apart), format="csr")[:, ~apart] - sparse.diags_array(reciprocal) @ G
    return _expanded(E, invert(schur), 1, reciprocal)


def by_users(n_users: int, n_items: int, n_events: int) -> bool:
    """Whether the users' side is the cheaper one to invert."""
    return n_users**3 + _SPARSE_COST * n_events * (n_users + n_items) < n_items**3


def error_of(P: np.ndarray, X: sparse.csr_array, ridge: float) -> float:
    """The relative error of B = P / diag P, from one step of refinement on random sums of its columns."""
    probe = (np.random.default_rng(0).choice([-1, 1], (len(P), 4)) / P.diagonal()[:, None]).astype(P.dtype)
    solved = (P @ probe).astype(np.float64)
    residual = probe - X.T @ (X @ solved) - ridge * solved
    # P can be so wrong that it hides its own residual.
    unsolved = np.linalg.norm(residual) / np.linalg.norm(probe) if (P.diagonal() > 0).all() else np.inf
    return np.abs(P @ residual.astype(P.dtype)).max() / np.abs(solved).max() if unsolved < 0.1 else np.inf


@full_precision()
def ridge_inverse(X: sparse.csr_array, ridge: float, flag: str) -> np.ndarray:
    """P in float32 if that is exact enough, else in float64. `flag` is the setting behind `ridge`."""
    for dtype in (np.float32, np.float64):
        with np.errstate(all="ignore"):
            P = _solve(X, ridge, dtype)
            if error_of(P, X, ridge) < _TOLERANCE:
                return P
        del P
    raise TrainingError(f"the matrix is too ill-conditioned to invert, even in float64; raise --{flag}")
