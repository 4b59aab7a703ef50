"""Measure a model and dual points on the raw rows: each value with how far it may be off."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from svmopt.certificate.arithmetic import (
    ROUNDOFF,
    RUN,
    SLACK,
    UNDERFLOW,
    product,
    rounded_sum,
    total,
)
from svmopt.certificate.kernel_entries import lengths
from svmopt.certificate.kernel_sums import kernel_sums
from svmopt.certificate.scope import require_kernel
from svmopt.kernels import Kernel, Linear, Precomputed
from svmopt.models.model import Model
from svmopt.problems import StandardForm
from svmopt.support import arrays
from svmopt.support.arrays import Floats, Indices, Mask, Rows
from svmopt.support.threads import tiles

BLOCK_ENTRIES = 2**20
LONG = 2**12  # entries, beyond which a norm is worth taking in NumPy

# A norm's bound holds for all weights within this share of those given. Among them are a dual
# point that meets its equalities exactly, and the weights as a rescaling rounds them.
NEARBY = 10 * ROUNDOFF

# A dual point whose weights are within this share of the model's own borrows the model's norm.
ALIKE = 256 * ROUNDOFF

Doubt = Callable[[Floats, Floats], Mask]  # from scores and their errors, the pieces that matter


class Signed(NamedTuple):
    """All that measuring needs of a form: some rows, each with a sign or another factor."""

    kernel: Kernel
    X: Rows
    row: Indices
    sign: Floats
    balances: bool  # whether Σ α·sign = 0 at the dual points


@dataclass(frozen=True)
class Norm:
    value: float
    at_most: float


@dataclass(frozen=True)
class Measured:
    """For each piece, ⟨w, Φ_j⟩ is within `errors` of scores + tails. And ‖w‖.

    `drift` is how far a score can move if each of the model's coefficients is rounded once.
    Outside `matters`, a score may be in single precision, with an error to match.
    """

    scores: Floats
    errors: Floats
    norm: Norm
    drift: Floats | float = 0.0
    tails: Floats | float = 0.0
    matters: Mask | bool = True

    def margins(self, sign: Floats, factor: float, bias: Any) -> tuple[Floats, Floats]:
        """The margins of factor·w with this bias, and the least that they could truly be."""
        tails = factor * self.tails
        margins = sign * (factor * self.scores + bias + tails)
        allowance = 3 * ROUNDOFF * (np.abs(margins) + np.abs(tails))
        if factor != 1:  # which rounds each score here, and each coefficient in the new model
            allowance += factor * (ROUNDOFF * np.abs(self.scores) + self.drift)
        return margins, margins - (factor * self.errors + SLACK * allowance + UNDERFLOW)


def measure(
    form: StandardForm | Signed, model: Model, duals: list[Floats], resolution: float
) -> tuple[Measured, list[Norm]]:
    """The model, and ‖v(α)‖ = ‖Σ α_j sign_j Φ_j‖ for each dual point, in one pass.

    A second and more careful pass follows if a score may be off by more than `resolution`.
    """
    (measured,), norms = measure_together(form, [model], duals, careful=resolution == 0)
    if resolution > 0 and not measured.errors.max() <= resolution:
        (measured,), norms = measure_together(form, [model], duals, careful=True)
    return measured, norms


@np.errstate(over="ignore", invalid="ignore")  # what overflows ends as an infinite bound
def measure_together(
    form: StandardForm | Signed,
    models: list[Model],
    duals: list[Floats],
    *,
    careful: bool,
    doubts: Sequence[Doubt] = (),
) -> tuple[list[Measured], list[Norm]]:
    """`doubts`, one for each model, lets the scores that do not matter be rough."""
    require_kernel(form.kernel)
    if not isinstance(form.kernel, Linear):
        return _measure_with_kernel(form, models, duals, careful, doubts)
    X, columns = arrays.narrowed(form.X)  # empty columns add nothing to a score, or to ‖v‖
    narrow = Signed(form.kernel, X, form.row, form.sign, form.balances)
    measured = [_measure_linear(narrow, model._w_row, columns, careful) for model in models]
    written = (linear_combination(narrow, alpha, careful) for alpha in duals)
    return measured, [euclidean(v, np.abs(v) + errors) for v, errors in written]


def distinct_points(form: StandardForm | Signed, *models: Model) -> tuple[Rows, list[Indices]]:
    """The distinct points, and where among them are the rows, and then each model's centres."""
    count, centers = form.X.shape[0], [model.centers for model in models]
    if isinstance(form.kernel, Precomputed):
        return form.X, [np.arange(count), *centers]
    # Most centres are rows, and most rows are distinct: then the data needs no copy.
    points, places, hashes = form.X, [np.arange(count)], arrays.hashes_of(form.X)
    for own in centers:
        at = arrays.find_rows(own, points, hashes)
        if len(new := np.flatnonzero(at < 0)):
            at[new] = points.shape[0] + np.arange(len(new))
            points = arrays.stack([points, own[new]])
            hashes = arrays.hashes_of(points)
        places.append(at)
    distinct, among = np.unique(arrays.first_copies(points, hashes), return_inverse=True)
    points = points if len(distinct) == len(among) else points[distinct]
    return points, [among[at] for at in places]


