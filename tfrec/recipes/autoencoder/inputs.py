"""What a network is fed, and what it is to predict. Its rows are items, or users if `based_on` says so."""

from typing import Any

import numpy as np
from scipy import sparse

from tfrec.data.interactions import Interactions
from tfrec.scoring.factors import Factors

_PRIOR_COUNT = 10  # keeps `row_scaling` from blowing up a row with few ratings


def matrix_shape(config: Any, ratings: Interactions) -> tuple[int, int]:
    """Rows by columns of the matrix that is reconstructed."""
    return ratings.shape if config.based_on == "user" else ratings.shape[::-1]


def matrices(
    config: Any, ratings: Interactions, biases: Factors | None
) -> tuple[sparse.csr_array, sparse.csr_array]:
    """The inputs and the targets, in stars. Under the papers' settings they are one and the same matrix."""
    is_user_based = config.based_on == "user"

    def matrix(values: np.ndarray) -> sparse.csr_array:
        return ratings.matrix(values) if is_user_based else ratings.matrix(values).T.tocsr()

    stars = ratings.stars(ratings.scale)
    inputs = targets = matrix(stars)
    if config.mask_only or config.two_channels or config.row_scaling:
        fed = np.full_like(stars, 3) if config.mask_only else stars
        rows = ratings.user if is_user_based else ratings.item
        counts = np.bincount(rows)[rows] + _PRIOR_COUNT
        gains = ((counts / counts.mean()) ** -config.row_scaling).astype(stars.dtype)
        channels = (fed - 1, 5 - fed) if config.two_channels else (fed,)
        inputs = sparse.hstack([matrix(gains * channel) for channel in channels], format="csr")
        inputs.eliminate_zeros()
    if config.centre and biases is not None:
        targets = matrix(stars - biases.at(ratings.user, ratings.item))
    return inputs, targets
