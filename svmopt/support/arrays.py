"""Array types, and the few operations that must treat dense and sparse rows alike."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from svmopt.support.threads import mapped, tiles

Floats: TypeAlias = NDArray[np.float64]
Indices: TypeAlias = NDArray[np.intp]
Mask: TypeAlias = NDArray[np.bool_]
Hashes: TypeAlias = NDArray[np.uint64]
Rows: TypeAlias = Any  # a two-dimensional array of doubles, dense or CSR

# By the share of non-zero entries, the quickest product of two sets of rows is sparse by sparse,
# then sparse by dense, then dense by dense through BLAS.
ONE_SIDE_DENSE, BOTH_SIDES_DENSE = 0.03, 0.15

WIDE = 2**12  # columns, beyond which weights that are mostly 0 are held sparsely

# A pass over dense rows goes in blocks that stay in the cache, on all cores if there are many.
BLOCK_ENTRIES, MANY_ENTRIES = 2**17, 2**21
FIRST_ROWS = 64  # which in most dense data use every column


def in_blocks(work: Callable[[slice], Any], X: Floats) -> list[Any]:
    """What `work` gives for each block of the rows of a dense X, in order."""
    if X.size <= BLOCK_ENTRIES:
        return [work(slice(None))]
    parts = tiles(len(X), BLOCK_ENTRIES * len(X) // X.size + 1)
    return mapped(work, parts, X.size > MANY_ENTRIES)


def converted(X: Any, dtype: Any) -> Any:
    """A dense copy in C order. Its cost is in first touching its memory, so threads help."""
    if X.size <= MANY_ENTRIES:
        return np.array(X, dtype=dtype, order="C")
    result = np.empty(X.shape, dtype)
    in_blocks(lambda part: np.copyto(result[part], X[part], "unsafe"), X)
    return result


def dense(X: Rows) -> Floats:
    return X.toarray() if sparse.issparse(X) else X


def compressed(X: Rows) -> Rows:
    """X as CSR. SciPy's own conversion takes several times as long."""
    if sparse.issparse(X):
        return X

    def entries(part: slice) -> tuple[Floats, Any, Any]:
        filled = np.flatnonzero((block := X[part].ravel()) != 0)
        rows, columns = np.divmod(filled, X.shape[1])
        return block[filled], columns.astype(np.int32), np.bincount(rows, minlength=len(X[part]))

    data, columns, counts = map(np.concatenate, zip(*in_blocks(entries, X), strict=True))
    starts = np.append(0, np.cumsum(counts)).astype(np.int32 if len(data) < 2**31 else np.int64)
    return sparse.csr_array((data, columns, starts), shape=X.shape)


def entries_by_row(X: Rows) -> Iterator[list[tuple[int, Any]]]:
    """The column and the value of each entry that is not 0. A sparse X must be canonical."""
    if sparse.issparse(X):
        parts = ((X.indices[a:b], X.data[a:b]) for a, b in pairwise(X.indptr))
    else:
        parts = ((np.flatnonzero(row), row[row != 0]) for row in X)
    return (list(zip(at.tolist(), values.tolist(), strict=True)) for at, values in parts)


def non_zeros(X: Rows) -> int:
    return int(
        X.nnz if sparse.issparse(X) else sum(in_blocks(lambda part: np.count_nonzero(X[part]), X))
    )


def density(X: Rows) -> float:
    return X.nnz / (X.shape[0] * X.shape[1]) if sparse.issparse(X) and 0 not in X.shape else 1.0


def squared(X: Rows) -> Rows:
    """Entry by entry. A sparse X must be canonical."""
    return type(X)((X.data**2, X.indices, X.indptr), X.shape) if sparse.issparse(X) else X**2


def squared_norms(X: Rows) -> Floats:
    if sparse.issparse(X):  # all in one column, so that the width of X costs nothing
        squares = X.data**2, np.zeros(len(X.data), X.indices.dtype), X.indptr
        return sparse.csr_array(squares, (X.shape[0], 1)) @ np.ones(1)
    return np.concatenate(in_blocks(lambda part: np.einsum("ij,ij->i", X[part], X[part]), X))


def stack(blocks: list[Rows]) -> Rows:
    if any(sparse.issparse(block) for block in blocks):
        return sparse.vstack([sparse.csr_array(block) for block in blocks], format="csr")
    return np.vstack(blocks)


