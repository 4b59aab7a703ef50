"""Measure a model and dual points on the raw rows: each value with how far it may be off."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from svmopt import arrays
from svmopt.arrays import Floats, Indices, Rows
from svmopt.certificate.kernel_sums import ROUNDOFF, kernel_sums, lengths
from svmopt.kernels import Linear, Precomputed
from svmopt.model import Model
from svmopt.problems import Problem
from svmopt.threads import tiles

BLOCK_ENTRIES = 2**20
PAIRWISE_SUM = 8 * ROUNDOFF

# Scaling α until its classes balance leaves it this close to a point that balances exactly.
BALANCING = 4 * ROUNDOFF


@dataclass(frozen=True)
class Norm:
    value: float
    at_most: float


@dataclass(frozen=True)
class Measured:
    """⟨w, Φ(x_i)⟩ for each row, without the bias, and ‖w‖."""

    scores: Floats
    errors: Floats
    norm: Norm

    def margins(self, y: Floats, factor: float, bias: float) -> tuple[Floats, Floats]:
        """The margins of factor·w with this bias, and the least that they could truly be."""
        scores = factor * self.scores
        margins = y * (scores + bias)
        return margins, margins - factor * self.errors - 2 * ROUNDOFF * (np.abs(scores) + abs(bias))


def measure(
    problem: Problem, model: Model, duals: list[Floats], resolution: float
) -> tuple[Measured, list[Norm]]:
    """The model, and ‖v(α)‖ = ‖Σ α_i y_i Φ(x_i)‖ for each dual point, in one pass."""
    if isinstance(problem.kernel, Linear):
        return _measure_linear(problem.X, model.w), [_linear_norm(problem, a) for a in duals]
    points, row_at, center_at = distinct_points(problem, model)
    placed = [(center_at, model.coef)] + [(row_at, alpha * problem.y) for alpha in duals]
    weights = np.column_stack([_merge(at, values, points.shape[0]) for at, values in placed])
    sums, errors = kernel_sums(problem.kernel, points, weights, resolution)
    reach = lengths(problem.kernel, points)
    norms = [
        _kernel_norm(weights[:, k], sums[:, k], errors[:, k], float(np.abs(values) @ reach[at]))
        for k, (at, values) in enumerate(placed)
    ]
    return Measured(sums[row_at, 0], errors[row_at, 0], norms[0]), norms[1:]


def distinct_points(problem: Problem, model: Model) -> tuple[Rows, Indices, Indices]:
    """The distinct points among the rows and the centres, and where each of those is."""
    count = len(problem.y)
    if isinstance(problem.kernel, Precomputed):
        return problem.X, np.arange(count), model.centers
    points = arrays.stack([problem.X, model.centers])
    distinct, at = np.unique(arrays.first_copies(points), return_inverse=True)
    if np.array_equal(distinct, np.arange(count)):  # the usual case, which needs no copy
        return problem.X, at[:count], at[count:]
    return points[distinct], at[:count], at[count:]


def _merge(at: Indices, values: Floats, length: int) -> Floats:
    """Add up the weights of equal points with one rounding, however much they cancel."""
    at, values = at[values != 0], values[values != 0]
    merged = np.bincount(at, weights=values, minlength=length).astype(float)
    counts = np.bincount(at, minlength=length)
    in_order, ends = values[np.argsort(at)], np.cumsum(counts)
    for point in np.flatnonzero(counts > 2):
        merged[point] = math.fsum(in_order[ends[point] - counts[point] : ends[point]])
    return merged


def _kernel_norm(weights: Floats, sums: Floats, errors: Floats, reach: float) -> Norm:
    square = float(np.sum(weights * sums))
    error = float(np.abs(weights) @ (errors + PAIRWISE_SUM * np.abs(sums)))
    # A negative square can only be rounding, here or in a precomputed kernel: count it as error.
    return Norm(math.sqrt(max(square, 0.0)), math.sqrt(abs(square) + error) + BALANCING * reach)


def _measure_linear(X: Rows, w: Floats) -> Measured:
    """A sum of k products is off by at most k roundoffs of their magnitudes: the worst case."""
    terms = np.diff(X.indptr) if sparse.issparse(X) else X.shape[1]
    blocks = (X if rows == slice(0, X.shape[0]) else X[rows] for rows in _blocks(X, X.shape[0]))
    magnitudes = np.concatenate([abs(block) @ np.abs(w) for block in blocks])
    return Measured(X @ w, (terms + 1) * ROUNDOFF * magnitudes, _euclidean(w, np.abs(w)))


def _linear_norm(problem: Problem, alpha: Floats) -> Norm:
    """Form v(α) itself: αᵀQα would square the cancellation."""
    support = np.flatnonzero(alpha)
    v, magnitudes = np.zeros((2, problem.X.shape[1]))
    corner = v.copy()
    if problem.fit_bias and len(support):  # Σαy = 0, so moving the origin leaves v as it is
        corner = arrays.nearest_corner(problem.X[support])
    for part in _blocks(problem.X, len(support)):
        rows = support[part]
        block = arrays.subtract_corner(problem.X[rows], corner)
        v += block.T @ (alpha[rows] * problem.y[rows])
        magnitudes += abs(block).T @ alpha[rows]
    return _euclidean(v, np.abs(v) + ((len(support) + 2) * ROUNDOFF + BALANCING) * magnitudes)


def _euclidean(vector: Floats, at_most: Floats) -> Norm:
    # hypot neither overflows nor underflows, and is good to one rounding.
    value, most = (math.hypot(*entries[entries != 0].tolist()) for entries in (vector, at_most))
    return Norm(value, most * (1 + 4 * ROUNDOFF))


def _blocks(X: Rows, rows: int) -> list[slice]:
    entries = X.nnz if sparse.issparse(X) else X.size
    return tiles(rows, max(1, BLOCK_ENTRIES * X.shape[0] // max(entries, 1)))
