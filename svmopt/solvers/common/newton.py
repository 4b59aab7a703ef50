"""The linear systems behind interior-point steps and polishing.

With A the rows y_i Φ_i, E the equalities and D a positive diagonal, both solve

    A dw + D dα + E dλ = r,      dw − Aᵀdα = m,      Eᵀdα = e.

`FeatureSystem` eliminates dα, and works in the space of features. `GramSystem` eliminates dw.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import TypeAlias

import numpy as np
from scipy import linalg, sparse

from svmopt.solvers.common.program import Program
from svmopt.solvers.common.space import Space
from svmopt.support import arrays
from svmopt.support.arrays import Floats, Indices, Rows
from svmopt.support.threads import tiles

Direction: TypeAlias = tuple[Floats, Floats, Floats]  # dα, dw, dλ
Solve: TypeAlias = Callable[[Floats, Floats, Floats], Direction]

FEW_FEATURES = 1024  # up to here, a system in the features is cheap
QR_OPERATIONS = 3e7  # below this, pay for a factorisation that does not square the condition number
WELL_CONDITIONED = 1e5  # a trace of the normal matrix at which a step needs no QR and no refinement
TILE_ROWS = 4096


class FeatureSystem:
    """For the linear kernel. It carries w beside α, so w never has to be rebuilt from α.

    Small solves are mostly calls to NumPy, and `dot` is a much cheaper call than `@`.
    """

    def __init__(self, features: Rows, y: Floats) -> None:
        self.features, self.y = features, y
        self.width, self._squares = features.shape[1], arrays.squared_norms(features)
        self._E: Floats | None = None

    def restricted(self, rows: Indices) -> FeatureSystem:
        return FeatureSystem(self.features[rows], self.y[rows])

    def margins(self, alpha: Floats, w: Floats) -> Floats:
        return self.y * self.features.dot(w)

    def mismatch(self, alpha: Floats, w: Floats) -> Floats:
        return self.features.T.dot(self.y * alpha) - w

    def factorise(self, D: Floats, E: Floats) -> Solve:
        if E is not self._E:  # it is the same at every step of one solve
            self._E, self._M = E, self._bordered(E)
            self._Mt, self._penalised = self._M.T, 1.0 * (np.arange(self._M.shape[1]) < self.width)
        M, Mt, width, weights = self._M, self._Mt, self.width, 1 / D
        well_conditioned = self._squares.dot(weights) < WELL_CONDITIONED
        inverse = self._normal_inverse(weights, carefully=not well_conditioned)

        def corrected(da: Floats, residual: Floats) -> tuple[Floats, Floats]:
            """From a dα that meets the first equation, to one that meets the other two as well."""
            both = inverse(Mt.dot(da) + residual)
            return da - M.dot(both) / D, both

        def solve(r: Floats, m: Floats, e: Floats) -> Direction:
            residual = np.concatenate([m, -e])
            da, both = corrected(r / D, residual)
            if not well_conditioned:  # once more, for what rounding left
                residual[:width] -= both[:width]
                da, more = corrected(da, residual)
                both = both + more
            return da, both[:width], both[width:]

        return solve

    def _bordered(self, E: Floats) -> Rows:
        """M = [A, E]."""
        if not sparse.issparse(self.features):
            M = np.concatenate([self.features, E], axis=1)
            M[:, : self.width] *= self.y[:, None]
            return M
        A = self.features.multiply(self.y[:, None])
        return sparse.csr_array(sparse.hstack([A, sparse.csr_array(E)], format="csr"))

    def _normal_inverse(self, weights: Floats, *, carefully: bool) -> Callable[[Floats], Floats]:
        """The inverse of MᵀWM + diag(1, ..., 1, 0, ...), with a 1 for each feature."""
        M, (count, size) = self._M, self._M.shape
        if size == 0:
            return lambda pull: pull
        penalised = self._penalised
        if not (carefully and count * size**2 <= QR_OPERATIONS and size <= 256):
            return cholesky_inverse(weighted_square(M, weights), penalised)
        tall = np.zeros((count + size, size), order="F")
        tall[:count] = np.sqrt(weights)[:, None] * arrays.dense(M)
        # An equality with no rows gets a 1 too, or it would make the matrix singular.
        tall[count:].flat[:: size + 1] = np.where(tall.any(axis=0), penalised, 1.0)
        R = linalg.lapack.dgeqrf(tall, 32 * size, overwrite_a=1)[0][:size].copy("F")
        return lambda pull: linalg.lapack.dpotrs(R, pull)[0]  # cho_solve, less its overhead


class GramSystem:
    """For any kernel, on a block Q = (y_i y_j K_ij) that fits in memory. Its w is empty."""

    width = 0

    def __init__(self, Q: Floats) -> None:
        self.Q = Q

    def restricted(self, rows: Indices) -> GramSystem:
        return GramSystem(self.Q[np.ix_(rows, rows)])

    def margins(self, alpha: Floats, w: Floats) -> Floats:
        return self.Q @ alpha

    def mismatch(self, alpha: Floats, w: Floats) -> Floats:
        return w

    def factorise(self, D: Floats, E: Floats) -> Solve:
        inverse = cholesky_inverse(self.Q, D)
        through = inverse(E) if E.size else E
        schur = cholesky_inverse(E.T @ through, np.zeros(E.shape[1]))

        def once(r: Floats, e: Floats) -> tuple[Floats, Floats]:
            da = inverse(r)
            dl = schur(da @ E - e)
            return da - through @ dl, dl

        def refined(r: Floats, m: Floats, e: Floats) -> Direction:
            da, dl = once(r, e)
            more = once(r - self.Q @ da - D * da - E @ dl, e - da @ E)
            return da + more[0], m, dl + more[1]

        return refined


System: TypeAlias = FeatureSystem | GramSystem


def block_program(
    space: Space, program: Program, alpha: Floats, rows: Indices
) -> tuple[Program, GramSystem]:
    """`program_on`, and its system."""
    Q = space.gram.block(rows, rows)
    Q *= space.y[rows]
    Q *= space.y[rows, None]
    return program_on(space, program, alpha, rows), GramSystem(Q)


def program_on(space: Space, program: Program, alpha: Floats, rows: Indices) -> Program:
    """The program on `rows` while the other multipliers keep their values."""
    held = alpha * space.y
    held[rows] = 0
    outside = space.y[rows] * space.times(rows, np.flatnonzero(held), held[held != 0])
    inner = program.restricted(rows, alpha)
    return replace(inner, gain=inner.gain - outside)


def has_few_features(space: Space) -> bool:
    return space.features is not None and space.features.shape[1] <= FEW_FEATURES


def cholesky_inverse(matrix: Floats, shift: Floats) -> Callable[[Floats], Floats]:
    """The inverse of matrix + diag(shift), shifted further if rounding made it indefinite."""
    if not len(matrix):
        return lambda pull: pull
    diagonal = matrix.diagonal() + shift
    work = np.empty(matrix.shape)
    for extra in (0.0, 1e-15, 1e-14, 1e-13, 1e-11, 1e-9, 1e-7, 1e-5, 1e-3):
        work[:] = matrix
        work.ravel()[:: len(work) + 1] = diagonal * (1 + extra) if extra else diagonal
        factor, failed = linalg.lapack.dpotrf(work.T, lower=1, overwrite_a=1, clean=0)
        if not failed:
            return lambda pull: linalg.lapack.dpotrs(factor, pull, lower=1)[0]
        diagonal = np.where(diagonal > 0, diagonal, 1.0)
    return lambda pull: (pull.T / diagonal).T


def weighted_square(X: Rows, weights: Floats) -> Floats:
    if sparse.issparse(X):
        return (X.T @ sparse.csr_array(X.multiply(weights[:, None]))).toarray()
    if len(X) > TILE_ROWS:
        parts = (weighted_square(X[rows], weights[rows]) for rows in tiles(len(X), TILE_ROWS))
        return sum(parts, np.zeros((X.shape[1], X.shape[1])))
    block = np.sqrt(weights)[:, None] * X
    return block.T @ block
