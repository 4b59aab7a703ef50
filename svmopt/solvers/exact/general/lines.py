"""Any mix of terms as one list of *lines*, each with a multiplier in a box.

    minimise  P(w) + Σ_j max over floor_j ≤ α ≤ ceiling_j of (αe_j − ½κ_j α²),   e = target − Ax

A piece is a line. So is each side of a limit, whose box is a half-line, and each |w_k| of an L1
term, whose box is [−r, r]. What is left of P depends on ‖w‖ alone. The unknown x is the bias,
followed by w: its weights if the kernel is linear, and otherwise its coefficients on the points.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
from flint import fmpq

from svmopt.errors import SolverFailed
from svmopt.kernels.rational import ExactKernel, exact
from svmopt.problems.exact_form import ExactForm, Limit
from svmopt.results.proof import Progress
from svmopt.solvers.exact.elimination import Objects, as_objects, filled, objects
from svmopt.support.arrays import used_columns

MOST_FEATURES, MOST_ENTRIES = 500, 2**22
ZERO, ONE = fmpq(0), fmpq(1)


class Line(NamedTuple):
    owner: int  # its place among the pieces and then the limits, or −1 in an L1 term
    weights: dict[int, Any]  # on the points; the features count as further points
    bias: Any
    target: Any
    floor: Any  # these two are None if there is none
    ceiling: Any
    curvature: Any = ZERO
    logistic: bool = False


class Lines:
    """Each array has an entry a line. `columns` are the features in use, for the linear kernel."""

    def __init__(self, problem: ExactForm) -> None:
        self.problem, form = problem, problem.form
        self.kernel, self.points = form.kernel, problem.points.shape[0]
        self.share = exact(form.penalty.l1_share or 0.0)
        self.ridge = ZERO if form.penalty.l1_share is None else 1 - self.share
        self.columns = _columns(problem) if self.kernel.is_linear else []
        self.width = 1 + (len(self.columns) if self.kernel.is_linear else self.points)
        lines = list(self._lines())
        if len(self.columns) > MOST_FEATURES or len(lines) * self.width > MOST_ENTRIES:
            raise SolverFailed(
                f"A proof of this mix of terms takes at most {MOST_FEATURES} features, and "
                f"{MOST_ENTRIES:,} for the number of pieces and limits times that of the features, "
                "or of the rows with a kernel. Use fewer, or the certificate that solve gives."
            )
        owner, self.weights, bias, target, floor, ceiling, curvature, logistic = zip(
            *lines, strict=True
        )
        self.owner, self.logistic = np.array(owner), np.array(logistic)
        self.bias, self.target = objects(bias) * int(form.fit_bias), objects(target)
        self.curvature = objects(curvature)
        self.has_floor, self.has_ceiling = (
            np.array([end is not None for end in ends]) for ends in (floor, ceiling)
        )
        self.floor, self.ceiling = (
            objects([end or ZERO for end in ends]) for ends in (floor, ceiling)
        )
        self.is_curved = self.curvature > 0
        self.is_constraint = ~(self.is_curved | (self.has_floor & self.has_ceiling))
        self.is_piece = (self.owner >= 0) & (self.owner < len(problem.pieces))

    def __len__(self) -> int:
        return len(self.owner)

    def _lines(self) -> Iterator[Line]:
        pieces, units = (
            self.problem.pieces,
            {k: self.points + i for i, k in enumerate(self.columns)},
        )
        for j, (point, sign, target, ceiling, curvature, logistic) in enumerate(pieces):
            if ceiling != 0:
                weights = {point: fmpq(sign)}
                yield Line(j, weights, fmpq(sign), target, ZERO, ceiling, curvature, logistic)
        for j, limit in enumerate(self.problem.limits, len(pieces)):
            if limit.feature is None:
                yield from _sides(j, limit.weights, limit)
            elif limit.feature in units:
                yield from _sides(j, {units[limit.feature]: ONE}, limit)
        for unit in units.values() if self.share else ():
            yield Line(-1, {unit: ONE}, ZERO, ZERO, -self.share, self.share)

    def basis(self, progress: Progress) -> Objects:
        """For each point, the row whose product with w is its score. For RBF, it is rounded."""
        kernel, everyone = ExactKernel(self.kernel, self.problem.points), range(self.points)
        if self.kernel.is_linear:
            features = as_objects(kernel.features(everyone, np.array(self.columns, np.intp)))
            return np.vstack([features, np.eye(len(self.columns), dtype=int).astype(object) * ONE])
        tiles: list[Objects] = []
        for tile in kernel.blocks(everyone, everyone):
            progress("Computing the kernel", sum(map(len, tiles)), self.points)
            tiles.append(as_objects(tile))
        return np.vstack(tiles)

    def gather(self, by_point: Objects, lines: Iterable[int]) -> Objects:
        """For each of `lines`, its weighted sum of the rows of `by_point`."""
        lines = list(lines)
        sums = filled((len(lines), *by_point.shape[1:]), ZERO)
        for place, j in enumerate(lines):
            for count, (point, weight) in enumerate(self.weights[j].items()):
                term = by_point[point] if weight == 1 else by_point[point] * weight
                sums[place] = sums[place] + term if count else term
        return sums

    def scatter(self, alpha: Objects, lines: Iterable[int]) -> Objects:
        """With a kernel, Σ α_j·(line j) as an x. `alpha` has an entry for each of `lines`."""
        x = filled(self.width, ZERO)
        for a, j in zip(alpha, lines, strict=True):
            x[0] += a * self.bias[j]
            for point, weight in self.weights[j].items():
                x[1 + point] += a * weight
        return x

    def matrix(self, basis: Objects, lines: Iterable[int]) -> Objects:
        """These rows of A."""
        lines = list(lines)
        return np.column_stack([self.bias[lines], self.gather(basis, lines)])

    def by_owner(self, alpha: Objects) -> Objects:
        """A multiplier for each piece, and then a price for each limit."""
        sums = filled(len(self.problem.pieces) + len(self.problem.limits) + 1, ZERO)
        np.add.at(sums, self.owner, alpha)
        return sums[:-1]


def _columns(problem: ExactForm) -> list[int]:
    """An empty column's weight is 0, unless a bound forbids that."""
    bounds = (limit for limit in problem.limits if limit.feature is not None)
    away = {b.feature or 0 for b in bounds if (b.lower or 0) > 0 or (b.upper or 0) < 0}
    return sorted({*used_columns(problem.points).tolist(), *away})


def _sides(owner: int, weights: dict[int, Any], limit: Limit) -> Iterator[Line]:
    if limit.lower is not None and limit.lower == limit.upper:
        yield Line(owner, weights, limit.bias, limit.lower, None, None)
        return
    if limit.lower is not None:
        yield Line(owner, weights, limit.bias, limit.lower, ZERO, None)
    if limit.upper is not None:
        yield Line(owner, weights, limit.bias, limit.upper, None, ZERO)
