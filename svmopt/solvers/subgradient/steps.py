"""The subgradient methods, written to be read beside their mathematics.

`K` is the kernel, with the labels `K.y`. A Function holds u = Σ coef_i Φ_i and its scores ⟨u, Φ_i⟩.
Every method offers a function and a feasible dual point to `best` at each step, and yields the
rows that the step used.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from itertools import count

import numpy as np

from svmopt.problems import Problem
from svmopt.solvers.common.bias import hinge_bias
from svmopt.solvers.common.incumbent import Incumbent
from svmopt.solvers.common.space import Function
from svmopt.solvers.subgradient.row_cache import RowCache
from svmopt.support.arrays import Floats, Indices, Mask


def run(best: Incumbent, eta: float | None) -> Iterator[Indices]:
    """The method for the form. Without `eta`, the step is the one that its rate asks for."""
    form, K = best.form, RowCache(best.space)
    if form.is_separation:
        return hard_margin(K, best, eta)
    if form.is_minimax:
        return imitate(K, best, eta or step_size(best.problem, best.tol), form.radius)
    if form.smooth_only:
        eta = eta or 1 / (1 + 2 * best.costs.max() * K.largest_eigenvalue())
        return squared_hinge(K, best, eta)
    return norm_penalty(K, best) if form.penalty.degree == 1 else hinge(K, best)


def squared_reach(problem: Problem) -> float:
    """r² = max K(x_i, x_i)."""
    return float(problem.kernel.diagonal(problem.X).max())


def step_size(problem: Problem, eps: float) -> float:
    """η = ε/r² for the single step, and ε/(2r²) for the pair step."""
    return eps / (squared_reach(problem) or 1.0) / (2 if problem.fit_bias else 1)


# C.1, D.1 and the hard margin: minimise the largest violation h_i − y_i⟨u, Φ_i⟩ in a ball.


def worst_rows(violations: Floats, y: Floats, pair: bool, among: Mask | bool = True) -> Indices:
    """The most violating row; for a pair step, that of each class."""
    sides = [among & (y > 0), among & (y < 0)] if pair else [among]
    return np.array([np.where(side, violations, -np.inf).argmax() for side in sides])


def step(K: RowCache, u: Function, rows: Indices, eta: float, radius: float) -> Function:
    """u ← u + η y_i Φ_i, or u ← u + η(Φ₊ − Φ₋) for a pair; then project onto the ball."""
    return K.plus(u, rows, eta * K.y[rows]).projected(radius)


def imitate(K: RowCache, best: Incumbent, eta: float, radius: float) -> Iterator[Indices]:
    """C.1 and D.1. The share of the steps taken on each row is a feasible p."""
    u = tally = K.space.zero()
    while True:
        rows = worst_rows(best.targets - K.y * u.scores, K.y, best.form.fit_bias)
        u = step(K, u, rows, eta, radius)
        tally = K.plus(tally, rows, K.y[rows])
        best.offer(u, tally.coef * K.y, tally.norm)
        yield rows


def hard_margin(K: RowCache, best: Incumbent, eta: float | None) -> Iterator[Indices]:
    """The same iteration with h = 0 and R = 1, whose optimum is minus the margin m.

    It needs ε = tol·m. Since m ≤ ‖v(p)‖ for every p, start from that, and restart as it falls.
    """
    problem = best.problem
    # A gap in ½‖w‖² is twice the gap in ‖w‖.
    tol = best.tol / best.form.penalty.degree
    reach = min(squared_reach(problem), K.space.diagonal.max()) or 1.0  # a bias frees the origin
    margin = math.sqrt(reach)
    u = tally = K.space.zero()
    while True:
        rows = worst_rows(-K.y * u.scores, K.y, problem.fit_bias)
        u = step(K, u, rows, eta or tol * margin / reach / len(rows), 1.0)
        tally = K.plus(tally, rows, K.y[rows])
        best.offer(u, tally.coef * K.y, tally.norm)
        yield rows
        estimate = tally.norm / float(tally.coef @ K.y)
        if eta is None and 0 < estimate < margin / 2:
            margin, tally = estimate, K.space.zero()


# The soft margin: w = v(α), and a subgradient step moves α towards the slopes β of the losses.


def hinge_slopes(K: RowCache, best: Incumbent, scores: Floats) -> Floats:
    """β_i = c_i where z_i < h_i, else 0. A bias is minimised first, with ties split so Σβy = 0."""
    if best.form.fit_bias:
        return hinge_bias(scores, K.y, best.costs, best.targets)[1]
    return best.costs * (K.y * scores < best.targets)


def moved(K: RowCache, v: Function, beta: Floats) -> tuple[Function, Indices]:
    """v(β) from the last one: one kernel row for each β that changed."""
    rows = np.flatnonzero(beta * K.y != v.coef)
    return Function(beta * K.y, v.scores + K.times(rows, (beta * K.y - v.coef)[rows])), rows


def hinge(K: RowCache, best: Incumbent) -> Iterator[Indices]:
    """α ← α + (2/(t+1))(β − α), which keeps α feasible. The average of w gives the upper bound."""
    w = average = pull = K.space.zero()
    for t in count(1):
        average = average.towards(w, 2 / (t + 1))
        pull, rows = moved(K, pull, hinge_slopes(K, best, w.scores))
        w = w.towards(pull, 2 / (t + 1))
        best.offer(average, w.coef * K.y, w.norm)
        yield rows


def squared_hinge(K: RowCache, best: Incumbent, eta: float) -> Iterator[Indices]:
    """α ← α + η(β − α) with β = 2cs. The objective is smooth, so a constant step converges."""
    w = pull = K.space.zero()
    while math.isfinite(w.norm) and w.norm < 1e100:  # a step that the user chose may diverge
        bias = best.loss(w.scores)[1]
        slack = np.maximum(0.0, best.targets - K.y * (w.scores + bias))
        pull, rows = moved(K, pull, 2 * best.costs * slack)
        w = w.towards(pull, eta)
        best.offer(w, w.coef * K.y, w.norm)
        yield rows


def norm_penalty(K: RowCache, best: Incumbent) -> Iterator[Indices]:
    """Hinge steps on ½‖w‖² + ρ·loss, with w = ρ·v(α), in search of the ρ at which ‖w‖ = ρ.

    Whenever that problem's own gap is a small part of ours, the rest is due to ρ, so ρ moves.
    """
    rho = 1 / math.sqrt(K.space.diagonal.max() or 1.0)
    v = average = pull = K.space.zero()
    t = moves = 0
    while True:
        t += 1
        average = average.towards(v, 2 / (t + 1))
        pull, rows = moved(K, pull, hinge_slopes(K, best, rho * v.scores))
        v = v.towards(pull, 2 / (t + 1))
        alpha, w = v.coef * K.y, average.times(rho)
        best.offer(w, alpha, v.norm)
        yield rows
        loss = best.latest.upper - w.norm
        inner_gap = rho * (average.norm**2 + v.norm**2) / 2 + loss - best.gain(alpha)
        outer_gap = best.latest.upper - best.gain(alpha) / max(1.0, v.norm)
        if inner_gap <= outer_gap / 2:
            # Where w = 0 is optimal, ρ need fall only until it is a small part of tol.
            ratio = min(max(v.norm, 0.25, best.tol * best.primal.upper / 8 / rho), 4.0)
            rho, average, moves = rho * ratio, average.times(1 / ratio), moves + 1
            t = max(t // 2, moves)  # longer steps for a while, but they must shrink in the end
