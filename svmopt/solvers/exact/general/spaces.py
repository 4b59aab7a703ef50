"""The lines' linear algebra in high precision: on weights, or on coefficients of the points.

Every number is the midpoint of one of FLINT's balls, so this is floating point with more digits.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from flint import arb, arb_mat

from svmopt.solvers.exact.elimination import Objects, as_matrix, as_objects, filled, objects
from svmopt.solvers.exact.general.lines import Lines
from svmopt.support.arrays import Indices

floating: Any = np.frompyfunc(lambda value: arb(value).mid(), 1, 1)


def largest(values: Objects) -> Any:
    return max(floating(abs(values)), default=arb(0))


class Weights:
    """`units` has, for each entry of x, about the most by which a step of 1 moves a score.

    `sizes` has, for each line, how far it moves when the scores move by 1.
    """

    def __init__(self, lines: Lines, basis: Objects) -> None:
        self.A = floating(lines.matrix(basis, range(len(lines))))
        self.matrix = as_matrix(self.A, arb_mat)
        self.units = objects([arb(1), *map(_scale, basis[: lines.points].T)])
        self.sizes = objects([_scale(row / self.units) for row in self.A])

    def values(self, x: Objects) -> Objects:
        return _product(self.matrix, x)

    def combination(self, alpha: Objects) -> Objects:
        """Σ α_j·(line j)."""
        return floating(as_objects(as_matrix(alpha[None], arb_mat) * self.matrix)[0])

    def inner(self, x: Objects, other: Objects) -> Any:
        """The inner product of their w."""
        return arb(np.dot(x[1:], other[1:])).mid()

    def reach(self, x: Objects) -> Any:
        """About the largest score of x."""
        return largest(x * self.units)

    def solve(self, diagonal: Objects, lines: Indices, D: Objects, wanted: Objects) -> Objects:
        """(diagonal + Σ D_j·(line j)(line j)ᵀ)⁻¹ times each column of `wanted`."""
        A = self.A[lines]
        H = as_matrix(A.T * D, arb_mat) * as_matrix(A, arb_mat)
        for k, entry in enumerate(diagonal):
            H[k, k] += entry
        return _solved(H, wanted)


class Coefficients:
    """The same for a kernel."""

    def __init__(self, lines: Lines, basis: Objects) -> None:
        self.lines, self.K = lines, floating(basis)
        self.matrix, self.everyone = as_matrix(self.K, arb_mat), range(len(lines))
        self.units = filled(lines.width, _scale(self.K.diagonal()).sqrt().mid())
        self.units[0] = arb(1)
        self.sizes = floating(objects([sum(map(abs, w.values())) or 1 for w in lines.weights]))

    def values(self, x: Objects) -> Objects:
        scores = _product(self.matrix, x[1:])
        return floating(self.lines.gather(scores, self.everyone) + self.lines.bias * x[0])

    def combination(self, alpha: Objects) -> Objects:
        return floating(self.lines.scatter(alpha, self.everyone))

    def inner(self, x: Objects, other: Objects) -> Any:
        return np.dot(x[1:], _product(self.matrix, other[1:])).mid()

    def reach(self, x: Objects) -> Any:
        return largest(np.append(x[:1], _product(self.matrix, x[1:])))

    def solve(self, diagonal: Objects, lines: Indices, D: Objects, wanted: Objects) -> Objects:
        """By Woodbury's identity, in a system with one unknown for each of `lines`."""
        steps = floating(wanted / diagonal[:, None])
        if not len(lines):
            return steps
        gather, bias = self.lines.gather, as_matrix(self.lines.bias[lines, None], arb_mat)
        G = as_matrix(gather(gather(self.K, lines).T, lines), arb_mat) / diagonal[1]
        G += bias * bias.transpose() / diagonal[0]
        for k, entry in enumerate(D):
            G[k, k] += 1 / entry
        pulls = _solved(G, np.column_stack([self.values(step)[lines] for step in steps.T]))
        taken = np.column_stack([self.lines.scatter(pull, lines) for pull in pulls.T])
        return floating(steps - taken / diagonal[:, None])


Space = Weights | Coefficients


def _scale(values: Objects) -> Any:
    return arb(1) if (size := largest(values)).is_zero() else size


def _product(matrix: Any, vector: Objects) -> Objects:
    return as_objects((matrix * as_matrix(vector[:, None], arb_mat)).mid())[:, 0]


def _solved(matrix: Any, wanted: Objects) -> Objects:
    solution = matrix.mid().solve(as_matrix(wanted, arb_mat), algorithm="approx")
    return as_objects(solution.mid())
