"""Problem D.1 of Cotter, Shalev-Shwartz and Srebro, *Learning Optimally Sparse Support Vector
Machines*: as C.1, with a free bias β. The paper prints it without the ball, and so unbounded.

    primal    minimise    max over i in A of h_i − y_i(⟨u, Φ_i⟩ + β)
              subject to  ‖u‖ ≤ R

    dual      maximise    Σ p_i h_i − R‖v‖,    where v = Σ p_i y_i Φ_i
              subject to  p ≥ 0, Σp = 1, Σ p_i y_i = 0, and p = 0 outside A
"""

import cvxpy as cp

from svmopt.formulations.formulation import Formulation, dual_of, primal_of
from svmopt.formulations.unknowns import Multipliers, Separator
from svmopt.problems import BiasOptimized


@primal_of.register
def primal(problem: BiasOptimized) -> Formulation:
    A, h, R = problem.active, problem.targets, problem.radius
    g = Separator(problem)  # with a free bias
    slack = cp.Variable(name="slack")  # the largest violation
    constraints = {"margin": g.margins[A] >= h[A] - slack, "ball": cp.norm(g.w) <= R}
    return g.formulation(cp.Minimize(slack), constraints, slack)


@dual_of.register
def dual(problem: BiasOptimized) -> Formulation:
    h, R = problem.targets, problem.radius
    multipliers = Multipliers(problem, "p")  # zero outside A
    p, v = multipliers.weights, multipliers.v
    objective = h @ p - R * cp.norm(v)
    constraints = {"nonnegative": p >= 0, "total": cp.sum(p) == 1} | multipliers.balance
    return multipliers.formulation(cp.Maximize(objective), constraints)
