"""Problem C.1 of Cotter, Shalev-Shwartz and Srebro, *Learning Optimally Sparse Support Vector
Machines*: come as close as possible to a teacher's margins h, with its bias b, in a ball.

    primal    minimise    max over i in A of h_i − y_i(⟨u, Φ_i⟩ + b)
              subject to  ‖u‖ ≤ R

    dual      maximise    Σ p_i (h_i − y_i b) − R‖v‖,    where v = Σ p_i y_i Φ_i
              subject to  p ≥ 0, Σp = 1, and p = 0 outside A
"""

import cvxpy as cp

from svmopt.formulations.formulation import Formulation, dual_of, primal_of
from svmopt.formulations.unknowns import Multipliers, Separator
from svmopt.problems import NormConstrained


@primal_of.register
def primal(problem: NormConstrained) -> Formulation:
    A, h, R = problem.active, problem.targets, problem.radius
    g = Separator(problem)  # with the teacher's bias
    slack = cp.Variable(name="slack")  # the largest violation
    constraints = {"margin": g.margins[A] >= h[A] - slack, "ball": cp.norm(g.w) <= R}
    return g.formulation(cp.Minimize(slack), constraints, slack)


@dual_of.register
def dual(problem: NormConstrained) -> Formulation:
    h, R, b = problem.targets, problem.radius, problem.teacher.bias
    multipliers = Multipliers(problem, "p")  # zero outside A
    p, v = multipliers.weights, multipliers.v
    objective = (h - problem.y * b) @ p - R * cp.norm(v)
    constraints = {"nonnegative": p >= 0, "total": cp.sum(p) == 1}
    return multipliers.formulation(cp.Maximize(objective), constraints)
