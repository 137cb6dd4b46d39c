"""Fitting EASE and EASER to a users x items matrix X."""

import numpy as np
from scipy import sparse

from tfrec.models.easer.config import EASERSettings
from tfrec.models.easer.inverse import ridge_inverse
from tfrec.models.easer.pairs import admm


def ease(X: sparse.csr_array, lambda_b: float) -> np.ndarray:
    """The B that minimises |X - X B|^2 + lambda_b |B|^2 with a zero diagonal (Steck, 2019, equations 2, 3).

    With P = (X'X + lambda_b I)^-1, it is B_ij = -P_ij / P_jj off the diagonal (equation 8). The scores are
    X B (equation 1).

    Example:
        >>> ease(sparse.csr_array(np.ones((3, 2), np.float32)), 1.0).round(2).tolist()
        [[0.0, 0.75], [0.75, 0.0]]
    """
    B = ridge_inverse(X, lambda_b, "lambda_b")
    B *= -1 / B.diagonal()
    np.fill_diagonal(B, 0)
    return B.astype(np.float32, copy=False)


def easer(X: sparse.csr_array, pairs: np.ndarray, lambda_b: float, settings: EASERSettings) -> np.ndarray:
    """B on top of the pairs' weights D, [items + pairs, items] (Steck and Liang, 2021).

    They minimise |X - X B - Z C|^2 + lambda_b |B|^2 + lambda_c |C|^2, where Z has a column for each of the
    `pairs` of items. B's diagonal is zero, and so is C where the scored item is in the pair. The scores are
    X B + Z D. With no pairs, this is EASE.
    """
    if not len(pairs):
        return ease(X, lambda_b)
    return admm(X, ridge_inverse(X, lambda_b, "lambda_b"), pairs, settings)
