"""The linear system of a Newton step, solved in the features or in the lines, whichever are fewer.

With a_j and E_j the coefficients of piece j, D a positive diagonal and H = qI + c·uuᵀ, it is

    a_j·dw + E_j·db + D_j·dα_j = r_j,      H dw − Σ a_j dα_j = m,      −Σ E_j dα_j = e.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np

from svmopt.solvers.common.newton import cholesky_inverse, weighted_square
from svmopt.solvers.tuned.general.coordinates import Coordinates
from svmopt.support.arrays import Floats, Indices, Mask, Rows

# From forces on the lines, on w and on b, to the changes of those three.
Reduced: TypeAlias = Callable[[Floats, Floats, float], tuple[Floats, Floats, float]]


class Direction(NamedTuple):
    w: Floats
    b: float
    alpha: Floats

    def plus(self, factor: float, other: Direction) -> Direction:
        return Direction(
            self.w + factor * other.w, self.b + factor * other.b, self.alpha + factor * other.alpha
        )


class System:
    """A piece whose D is infinite keeps its multiplier, and a weight that is `held` its value."""

    def __init__(
        self,
        at: Coordinates,
        D: Floats,
        q: Floats | float,
        rank_one: tuple[float, Floats] | None = None,
        held: Mask | None = None,
    ) -> None:
        self.at, self.q, self.rank_one, self.give = at, q, None, 1 / D
        weights = at.by_line(self.give)
        self.lines = np.flatnonzero(weights[: at.height])
        self.moving = np.arange(at.width) if held is None else np.flatnonzero(~held)
        A = at.A if len(self.lines) == at.height else at.A[self.lines]
        A = A if len(self.moving) == at.width else A[:, self.moving]
        H, E, W = (q + weights[at.height :])[self.moving], at.E[self.lines], weights[self.lines]
        alike = len(H) == at.width > 0 and bool(np.ptp(H) == 0)
        # With equal H, the lines' matrix is a multiple of one that is worked out only once.
        if alike and at.height <= 2 * at.width and len(W) <= 1.5 * len(H):
            self._reduced = _in_lines(A, E, W, H, _block(at.products, self.lines) / H[0])
        elif len(W) < len(H):
            self._reduced = _in_lines(A, E, W, H, weighted_square(A.T, 1 / H))
        else:
            self._reduced = _in_features(A, E, W, H)
        if rank_one is not None:
            self._along = self.solve(np.zeros(len(D)), rank_one[1], 0.0)
            self.rank_one = rank_one

    def solve(self, r: Floats, m: Floats, e: float) -> Direction:
        """It is refined once, for what rounding left."""
        at, step = self.at, self._once(r, m, e)
        v, balance = at.pull(step.alpha)
        moved = at.sign * at.lines(step.w, step.b)[at.line]
        r = np.where(self.give > 0, r - moved - step.alpha / self.give, 0.0)
        m = m + v - self.q * step.w
        if self.rank_one is not None:
            c, u = self.rank_one
            m -= c * (u @ step.w) * u
        return step.plus(1.0, self._once(r, m, e + balance))

    def _once(self, r: Floats, m: Floats, e: float) -> Direction:
        at, forces = self.at, self.at.by_line(self.at.sign * r * self.give)
        changes = np.zeros(len(forces))
        dw = changes[at.height :]
        on_w = (m + forces[at.height :])[self.moving]
        changes[self.lines], dw[self.moving], db = self._reduced(forces[self.lines], on_w, e)
        step = Direction(dw, db, (r - at.sign * changes[at.line]) * self.give)
        if self.rank_one is None:
            return step
        c, u = self.rank_one  # Sherman and Morrison's formula
        return step.plus(-c * float(u @ dw) / (1 + c * float(u @ self._along.w)), self._along)


def _block(square: Floats, lines: Indices) -> Floats:
    return square if len(lines) == len(square) else square[np.ix_(lines, lines)]


def _in_features(A: Rows, E: Floats, W: Floats, H: Floats) -> Reduced:
    square = np.empty((len(H) + 1, len(H) + 1))
    square[:-1, :-1] = weighted_square(A, W)
    square[-1] = square[:, -1] = np.append(A.T @ (W * E), E @ (W * E) or 1.0)
    inverse = cholesky_inverse(square, np.append(H, 0.0))

    def solve(forces: Floats, m: Floats, e: float) -> tuple[Floats, Floats, float]:
        both = inverse(np.append(m + A.T @ forces, e + E @ forces))
        db = float(both[-1]) if E.any() else 0.0
        return A @ both[:-1] + E * db, both[:-1], db

    return solve


def _in_lines(A: Rows, E: Floats, W: Floats, H: Floats, square: Floats) -> Reduced:
    inverse = cholesky_inverse(square, 1 / W)
    through = inverse(E)

    def solve(forces: Floats, m: Floats, e: float) -> tuple[Floats, Floats, float]:
        amounts = inverse(forces / W - A @ (m / H))
        db = float((E @ amounts + e) / (E @ through)) if E.any() else 0.0
        amounts = amounts - db * through
        return (forces - amounts) / W, (m + A.T @ amounts) / H, db

    return solve
