"""Guess dual points from a model alone. A bad guess costs tightness, never truth."""

from __future__ import annotations

import numpy as np

from svmopt.certificate.evaluation import Measured, Norm, distinct_points
from svmopt.certificate.lower import ceilings
from svmopt.kernels import Linear
from svmopt.models.model import Model
from svmopt.problems import HardMargin, Problem, SoftMargin, SparseProblem, relevant_rows
from svmopt.support import arrays
from svmopt.support.arrays import Floats, Indices

BANDS = (1e-9, 1e-7, 1e-5, 1e-3, 1e-2, 1e-1)  # how near the margin a row must be to count as on it
MOST_ROWS, MOST_ENTRIES = 1000, 10**6  # of the least-squares problem for one band
LARGEST_DUAL = 1e300  # larger entries could not be added up


def guess_duals(problem: Problem, model: Model, measured: Measured) -> list[Floats]:
    margins = measured.margins(problem.y, 1.0, model.bias)[0]
    if isinstance(problem, SoftMargin):
        shortfall = 1 - margins
    else:  # the worst row sets the level
        targets = problem.targets if isinstance(problem, SparseProblem) else 0.0
        shortfall = np.where(relevant_rows(problem), targets - margins, -np.inf)
        shortfall -= shortfall.max()
        if isinstance(problem, HardMargin) and margins.min() > 0:
            shortfall /= margins.min()
    # At the optimum, w = scale · v(α).
    normed = isinstance(problem, SoftMargin) and problem.penalty == "norm"
    scale = measured.norm.value if normed and measured.norm.value > 0 else 1.0
    guesses = [_from_losses(problem, shortfall)]
    if not isinstance(problem.kernel, Linear):
        guesses.append(_from_coefficients(problem, model) / scale)
    elif not (isinstance(problem, SoftMargin) and problem.loss == "squared_hinge"):
        near = np.where(relevant_rows(problem), np.abs(shortfall), np.inf)
        nearest = np.argsort(near)[:MOST_ROWS]
        for count in {int(np.count_nonzero(near[nearest] <= band)) for band in BANDS} - {0}:
            guesses.append(_from_weights(problem, model.w / scale, guesses[0], nearest[:count]))
    return [guess for guess in guesses if guess.max() <= LARGEST_DUAL]


def best_multiple(problem: Problem, alpha: Floats, v: Norm) -> float:
    """The factor in [0, 1] that gives a soft-margin guess its highest dual objective."""
    if not isinstance(problem, SoftMargin) or problem.penalty == "norm":
        return 1.0
    curvature = v.value * v.value
    if problem.loss == "squared_hinge":
        curvature += float(np.sum(alpha[alpha > 0] ** 2 / (2 * problem.costs[alpha > 0])))
    return float(alpha.sum()) / curvature if curvature > alpha.sum() else 1.0


def _from_losses(problem: Problem, shortfall: Floats) -> Floats:
    """The slope of each row's loss."""
    if not isinstance(problem, SoftMargin):
        return (shortfall >= -BANDS[0]).astype(float)
    if problem.loss == "hinge":
        return problem.costs * (shortfall > -BANDS[0])
    return 2 * problem.costs * shortfall  # `make_feasible` clips it


def _from_coefficients(problem: Problem, model: Model) -> Floats:
    """α_i = y_i coef_i, shared among the rows that equal the centre and have its sign as label."""
    points, (row_at, center_at) = distinct_points(problem, model)
    rows, centers = 2 * row_at + (problem.y > 0), 2 * center_at + (model.coef > 0)
    shares = problem.costs if isinstance(problem, SoftMargin) else relevant_rows(problem) * 1.0
    totals = np.bincount(centers, np.abs(model.coef), minlength=2 * points.shape[0])
    whole = np.bincount(rows, shares)[rows]
    return np.divide(totals[rows] * shares, whole, out=np.zeros(len(rows)), where=whole > 0)


def _from_weights(problem: Problem, w: Floats, slopes: Floats, band: Indices) -> Floats:
    """Fit v(α) = w over the rows on the margin. The others keep the slopes of their losses."""
    from scipy.optimize import lsq_linear

    alpha, y = slopes.copy(), problem.y
    alpha[band] = 0
    columns = arrays.used_columns(problem.X[band])
    if len(band) * len(columns) > MOST_ENTRIES:
        return slopes
    matrix = arrays.dense(arrays.take_columns(problem.X[band], columns)).T * y[band]
    wanted, tops = (w - problem.X.T @ (alpha * y))[columns], ceilings(problem)[band]
    sizes = np.abs(matrix).max(axis=1, keepdims=True)
    matrix, wanted = matrix / sizes, wanted / sizes[:, 0]
    if problem.fit_bias:
        matrix, wanted = np.vstack([matrix, y[band]]), np.append(wanted, -alpha @ y)
    if isinstance(problem, SparseProblem):  # v(p) = τ·w for some τ ≥ 0, and Σp = 1
        direction = wanted / (np.linalg.norm(wanted) or 1.0)
        matrix = np.block([[matrix, -direction[:, None]], [np.ones(len(band)), np.zeros(1)]])
        wanted, tops = np.append(np.zeros(len(wanted)), 1.0), np.append(tops, np.inf)
    size = np.abs(wanted).max(initial=0.0)
    if not (size > 0 and (tops / size > 0).all()):  # nothing to fit, or beyond the doubles
        return alpha
    fitted = lsq_linear(matrix, wanted / size, (0.0, tops / size), "bvls", tol=1e-14, max_iter=200)
    alpha[band] = size * fitted.x[: len(band)]
    return alpha
