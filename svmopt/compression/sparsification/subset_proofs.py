"""Proofs that no model on a given set S of centres has f ≤ ε.

The largest violation is at least their mean under any distribution p on A. A model u on S sees only
the part of v(p) = Σ p_i y_i Φ_i that lies in the span of S, so over the ball

    f(u) ≥ Σ p_i (h_i − y_i b) − R·√(cᵀ K_SS⁻¹ c),   where c_j = ⟨v(p), Φ_j⟩ for j in S.

For D.1, p has half of its weight on each class, and b drops out. A solver suggests p, and is not
trusted: the bound is evaluated in ball arithmetic, or in fractions where K_SS is singular.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from flint import arb, arb_mat, fmpq, fmpq_mat

from svmopt.errors import InvalidProblem
from svmopt.kernels.rational import ExactKernel, exact
from svmopt.problems import SparseProblem, form_of
from svmopt.support.arrays import Floats, Indices
from svmopt.support.precision import precision

BITS = 256
RADIAL_ERROR = 2.0 ** (16 - BITS)  # an entry is at most 1, and is rounded a few times


@dataclass(frozen=True)
class Witness:
    """A distribution p: it refutes every S on which cᵀ K_SS⁻¹ c is less than `room`."""

    c: list[Any]
    room: Any


class Refuter:
    """Subsets count within `points`. A distribution has an entry for each that is in A."""

    def __init__(self, problem: SparseProblem, points: Indices, eps: float) -> None:
        self.problem, self.eps = problem, exact(eps)
        form = form_of(problem)
        (self.rows,) = np.nonzero(form.counts[points])
        self.y, bias = form.sign[points][self.rows], exact(form.fixed_bias)
        targets = zip(form.target[points][self.rows].tolist(), self.y.tolist(), strict=True)
        self.targets = [exact(h) - int(y) * bias for h, y in targets]
        self.rational = form.kernel.is_rational
        if not (self.rational or form.kernel.is_radial):
            raise InvalidProblem(f"sparsest has no bound on the rounding of {form.kernel}.")
        with precision(BITS):
            K = ExactKernel(form.kernel, form.X).block(points.tolist(), points.tolist())
            if not self.rational:
                K = arb_mat([[entry + arb(0, RADIAL_ERROR) for entry in row] for row in K.tolist()])
            self.K, self.entries, self.balls = K, K.tolist(), arb_mat(K).tolist()

    def witness(self, p: Floats) -> Witness | None:
        """From any weights, made into an exact distribution. None if they can refute nothing."""
        sides = [self.y > 0, self.y < 0] if self.problem.fit_bias else [self.y != 0]
        signed, gain = fmpq_mat(self.K.nrows(), 1), fmpq(0)
        for side in sides:
            weights = {i: exact(float(p[i])) for i in np.flatnonzero(side & (p > 0)).tolist()}
            if not weights:
                return None
            total = len(sides) * sum(weights.values())
            for i, weight in weights.items():
                signed[int(self.rows[i]), 0] = int(self.y[i]) * weight / total
                gain += self.targets[i] * weight / total
        if not (gain > self.eps and self.problem.radius > 0):
            return None
        with precision(BITS):
            c = (self.K * signed).entries()
        return Witness(c, ((gain - self.eps) / exact(self.problem.radius)) ** 2)

    def refutes(self, witness: Witness, subset: Sequence[int]) -> bool:
        with precision(BITS):
            square = _projected(self.balls, [arb(witness.c[j]) for j in subset], subset)
            if square is None and self.rational:
                square = _projected(self.entries, [witness.c[j] for j in subset], subset)
            return square is not None and bool(square < witness.room)


def _projected(K: list[list[Any]], c: list[Any], subset: Sequence[int]) -> Any:
    """cᵀ K_SS⁻¹ c by elimination, if that shows K_SS to be semidefinite, with c in its range."""
    # Row t holds the upper triangle from the diagonal on, and then c_t.
    rows = [[*(K[i][j] for j in subset[t:]), c[t]] for t, i in enumerate(subset)]
    total: Any = 0
    for t, row in enumerate(rows):
        if row[0] > 0:
            total += row[-1] * row[-1] / row[0]
            for step in range(1, len(rows) - t):
                factor = row[step] / row[0]
                pairs = zip(rows[t + step], row[step:], strict=True)
                rows[t + step] = [below - factor * above for below, above in pairs]
        elif not all(entry == 0 for entry in row):  # a centre may be in the span of the others
            return None
    return total
