"""Proximal Newton steps: the hinge on few features, from a start that is near its optimum.

Add Σ corner·(α_i − centre_i)²/(2·ceiling_i) to the program. Its primal is then a hinge whose corner
is rounded off over `corner` margins, and α is a plain function of the margins. Newton steps in
z = (w, bias) minimise that quickly, because few rows change their role. The α that they end on is
the next centre, for a sharper corner. Unlike interior-point steps, these gain from a warm start.
"""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from svmopt.solvers.common.bias import hinge_bias_alone
from svmopt.solvers.common.continuation import Point
from svmopt.solvers.common.newton import cholesky_inverse
from svmopt.solvers.common.program import Program
from svmopt.solvers.common.space import Space
from svmopt.solvers.tuned.inner_loops import add_outer_products
from svmopt.support.arrays import Floats, Indices, Mask, Rows

WIDEST, SHARPER, SHARPEST = 0.3, 3, 1e-7  # the corner, in margins
MOST_ROUNDS, MOST_STEPS, MOST_TRIALS = 6, 40, 20  # in all; for one corner; along one line

# How far the margin of a row of the mean length is expected to move. A second round costs as much
# as the first, so that distance grows fast when it was too short, and shrinks slowly.
FIRST_REACH, FURTHER, NEARER = 0.15, 1.5, 0.9


class ProximalNewton:
    """For one program after another on `space`, each to a relative gap of `tol`."""

    def __init__(self, space: Space, tol: float) -> None:
        self.space, self.tol, self.reach = space, tol, FIRST_REACH

    def __call__(self, program: Program, point: Point) -> Iterator[Point]:
        """Solve for the rows near the margin, look at all, and repeat with those that came near.

        `point` needs a feasible α, but its w need not be v(α). This ends early if the steps fail.
        """
        space, corner, tol, bias = self.space, WIDEST, self.tol, 0.0
        if len(program.totals):
            bias = hinge_bias_alone(point.function.scores, space.y, program.ceiling, program.gain)
        chosen = np.zeros(space.size, dtype=bool)
        self.reach *= NEARER
        for _ in range(MOST_ROUNDS):
            chosen |= self._in_doubt(program, point, bias)
            rows, alpha = np.flatnonzero(chosen), point.alpha.copy()
            tol /= 2  # the rest is for putting α back on its equality
            wanted = tol * (float(program.gain @ alpha) - point.function.norm**2 / 2)
            hinge = _RoundedHinge(space, program, point, bias, rows)
            while (converged := hinge.minimise(corner, wanted)) and hinge.gap() > wanted:
                if (corner := corner / SHARPER) < SHARPEST:
                    return
            if not converged:
                return
            alpha[rows], w, bias = hinge.alpha, hinge.z[:-1], hinge.unit * hinge.z[-1]
            yield (point := Point.at(space, program, alpha, w))
            self.reach = min(self.reach * FURTHER, 1.0)
            corner = min(corner * SHARPER**3, WIDEST)  # new rows would be slow to pass a sharp one

    def _in_doubt(self, program: Program, point: Point, bias: float) -> Mask:
        """All but the rows that rest on a bound, and are further than `reach` from leaving it."""
        lengths, alpha = self.space.lengths, point.alpha
        near = self.reach / (lengths.mean() or 1.0) * lengths
        excess = self.space.y * (point.function.scores + bias) - program.gain
        return ~((alpha == 0) & (excess > near) | (alpha == program.ceiling) & (excess < -near))


