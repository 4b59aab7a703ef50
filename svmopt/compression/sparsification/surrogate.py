"""A smooth stand-in for "f ≤ ε in the ball", on a few rows and centres, and Newton's method for it.

With s_i the violation of row i in units of ε, and w the teacher, it is half of

    Σ (s_i)₊²  +  stiffness · Σ (s_i − wall)₊²  +  loyalty · ‖u − w‖²  +  ν‖u‖².

The first and third terms keep u like the teacher, on these rows and on any others. The second stops
a row short of ε, and ν ≥ 0 is the multiplier of the ball. It is piecewise quadratic, so Newton's
method ends in a few steps, and the Hessian changes only on the rows that cross a kink.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
from scipy import optimize

from svmopt.compression.sparsification.stepwise_regression import (
    factored,
    least_useful,
    most_useful,
    solved,
)
from svmopt.support.arrays import Floats, Indices
from svmopt.support.threads import tiles

NEWTON_STEPS, RIDGE_STEPS = 12, 4
INSIDE = 0.995  # the norm to steer for, as a share of the radius


@dataclass
class Surrogate:
    """In terms of x, the violations are `targets` − A x, ‖u‖² = xᵀG x, and ⟨u, w⟩ = `taught`·x.

    A column of A is a centre, or the bias. `ridge` is loyalty + ν.
    """

    A: Floats
    targets: Floats
    G: Floats
    taught: Floats
    x: Floats
    radius: float
    loyalty: float
    ridge: float
    stiffness: float

    def __post_init__(self) -> None:
        self.columns = np.arange(len(self.x))  # those of the first A that are left
        self._wall = 1 - 2 / math.sqrt(self.stiffness)
        self._curvatures, self._from_rows = np.zeros(len(self.A)), np.zeros_like(self.G)

    @property
    def violations(self) -> Floats:
        return self.targets - self.A @ self.x

    def extend(self, A: Floats, targets: Floats) -> None:
        """Take more rows into account."""
        self.A, self.targets = np.vstack([self.A, A]), np.append(self.targets, targets)
        self._curvatures = np.pad(self._curvatures, (0, len(A)))
        self._refit()

    def admit(self, old: int, count: int, prices: Floats) -> None:
        """Keep the first `old` columns, and the `count` others that help most."""
        violations = self.violations
        H, slopes = self._hessian(violations), self._descent(violations)
        self._keep(np.append(np.arange(old), most_useful(H, slopes, old, count, prices)))

    def drop(self, count: int, prices: Floats) -> None:
        """Do without the `count` columns that are missed least."""
        H = self._hessian(self.violations)
        dropped, self.x = least_useful(H, self.x, count, prices[self.columns])
        self._keep(np.delete(np.arange(len(self.x)), dropped))

    def _keep(self, kept: Indices) -> None:
        self.x, self.taught, self.columns = self.x[kept], self.taught[kept], self.columns[kept]
        self.G, self._from_rows = self.G[np.ix_(kept, kept)], self._from_rows[np.ix_(kept, kept)]
        self.A = self.A.take(kept, axis=1)
        self._refit()

    def _refit(self) -> None:
        """Minimise, with about the least ν that keeps u in the ball."""
        for _ in range(RIDGE_STEPS):
            L, outwards = self._minimise(), self.G @ self.x
            square, give = float(self.x @ outwards), float(outwards @ solved(L, outwards))
            if not (square > 0 and give > 0):
                return
            # Newton's step on 1/‖u‖, as in a trust region: it is nearly linear in the ridge.
            excess = math.sqrt(square) / (INSIDE * self.radius)
            ridge = min(self.ridge + (excess - 1) * square / give, 100 * self.ridge)
            self.ridge = max(ridge, self.ridge / 2, self.loyalty)
            if excess * INSIDE <= 1:
                return
        self.x = self.x / excess

    def _minimise(self) -> Floats:
        """Returns the factor of the last Hessian."""
        violations = self.violations
        for _ in range(NEWTON_STEPS):
            L, descent = factored(self._hessian(violations)), self._descent(violations)
            step = solved(L, descent)
            change = self.A @ step
            length = self._best_length(violations, step, change)
            self.x, violations = self.x + length * step, violations - length * change
            if descent @ step < 1e-3 * (self._forces(violations) @ violations):
                break
        return L

    def _best_length(self, violations: Floats, step: Floats, change: Floats) -> float:
        bend = self.ridge * (self.G @ step)
        start, rise = bend @ self.x - self.loyalty * (self.taught @ step), bend @ step

        def slope(length: float) -> float:
            forces = self._forces(violations - length * change)
            return float(start + length * rise - forces @ change)

        if not slope(0.0) < 0:
            return 0.0
        return optimize.brentq(slope, 0.0, 1.0, rtol=1e-2, disp=False) if slope(1.0) > 0 else 1.0

    def _forces(self, violations: Floats) -> Floats:
        return np.maximum(violations, 0) + self.stiffness * np.maximum(violations - self._wall, 0)

    def _descent(self, violations: Floats) -> Floats:
        from_norms = self.loyalty * self.taught - self.ridge * (self.G @ self.x)
        return self._forces(violations) @ self.A + from_norms

    def _hessian(self, violations: Floats) -> Floats:
        curvatures = (violations > 0) + self.stiffness * (violations > self._wall)
        change, self._curvatures = curvatures - self._curvatures, curvatures
        for combine, rows in ((np.add, change > 0), (np.subtract, change < 0)):
            (at,) = np.nonzero(rows)
            for part in tiles(len(at), 2048):
                block = self.A[at[part]] * np.sqrt(np.abs(change[at[part], None]))
                combine(self._from_rows, block.T @ block, out=self._from_rows)
        return self._from_rows + self.ridge * self.G
