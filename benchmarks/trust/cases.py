"""Every two-class set of a folder that is small enough, in twenty settings each."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

import svmopt as so
from svmopt.support import arrays

MOST_ROWS = 4000
COSTS = (1e-3, 1.0, 1e3, 1e6, math.inf)


@dataclass(frozen=True)
class Case:
    name: str
    X: Any = field(repr=False)
    y: Any = field(repr=False)
    gamma: float | None  # None for the linear kernel
    C: float

    def problem(self, *, penalised_intercept: bool = False) -> Any:
        X, options = self.X, {"kernel": so.Linear() if self.gamma is None else so.RBF(self.gamma)}
        if penalised_intercept:
            X, options = sparse.hstack([sparse.csr_array(X), np.ones((len(self.y), 1))]), {}
            options["fit_bias"] = False
        if math.isinf(self.C):
            return so.HardMargin(X, self.y, **options)
        return so.SoftMargin(X, self.y, C=self.C, **options)


def cases(folder: Path) -> Iterator[Case]:
    for name, raw, y in small_sets(folder):
        for (scaling, X), kernel, C in product(
            {"raw": raw, "scaled": scaled(raw)}.items(), ("linear", "RBF"), COSTS
        ):
            gamma = None if kernel == "linear" else 1 / (X.shape[1] * _variance(X))
            setting = "hard" if math.isinf(C) else f"C = {C:g}"
            yield Case(f"{name}, {scaling}, {kernel}, {setting}", X, y, gamma, C)


def small_sets(folder: Path, names: list[str] | None = None) -> Iterator[tuple[str, Any, Any]]:
    for path in sorted([*folder.glob("*.bz2"), *folder.glob("csv/*.csv")]):
        if names is not None and path.stem not in names:
            continue
        if path.suffix == ".bz2":
            X, y = so.read(path)
        else:
            table = np.genfromtxt(path, delimiter=",")  # text becomes NaN, and rules the set out
            X, y = table[:, :-1], table[:, -1]
        numeric = np.isfinite(y).all() and np.isfinite(X.sum())
        if numeric and len(y) <= MOST_ROWS and len(np.unique(y)) == 2:
            X = X if arrays.density(X) < arrays.ONE_SIDE_DENSE else arrays.dense(X)
            yield path.stem, X, np.where(y == y.max(), 1, -1)


def scaled(X: Any) -> Any:
    """Each column onto [−1, 1]. Sparse rows are only divided, so that they stay sparse."""
    from sklearn.preprocessing import maxabs_scale, minmax_scale

    return maxabs_scale(X) if sparse.issparse(X) else minmax_scale(X, (-1, 1))


def _variance(X: Any) -> float:
    return float((X * X).mean() - X.mean() ** 2 if sparse.issparse(X) else X.var())
