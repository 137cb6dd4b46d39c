"""The sparse products on the CPU. Matrices are CSR with sorted indices; dense rows are float32.

Both go through the dense matrix one tile at a time: a block of its rows, `LANES` columns wide, copied
together so that it stays in the cache while all the entries pass over it.
"""

from typing import NamedTuple

import numba
import numpy as np

from tfrec.sparse.compiled import compiled
from tfrec.sparse.lanes import LANES, load, multiply_add, splat, store, total
from tfrec.sparse.threads import aligned, over_rows

_TILE_ROWS = 2**14
_ENTRIES_A_VISIT = 24  # fewer entries of a row in a block do not repay the visit
_NONE = np.empty(0, np.int32)


class _Entries(NamedTuple):
    """The entries that are not 0. Unsigned indices spare Numba its check for negative ones."""

    block: int  # how many columns
    bounds: np.ndarray  # [blocks + 1, rows]: where each row's entries in each block start
    offsets: np.ndarray  # of each entry's dense row in its tile
    places: np.ndarray  # of each entry in the matrix, for `sample`; else empty
    values: np.ndarray  # for `multiply`; else empty


@compiled
def _select(
    first: int,
    last: int,
    indptr: np.ndarray,
    indices: np.ndarray,
    values: np.ndarray,
    order: np.ndarray,
    entries: _Entries,
) -> None:
    block, bounds, offsets, places, kept = entries
    n = np.uint32(indptr[first])
    for row in range(first, last):
        entry, end = np.uint32(indptr[row]), np.uint32(indptr[row + 1])
        for number in range(len(bounds) - 1):
            bounds[number, row], start = n, number * block
            while entry < end and indices[entry] < start + block:
                value = values[order[entry] if len(order) else entry] if len(values) else np.float32(1)
                offsets[n] = (indices[entry] - start) * LANES
                if len(kept):
                    kept[n] = value
                else:
                    places[n] = entry
                n, entry = np.uint32(n + (value != 0)), np.uint32(entry + 1)
        bounds[-1, row] = n


@compiled
def _tile(rows: int) -> np.ndarray:
    raw = np.zeros(rows * LANES + 16, np.float32)
    return raw[(16 - raw.ctypes.data % 64 // 4) :]


@numba.njit(inline="always")
def _part(dense: np.ndarray, row: int, column: int, spare: np.ndarray) -> object:
    """`LANES` floats of a row, with zeros past its end."""
    if column + LANES <= dense.shape[1]:
        return load(dense, row * dense.shape[1] + column)
    store(spare, 0, splat(0.0))
    source = dense[row, column:]
    for place in range(len(source)):
        spare[place] = source[place]
    return load(spare, 0)


@compiled
def _pack(dense: np.ndarray, start: int, stop: int, column: int, tile: np.ndarray, spare: np.ndarray) -> None:
    for row in range(start, min(stop, len(dense))):
        store(tile, (row - start) * LANES, _part(dense, row, column, spare))


@compiled
def _multiply(first: int, last: int, entries: _Entries, dense: np.ndarray, out: np.ndarray) -> None:
    """`first` and `last` count through the rows of the first `LANES` columns of `out`, then of the next."""
    (block, bounds, offsets, _, values), (n_rows, width) = entries, out.shape
    tile, spare = _tile(block), _tile(1)
    for strip in range(first // n_rows, -(-last // n_rows)):
        column = strip * LANES
        for number in range(len(bounds) - 1):
            _pack(dense, number * block, (number + 1) * block, column, tile, spare)
            for row in range(max(first - strip * n_rows, 0), min(last - strip * n_rows, n_rows)):
                sums = _part(out, row, column, spare) if number else splat(0.0)
                for k in range(bounds[number, row], bounds[number + 1, row]):
                    sums = multiply_add(splat(values[k]), load(tile, offsets[k]), sums)
                if column + LANES <= width:
                    store(out, row * width + column, sums)
                else:
                    store(spare, 0, sums)
                    target = out[row, column:]
                    for place in range(len(target)):
                        target[place] = spare[place]


@compiled
def _sample(
    first: int, last: int, entries: _Entries, left: np.ndarray, right: np.ndarray, out: np.ndarray
) -> None:
    block, bounds, offsets, places, _ = entries
    tile, spare = _tile(block), _tile(1)
    for column in range(0, right.shape[1], LANES):
        for number in range(len(bounds) - 1):
            _pack(right, number * block, (number + 1) * block, column, tile, spare)
            for row in range(first, last):
                own = _part(left, row, column, spare)
                for k in range(bounds[number, row], bounds[number + 1, row]):
                    out[places[k]] += total(multiply_add(own, load(tile, offsets[k]), splat(-0.0)))


def _frozen(array: np.ndarray) -> np.ndarray:
    """A contiguous read-only view, so that Numba compiles each kernel once."""
    view = np.ascontiguousarray(array, np.float32).view()
    view.flags.writeable = False
    return view


def _entries(
    indptr: np.ndarray,
    indices: np.ndarray,
    n_columns: int,
    values: np.ndarray,
    order: np.ndarray,
    *,
    placed: bool,
) -> _Entries:
    n_rows, size = len(indptr) - 1, len(indices)
    blocks = max(1, min(-(-n_columns // _TILE_ROWS), size // max(_ENTRIES_A_VISIT * n_rows, 1)))
    entries = _Entries(
        -(-n_columns // blocks),
        np.empty((blocks + 1, n_rows), np.uint32),
        np.empty(size, np.uint32),
        np.empty(size if placed else 0, np.uint32),
        np.empty(0 if placed else size, np.float32),
    )
    over_rows(_select, indptr // 64, indptr, indices, _frozen(values), order, entries)
    return entries


def multiply(
    indptr: np.ndarray,
    indices: np.ndarray,
    values: np.ndarray,
    dense: np.ndarray,
    order: np.ndarray | None = None,
) -> np.ndarray:
    """The sparse matrix times `dense`. With an `order`, entry e holds `values[order[e]]`."""
    out, order = aligned((len(indptr) - 1, dense.shape[1])), _NONE if order is None else order
    if out.size:
        work = np.cumsum(np.append(0, np.tile(np.diff(indptr) + 4, -(-dense.shape[1] // LANES))))
        entries = _entries(indptr, indices, len(dense), values, order, placed=False)
        over_rows(_multiply, work, entries, _frozen(dense), out)
    return out


def sample(
    indptr: np.ndarray, indices: np.ndarray, left: np.ndarray, right: np.ndarray, wanted: np.ndarray = _NONE
) -> np.ndarray:
    """`left @ right.T` at the stored entries; 0 at those where `wanted` is 0."""
    out, entries = aligned((len(indices),)), _entries(indptr, indices, len(right), wanted, _NONE, placed=True)
    out[:] = 0
    over_rows(_sample, indptr, entries, _frozen(left), _frozen(right), out)
    return out
