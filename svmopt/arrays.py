"""Array types, and the few operations that must treat dense and sparse rows alike."""

from __future__ import annotations

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

Floats: TypeAlias = NDArray[np.float64]
Indices: TypeAlias = NDArray[np.intp]
Mask: TypeAlias = NDArray[np.bool_]
Rows: TypeAlias = Any  # a two-dimensional array of doubles, dense or CSR

# By the share of non-zero entries, the quickest product of two sets of rows is sparse by sparse,
# then sparse by dense, then dense by dense through BLAS.
ONE_SIDE_DENSE, BOTH_SIDES_DENSE = 0.03, 0.15


def dense(X: Rows) -> Floats:
    return X.toarray() if sparse.issparse(X) else X


def density(X: Rows) -> float:
    return X.nnz / (X.shape[0] * X.shape[1]) if sparse.issparse(X) and 0 not in X.shape else 1.0


def squared_norms(X: Rows) -> Floats:
    if sparse.issparse(X):
        return np.asarray(X.multiply(X).sum(axis=1)).ravel()
    return np.einsum("ij,ij->i", X, X)


def stack(blocks: list[Rows]) -> Rows:
    if any(sparse.issparse(block) for block in blocks):
        return sparse.vstack([sparse.csr_array(block) for block in blocks], format="csr")
    return np.vstack(blocks)


def used_columns(X: Rows) -> Indices:
    if sparse.issparse(X):
        return np.unique(X.indices).astype(np.intp)
    return np.flatnonzero(X.any(axis=0))


def take_columns(X: Rows, columns: Indices) -> Rows:
    """X[:, columns] for sorted columns that cover every entry, at no cost in the width of X."""
    if len(columns) == X.shape[1]:
        return X
    if not sparse.issparse(X):
        return np.ascontiguousarray(X[:, columns])
    indices = np.searchsorted(columns, X.indices).astype(X.indices.dtype)
    return sparse.csr_array((X.data, indices, X.indptr), shape=(X.shape[0], len(columns)))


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
    return np.clip(0.0, dense(X.min(axis=0)).ravel(), dense(X.max(axis=0)).ravel())


def subtract_corner(X: Rows, corner: Floats) -> Rows:
    """X − corner, where `corner` is non-zero only in columns that X fills."""
    if not corner.any():
        return X
    if not sparse.issparse(X):
        return X - corner
    return sparse.csr_array((X.data - corner[X.indices], X.indices, X.indptr), shape=X.shape)


def row_keys(X: Rows) -> list[bytes]:
    """One key a row. Two rows of the same matrix are equal exactly when their keys are."""
    if not sparse.issparse(X):
        return [row.tobytes() for row in X + 0.0]  # adding zero turns −0.0 into 0.0
    return [
        X.indices[start:end].tobytes() + X.data[start:end].tobytes()
        for start, end in zip(X.indptr[:-1].tolist(), X.indptr[1:].tolist(), strict=True)
    ]


def first_copies(X: Rows) -> Indices:
    """For each row, the index of the first row that equals it."""
    seen: dict[bytes, int] = {}
    return np.array([seen.setdefault(key, i) for i, key in enumerate(row_keys(X))], dtype=np.intp)
