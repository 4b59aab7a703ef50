"""Put a formulation to a solver, within the budget, and remember those that gave no answer."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import cvxpy as cp

from svmopt.errors import SolverFailed
from svmopt.formulations import Formulation, formulate
from svmopt.formulations.solvers import run_solver
from svmopt.formulations.stoppable import time_limit
from svmopt.problems import Problem
from svmopt.solvers.common.budget import Budget


class Asking:
    def __init__(self, budget: Budget) -> None:
        self.budget = budget
        self.failures: dict[str, str] = {}
        self.answered = False

    def formulate(self, problem: Problem, form: str) -> Formulation:
        with time_limit(self.budget.seconds_left):
            return formulate(problem, form)

    def solve(self, objective: Any, constraints: Iterable[Any], solver: str, size: float) -> bool:
        """Whether the variables and multipliers now hold an answer.

        `size` is about the optimum: solvers' tolerances suit an objective near 1.
        """
        budget, program = self.budget, cp.Problem(objective / size, list(constraints))
        outcome = run_solver(program, solver, max(budget.iterations_left, 1), budget.seconds_left)
        budget.iterations += max(outcome.iterations - 1, 0)  # the driver counts one for each yield
        if not outcome.answered:
            self.failures[solver] = outcome.status
            return False
        self.answered = True
        for constraint in program.constraints:  # multipliers scale with the objective
            for multiplier in constraint.dual_variables:
                multiplier.save_value(multiplier.value * size)
        return True

    def require_an_answer(self) -> None:
        if not self.answered:
            said = ", ".join(f"{name} says {status}" for name, status in self.failures.items())
            raise SolverFailed(
                f"The reference found no answer: {said}, which nothing confirms. "
                "Try the tuned engine, solve(problem)."
            )
