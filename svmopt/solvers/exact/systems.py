"""Q = (y_i y_j K_ij) on a working set, and the linear systems that pivoting solves with it.

Every number goes in and comes out as a fraction. For RBF those are rounded, to FLINT's precision.
"""

from __future__ import annotations

from collections.abc import Callable
from operator import mul
from typing import Any, TypeAlias

import numpy as np
from flint import arb, arb_mat, ctx, fmpq, fmpq_mat
from scipy import linalg

from svmopt.kernels.factor import gram_factor
from svmopt.kernels.rational import midpoint, rounded
from svmopt.solvers.exact.elimination import pivot_columns
from svmopt.solvers.exact.program import Numbers, Program
from svmopt.support.arrays import Floats

# Given r and e, it finds x and λ with (Q + ridge)x + Eλ = r and Eᵀx = e, all on the basis.
Solve: TypeAlias = Callable[[Numbers, Numbers], tuple[Numbers, Numbers]]

GUARD_BITS = 32
FEW_ROWS = 50  # up to here, elimination in high precision is quicker than refinement


class RationalSystem:
    """`rows` are those of Q; or, if it is `factored` for its few features, of A with Q = AAᵀ."""

    noise = fmpq(0)

    def __init__(self, rows: list[Numbers], *, factored: bool) -> None:
        self.rows, self.left = rows, fmpq_mat(rows)
        self.right = self.left.transpose() if factored else None

    @staticmethod
    def of_features(features: Any, y: Floats) -> RationalSystem:
        rows = zip(features.tolist(), y, strict=True)
        return RationalSystem(
            [row if s > 0 else [-x for x in row] for row, s in rows], factored=True
        )

    @staticmethod
    def of_kernel(tiles: list[Any], y: Floats) -> RationalSystem:
        rows = zip((row for tile in tiles for row in tile.tolist()), y.tolist(), strict=True)
        Q = [[x if s == t else -x for x, t in zip(row, y.tolist(), strict=True)] for row, s in rows]
        return RationalSystem(Q, factored=False)

    def rounded(self, value: Any) -> Any:
        return value

    def times(self, x: Numbers) -> Numbers:
        vector = fmpq_mat(len(x), 1, x)
        return (self.left * (vector if self.right is None else self.right * vector)).entries()

    def independent(self, program: Program, rows: list[int]) -> list[int]:
        """The first of `rows` that make a basis."""
        if not rows or any(program.ridge):
            return rows
        E = _equalities(program, rows)
        vectors = fmpq_mat([self.rows[i] + e for i, e in zip(rows, E, strict=True)])
        return [rows[k] for k in pivot_columns(vectors.transpose())]

    def solver(self, program: Program, basis: list[int]) -> Solve:
        if self.right is None:
            block = [[self.rows[i][j] for j in basis] for i in basis]
        else:
            chosen = fmpq_mat(
                len(basis), self.left.ncols(), [x for i in basis for x in self.rows[i]]
            )
            block = (chosen * chosen.transpose()).tolist()
        matrix = fmpq_mat(_bordered(program, basis, block))

        def solve(r: Numbers, e: Numbers) -> tuple[Numbers, Numbers]:
            x = matrix.solve(fmpq_mat(len(r + e), 1, r + e)).entries() if r else []
            return x[: len(r)], x[len(r) :]

        return solve


class RoundedSystem:
    """From K in high precision, as `tiles` of whole rows, and from K in doubles."""

    def __init__(self, tiles: list[Any], doubles: Floats, y: Floats) -> None:
        self.tiles, self.doubles, self.y = tiles, doubles * y * y[:, None], list(map(int, y))
        self.noise = fmpq(1, 2 ** (ctx.prec - GUARD_BITS))
        self.refinable = True

    def rounded(self, value: Any) -> Any:
        return rounded(value)

    def times(self, x: Numbers) -> Numbers:
        vector = arb_mat(len(x), 1, list(map(mul, x, self.y))).mid()
        sums = (entry for tile in self.tiles for entry in (tile * vector).entries())
        return list(map(mul, map(midpoint, sums), self.y))

    def independent(self, program: Program, rows: list[int]) -> list[int]:
        if not rows or any(program.ridge):
            return rows
        return [rows[k] for k in gram_factor(self.doubles[np.ix_(rows, rows)])[1]]

    def solver(self, program: Program, basis: list[int]) -> Solve:
        def solve(r: Numbers, e: Numbers) -> tuple[Numbers, Numbers]:
            x = None
            if self.refinable and len(basis) > FEW_ROWS:
                x = self._refined(program, basis, r + e)
                self.refinable = x is not None
            if x is None:
                x = self._eliminated(program, basis, r + e) if r else []
            return x[: len(r)], x[len(r) :]

        return solve

    def _eliminated(self, program: Program, basis: list[int], wanted: Numbers) -> Numbers:
        tiles, height, y = self.tiles, self.tiles[0].nrows(), self.y
        block = [[tiles[i // height][i % height, j] * (y[i] * y[j]) for j in basis] for i in basis]
        matrix = arb_mat(_bordered(program, basis, block))
        x = matrix.solve(arb_mat(len(wanted), 1, wanted), algorithm="approx")
        return [midpoint(entry) for entry in x.entries()]

    def _refined(self, program: Program, basis: list[int], wanted: Numbers) -> Numbers | None:
        """Factorise in doubles, and correct by residuals in high precision. None if that crawls."""
        E, size = _equalities(program, basis), len(basis)
        block = self.doubles[np.ix_(basis, basis)] + np.diag(
            [float(program.ridge[i]) for i in basis]
        )
        border = np.array(E, dtype=float).reshape(size, -1)
        matrix = np.block([[block, border], [border.T, np.zeros((border.shape[1],) * 2)]])
        *factors, singular = linalg.lapack.dgetrf(matrix)  # lu_factor would warn of that
        if singular:
            return None
        x, residual = [fmpq(0)] * len(wanted), wanted
        while (worst := max(map(abs, residual))) > self.noise / 2**10 * sum(map(abs, x)):
            step = linalg.lu_solve(factors, [float(r / worst) for r in residual])
            if not np.isfinite(step).all():
                return None
            x = [midpoint(arb(a) + arb(worst) * d) for a, d in zip(x, step.tolist(), strict=True)]
            whole = [fmpq(0)] * len(self.doubles)
            for i, value in zip(basis, x, strict=False):
                whole[i] = value
            pushes, levels = self.times(whole), x[size:]
            reached = [
                pushes[i] + program.ridge[i] * whole[i] + sum(map(mul, levels, e))
                for i, e in zip(basis, E, strict=True)
            ] + [sum(e[k] * a for e, a in zip(E, x, strict=False)) for k in range(len(levels))]
            residual = [a - b for a, b in zip(wanted, reached, strict=True)]
            if max(map(abs, residual)) > worst / 8:
                return None
        return x


System: TypeAlias = RationalSystem | RoundedSystem


def _equalities(program: Program, rows: list[int]) -> list[list[int]]:
    groups = range(len(program.totals))
    return [[program.sign[i] * (program.group[i] == k) for k in groups] for i in rows]


def _bordered(program: Program, basis: list[int], block: list[Numbers]) -> list[Numbers]:
    """[Q + ridge, E; Eᵀ, 0]."""
    E = _equalities(program, basis)
    for k, i in enumerate(basis):
        block[k][k] += program.ridge[i]
    corner = [0] * len(program.totals)
    above = [row + e for row, e in zip(block, E, strict=True)]
    return above + [[*column, *corner] for column in zip(*E, strict=True)]
