"""Learners that are one line of CVXPY: a penalty plus a loss, and the least loss in a ball.

Each answer is held against a lower bound from its dual, and refused if the two are apart.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import cvxpy as cp
import numpy as np
from scipy.optimize import minimize
from scipy.special import entr, expit, xlog1py

from svmopt import losses
from svmopt.errors import SolverFailed
from svmopt.formulations.solvers import run_solver, solvers_for
from svmopt.formulations.unknowns import Separator
from svmopt.kernels import LINEAR, Kernel
from svmopt.models.model import Model, rescaled
from svmopt.problems import SoftMargin
from svmopt.results import Report
from svmopt.solvers.driver import solve
from svmopt.support.arrays import Floats
from svmopt.support.validation import as_choice, as_positive

LARGEST_GAP = 1e-6


@dataclass(frozen=True, eq=False, repr=False)
class Fit(Report):
    """lower ≤ optimum ≤ objective, but for rounding.

    `pulls` is how hard each row pulls on w: minus the slope of its share of the objective.
    """

    model: Model
    objective: float
    lower: float
    pulls: Floats
    cvxpy: Any

    def _facts(self) -> dict[str, object]:
        return {
            "objective": f"{self.objective:.9g}",
            "lower": f"{self.lower:.9g}",
            "model": self.model,
        }


def fit_cost(X: Any, y: Any, loss: str, *, C: float = 1.0, fit_bias: bool = True) -> Fit:
    """Minimise ½‖w‖² + C Σ loss(z_i). At the optimum w = Σ pulls_i y_i x_i, with pulls_i ≤ C.

    Parameters
    ----------
    X, y : array
        The rows, and their labels.
    loss : {"hinge", "logistic"}
        The first gives the SVM, and the second logistic regression.
    C : float
        The cost of a unit of loss.
    fit_bias : bool
        Whether the bias is free. If it is not, it is 0.

    Returns
    -------
    Fit
        The `model`, its `objective`, a `lower` bound on the optimum, and the rows' `pulls`.

    Examples
    --------
    >>> import svmopt as so
    >>> from svmopt import theory
    >>> round(theory.fit_cost([[-1], [1]], [-1, 1], "hinge").objective, 4)
    0.5
    """
    problem = SoftMargin(X, y, C=C, fit_bias=fit_bias)
    loss, g = as_choice(loss, "loss", ("hinge", "logistic")), Separator(problem)
    terms = cp.pos(1 - g.margins) if loss == "hinge" else cp.logistic(-g.margins)
    program = cp.Problem(cp.Minimize(cp.sum_squares(g.w) / 2 + C * cp.sum(terms)))

    for solver in solvers_for(None, cone=True):
        if not run_solver(program, solver).answered:
            continue
        if loss == "logistic":
            _polish(problem, g)
        model = Model.linear(g.w.value, float(g.b.value), problem.classes)
        pulls, lower = (
            _hinge_dual(problem) if loss == "hinge" else _logistic_dual(problem, g.margins.value)
        )
        objective = float(program.objective.value)
        if objective - lower <= LARGEST_GAP * objective:
            return Fit(model, objective, lower, pulls, program)
    raise SolverFailed(
        f"No solver brought the {loss} cost within {LARGEST_GAP:g} of its lower bound. "
        "Scale X to about 1, or bring C nearer to 1."
    )


def fit_in_ball(X: Any, y: Any, radius: float, *, kernel: Kernel = LINEAR) -> Fit:
    """The learner of Lemma E.1: the least mean hinge loss with ‖w‖ ≤ `radius`, and no bias.

    Parameters
    ----------
    X, y : array
        The rows, and their labels.
    radius : float
    kernel : Linear, RBF, Polynomial or Precomputed

    Returns
    -------
    Fit
        As for `fit_cost`.

    Examples
    --------
    >>> import svmopt as so
    >>> from svmopt import theory
    >>> round(theory.fit_in_ball([[-1], [1]], [-1, 1], 0.25, kernel=so.Linear()).objective, 4)
    0.75
    """
    problem = SoftMargin(X, y, kernel=kernel, fit_bias=False)
    radius, n = as_positive(radius, "radius"), len(problem.y)
    g, slack = Separator(problem), cp.Variable(n, name="slack", nonneg=True)
    constraints = {"margin": g.margins >= 1 - slack, "ball": cp.norm(g.w) <= radius}
    formulation = g.formulation(cp.Minimize(cp.mean(slack)), constraints, slack)

    answer = formulation.solve()
    model = rescaled(answer.model, radius / max(radius, answer.model.norm), 0.0)
    objective = float(losses.hinge(problem.y * model.decision_function(problem.X)).mean())
    pulls = np.clip(answer.dual, 0.0, 1 / n)
    lower = float(pulls.sum() - radius * np.linalg.norm(g.features.T @ (pulls * problem.y)))
    if objective - lower > LARGEST_GAP:  # absolute, since the optimum is between 0 and 1
        raise SolverFailed(
            f"The least hinge loss is only known to lie between {lower:.6g} and {objective:.6g}. "
            "Scale X to about 1, or use a smaller radius."
        )
    return Fit(model, objective, max(lower, 0.0), pulls, formulation.cvxpy)


def _polish(problem: SoftMargin, g: Separator) -> None:
    """Newton's method from the solver's answer. At a large C the losses are near e⁻ᶻ ≈ 1/C, which
    is below what a cone solver can resolve."""
    X, y, C, free = problem.X, problem.y, problem.C, problem.fit_bias

    def margins(wb: Floats) -> Floats:
        return y * (X @ wb[:-1] + wb[-1])

    def penalty_plus(wb: Floats, weights: Floats) -> Floats:
        return np.append(wb[:-1] + X.T @ (weights * y), free * weights @ y)

    def cost(wb: Floats) -> tuple[float, Floats]:
        z = margins(wb)
        value = wb[:-1] @ wb[:-1] / 2 + C * losses.logistic(z).sum()
        return value, penalty_plus(wb, -C * expit(-z))

    def hessian_times(wb: Floats, step: Floats) -> Floats:
        z = margins(wb)
        return penalty_plus(step, C * expit(z) * expit(-z) * margins(step))

    start = np.append(g.w.value, g.b.value)
    with np.errstate(all="ignore"):  # the lower bound judges the result
        wb = minimize(cost, start, method="trust-ncg", jac=True, hessp=hessian_times, tol=1e-9).x
    g.w.value = wb[:-1]
    if free:
        g.b.value = wb[-1]


def _hinge_dual(problem: SoftMargin) -> tuple[Floats, float]:
    """The hinge has no one slope at its corner. The soft margin's multipliers choose them."""
    solution = solve(problem, tol=LARGEST_GAP / 100)
    return solution.dual, solution.certificate.lower


def _logistic_dual(problem: SoftMargin, z: Floats) -> tuple[Floats, float]:
    """The dual is C Σ entropy(α_i/C) − ½‖v(α)‖², over the same α as the SVM's."""
    C, y = problem.C, problem.y
    share = expit(-z)
    pulls = C * share
    if problem.fit_bias:
        positive, negative = share[y > 0].sum(), share[y < 0].sum()
        if max(positive, negative) > 0:
            heavier = y > 0 if positive > negative else y < 0
            share[heavier] *= min(positive, negative) / max(positive, negative)
    entropy = entr(share) - xlog1py(1 - share, -share)
    v = problem.X.T @ (C * share * y)
    return pulls, float(C * entropy.sum() - v @ v / 2)
