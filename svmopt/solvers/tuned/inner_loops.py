"""The inner loops, compiled by Numba. Each does bounded work, so Ctrl-C gets through."""

from __future__ import annotations

from typing import Any

import numpy as np

from svmopt.support.arrays import Floats, Indices
from svmopt.support.compiling import compiled, in_place, inner, larger, same_bits, smaller

FLAT = 1e-300  # stands in for a curvature of zero, so that the step runs to a bound
HIGHEST, POSITIONS = 2**63 - 1, 2**11 - 1  # pair steps choose among at most 2,048 rows


def survey(
    rows: Indices,
    y: Floats,
    scores: Floats,
    alpha: Floats,
    terms: tuple[Floats, Floats, Floats, Floats],
    group: Indices,
    groups: int,
    sides: Indices,
) -> Floats:
    """`Program.violations` among `rows`. It fills `sides`: 2·group, plus 1 if sign·α would rise."""
    forces, extremes = np.empty((2, len(rows))), np.zeros((3, max(groups, 1)))
    extremes[0], extremes[1] = -np.inf, np.inf
    _survey(rows, y, scores, alpha, terms, group, groups, sides, forces, extremes)
    return forces[0]


@in_place
def _survey(
    rows: Indices,
    y: Floats,
    scores: Floats,
    alpha: Floats,
    terms: tuple[Floats, Floats, Floats, Floats],
    group: Indices,
    groups: int,
    sides: Indices,
    forces: Floats,
    extremes: Floats,
) -> None:
    gain, ceiling, ridge, sign = terms
    rise, fall = forces[0], forces[1]  # the force, if it can move that way
    most, least, level = extremes[0], extremes[1], extremes[2]
    for k in range(len(rows)):
        i = rows[k]
        force = sign[i] * (gain[i] - ridge[i] * alpha[i] - y[i] * scores[i])
        grows, shrinks = alpha[i] < ceiling[i], alpha[i] > 0
        rise[k] = force if (grows if sign[i] > 0 else shrinks) else -np.inf
        fall[k] = force if (shrinks if sign[i] > 0 else grows) else np.inf
        most[group[i]], least[group[i]] = (
            larger(most[group[i]], rise[k]),
            smaller(least[group[i]], fall[k]),
        )
    for g in range(groups):
        if most[g] > -np.inf or least[g] < np.inf:
            top = most[g] if most[g] > -np.inf else least[g]
            level[g] = (top + (least[g] if least[g] < np.inf else top)) / 2
    for k in range(len(rows)):
        i = rows[k]
        up, down = rise[k] - level[group[i]], level[group[i]] - fall[k]
        rise[k], sides[k] = larger(up, down), 2 * group[i] + (up > down)


# A compiler vectorises a maximum of integers, but no search for where it is. So we map doubles to
# integers in the same order, and put each one's position in its lowest bits.


@inner
def keyed(value: float, position: int) -> int:
    bits: Any = same_bits(value, np.int64)
    return (bits ^ ((bits >> 63) & HIGHEST)) & ~POSITIONS | position


@inner
def _extremes(force: Floats, x: Floats, low: Floats, high: Floats) -> tuple[int, float]:
    """Where the force is greatest on an x that can rise, and its least on one that can fall."""
    most, least = -HIGHEST, HIGHEST
    for t in range(len(x)):
        key = keyed(force[t], t)
        most = larger(most, key if x[t] < high[t] else -HIGHEST)
        least = smaller(least, key if x[t] > low[t] else HIGHEST)
    if most == -HIGHEST or least == HIGHEST:
        return -1, 0.0
    return most & POSITIONS, force[least & POSITIONS]


@inner
def _partner(
    pull: float, own: float, row: Floats, diagonal: Floats, force: Floats, x: Floats, low: Floats
) -> int:
    """The x whose fall gains most, beside the rise of one with this force and row of H."""
    best = -1
    for t in range(len(x)):
        slope, curvature = pull - force[t], own + diagonal[t] - 2 * row[t]
        key = keyed(slope * slope / (curvature if curvature > FLAT else FLAT), t)
        best = larger(best, key if (slope > 0) & (x[t] > low[t]) else -1)
    return -1 if best < 0 else best & POSITIONS


def pair_steps(
    H: Floats,
    x: Floats,
    force: Floats,
    low: Floats,
    high: Floats,
    starts: Indices,
    target: float,
    most_steps: int,
) -> int:
    """Minimise a quadratic with Hessian H and gradient −force, keeping each group's sum of x.

    Group k is starts[k]:starts[k + 1]. A step raises the x_i with the most force, and lowers the
    x_j that then gains most (Fan, Chen and Lin's second-order rule). Returns the steps taken.
    """
    return _pair_steps(
        H, H.diagonal().astype(float), x, force, low, high, starts, target, most_steps
    )


@in_place
def _pair_steps(
    H: Floats,
    diagonal: Floats,
    x: Floats,
    force: Floats,
    low: Floats,
    high: Floats,
    starts: Indices,
    target: float,
    most_steps: int,
) -> int:
    for steps in range(most_steps):
        i, first, end, violation = -1, 0, 0, target
        for k in range(len(starts) - 1):
            part = slice(starts[k], starts[k + 1])
            top, least = _extremes(force[part], x[part], low[part], high[part])
            if top >= 0 and force[part][top] - least > violation:
                i, first, end, violation = (
                    starts[k] + top,
                    starts[k],
                    starts[k + 1],
                    force[part][top] - least,
                )
        if i < 0:
            return steps
        part = slice(first, end)
        j = first + _partner(
            force[i], diagonal[i], H[i, part], diagonal[part], force[part], x[part], low[part]
        )
        if j < first:
            return steps
        move = (force[i] - force[j]) / larger(diagonal[i] + diagonal[j] - 2 * H[i, j], FLAT)
        room_i, room_j = high[i] - x[i], x[j] - low[j]
        move = smaller(move, smaller(room_i, room_j))
        x[i] = high[i] if move == room_i else x[i] + move
        x[j] = low[j] if move == room_j else x[j] - move
        raised, lowered = H[i], H[j]
        for t in range(len(x)):
            force[t] -= move * (raised[t] - lowered[t])
    return most_steps


@compiled
def single_steps(
    H: Floats, x: Floats, force: Floats, low: Floats, high: Floats, target: float, most_steps: int
) -> int:
    """As `pair_steps`, with no sums to keep: a step moves the x_i with the most force."""
    for steps in range(most_steps):
        i, violation = -1, target
        for t in range(len(x)):
            if abs(force[t]) > violation and (x[t] < high[t] if force[t] > 0 else x[t] > low[t]):
                i, violation = t, abs(force[t])
        if i < 0:
            return steps
        new = smaller(larger(x[i] + force[i] / larger(H[i, i], FLAT), low[i]), high[i])
        move, x[i] = new - x[i], new
        for t in range(len(x)):
            force[t] -= move * H[i, t]
    return most_steps


@compiled
def add_outer_products(
    data: Floats, columns: Indices, starts: Indices, rows: Indices, weights: Floats, square: Floats
) -> None:
    """square += Σ weights_k a aᵀ, where a is row `rows[k]` of a matrix in CSR form."""
    for k, row in enumerate(rows):
        for s in range(starts[row], starts[row + 1]):
            line, factor = square[columns[s]], weights[k] * data[s]
            for t in range(starts[row], starts[row + 1]):
                line[columns[t]] += factor * data[t]
