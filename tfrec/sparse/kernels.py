"""The sparse products on the CPU. Matrices are CSR with sorted indices; dense rows are float32.

Both kernels go through the columns in blocks, so that the dense rows in use stay in the level 2 cache,
and copy each block to rows that are a whole number of vectors long.
"""

import numba
import numpy as np

from tfrec.sparse.lanes import LANES, load, multiply_add, splat, store, total
from tfrec.sparse.threads import aligned, over_rows

_kernel = numba.njit(nogil=True, cache=True)
_CACHE_FLOATS = 2**16
_ENTRIES_A_VISIT = 12  # fewer entries of a row in a block do not repay the visit


@_kernel
def _buffer(size: int) -> np.ndarray:
    raw = np.zeros(size + 16, np.float32)
    return raw[(16 - raw.ctypes.data % 64 // 4) :]


@_kernel
def _pack(dense: np.ndarray, start: int, stop: int, packed: np.ndarray, stride: int) -> None:
    for row in range(start, min(stop, len(dense))):
        source, target = dense[row], packed[(row - start) * stride :]
        for place in range(len(source)):
            target[place] = source[place]


@_kernel
def _multiply(
    first: int,
    last: int,
    indptr: np.ndarray,
    indices: np.ndarray,
    values: np.ndarray,
    order: np.ndarray,
    block: int,
    dense: np.ndarray,
    out: np.ndarray,
) -> None:
    width = dense.shape[1]
    stride = -(-width // LANES) * LANES
    packed, sums = _buffer(block * stride), _buffer(stride)
    offsets, weights = np.empty(block + 1, np.intp), np.empty(block + 1, np.float32)
    cursor = indptr[first:last].copy()
    for start in range(0, len(dense), block):
        _pack(dense, start, start + block, packed, stride)
        for row in range(first, last):
            entry, end, n = cursor[row - first], indptr[row + 1], 0
            while entry < end and indices[entry] < start + block:
                value = values[order[entry] if len(order) else entry]
                offsets[n], weights[n] = (indices[entry] - start) * stride, value
                n += value != 0
                entry += 1
            cursor[row - first] = entry
            if n == 0 and start > 0:
                continue
            for tile in range(0, stride, LANES):
                lanes = splat(0.0)
                for k in range(n):
                    lanes = multiply_add(splat(weights[k]), load(packed, offsets[k] + tile), lanes)
                store(sums, tile, lanes)
            target = out[row]
            for place in range(width):
                target[place] = sums[place] + target[place] if start else sums[place]


@_kernel
def _sample(
    first: int,
    last: int,
    indptr: np.ndarray,
    indices: np.ndarray,
    wanted: np.ndarray,
    block: int,
    left: np.ndarray,
    right: np.ndarray,
    out: np.ndarray,
) -> None:
    stride = -(-right.shape[1] // LANES) * LANES
    packed, own = _buffer(block * stride), _buffer(stride)
    entries = np.empty(np.diff(indptr).max() + 1 if len(indptr) > 1 else 1, np.intp)  # a column may repeat
    cursor = indptr[first:last].copy()
    for start in range(0, len(right), block):
        _pack(right, start, start + block, packed, stride)
        for row in range(first, last):
            entry, end, n = cursor[row - first], indptr[row + 1], 0
            while entry < end and indices[entry] < start + block:
                entries[n], out[entry] = entry, 0
                n += len(wanted) == 0 or wanted[entry] != 0
                entry += 1
            cursor[row - first] = entry
            if n:
                _pack(left, row, row + 1, own, stride)
            for k in range(n):
                offset, lanes = (indices[entries[k]] - start) * stride, splat(0.0)
                for tile in range(0, stride, LANES):
                    lanes = multiply_add(load(own, tile), load(packed, offset + tile), lanes)
                out[entries[k]] = total(lanes)


def _block(indptr: np.ndarray, dense: np.ndarray) -> int:
    density = max(indptr[-1], 1) / max((len(indptr) - 1) * len(dense), 1)
    return max(
        1, min(len(dense), max(_CACHE_FLOATS // max(dense.shape[1], 1), int(_ENTRIES_A_VISIT / density)))
    )


def _frozen(*arrays: np.ndarray) -> list[np.ndarray]:
    """Contiguous read-only views, so that Numba compiles each kernel once."""
    views = [np.ascontiguousarray(array, np.float32).view() for array in arrays]
    for view in views:
        view.flags.writeable = False
    return views


def multiply(
    indptr: np.ndarray,
    indices: np.ndarray,
    values: np.ndarray,
    dense: np.ndarray,
    order: np.ndarray | None = None,
) -> np.ndarray:
    """The sparse matrix times `dense`. With an `order`, entry e holds `values[order[e]]`."""
    out, order = aligned((len(indptr) - 1, dense.shape[1])), np.empty(0, np.int32) if order is None else order
    values, dense = _frozen(values, dense)
    over_rows(_multiply, indptr, indptr, indices, values, order, _block(indptr, dense), dense, out)
    return out


def sample(
    indptr: np.ndarray,
    indices: np.ndarray,
    left: np.ndarray,
    right: np.ndarray,
    wanted: np.ndarray | None = None,
) -> np.ndarray:
    """`left @ right.T` at the stored entries; 0 at those where `wanted` is 0."""
    out = aligned((len(indices),))
    left, right, wanted = _frozen(left, right, np.empty(0) if wanted is None else wanted)
    over_rows(_sample, indptr, indptr, indices, wanted, _block(indptr, right), left, right, out)
    return out