def kernel_norm(weights: Floats, sums: Floats, errors: Floats, shift: float = 0.0) -> Norm:
    """‖Σ weights_j Φ_j‖, from K @ weights and its errors. `shift` is added to the bound."""
    square = rounded_sum(weights * sums)
    error = float(np.abs(weights) @ (errors + 2 * ROUNDOFF * np.abs(sums)))
    # A negative square can only be rounding, here or in a precomputed kernel: count it as error.
    at_most = math.sqrt(abs(square) + SLACK * error + UNDERFLOW) + SLACK * shift
    return _norm(math.sqrt(max(square, 0.0)), at_most)


def _measure_with_kernel(
    form: StandardForm | Signed,
    models: list[Model],
    duals: list[Floats],
    careful: bool,
    doubts: Sequence[Doubt],
) -> tuple[list[Measured], list[Norm]]:
    points, (row_at, *centers_at) = distinct_points(form, *models)
    piece_at, length = row_at[form.row], lengths(form.kernel, points)
    placed = [(at, model.coef) for at, model in zip(centers_at, models, strict=True)]
    placed += [(piece_at, alpha * form.sign) for alpha in duals]
    merged = [_merge(at, values, points.shape[0]) for at, values in placed]
    masses = [float(np.abs(values) @ length[at]) for at, values in placed]

    # For each model and dual point: its column of weights, and how far its ‖v‖ can be from that's.
    columns, sources = merged[: len(models)], [(k, 0.0) for k in range(len(models))]
    for k, own in enumerate(merged[len(models) :]):
        apart = float(np.abs(own - merged[k]) @ length) if k < len(models) else math.inf
        if not careful and apart < ALIKE * masses[len(models) + k]:
            sources.append((k, apart))
        else:
            sources.append((len(columns), 0.0))
            columns.append(own)
    matters: list[Mask | bool] = [True] * len(models)

    def in_doubt(sums: Floats, errors: Floats) -> Mask:
        wanted = np.zeros(len(sums), dtype=bool)
        for k, doubt in enumerate(doubts):
            matters[k] = doubt(sums[piece_at, k], errors[piece_at, k])
            wanted[piece_at[matters[k]]] = True
        return wanted

    sums, errors = kernel_sums(
        form.kernel,
        points,
        np.column_stack(columns),
        careful=careful,
        rounded=not careful or any(np.bincount(at).max(initial=0) > 1 for at in centers_at),
        in_doubt=in_doubt if doubts else None,
    )
    norms = [
        kernel_norm(columns[k], sums[:, k], errors[:, k], (NEARBY + ROUNDOFF) * mass + apart)
        for (k, apart), mass in zip(sources, masses, strict=True)
    ]
    measured = [
        Measured(
            sums[piece_at, k],
            errors[piece_at, k],
            norms[k],
            ROUNDOFF * masses[k] * length[piece_at],
            matters=matters[k],
        )
        for k in range(len(models))
    ]
    return measured, norms[len(models) :]


