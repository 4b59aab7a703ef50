"""The unknowns of a primal and of a dual, the same for every kernel.

With the linear kernel Φ is X. With any other, Φ is a factor of the Gram matrix, K = ΦΦᵀ, which
gives the feature space finite coordinates. So every formulation is written once, in terms of w.
"""

from __future__ import annotations

from typing import Any

import cvxpy as cp
import numpy as np

from svmopt.errors import InvalidProblem
from svmopt.formulations.formulation import Formulation
from svmopt.formulations.stoppable import factoring_seconds, stoppable
from svmopt.kernels import Kernel
from svmopt.kernels.factor import coefficients, gram_factor
from svmopt.kernels.gram import Gram
from svmopt.models.model import Model, on_rows
from svmopt.problems import Problem, form_of
from svmopt.support.arrays import Floats, Indices, Rows

MOST_KERNEL_ROWS = 10_000


def _factor(kernel: Kernel, X: Rows) -> tuple[Floats, Indices]:
    everyone = np.arange(X.shape[0])
    return gram_factor(Gram(kernel, X).block(everyone, everyone), rounded=kernel.is_precomputed)


class _Unknowns:
    def __init__(self, problem: Problem) -> None:
        self.form = form_of(problem)
        if self.form.is_unconfined:
            raise InvalidProblem(
                "With radius=inf there is no ball to write down. Give a finite radius, or call "
                "sparsify, which needs none."
            )
        self.problem, self.linear = problem, problem.kernel.is_linear
        self.features = problem.X
        if not self.linear:
            if len(problem.y) > MOST_KERNEL_ROWS:
                raise InvalidProblem(
                    f"A kernel formulation holds the whole Gram matrix, so it takes at most "
                    f"{MOST_KERNEL_ROWS:,} rows, not {len(problem.y):,}. Use solve(problem)."
                )
            seconds = factoring_seconds(len(problem.y), rounded=problem.kernel.is_precomputed)
            self.features, self.pivots = stoppable(seconds, _factor, problem.kernel, problem.X)

    def _model(self, w_or_coef: Floats, bias: float) -> Model:
        problem = self.problem
        if self.linear:
            return Model.linear(w_or_coef, bias, problem.classes)
        return on_rows(problem.kernel, problem.X, w_or_coef, bias, problem.classes)


class Separator(_Unknowns):
    """g(x) = ⟨w, Φ(x)⟩ + b, its `scores` g(x_i), and its `margins` z_i = y_i g(x_i).

    With a kernel the variable to constrain is `coef`, where w = Σ coef_i Φ_i.
    """

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        self.w = cp.Variable(self.features.shape[1], name="w")
        self.named = self.w if self.linear else cp.Variable(len(problem.y), name="coef")
        self.b = cp.Variable(name="b") if problem.fit_bias else cp.Constant(self.form.fixed_bias)
        self.scores = self.features @ self.w + self.b
        self.margins = cp.multiply(problem.y, self.scores)

    def formulation(self, objective: Any, constraints: dict[str, Any], *slack: Any) -> Formulation:
        variables = [self.named, *self.b.variables(), *slack]
        if not self.linear:
            constraints = constraints | {"expansion": self.features.T @ self.named == self.w}

        def read() -> tuple[Model, Floats]:
            alpha, given = np.zeros(len(self.form.row)), np.ravel(constraints["margin"].dual_value)
            # The constraint "margin" covers every piece, or only those that count.
            alpha[slice(None) if len(given) == len(alpha) else self.form.counts] = given
            return self._model(self.named.value, float(self.b.value)), self.form.by_row(alpha)

        return Formulation.of(self.problem, "primal", objective, variables, constraints, read)


class Multipliers(_Unknowns):
    """One of `weights` (α or p) for each row, and v = Σ weights_i y_i Φ_i.

    The dual of the dual is the primal, so w and b are read off the constraints' own multipliers.
    """

    def __init__(self, problem: Problem, name: str) -> None:
        super().__init__(problem)
        self.weights = cp.Variable(len(problem.y), name=name)
        self.v = cp.Variable(self.features.shape[1], name="v")

    def formulation(self, objective: Any, constraints: dict[str, Any]) -> Formulation:
        problem, dropped = self.problem, ~self.form.counts
        expansion = self.features.T @ cp.multiply(problem.y, self.weights) == self.v
        constraints = constraints | {"expansion": expansion}
        if dropped.any():  # rows of weight 0, or outside A
            constraints["dropped"] = self.weights[dropped] == 0

        def read() -> tuple[Model, Floats]:
            w, dual = np.ravel(expansion.dual_value), self.weights.value
            balance = constraints.get("balance")
            bias = self.form.fixed_bias if balance is None else float(balance.dual_value)
            if self.linear:
                return self._model(w, bias), dual
            coef = dual * problem.y
            if self.form.penalty.degree != 2:  # under ½‖w‖², w is v itself
                coef = coefficients(self.features, self.pivots, w, like=coef)
            return self._model(coef, bias), dual

        return Formulation.of(problem, "dual", objective, [self.weights], constraints, read)
