"""The product of two sparse matrices, where the result is dense."""

from typing import Any

import numpy as np
from scipy import sparse

from tfrec.sparse.compiled import kernel
from tfrec.sparse.threads import aligned, over_rows

_Csr = tuple[np.ndarray, np.ndarray, np.ndarray]


@kernel
def _product(first: int, last: int, left: _Csr, right: _Csr, ends: np.ndarray, out: np.ndarray) -> None:
    (indptr, inner, weights), (starts, columns, values) = left, right
    for row in range(first, last):
        sums = out[row]
        sums[:] = 0
        for entry in range(indptr[row], indptr[row + 1]):
            weight = weights[entry]
            for place in range(starts[inner[entry]], ends[entry]):
                sums[columns[place]] += weight * values[place]


def _parts(matrix: sparse.csr_array) -> _Csr:
    # Unsigned indices spare Numba its check for negative ones.
    return matrix.indptr.astype(np.uint32), matrix.indices.astype(np.uint32), matrix.data.astype(np.float32)


def gram(
    left: sparse.csr_array, right: sparse.csr_array | None = None, dtype: Any = np.float32
) -> np.ndarray:
    """left' right. Without `right`, the lower triangle of left' left, with zeros above it."""
    places = sparse.csr_array((np.arange(left.nnz), left.indices, left.indptr), left.shape).T.tocsr()
    transposed = sparse.csr_array((left.data[places.data], places.indices, places.indptr), places.shape)
    # In a sorted row, the entries up to one's own are those of the lower triangle.
    ends = places.data + 1 if right is None else right.indptr[places.indices + 1]
    right = left if right is None else right
    out = aligned((left.shape[1], right.shape[1]), dtype)
    work = np.append(0, np.cumsum(ends - right.indptr[places.indices]))[places.indptr]
    work = work + np.arange(len(work)) * (out.shape[1] // 2)
    over_rows(_product, work, _parts(transposed), _parts(right), ends.astype(np.uint32), out)
    return out
