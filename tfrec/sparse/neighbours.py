"""Parts of the Gram matrix G = X'X, each worked out from X when it is needed. G itself is never held."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from tfrec.sparse.compiled import kernel
from tfrec.sparse.gram import gram
from tfrec.sparse.threads import aligned, over_rows

_POPULAR_FROM = 1000  # users of an item
_HELD_FLOATS_AN_EVENT = 8


class _Csr(NamedTuple):
    """Unsigned indices spare Numba its check for negative ones."""

    starts: np.ndarray
    indices: np.ndarray
    values: np.ndarray

    @classmethod
    def of(cls, matrix: sparse.csr_array) -> _Csr:
        return cls(matrix.indptr.astype(np.uint32), matrix.indices.astype(np.uint32), matrix.data)


@kernel
def _strongest(
    first: int, last: int, by_item: _Csr, by_user: _Csr, gains: np.ndarray, found: np.ndarray, G: np.ndarray
) -> None:
    n_items, size = found.shape
    sums, touched = np.zeros(n_items, np.float32), np.empty(n_items + 1, np.uint32)
    is_touched = np.zeros(n_items, np.bool_)
    strengths, items = np.empty(size, np.float32), np.empty(size, np.int32)

    def replace_weakest(strength: float, item: int) -> None:
        """`strengths` and `items` are a heap."""
        place = 0
        for _ in range(size):
            child = 2 * place + 1
            if child + 1 < size and strengths[child + 1] < strengths[child]:
                child += 1
            if child >= size or strengths[child] >= strength:
                break
            strengths[place], items[place], place = strengths[child], items[child], child
        strengths[place], items[place] = strength, item

    for item in range(first, last):
        count = 0
        for entry in range(by_item.starts[item], by_item.starts[item + 1]):
            user, value = by_item.indices[entry], by_item.values[entry]
            for place in range(by_user.starts[user], by_user.starts[user + 1]):
                other = by_user.indices[place]
                touched[count] = other
                count += not is_touched[other]
                is_touched[other] = True
                sums[other] += value * by_user.values[place]
        sums[item], strengths[:], items[:] = 0, 0, -1
        for other in touched[:count]:
            strength = abs(sums[other]) * gains[other]
            if strength > strengths[0]:
                replace_weakest(strength, other)
        kept = np.sort(items[items >= 0])
        found[item, : len(kept)], G[item, : len(kept)] = kept, sums[kept]
        for other in touched[:count]:
            sums[other], is_touched[other] = 0, False


@kernel
def _blocks(
    first: int,
    last: int,
    groups: np.ndarray,
    by_item: _Csr,
    held_row: np.ndarray,
    held: np.ndarray,
    n_users: int,
    longest: int,
    out: np.ndarray,
) -> None:
    """Each user's entries within a group are chained, so a pair of items costs only the users it shares."""
    latest = np.zeros(n_users, np.uint32)  # each user's last link, numbered from 1
    before, columns = np.empty(longest + 1, np.uint32), np.empty(longest + 1, np.uint32)
    values, users = np.empty(longest + 1, np.float32), np.empty(longest + 1, np.uint32)
    for row in range(first, last):
        group, block, links = groups[row][groups[row] >= 0], out[row], np.uint32(0)
        block[:] = 0
        for place, item in enumerate(group):
            if held_row[item] >= 0:
                for column, other in enumerate(group):
                    block[max(place, column), min(place, column)] = held[held_row[item], other]
                continue
            sums = block[place]
            for entry in range(by_item.starts[item], by_item.starts[item + 1]):
                user, value, links = by_item.indices[entry], by_item.values[entry], np.uint32(links + 1)
                before[links], columns[links], values[links], users[links] = latest[user], place, value, user
                latest[user] = link = links
                while link:
                    sums[columns[link]] += value * values[link]
                    link = before[link]
        for used in range(1, np.int64(links) + 1):
            latest[users[used]] = 0


def largest(matrix: sparse.csr_array, size: int) -> tuple[np.ndarray, np.ndarray]:
    """The columns and values of each row's `size` largest entries off the diagonal, padded with -1 and 0."""
    n = matrix.shape[0]
    found, values = np.full((n, size), -1, np.int32), np.zeros((n, size), np.float32)
    identity = _Csr.of(sparse.eye_array(n, dtype=np.float32, format="csr"))
    over_rows(_strongest, matrix.indptr, identity, _Csr.of(matrix), np.ones(n, np.float32), found, values)
    return found, values


class GramParts:
    """`X` is users by items, in float32. Only the rows of G for its few most popular items are kept."""

    def __init__(self, X: sparse.csr_array) -> None:
        by_item = X.T.tocsr()
        self._by_user, self._by_item, self._n_users = _Csr.of(X), _Csr.of(by_item), X.shape[0]
        self._counts = np.diff(by_item.indptr)
        self._row_work = by_item.astype(bool) @ np.diff(X.indptr).astype(np.int64)
        self.diagonal = np.bincount(X.indices, X.data**2, X.shape[1]).astype(np.float32)

        most = min(_HELD_FLOATS_AN_EVENT * X.nnz // X.shape[1], X.shape[1] // 4)
        popular = np.argsort(-self._counts, kind="stable")[:most]
        popular = popular[self._counts[popular] >= _POPULAR_FROM]
        self._held = gram(by_item[popular].T.tocsr(), X)
        self._held_row = np.full(X.shape[1], -1, np.int32)
        self._held_row[popular] = np.arange(len(popular))

    def strongest(self, size: int, gains: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each item j, the `size` others i with the largest |G_ij| gains_i, and their G_ij.

        Both are [items, size]. An item that shares users with fewer has -1 and 0 in the places left over.
        """
        shape = len(self._counts), size
        found, G = np.full(shape, -1, np.int32), np.zeros(shape, np.float32)
        work = np.append(0, np.cumsum(self._row_work + 10 * size))
        over_rows(_strongest, work, self._by_item, self._by_user, gains.astype(np.float32), found, G)
        return found, G

    def blocks(self, groups: np.ndarray) -> np.ndarray:
        """[n, m, m]: the lower triangle of G among each of `groups` [n, m], which are padded with -1."""
        out = aligned((*groups.shape, groups.shape[1]))
        entries = np.where((groups >= 0) & (self._held_row[groups] < 0), self._counts[groups], 0)
        links = entries.sum(1)
        work = np.append(0, np.cumsum(links + 10 * groups.shape[1]))
        arguments = self._by_item, self._held_row, self._held, self._n_users, int(links.max()), out
        over_rows(_blocks, work, np.ascontiguousarray(groups), *arguments)
        return out
