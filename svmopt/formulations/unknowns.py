"""The unknowns of a primal and of a dual, the same for every kernel.

With the linear kernel Φ is X. With any other, Φ is a factor of the Gram matrix, K = ΦΦᵀ, which
gives the feature space finite coordinates. So every formulation is written once, in terms of w.
"""

from __future__ import annotations

import math
from typing import Any

import cvxpy as cp
import numpy as np

from svmopt.errors import InvalidProblem
from svmopt.formulations.formulation import Formulation
from svmopt.kernels import Linear, Precomputed
from svmopt.kernels.factor import coefficients, gram_factor
from svmopt.kernels.gram import Gram
from svmopt.models.model import Model, on_rows
from svmopt.problems import MarginProblem, Problem, SparseProblem, fixed_bias, relevant_rows
from svmopt.support.arrays import Floats

MOST_KERNEL_ROWS = 10_000


class _Unknowns:
    def __init__(self, problem: Problem) -> None:
        if isinstance(problem, SparseProblem) and math.isinf(problem.radius):
            raise InvalidProblem(
                "With radius=inf there is no ball to write down. Give a finite radius, or call "
                "sparsify, which needs none."
            )
        self.problem, self.linear = problem, isinstance(problem.kernel, Linear)
        self.features = problem.X
        if not self.linear:
            if len(problem.y) > MOST_KERNEL_ROWS:
                raise InvalidProblem(
                    f"A kernel formulation holds the whole Gram matrix, so it takes at most "
                    f"{MOST_KERNEL_ROWS:,} rows, not {len(problem.y):,}. Use solve(problem)."
                )
            everyone = np.arange(len(problem.y))
            K = Gram(problem.kernel, problem.X).block(everyone, everyone)
            rounded = isinstance(problem.kernel, Precomputed)
            self.features, self.pivots = gram_factor(K, rounded=rounded)

    def _model(self, w_or_coef: Floats, bias: float) -> Model:
        problem = self.problem
        if self.linear:
            return Model.linear(w_or_coef, bias, problem.classes)
        return on_rows(problem.kernel, problem.X, w_or_coef, bias, problem.classes)


class Separator(_Unknowns):
    """g(x) = ⟨w, Φ(x)⟩ + b, and its `margins` z_i = y_i g(x_i).

    With a kernel the variable to constrain is `coef`, where w = Σ coef_i Φ_i.
    """

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        self.w = cp.Variable(self.features.shape[1], name="w")
        self.named = self.w if self.linear else cp.Variable(len(problem.y), name="coef")
        self.b = cp.Variable(name="b") if problem.fit_bias else cp.Constant(fixed_bias(problem))
        self.margins = cp.multiply(problem.y, self.features @ self.w + self.b)

    def formulation(self, objective: Any, constraints: dict[str, Any], *slack: Any) -> Formulation:
        variables = [self.named, *self.b.variables(), *slack]
        if not self.linear:
            constraints = constraints | {"expansion": self.features.T @ self.named == self.w}

        def read() -> tuple[Model, Floats]:
            dual = np.zeros(len(self.problem.y))
            rows = self.problem.active if isinstance(self.problem, SparseProblem) else slice(None)
            dual[rows] = constraints["margin"].dual_value
            return self._model(self.named.value, float(self.b.value)), dual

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
        problem, dropped = self.problem, ~relevant_rows(self.problem)
        expansion = self.features.T @ cp.multiply(problem.y, self.weights) == self.v
        constraints = constraints | {"expansion": expansion}
        if dropped.any():  # rows of weight 0, or outside A
            constraints["dropped"] = self.weights[dropped] == 0

        def read() -> tuple[Model, Floats]:
            w, dual = np.ravel(expansion.dual_value), self.weights.value
            balance = constraints.get("balance")
            bias = fixed_bias(problem) if balance is None else float(balance.dual_value)
            if self.linear:
                return self._model(w, bias), dual
            coef = dual * problem.y
            if not (isinstance(problem, MarginProblem) and problem.penalty == "squared"):
                coef = coefficients(self.features, self.pivots, w, like=coef)
            return self._model(coef, bias), dual

        return Formulation.of(problem, "dual", objective, [self.weights], constraints, read)