def take_rows(X: Rows, rows: Indices) -> Rows:
    """X[rows], which for a few dense rows would take several times as long."""
    if not isinstance(X, np.ndarray):
        return X[rows]
    if X.ndim != 2 or len(rows) * X.shape[1] <= MANY_ENTRIES:
        return X.take(rows, axis=0)
    taken = np.empty((len(rows), X.shape[1]), X.dtype)  # threads share the first touch of it
    in_blocks(lambda part: np.copyto(taken[part], X[rows[part]]), taken)
    return taken


def used_columns(X: Rows) -> Indices:
    if sparse.issparse(X):
        if X.shape[1] > 10 * X.nnz:
            return np.unique(X.indices).astype(np.intp)
        used = np.zeros(X.shape[1], dtype=bool)
        for start in range(0, X.nnz, 2**15):  # NumPy is quickest with indices of its own type
            used[X.indices[start : start + 2**15].astype(np.intp)] = True
        return np.flatnonzero(used)
    if X[:FIRST_ROWS].any(axis=0).all():
        return np.arange(X.shape[1])
    return np.flatnonzero(np.any(in_blocks(lambda part: X[part].any(axis=0), X), axis=0))


def take_columns(X: Rows, columns: Indices) -> Rows:
    """X[:, columns] for sorted columns that cover every entry, at no cost in the width of X."""
    if len(columns) == X.shape[1]:
        return X
    if not sparse.issparse(X):
        return X.take(columns, axis=1)
    if X.shape[1] > 10 * X.nnz:
        indices = np.searchsorted(columns, X.indices).astype(X.indices.dtype)
    else:
        places = np.zeros(X.shape[1], dtype=X.indices.dtype)
        places[columns] = np.arange(len(columns))
        indices = places[X.indices]
    return sparse.csr_array((X.data, indices, X.indptr), shape=(X.shape[0], len(columns)))


def narrowed(X: Rows) -> tuple[Rows, Indices | None]:
    """X without its empty columns, and the columns kept, if it has fewer entries than columns."""
    if not (sparse.issparse(X) and X.shape[1] > X.nnz):
        return X, None
    columns = used_columns(X)
    return take_columns(X, columns), columns


def is_mostly_empty(W: Rows) -> bool:
    """Whether rows of weights are so wide, and have so many zeros, that CSR is the better form."""
    return W.shape[1] > WIDE and 2 * non_zeros(W) < math.prod(W.shape)


def one_row(values: Floats, columns: Indices, width: int) -> Rows:
    """As CSR, with `values` in the sorted `columns`."""
    index = np.int32 if width < 2**31 else np.int64
    ends = np.array([0, len(values)], index)
    return sparse.csr_array((values, columns.astype(index), ends), shape=(1, width))


def entries_at(row: Rows, columns: Indices | None) -> Floats:
    """Of a matrix of one row: the entries in the sorted `columns`, or in all. CSR is canonical."""
    if columns is None or not sparse.issparse(row):
        return dense(row)[0, slice(None) if columns is None else columns]
    entries = np.zeros(len(columns))
    if len(columns) < row.nnz:  # search for the fewer among the more
        at = np.searchsorted(row.indices[:-1], columns.astype(row.indices.dtype))
        found = row.indices[at] == columns
        entries[found] = row.data[at[found]]
    elif row.nnz:
        at = np.searchsorted(columns[:-1], row.indices)
        found = columns[at] == row.indices
        entries[at[found]] = row.data[found]
    return entries


def row_by_row(X: Rows, rows: Iterable[Rows]) -> Floats:
    """X times each one-row matrix, as columns, at no cost in the width of a sparse X."""
    X, columns = narrowed(X)
    return np.column_stack([X @ entries_at(row, columns) for row in rows])


def stored(X: Rows) -> Floats:
    """Entries among which are all that are not 0."""
    return X.data if sparse.issparse(X) else X.ravel()


def without_large_columns(X: Rows, limit: float, most: int) -> tuple[Rows, Floats | None]:
    """X's other columns, and those that pass `limit`, dense; unless these are none or over `most`.

    A dense column is measured from its middle, and a sparse one from 0.
    """
    if sparse.issparse(X):
        large = np.unique(X.indices[np.abs(X.data) > limit])
    elif math.sqrt(squared_norms(X).max(initial=0.0)) <= limit:  # which is quicker to see
        return X, None
    else:
        large = np.flatnonzero(X.max(axis=0) / 2 - X.min(axis=0) / 2 > limit)
    if not 0 < len(large) <= most:
        return X, None
    if not sparse.issparse(X):
        return np.delete(X, large, axis=1), X.take(large, axis=1)
    rest, apart, moved = X.copy(), X.copy(), np.isin(X.indices, large)
    rest.data[moved], apart.data[~moved] = 0.0, 0.0
    rest.eliminate_zeros()
    apart.eliminate_zeros()
    return rest, take_columns(apart, large).toarray()