class _RoundedHinge:
    """The primal on `rows`, with the other multipliers held still. Its margins are A z."""

    def __init__(
        self, space: Space, program: Program, point: Point, bias: float, rows: Indices
    ) -> None:
        # The bias is the weight of one more feature, a constant of the rows' own scale.
        self.unit = float(space.lengths.mean()) or 1.0
        constant = self.unit if len(program.totals) else 0.0
        self.A = _signed_rows(space.X[rows], constant, space.y[rows])
        self.At = self.A.T  # SciPy would build it anew for each product
        self.alpha, self.ceiling = point.alpha[rows], program.ceiling[rows]
        assert point.function.w is not None
        self.z = np.append(point.function.w, bias / self.unit)
        self.excess = self.A @ self.z - program.gain[rows]
        held = point.alpha * space.y
        held[rows] = 0
        self.held = np.append(space.X.T @ held, constant * held.sum())
        self.penalised = np.append(np.ones(space.X.shape[1]), 0.0)
        self.free = np.zeros(len(rows), dtype=bool)
        self.square = np.zeros((len(self.z), len(self.z)))  # Σ_free ceiling_i a_i a_iᵀ

    def gap(self) -> float:
        """What these rows add to the true program's duality gap."""
        return float(self.ceiling @ np.maximum(-self.excess, 0.0) + self.alpha @ self.excess)

    def minimise(self, corner: float, wanted: float) -> bool:
        """Step until ‖w − v(α)‖ is no longer most of the gap. Returns whether that came about."""
        centre, rate = self.alpha, self.ceiling / corner
        for steps in range(MOST_STEPS):
            unclipped = centre - rate * self.excess
            self.alpha = _clipped(unclipped, self.ceiling)
            gradient = self.penalised * self.z - self.held - self.At @ self.alpha
            if steps and gradient @ gradient <= 2 * max(self.gap(), wanted):
                return True
            self._set_free(self.alpha == unclipped)
            # With no free row the bias has no curvature, and needs a little.
            inverse = cholesky_inverse(self.square, corner * (self.penalised + 1e-6))
            dz = -corner * inverse(gradient)
            rise = self.A @ dz
            slope, curvature = float(gradient @ dz), float(dz[:-1] @ dz[:-1])
            length = self._length(unclipped, rate * rise, rise, slope, curvature)
            self.z, self.excess = self.z + length * dz, self.excess + length * rise
        return False

    def _set_free(self, free: Mask) -> None:
        """Bring `square` up to date, at the cost of only the rows that changed."""
        changed, self.free = np.flatnonzero(free != self.free), free
        weights = np.where(free[changed], 1.0, -1.0) * self.ceiling[changed]
        if sparse.issparse(A := self.A):
            add_outer_products(A.data, A.indices, A.indptr, changed, weights, self.square)
        else:
            self.square += A[changed].T @ (weights[:, None] * A[changed])

    def _length(
        self, unclipped: Floats, fall: Floats, rise: Floats, first: float, curvature: float
    ) -> float:
        """How far to step, up to 1: to where the slope is a tenth of the `first`, or less.

        The slope is piecewise linear. False position finds its root, and halving the value at the
        end that stays keeps that from creeping.
        """
        if not first < 0:
            return 0.0
        moving = np.flatnonzero(_clipped(unclipped - fall, self.ceiling) != self.alpha)
        unclipped, fall, rise = unclipped[moving], fall[moving], rise[moving]
        alpha, ceiling = self.alpha[moving], self.ceiling[moving]
        low, high, at_low, at_high, length = 0.0, 1.0, first, 0.0, 1.0
        for _ in range(MOST_TRIALS):
            lost = alpha - _clipped(unclipped - length * fall, ceiling)
            slope = first + length * curvature + float(rise @ lost)
            if abs(slope) <= abs(first) / 10 or (slope < 0 and length == 1):
                return length
            if slope > 0:
                high, at_high, at_low = length, slope, at_low / 2
            else:
                low, at_low, at_high = length, slope, at_high / 2
            length = low + (high - low) * at_low / (at_low - at_high)
        return length


def _clipped(alpha: Floats, ceiling: Floats) -> Floats:
    return np.minimum(np.maximum(alpha, 0.0), ceiling)


def _signed_rows(X: Rows, last: float, y: Floats) -> Rows:
    """The rows y_i·(x_i, last)."""
    column = np.full((len(y), 1), last)
    if not sparse.issparse(X):
        return np.hstack([X, column]) * y[:, None]
    A = sparse.hstack([X, sparse.csr_array(column)], format="csr")
    A.data *= np.repeat(y, np.diff(A.indptr))
    return A
