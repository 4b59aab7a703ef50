"""The four problems in CVXPY: one file each, with a primal and a dual."""

from __future__ import annotations

from typing import Any

from svmopt.formulations import bias_optimized, hard_margin, norm_constrained, soft_margin
from svmopt.formulations.formulation import Formulation
from svmopt.problems import (
    BiasOptimized,
    HardMargin,
    NormConstrained,
    Problem,
    SoftMargin,
    as_problem,
)
from svmopt.support.validation import as_choice

__all__ = ["Formulation", "formulate"]

_STATEMENTS: dict[type, Any] = {
    HardMargin: hard_margin,
    SoftMargin: soft_margin,
    NormConstrained: norm_constrained,
    BiasOptimized: bias_optimized,
}


def formulate(problem: Problem, form: str = "primal") -> Formulation:
    """The problem's "primal" or "dual" as a CVXPY model, with named variables and constraints."""
    problem, form = as_problem(problem), as_choice(form, "form", ("primal", "dual"))
    statement = next(module for kind, module in _STATEMENTS.items() if isinstance(problem, kind))
    return statement.primal(problem) if form == "primal" else statement.dual(problem)
