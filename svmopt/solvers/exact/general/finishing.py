"""From an answer in high precision to one in fractions that meets every equation exactly.

By now each line's role is plain. What holds to within rounding is made to hold exactly, and all
else has room to spare.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from flint import arb

from svmopt.kernels.rational import exact, midpoint, to_fraction
from svmopt.solvers.exact.elimination import (
    Objects,
    as_matrix,
    as_objects,
    balanced,
    filled,
    pivot_columns,
    solution_near,
)
from svmopt.solvers.exact.general.lines import ZERO
from svmopt.solvers.exact.general.proximal import Proximal, part_of_precision
from svmopt.solvers.exact.general.spaces import floating
from svmopt.support.arrays import Indices

SHORT = 2**10  # a denominator

in_fractions: Any = np.frompyfunc(midpoint, 1, 1)
_shortened: Any = np.frompyfunc(lambda x: exact(to_fraction(x).limit_denominator(SHORT)), 1, 1)


class Answer(NamedTuple):
    x: Objects
    alpha: Objects  # one a line
    scores: Objects = None  # for RBF, these two are as in a Proof
    correction: Any = ZERO


class Finish:
    def __init__(self, state: Proximal, basis: Objects) -> None:
        self.state, self.basis, self.lines = state, basis, (lines := state.lines)
        space, self.tiny = state.space, part_of_precision(4)
        self.e, rounding = state.target - space.values(state.x), space.sizes * self.tiny
        at_floor, at_ceiling = (
            has & ~lines.logistic & (abs(state.alpha - end) * space.sizes < state.mass * self.tiny)
            for has, end in ((lines.has_floor, state.floor), (lines.has_ceiling, state.ceiling))
        )
        self.free = ~(at_floor | at_ceiling)
        self.tight = self.free | (abs(self.e - state.curvature * state.alpha) < rounding)
        self.lossless = not (lines.logistic | (lines.is_piece & (self.e > rounding))).any()
        self.x, alpha = in_fractions(state.x), in_fractions(state.alpha)
        alpha = np.where(lines.logistic, np.minimum(alpha, lines.ceiling), alpha)
        self.alpha = np.where(at_floor, lines.floor, np.where(at_ceiling, lines.ceiling, alpha))

    def optima(self) -> Iterator[Answer]:
        """Of a rational LP or QP. Where there are many, short fractions get the first try."""
        solve: Callable[[Objects, Objects], Answer]
        solve = self._on_weights if self.lines.kernel.is_linear else self._on_coefficients
        yield solve(_shortened(self.x), np.where(self.free, _shortened(self.alpha), self.alpha))
        yield solve(self.x, self.alpha)

    def _on_weights(self, x: Objects, alpha: Objects) -> Answer:
        """ridge·w = Σ α_j·(line j), where α = e/κ on a free line with a curvature."""
        lines, alpha = self.lines, alpha.copy()
        A = lines.matrix(self.basis, range(len(lines)))
        curved = self.free & lines.is_curved
        unknown = _independent(A, np.flatnonzero(self.free & ~curved))
        tight = _independent(A, np.flatnonzero(self.tight & ~curved))
        known = alpha.copy()
        known[unknown], known[curved] = ZERO, lines.target[curved] / lines.curvature[curved]
        H = _product(A[curved].T / lines.curvature[curved], A[curved])
        H[range(1, len(x)), range(1, len(x))] += lines.ridge
        system = np.block([[H, -A[unknown].T], [A[tight], filled((len(tight), len(unknown)), 0)]])
        wanted = np.append(
            _product(known[None], A), (lines.target - lines.curvature * known)[tight]
        )
        found = solution_near(system, wanted, np.append(x, alpha[unknown]))
        x, alpha[unknown] = found[: len(x)], found[len(x) :]
        e = lines.target[curved] - _product(A[curved], x[:, None])[:, 0]
        alpha[curved] = e / lines.curvature[curved]
        return Answer(x, alpha)

    def _on_coefficients(self, x: Objects, alpha: Objects) -> Answer:
        """w = Σ α_j·(line j), so the unknowns are the free multipliers and the bias."""
        lines, everyone = self.lines, range(len(self.lines))
        free, tight = np.flatnonzero(self.free), np.flatnonzero(self.tight)
        A, known = lines.gather(self.basis, tight), np.where(self.free, ZERO, alpha)
        G = lines.gather(A.T, free).T + (tight[:, None] == free) * lines.curvature[free]
        system = np.block([[G, lines.bias[tight, None]], [lines.bias[free], filled(1, ZERO)]])
        v = lines.scatter(known, everyone)
        wanted = (lines.target - lines.curvature * known)[tight] - _product(A, v[1:, None])[:, 0]
        found = solution_near(system, np.append(wanted, -v[0]), np.append(alpha[free], x[:1]))
        known[free] = found[:-1]
        return Answer(np.append(found[-1:], lines.scatter(known, everyone)[1:]), known)

    def feasible(self) -> Answer:
        """Of any other problem: a model and multipliers that are feasible, and all but optimal."""
        lines, state, x, room = self.lines, self.state, self.x.copy(), part_of_precision(6)
        if vanishes := state.space.reach(state.x * state.is_w) < self.tiny:
            x[1:] = ZERO
        alpha = balanced(self.alpha, lines.bias)
        if state.degree == 1 or lines.share == 1:  # v must stay inside a ball or a cube
            alpha = alpha * (1 - midpoint(room))
        met = self.tight & (lines.is_constraint | (lines.owner < 0))
        if costs_nothing := self.lossless and (vanishes or state.degree == 0):
            alpha, met = alpha * 0, self.tight  # only bounds that are exactly 0 can prove that
        chosen = np.flatnonzero(met)
        if lines.kernel.is_rational:
            return Answer(
                solution_near(lines.matrix(self.basis, chosen), lines.target[met], x), alpha
            )
        if not (costs_nothing or lines.is_constraint.any()):
            return Answer(x, alpha)
        w = floating(x[1:])
        scores = in_fractions(floating(self.basis @ w))
        A = lines.matrix(np.eye(lines.points, dtype=int).astype(object), chosen)
        moved = solution_near(A, lines.target[met], np.append(x[:1], scores))
        norm = arb(int(any(moved[1:]))) if vanishes else np.dot(w, scores).sqrt()
        return Answer(np.append(moved[:1], x[1:]), alpha, moved[1:], midpoint(norm * room / 4))


def _independent(A: Objects, rows: Indices) -> Indices:
    return rows[pivot_columns(as_matrix(A[rows].T))] if len(rows) else rows


def _product(A: Objects, B: Objects) -> Objects:
    return as_objects(as_matrix(A) * as_matrix(B))
