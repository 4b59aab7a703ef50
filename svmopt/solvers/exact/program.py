"""The dual of all four problems, in fractions.

    minimise   ½‖v(α)‖² + ½ Σ ridge_i α_i² − stretch · Σ gain_i α_i
    subject to 0 ≤ α ≤ ceiling, and Σ sign_i α_i = total_k over each group k of rows

The model is w = v(α)/stretch. The squared penalty has stretch 1. For the others, it is the stretch
at which ‖v‖ = 1, or ‖w‖ = R; no constraint depends on it, so α stays feasible as it is sought.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

from flint import fmpq

from svmopt.kernels.rational import exact
from svmopt.problems import Problem, SoftMargin, SparseProblem, fixed_bias

Numbers = list[Any]  # of FLINT's fractions


@dataclass(frozen=True)
class Program:
    gain: Numbers
    ceiling: Numbers  # None where there is none, and 0 for a row that has no part in the problem
    ridge: Numbers
    sign: list[int]
    group: list[int]
    totals: Numbers

    @staticmethod
    def of(problem: Problem) -> Program:
        y = [int(label) for label in problem.y]
        zeros, one_group = [fmpq(0)] * len(y), [0] * len(y)
        if isinstance(problem, SparseProblem):
            bias, targets = exact(fixed_bias(problem)), problem.targets.tolist()
            gain = [exact(h) - label * bias for h, label in zip(targets, y, strict=True)]
            ceiling = [None if active else fmpq(0) for active in problem.active]
            if not problem.fit_bias:
                return Program(gain, ceiling, zeros, [1] * len(y), one_group, [fmpq(1)])
            by_class = [int(label > 0) for label in y]
            return Program(gain, ceiling, zeros, [1] * len(y), by_class, [fmpq(1, 2)] * 2)
        balance = [fmpq(0)] * problem.fit_bias
        hard = Program([fmpq(1)] * len(y), [None] * len(y), zeros, y, one_group, balance)
        if not isinstance(problem, SoftMargin):
            return hard
        weights = [1.0] * len(y) if problem.sample_weight is None else problem.sample_weight
        costs = [exact(problem.C) * exact(float(weight)) for weight in weights]
        if problem.loss == "hinge":
            return replace(hard, ceiling=costs)
        ceiling, ridge = [None if c else c for c in costs], [c and 1 / (2 * c) for c in costs]
        return replace(hard, ceiling=ceiling, ridge=ridge)

    def restricted(self, rows: list[int], alpha: Numbers, stretch: Any, held: Numbers) -> Program:
        """The program on `rows`, at stretch 1. `held` is the other rows' part of its gradient."""
        chosen = set(rows)
        return Program(
            [stretch * self.gain[i] - push for i, push in zip(rows, held, strict=True)],
            [self.ceiling[i] for i in rows],
            [self.ridge[i] for i in rows],
            [self.sign[i] for i in rows],
            [self.group[i] for i in rows],
            self.shortfalls(alpha, (i for i in range(len(alpha)) if i not in chosen)),
        )

    def shortfalls(self, alpha: Numbers, rows: Iterable[int]) -> Numbers:
        """What each equality lacks when only `rows` count."""
        lacking = list(self.totals)
        for i in rows if lacking else ():
            if alpha[i]:
                lacking[self.group[i]] -= self.sign[i] * alpha[i]
        return lacking

    def clipped(self, i: int, value: Any) -> Any:
        ceiling = self.ceiling[i]
        return fmpq(0) if value < 0 else value if ceiling is None else min(value, ceiling)

    def is_free(self, i: int, value: Any) -> bool:
        return bool(value) and value != self.ceiling[i]

    def balanced(self, alpha: Numbers, order: Iterable[int]) -> Numbers:
        """`alpha`, with the first rows of `order` moved until the equalities hold exactly."""
        alpha, lacking = list(alpha), self.shortfalls(alpha, range(len(alpha)))
        for i in order:
            if not any(lacking):
                break
            moved = self.clipped(i, alpha[i] + self.sign[i] * lacking[self.group[i]])
            lacking[self.group[i]] -= self.sign[i] * (moved - alpha[i])
            alpha[i] = moved
        return alpha
