"""Make one problem from another. Each function raises InvalidProblem if the result is none."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse

from svmopt.kernels import Linear, Precomputed
from svmopt.models.model import Model
from svmopt.problems import Problem, SoftMargin, SparseProblem
from svmopt.support.arrays import Floats, Indices, dense


def arguments(problem: Problem) -> dict[str, Any]:
    """What its class would make this problem from, with the labels as ±1."""
    data = {"X": problem.X, "y": problem.y.astype(int)}
    if isinstance(problem, SparseProblem):
        radius = None if problem.radius == problem.teacher_norm else problem.radius
        return data | {"teacher": remodelled(problem.teacher), "radius": radius}
    names = ["kernel", "fit_bias", "penalty"]
    if isinstance(problem, SoftMargin):
        names = ["C", *names, "loss", "sample_weight"]
    return data | {name: getattr(problem, name) for name in names}


def edited(problem: Problem, **changes: Any) -> Problem:
    """Sparse rows stay sparse."""
    if "X" in changes and sparse.issparse(problem.X):
        changes["X"] = sparse.csr_array(changes["X"])
    return type(problem)(**arguments(problem) | changes)


def densified(problem: Problem) -> Problem:
    changes: dict[str, Any] = {"X": dense(problem.X)}
    return type(problem)(**arguments(problem) | changes)


def remodelled(model: Model, **changes: Any) -> Model:
    parts = {name: getattr(model, name) for name in ("kernel", "centers", "coef", "bias")}
    if isinstance(model.kernel, Linear):
        parts |= {"centers": model.w[None, :], "coef": np.ones(1)}
    return Model(**parts | changes)


def with_rows(problem: Problem, rows: Indices, **changes: Any) -> Problem:
    """With a precomputed kernel, a teacher loses the centres whose rows are left out."""
    X = dense(problem.X)[rows]
    if isinstance(problem, SoftMargin) and problem.sample_weight is not None:
        changes.setdefault("sample_weight", problem.sample_weight[rows])
    if isinstance(problem.kernel, Precomputed):
        X = X[:, rows]
        if isinstance(problem, SparseProblem):
            teacher = problem.teacher
            kept, centers = np.nonzero(teacher.centers[:, None] == rows)
            changes["teacher"] = remodelled(teacher, centers=centers, coef=teacher.coef[kept])
    return edited(problem, X=X, y=problem.y[rows].astype(int), **changes)


def with_features(problem: Problem, change: Callable[[Floats], Floats], **changes: Any) -> Problem:
    """Apply a linear `change` to the rows, and to a teacher's centres."""
    if isinstance(problem, SparseProblem):
        teacher = remodelled(problem.teacher)
        changes["teacher"] = remodelled(teacher, centers=change(dense(teacher.centers)))
    return edited(problem, X=change(dense(problem.X)), **changes)