def widen(X: Rows, width: int) -> Rows:
    """X with columns of zeros added on the right."""
    if X.shape[1] == width:
        return X
    X = sparse.csr_array(X)
    return sparse.csr_array((X.data, X.indices, X.indptr), shape=(X.shape[0], width))


def nearest_corner(X: Rows) -> Floats:
    """The point of the rows' bounding box that is nearest the origin.

    Subtracting it brings far-off data home. A column that holds a zero stays where it is, so
    sparse rows stay sparse.
    """
    if sparse.issparse(X) and np.bincount(X.indices).max(initial=0) < X.shape[0]:
        return np.zeros(X.shape[1])
    return np.clip(0.0, dense(X.min(axis=0)).ravel(), dense(X.max(axis=0)).ravel())


def subtract_corner(X: Rows, corner: Floats) -> Rows:
    """X − corner, where `corner` is non-zero only in columns that X fills."""
    if not corner.any():
        return X
    if not sparse.issparse(X):
        return X - corner
    return sparse.csr_array((X.data - corner[X.indices], X.indices, X.indptr), shape=X.shape)


def are_equal(A: Rows, B: Rows) -> bool:
    if A.shape != B.shape or sparse.issparse(A) != sparse.issparse(B):
        return False
    if sparse.issparse(A):
        parts = ("indptr", "indices", "data")
        return all(np.array_equal(getattr(A, part), getattr(B, part)) for part in parts)
    return A is B or np.array_equal(A, B)


def first_copies(X: Rows, hashes: Hashes | None = None) -> Indices:
    """For each row, the index of the first row that equals it. X's `hashes` may be known."""
    hashes = hashes_of(X) if hashes is None else hashes
    _, first, at = np.unique(hashes, return_index=True, return_inverse=True)
    first = first[at]
    later = np.flatnonzero(first != np.arange(len(first)))
    unlike = _unequal(X[later], X, first[later])
    if unlike.any():  # unequal rows with one hash can only equal each other
        first[later[unlike]] = later[unlike][first_copies(X[later[unlike]])]
    return first


def find_rows(rows: Rows, X: Rows, hashes: Hashes | None = None) -> Indices:
    """For each of `rows`, the index of an equal row of X, or −1. It may, rarely, miss one."""
    if sparse.issparse(rows) != sparse.issparse(X) or not X.shape[0]:
        return np.full(rows.shape[0], -1)
    hashes = hashes_of(X) if hashes is None else hashes
    order = np.argsort(hashes)
    at = order[np.searchsorted(hashes[order[:-1]], hashes_of(rows))]
    return np.where(_unequal(rows, X, at), -1, at)


def _unequal(rows: Rows, X: Rows, at: Indices) -> Mask:
    """Which of `rows` differ from those of X[at]."""
    if sparse.issparse(rows):
        return np.asarray((rows != X[at]).sum(axis=1)).ravel() > 0
    return np.concatenate(in_blocks(lambda part: (rows[part] != X[at[part]]).any(axis=1), rows))


def hashes_of(X: Rows) -> Hashes:
    """A random linear form in the entries' bits. Integer sums do not depend on their order."""
    if sparse.issparse(X):
        bits = X.data.view(np.uint64)
        terms = (bits ^ bits >> np.uint64(32)) * _scrambled(X.indices)
        return np.diff(np.append(np.uint64(0), np.cumsum(terms))[X.indptr])
    factors = _scrambled(np.arange(2 * X.shape[1]))

    def of_block(part: slice) -> Any:
        halves = np.add(X[part], 0.0, order="C").view(np.uint32)  # adding zero turns −0.0 into 0.0
        return np.einsum("ij,j->i", halves, factors)

    return np.concatenate(in_blocks(of_block, X))


def _scrambled(places: Any) -> Hashes:
    bits = places.astype(np.uint64) + np.uint64(1)
    for _ in range(2):
        bits *= np.uint64(0x9E3779B97F4A7C15)
        bits ^= bits >> np.uint64(29)
    return bits | np.uint64(1)
