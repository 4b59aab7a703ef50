"""Solve each rewriting of the widest margin on real rows, and see that they agree."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from types import MappingProxyType
from typing import Any

import cvxpy as cp
import numpy as np

from svmopt.errors import SolverFailed
from svmopt.formulations.solvers import run_solver, solvers_for
from svmopt.models.model import Model
from svmopt.problems import HardMargin
from svmopt.support import arrays
from svmopt.support.arrays import Floats
from svmopt.support.typesetting import Mathematics, PrintsAsMathematics, number, under, verbatim
from svmopt.theory.geometry import margin
from svmopt.theory.rewritings import REWRITINGS, Rewriting
from svmopt.theory.separable import widest_margin

BISECTION_WIDTH = 1e-9
MOST_BISECTIONS = 100
AGREEMENT = 1e-6  # how near each form's margin must come to the exact one


@dataclass(frozen=True, eq=False, repr=False)
class Form(PrintsAsMathematics):
    """One step of the derivation, and its solution.

    `cvxpy` is the form as it stands, and `change` says how it came from the last. `values` holds
    its own variables at the optimum, and `objective` and `max_violation` are measured there.
    """

    equations: tuple[int, ...]
    change: str
    cvxpy: Any
    why_not: str | None
    values: Mapping[str, Floats]
    objective: float
    max_violation: float
    model: Model
    margin: float
    _rewriting: Rewriting

    @property
    def convex(self) -> bool:
        """Whether CVXPY accepts it. If not, `why_not` says why, and bisection solved it."""
        return bool(self.cvxpy.is_dcp())

    @property
    def name(self) -> str:
        return f"({self.equations[0]})-({self.equations[-1]})"

    @property
    def statement(self) -> Mathematics:
        written, maximise = self._rewriting, isinstance(self.cvxpy.objective, cp.Maximize)
        unknowns = ", ".join(sorted(self.values, key=lambda name: name != written.weights.name()))
        head = ("maximise" if maximise else "minimise", written.objective, f"over {unknowns}")
        constraints = [(line, "") for line in (*written.constraints, written.assumes) if line]
        how = "directly" if self.convex else "by bisection"
        lines = [
            head,
            *under("subject to", list(constraints)),
            ("convex", verbatim("Yes." if self.convex else f"No. {self.why_not}"), ""),
            ("optimum", number(self.objective) + f", found {how}", ""),
            ("margin", number(self.margin), ""),
        ]
        return Mathematics(f"{self.name}  {self.change}", lines)

    def __repr__(self) -> str:
        return repr(self.statement)


def derivation(X: Any, y: Any) -> tuple[Form, ...]:
    """The notes' steps from (5) to (21), each solved afresh on these rows. There is no bias.

    Parameters
    ----------
    X, y : array
        Rows and labels that a plane through the origin separates.

    Returns
    -------
    tuple of Form
        Each prints its mathematics, and has a `model`, a `margin` and whether it is `convex`.

    Examples
    --------
    >>> import svmopt as so
    >>> from svmopt import theory
    >>> last = theory.derivation([[-2, 0], [2, 1], [2, -1]], [-1, 1, 1])[-1]
    >>> last.name, last.convex, round(last.margin, 4)
    ('(19)-(21)', True, 2.0)
    """
    problem = HardMargin(X, y, fit_bias=False)
    exact = float(2 * widest_margin(problem).upper) ** -0.5
    forms = []
    for rewrite in REWRITINGS:
        forms.append(form := _solved(rewrite(problem.X, problem.y), problem))
        if not math.isclose(form.margin, exact, rel_tol=AGREEMENT):
            raise _failure(f"{form.name} reached a margin of {form.margin:.9g}, not {exact:.9g}")
    return tuple(forms)


def _solved(written: Rewriting, problem: HardMargin) -> Form:
    program = written.program
    if program.is_dcp():
        _solve(program)
    else:
        # No boundary through the origin is further from a row than the origin is.
        _bisect(written, math.sqrt(arrays.squared_norms(problem.X).min()))
    values = {variable.name(): np.array(variable.value) for variable in program.variables()}
    model = Model.linear(written.weights.value, 0.0, problem.classes)
    labels = np.array(problem.classes)[(problem.y > 0).astype(int)]
    return Form(
        written.equations,
        written.change,
        program,
        written.why_not,
        MappingProxyType(values),
        float(program.objective.value),
        max(float(np.max(constraint.violation())) for constraint in program.constraints),
        model,
        margin(model, problem.X, labels),
        written,
    )


def _bisect(written: Rewriting, high: float) -> None:
    """Leave the variables at the highest level that they can reach.

    Asking for the most room, and not just whether there is any, keeps every solve feasible.
    """
    assert written.at_least is not None
    level, low = cp.Parameter(nonneg=True), 0.0
    room, constraints = written.at_least(level)
    test = cp.Problem(cp.Maximize(cp.min(room)), constraints)
    for _ in range(MOST_BISECTIONS):
        if high - low <= BISECTION_WIDTH * high:
            break
        level.value = middle = (low + high) / 2
        low, high = (middle, high) if _solve(test) >= 0 else (low, middle)
    level.value = low
    _solve(test)


def _solve(program: Any) -> float:
    for solver in solvers_for(None, cone=True):
        if (outcome := run_solver(program, solver)).converged:
            return float(program.value)
    raise _failure(f"{solver} says {outcome.status}")


def _failure(what: str) -> SolverFailed:
    return SolverFailed(
        f"The derivation failed: {what}. It solves each form as written, so scale X to about 1."
    )