def _merge(at: Indices, values: Floats, length: int) -> Floats:
    """Add up the weights of equal points with one rounding, however much they cancel."""
    at, values = at[values != 0], values[values != 0]
    merged = np.bincount(at, weights=values, minlength=length).astype(float)
    counts = np.bincount(at, minlength=length)
    in_order, ends = values[np.argsort(at)], np.cumsum(counts)
    for point in np.flatnonzero(counts > 2):
        merged[point] = rounded_sum(in_order[ends[point] - counts[point] : ends[point]])
    return merged


def _measure_linear(form: Signed, row: Rows, columns: Indices | None, careful: bool) -> Measured:
    """The form has only `columns` of the `row` of weights, but all of those count in ‖w‖."""
    X, w, whole = form.X, arrays.entries_at(row, columns), arrays.stored(row)
    scores, tails, errors, sizes = np.empty((4, X.shape[0], 1))
    for rows in _blocks(X, X.shape[0], careful):
        block = X if rows == slice(0, X.shape[0]) else X[rows]
        scores[rows], tails[rows], errors[rows], sizes[rows] = product(
            block, w[:, None], careful=careful
        )
    at, norm = (form.row, 0), euclidean(whole, whole)
    return Measured(scores[at], errors[at] + UNDERFLOW, norm, ROUNDOFF * sizes[at], tails[at])


def linear_combination(
    form: StandardForm | Signed, alpha: Floats, careful: bool
) -> tuple[Floats, Floats]:
    """v(α) itself, and its errors. αᵀQα would square the cancellation."""
    support = np.flatnonzero(alpha)
    v, errors, corner = np.zeros((3, form.X.shape[1]))
    if form.balances and len(support):  # Σ α·sign = 0, so moving the origin leaves v as it is
        corner = arrays.nearest_corner(form.X[form.row[support]])
    for part in _blocks(form.X, len(support), careful):
        pieces = support[part]
        columns = arrays.subtract_corner(form.X[form.row[pieces]], corner).T
        columns = columns.tocsr() if careful and sparse.issparse(columns) else columns
        term = product(columns, (alpha * form.sign)[pieces, None], careful=careful)
        v += term.value[:, 0]
        # The product, the move of the origin, the nearby weights, and this last addition.
        errors += (term.errors + np.abs(term.tail) + (ROUNDOFF + NEARBY) * term.sizes)[:, 0]
        errors += ROUNDOFF * np.abs(v)
    return v, SLACK * errors


def euclidean(vector: Floats, at_most: Floats) -> Norm:
    value, slack = _length(vector)
    most, slack = (value, slack) if at_most is vector else _length(at_most)
    return _norm(value, most * (1 + slack) + math.sqrt(UNDERFLOW))


@np.errstate(over="ignore")
def _length(vector: Floats) -> tuple[float, float]:
    """‖vector‖, and the share of it that may be lost beyond two roundoffs."""
    if len(vector) > LONG and 1e-100 < (square := total(vector * vector)) < math.inf:
        return math.sqrt(square), RUN * ROUNDOFF  # the root halves the square's RUN + 1 roundoffs
    return math.hypot(*vector[vector != 0].tolist()), 0.0  # it neither overflows nor underflows


def _norm(value: float, at_most: float) -> Norm:
    if math.isnan(at_most):  # overflow, which would pass every test of being too long
        return Norm(math.inf, math.inf)
    return Norm(value, at_most * (1 + 8 * ROUNDOFF))  # for the last few operations


def _blocks(X: Rows, rows: int, careful: bool) -> list[slice]:
    """Cutting sparse rows copies them, and a quick pass makes few copies, so it cuts less often."""
    entries = X.nnz // (1 if careful else 8) if sparse.issparse(X) else X.size
    return tiles(rows, max(1, BLOCK_ENTRIES * X.shape[0] // max(entries, 1)))
