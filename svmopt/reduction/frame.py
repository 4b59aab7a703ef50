"""The coordinates in which centres move: gamma is 1, and columns that nothing uses are gone."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from svmopt import arrays
from svmopt.arrays import Floats, Rows
from svmopt.compiled_rbf import TALLEST_IN_SINGLE
from svmopt.kernels import RBF, Polynomial

# A centre is dense, so on wide sparse rows it may use only the columns that matter most.
MOST_COLUMNS = 4096


@dataclass(frozen=True)
class Points:
    """Rows in a Frame. `heights` are their squared norms, with the columns that it leaves out."""

    X: Rows
    heights: Floats

    def __len__(self) -> int:
        return len(self.heights)

    def __getitem__(self, rows: Any) -> Points:
        return Points(self.X[rows], self.heights[rows])


class Frame:
    def __init__(self, kernel: RBF | Polynomial, X: Rows, importance: Floats) -> None:
        """`importance` has one entry a column of X."""
        self.kernel, self.width, self.scale = kernel, X.shape[1], math.sqrt(kernel.gamma)
        self.sparse = sparse.issparse(X)
        self.columns = np.flatnonzero(importance)
        if self.sparse and len(self.columns) > MOST_COLUMNS:
            self.columns = np.sort(np.argsort(-importance, kind="stable")[:MOST_COLUMNS])
        self.origin = np.zeros(len(self.columns))
        if isinstance(kernel, RBF) and not self.sparse:
            self.origin = X.mean(axis=0)[self.columns]
        self.dtype: Any = np.float64
        if isinstance(kernel, RBF) and self.points(X).heights.max() <= TALLEST_IN_SINGLE:
            self.dtype = np.float32

    def points(self, X: Rows) -> Points:
        if self.sparse:
            kept = (self.scale * X[:, self.columns]).astype(self.dtype)
            return Points(kept, (self.kernel.gamma * arrays.squared_norms(X)).astype(self.dtype))
        kept = (self.scale * (X.take(self.columns, axis=1) - self.origin)).astype(self.dtype)
        return Points(kept, arrays.squared_norms(kept))

    def rows(self, centers: Floats) -> Rows:
        """Centres, back in the teacher's coordinates."""
        return spread(centers.astype(float) / self.scale + self.origin, self.columns, self.width)


def spread(X: Rows, columns: Any, width: int) -> Rows:
    """The sparse rows of this width that have X in these columns."""
    X = sparse.csr_array(X)
    return sparse.csr_array((X.data, columns[X.indices], X.indptr), (X.shape[0], width))
