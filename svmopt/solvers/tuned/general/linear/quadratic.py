"""The subproblem of a proximal Newton step: a quadratic, plus an L1 term, within bounds.

Its Hessian is AᵀWA + diag(own). Both solvers start from x, where the quadratic has this slope,
and return an x at which the conditions of optimality fail by about `accuracy` times what they did.
"""

from __future__ import annotations

import numpy as np
from scipy import sparse

from svmopt.solvers.common.newton import cholesky_inverse
from svmopt.solvers.tuned.coordinate_descent import as_parts
from svmopt.solvers.tuned.general.linear.loops import (
    Separable,
    lower_square,
    pass_on_columns,
    passes_on_matrix,
)
from svmopt.support import arrays
from svmopt.support.arrays import Floats, Indices, Rows
from svmopt.support.threads import tiles

PASSES, MOST_FACES, MOST_DROPS = 5, 10, 50  # before each face; in a subproblem; on one face
MOST_PASSES = 200
TILE_ROWS = 2048
STALE = 0.05
HELD_WHOLE = 400  # columns: with so few, a change of the chosen ones should not cost a new matrix


def violations(x: Floats, slope: Floats, terms: Separable) -> Floats:
    """How fast the objective falls as each coordinate moves. It is negative for one at rest."""
    up = np.where(x < terms.upper, -slope - np.where(x < 0, -terms.l1, terms.l1), -np.inf)
    down = np.where(x > terms.lower, slope - np.where(x > 0, -terms.l1, terms.l1), -np.inf)
    return np.maximum(up, down)


class Curvature:
    """AᵀWA on some columns. From one W to the next, only rows whose weight changed cost time."""

    def __init__(self, A: Rows) -> None:
        self.A, self.weights = A, np.zeros(A.shape[0])
        self._place, self._square = np.full(A.shape[1], -1), np.zeros((0, 0))

    def on(self, chosen: Indices, weights: Floats) -> Floats:
        """The weights that it has used, each within STALE of the one given, are `self.weights`."""
        changed = np.abs(weights - self.weights) > STALE * weights
        covered = (self._place[chosen] >= 0).all()
        if covered and np.count_nonzero(changed) < np.count_nonzero(weights):
            change = (weights - self.weights) * changed
        else:
            held = np.arange(self.A.shape[1]) if self.A.shape[1] <= HELD_WHOLE else chosen
            self._place[:] = -1
            self._place[held] = np.arange(len(held))
            self._square, self.weights = np.zeros((len(held), len(held))), np.zeros(len(weights))
            change = weights
        self._add(change)
        self.weights += change
        lower = np.tril(self._square[self._place[chosen]][:, self._place[chosen]])
        return lower + np.tril(lower, -1).T

    def _add(self, weights: Floats) -> None:
        if sparse.issparse(self.A):
            lower_square(as_parts(self.A), weights, self._place, self._square)
            return
        used, held = np.flatnonzero(weights), np.flatnonzero(self._place >= 0)
        for part in tiles(len(used), TILE_ROWS):
            block = arrays.take_columns(self.A[used[part]], held)
            self._square += block.T @ (weights[used[part], None] * block)


def minimise_by_faces(
    H: Floats, x: Floats, slope: Floats, terms: Separable, accuracy: float
) -> Floats:
    """Coordinate descent finds which coordinates are free, and a Newton step then sets those."""
    x, slope = x.copy(), slope.copy()
    wanted = accuracy * violations(x, slope, terms).max(initial=0.0)
    for _ in range(MOST_FACES):
        if passes_on_matrix(H, x, slope, terms, PASSES) <= wanted:
            break
        moved = _least_on_face(H, x, slope, terms)
        x, slope = moved, slope + H @ (moved - x)
        if violations(x, slope, terms).max() <= wanted:
            break
    return x


def _least_on_face(H: Floats, x: Floats, slope: Floats, terms: Separable) -> Floats:
    """Step in the free coordinates. One that meets a bound or 0 stays, and the rest go on."""
    l1, lower, upper = terms
    free = np.flatnonzero((x > lower) & (x < upper) & ((x != 0) | (l1 == 0)))
    if not len(free):
        return x
    at, side = x[free], np.sign(x[free]) * l1[free]
    low = np.maximum(lower[free], np.where(side > 0, 0.0, -np.inf))
    high = np.minimum(upper[free], np.where(side < 0, 0.0, np.inf))
    inverse = cholesky_inverse(H[free][:, free], np.zeros(len(free)))
    step, dropped = -inverse(slope[free] + side), []
    factors = np.empty((MOST_DROPS, len(free)))  # what holding each takes from the inverse
    for count in range(MOST_DROPS):
        edge = np.where(step > 0, high, low)
        lengths = np.where(step != 0, (edge - at) / step, np.inf)
        length = min(lengths[k := int(lengths.argmin())], 1.0)
        at += length * step
        if not length < 1:
            break
        at[k] = edge[k]
        column = inverse(np.eye(1, len(free), k)[0]) - factors[:count, k] @ factors[:count]
        if not column[k] > 0:
            break
        factors[count] = column / np.sqrt(column[k])
        step = (1 - length) * (step - step[k] / column[k] * column)
        dropped.append(k)
        step[dropped] = 0.0
    x = x.copy()
    x[free] = np.clip(at, low, high)
    return x


def minimise_by_columns(
    A: Rows,
    squares: Rows,
    weights: Floats,
    own: Floats,
    chosen: Indices,
    x: Floats,
    slope: Floats,
    terms: Separable,
    accuracy: float,
) -> Floats:
    """Coordinate descent on the chosen columns of A, which is in CSC form. H is never built."""
    wanted = accuracy * np.maximum(violations(x, slope, terms), 0.0).sum()
    state = weights, squares @ weights + own, own, (x := x.copy()), slope.copy(), 0 * weights
    columns, random = as_parts(A), np.random.default_rng(0)
    for _ in range(MOST_PASSES):
        if pass_on_columns(columns, random.permutation(chosen), *state, terms) <= wanted:
            break
    return x
