"""Measure a model and dual points on the raw rows: each value with how far it may be off."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from svmopt.certificate.kernel_sums import ROUNDOFF, UNDERFLOW, kernel_sums, lengths
from svmopt.certificate.scope import require_known
from svmopt.kernels import Linear, Precomputed
from svmopt.models.model import Model
from svmopt.problems import StandardForm
from svmopt.support import arrays
from svmopt.support.arrays import Floats, Indices, Rows
from svmopt.support.threads import tiles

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
    """⟨w, Φ_j⟩ for each piece, without the bias, and ‖w‖."""

    scores: Floats
    errors: Floats
    norm: Norm

    def margins(self, sign: Floats, factor: float, bias: float) -> tuple[Floats, Floats]:
        """The margins of factor·w with this bias, and the least that they could truly be."""
        scores = factor * self.scores
        margins = sign * (scores + bias)
        allowance = factor * self.errors + 2 * ROUNDOFF * (np.abs(scores) + abs(bias))
        return margins, margins - allowance


def measure(
    form: StandardForm, model: Model, duals: list[Floats], resolution: float
) -> tuple[Measured, list[Norm]]:
    """The model, and ‖v(α)‖ = ‖Σ α_j sign_j Φ_j‖ for each dual point, in one pass."""
    (measured,), norms = measure_together(form, [model], duals, resolution)
    return measured, norms


def measure_together(
    form: StandardForm, models: list[Model], duals: list[Floats], resolution: float
) -> tuple[list[Measured], list[Norm]]:
    require_known(form)
    if isinstance(form.kernel, Linear):
        measured = [_measure_linear(form.X, model.w) for model in models]
        norms = [_linear_norm(form, alpha) for alpha in duals]
    else:
        measured, norms = _measure_with_kernel(form, models, duals, resolution)
    # The allowances so far are relative. Underflow is an absolute error, and shrinks a norm.
    for k, (m, model) in enumerate(zip(measured, models, strict=True)):
        errors = m.errors[form.row] + UNDERFLOW * _mass(model.coef)
        measured[k] = Measured(m.scores[form.row], errors, _widened(m.norm, model.coef))
    return measured, list(map(_widened, norms, duals))


def distinct_points(form: StandardForm, *models: Model) -> tuple[Rows, list[Indices]]:
    """The distinct points, and where among them are the rows, and then each model's centres."""
    count, centers = form.X.shape[0], [model.centers for model in models]
    if isinstance(form.kernel, Precomputed):
        return form.X, [np.arange(count), *centers]
    # Most centres are rows, and most rows are distinct: then the data needs no copy.
    points, places = form.X, [np.arange(count)]
    for own in centers:
        at = arrays.find_rows(own, points)
        if len(new := np.flatnonzero(at < 0)):
            at[new] = points.shape[0] + np.arange(len(new))
            points = arrays.stack([points, own[new]])
        places.append(at)
    distinct, among = np.unique(arrays.first_copies(points), return_inverse=True)
    points = points if len(distinct) == len(among) else points[distinct]
    return points, [among[at] for at in places]


def _measure_with_kernel(
    form: StandardForm, models: list[Model], duals: list[Floats], resolution: float
) -> tuple[list[Measured], list[Norm]]:
    points, (row_at, *centers_at) = distinct_points(form, *models)
    placed = [(at, model.coef) for at, model in zip(centers_at, models, strict=True)]
    placed += [(row_at[form.row], alpha * form.sign) for alpha in duals]
    weights = np.column_stack([_merge(at, values, points.shape[0]) for at, values in placed])
    sums, errors = kernel_sums(form.kernel, points, weights, resolution)
    reach = lengths(form.kernel, points)
    norms = [
        _kernel_norm(weights[:, k], sums[:, k], errors[:, k], float(np.abs(values) @ reach[at]))
        for k, (at, values) in enumerate(placed)
    ]
    measured = [Measured(sums[row_at, k], errors[row_at, k], norms[k]) for k in range(len(models))]
    return measured, norms[len(models) :]


def _mass(weights: Floats) -> float:
    return 1 + float(np.abs(weights).sum())


def _widened(norm: Norm, weights: Floats) -> Norm:
    if math.isnan(norm.at_most):  # overflow, which would pass every test of being too long
        return Norm(math.inf, math.inf)
    return Norm(norm.value, norm.at_most + math.sqrt(UNDERFLOW) * _mass(weights))


def _merge(at: Indices, values: Floats, length: int) -> Floats:
    """Add up the weights of equal points with one rounding, however much they cancel."""
    at, values = at[values != 0], values[values != 0]
    merged = np.bincount(at, weights=values, minlength=length).astype(float)
    counts = np.bincount(at, minlength=length)
    in_order, ends = values[np.argsort(at)], np.cumsum(counts)
    for point in np.flatnonzero(counts > 2):
        try:
            merged[point] = math.fsum(in_order[ends[point] - counts[point] : ends[point]])
        except OverflowError:
            merged[point] = math.inf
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
    return Measured(X @ w, (terms + 1) * ROUNDOFF * magnitudes, _euclidean(w, w))


def _linear_norm(form: StandardForm, alpha: Floats) -> Norm:
    """Form v(α) itself: αᵀQα would square the cancellation."""
    support = np.flatnonzero(alpha)
    v, magnitudes = np.zeros((2, form.X.shape[1]))
    corner = v.copy()
    if form.fit_bias and len(support):  # Σ α·sign = 0, so moving the origin leaves v as it is
        corner = arrays.nearest_corner(form.X[form.row[support]])
    for part in _blocks(form.X, len(support)):
        pieces = support[part]
        block = arrays.subtract_corner(form.X[form.row[pieces]], corner)
        v += block.T @ (alpha[pieces] * form.sign[pieces])
        magnitudes += abs(block).T @ alpha[pieces]
    return _euclidean(v, np.abs(v) + ((len(support) + 2) * ROUNDOFF + BALANCING) * magnitudes)


def _euclidean(vector: Floats, at_most: Floats) -> Norm:
    # hypot neither overflows nor underflows, and is good to one rounding.
    value, most = (math.hypot(*entries[entries != 0].tolist()) for entries in (vector, at_most))
    return Norm(value, most * (1 + 4 * ROUNDOFF))


def _blocks(X: Rows, rows: int) -> list[slice]:
    entries = X.nnz if sparse.issparse(X) else X.size
    return tiles(rows, max(1, BLOCK_ENTRIES * X.shape[0] // max(entries, 1)))
