"""The inner loops of proximal Newton steps, compiled by Numba. Each does bounded work."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from svmopt.support.arrays import Floats, Indices, Mask
from svmopt.support.compiling import vectorised

U: Any = np.uint64  # an unsigned index needs no test for counting from the end


class Separable(NamedTuple):
    """Σ l1_k·|x_k|, for lower ≤ x ≤ upper."""

    l1: Floats
    lower: Floats
    upper: Floats


@vectorised
def clipped_slopes(
    e: Floats, centre: Floats, rate: Floats, floor: Floats, ceiling: Floats
) -> Floats:
    alpha = np.empty(len(e))
    for j in range(len(e)):
        alpha[j] = min(max(centre[j] + rate[j] * e[j], floor[j]), ceiling[j])
    return alpha


@vectorised
def corner_gap(e: Floats, alpha: Floats, cornered: Mask, floor: Floats, ceiling: Floats) -> float:
    """What the cornered pieces pay, beyond αe."""
    total = 0.0
    for j in range(len(e)):
        if cornered[j]:
            total += max(floor[j] * e[j], ceiling[j] * e[j]) - alpha[j] * e[j]
    return total


@vectorised
def lower_square(rows: tuple[Any, ...], weights: Floats, place: Indices, square: Floats) -> None:
    """Add Σ weights_i a_i a_iᵀ to the lower triangle, for rows in CSR form with sorted columns.

    Column k goes to `place[k]`, or nowhere if that is negative. The rest of `square` is spoilt.
    """
    data, columns, starts = rows
    at, values = np.empty(len(square) + 4, np.uint64), np.empty(len(square) + 4)
    for i in range(len(weights)):
        if weights[i] == 0:
            continue
        count = U(0)
        for t in range(U(starts[i]), U(starts[i + 1])):
            k = place[U(columns[t])]
            at[count], values[count] = k, data[t]
            count += U(k >= 0)
        for s in range(count, count + U(3)):  # four lines at a time, so pad with zeros
            at[s], values[s] = 0, 0.0
        for s in range(U(0), count, U(4)):
            a, b, c, d = at[s], at[s + U(1)], at[s + U(2)], at[s + U(3)]
            fa, fb, fc, fd = values[s], values[s + U(1)], values[s + U(2)], values[s + U(3)]
            for t in range(s, count):
                j, value = at[t], weights[i] * values[t]
                square[j, a] += fa * value
                square[j, b] += fb * value
                square[j, c] += fc * value
                square[j, d] += fd * value


@vectorised
def _best(x: float, slope: float, curvature: float, terms: Separable, k: Any) -> float:
    """Where one coordinate's quadratic, with its term, is least."""
    pull, l1 = curvature * x - slope, terms.l1[k]
    return min(max((pull - min(max(pull, -l1), l1)) / curvature, terms.lower[k]), terms.upper[k])


@vectorised
def passes_on_matrix(H: Floats, x: Floats, slope: Floats, terms: Separable, passes: int) -> float:
    """Coordinate descent on a quadratic. Returns the largest change of slope in the last pass."""
    worst = 0.0
    for _ in range(passes):
        worst = 0.0
        for k in range(len(x)):
            new = _best(x[k], slope[k], H[k, k], terms, k)
            if new != x[k]:
                move, x[k] = new - x[k], new
                worst = max(worst, abs(move) * H[k, k])
                for j in range(len(x)):
                    slope[j] += move * H[k, j]
    return worst


@vectorised
def pass_on_columns(
    columns: tuple[Any, ...],
    order: Indices,
    weights: Floats,
    diagonal: Floats,
    own: Floats,
    x: Floats,
    slope: Floats,
    pulls: Floats,
    terms: Separable,
) -> float:
    """The same for H = AᵀWA + diag(own), whose `diagonal` is given, with A in CSC form.

    The true slope is `slope` + Aᵀ`pulls`. Returns the sum of the changes of slope.
    """
    data, rows, starts = columns
    total = 0.0
    for k in order:
        start, end, true = U(starts[k]), U(starts[k + 1]), slope[k]
        for t in range(start, end):
            true += data[t] * pulls[U(rows[t])]
        new = _best(x[k], true, diagonal[k], terms, k)
        if new != x[k]:
            move, x[k] = new - x[k], new
            total += abs(move) * diagonal[k]
            slope[k] += move * own[k]
            for t in range(start, end):
                pulls[U(rows[t])] += move * data[t] * weights[U(rows[t])]
    return total
