"""The inner loops, compiled by Numba. Each does bounded work, so Ctrl-C gets through."""

from __future__ import annotations

import numpy as np

from svmopt.arrays import Floats, Indices
from svmopt.engine.compiling import compiled

FLAT = 1e-300  # stands in for a curvature of zero, so that the step runs to a bound


@compiled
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
    diagonal = np.diag(H).copy()
    for steps in range(most_steps):
        i, group, violation = -1, -1, target
        for k in range(len(starts) - 1):
            top, most, least = -1, -np.inf, np.inf
            for t in range(starts[k], starts[k + 1]):
                if force[t] > most and x[t] < high[t]:
                    top, most = t, force[t]
                if force[t] < least and x[t] > low[t]:
                    least = force[t]
            if most - least > violation:
                i, group, violation = top, k, most - least
        if i < 0:
            return steps
        j, best, move = -1, -1.0, 0.0
        for t in range(starts[group], starts[group + 1]):
            slope = force[i] - force[t]
            if slope > 0 and x[t] > low[t]:
                full = slope / max(diagonal[i] + diagonal[t] - 2 * H[i, t], FLAT)
                if slope * full > best:
                    j, best, move = t, slope * full, full
        room_i, room_j = high[i] - x[i], x[j] - low[j]
        move = min(move, room_i, room_j)
        x[i] = high[i] if move == room_i else x[i] + move
        x[j] = low[j] if move == room_j else x[j] - move
        for t in range(len(x)):
            force[t] -= move * (H[i, t] - H[j, t])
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
        new = min(max(x[i] + force[i] / max(H[i, i], FLAT), low[i]), high[i])
        move, x[i] = new - x[i], new
        for t in range(len(x)):
            force[t] -= move * H[i, t]
    return most_steps


@compiled
def coordinate_pass(
    rows: tuple[Floats, Indices, Indices],
    y: Floats,
    order: Indices,
    terms: tuple[Floats, Floats, Floats, Floats, Floats],
    group: Indices,
    stiffness: float,
    alpha: Floats,
    w: Floats,
    level: Floats,
    pulls: Floats,
) -> None:
    """Minimise over each α_i of `order` in turn, at the cost of its row's non-zeros.

    `level` is each equality's multiplier plus `stiffness` times its imbalance, as in an augmented
    Lagrangian. `pulls` receives how hard each α_i pulled away from where it was.
    """
    data, columns, starts = rows
    gain, ceiling, ridge, sign, curvature = terms
    for i in order:
        score = 0.0
        for k in range(starts[i], starts[i + 1]):
            score += data[k] * w[columns[k]]
        slope = y[i] * score + ridge[i] * alpha[i] - gain[i] + sign[i] * level[group[i]]
        up = -slope if alpha[i] < ceiling[i] else -np.inf
        pulls[i] = max(up, slope if alpha[i] > 0 else -np.inf)
        if pulls[i] > 0:
            new = min(max(alpha[i] - slope / max(curvature[i], FLAT), 0.0), ceiling[i])
            move, alpha[i] = new - alpha[i], new
            level[group[i]] += stiffness * sign[i] * move
            for k in range(starts[i], starts[i + 1]):
                w[columns[k]] += move * y[i] * data[k]
