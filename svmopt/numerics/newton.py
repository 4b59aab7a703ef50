"""The linear systems behind interior-point steps and polishing.

With A the rows y_i Φ_i, E the equalities and D a positive diagonal, both solve

    A dw + D dα + E dλ = r,      dw − Aᵀdα = m,      Eᵀdα = e.

`FeatureSystem` eliminates dα, and works in the space of features. `GramSystem` eliminates dw.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import TypeAlias

import numpy as np
from scipy import linalg, sparse

from svmopt import arrays
from svmopt.arrays import Floats, Indices, Rows
from svmopt.numerics.program import Program
from svmopt.numerics.space import Space
from svmopt.threads import tiles

Direction: TypeAlias = tuple[Floats, Floats, Floats]  # dα, dw, dλ
Solve: TypeAlias = Callable[[Floats, Floats, Floats], Direction]

FEW_FEATURES = 1024  # up to here, a system in the features is cheap
QR_OPERATIONS = 3e7  # below this, pay for a factorisation that does not square the condition number
WELL_CONDITIONED = 1e5  # a trace of the normal matrix at which a step needs no refinement


class FeatureSystem:
    """For the linear kernel. It carries w beside α, so w never has to be rebuilt from α."""

    def __init__(self, features: Rows, y: Floats) -> None:
        self.features, self.y = features, y
        self.width = features.shape[1]

    def restricted(self, rows: Indices) -> FeatureSystem:
        return FeatureSystem(self.features[rows], self.y[rows])

    def margins(self, alpha: Floats, w: Floats) -> Floats:
        return self.y * (self.features @ w)

    def mismatch(self, alpha: Floats, w: Floats) -> Floats:
        return self.features.T @ (self.y * alpha) - w

    def factorise(self, D: Floats, E: Floats) -> Solve:
        inverse = self._normal_inverse(1 / D, self.y[:, None] * E)

        def corrected(da: Floats, m: Floats, e: Floats) -> Direction:
            """From a dα that meets the first equation, to one that meets the other two as well."""
            both = inverse(np.concatenate([self.mismatch(da, m), da @ E - e]))
            dw, dl = both[: self.width], both[self.width :]
            return da - (self.margins(da, dw) + E @ dl) / D, dw, dl

        def refined(r: Floats, m: Floats, e: Floats) -> Direction:
            da, dw, dl = corrected(r / D, -m, e)
            da, more_w, more_l = corrected(da, dw - m, e)  # for what rounding left
            return da, dw + more_w, dl + more_l

        if self._squares @ (1 / D) < WELL_CONDITIONED:
            return lambda r, m, e: corrected(r / D, -m, e)
        return refined

    @cached_property
    def _squares(self) -> Floats:
        return arrays.squared_norms(self.features)

    def _normal_inverse(self, weights: Floats, extra: Floats) -> Callable[[Floats], Floats]:
        """The inverse of MᵀWM + diag(1, ..., 1, 0, ...), where M = [features, extra]."""
        X, size = self.features, self.width + extra.shape[1]
        if size == 0:
            return lambda pull: pull
        if X.shape[0] * size**2 <= QR_OPERATIONS and size <= 256:
            tall, roots = np.zeros((len(extra) + size, size), order="F"), np.sqrt(weights)[:, None]
            M, below = tall[: len(extra)], tall[len(extra) :]
            M[:, : self.width], M[:, self.width :] = roots * arrays.dense(X), roots * extra
            # An equality with no rows gets a 1 too, or it would make the matrix singular.
            below.flat[:: size + 1] = (np.arange(size) < self.width) | ~M.any(axis=0)
            R = linalg.lapack.dgeqrf(tall, 32 * size, overwrite_a=1)[0][:size].copy("F")
            return lambda pull: linalg.lapack.dpotrs(R, pull)[0]  # cho_solve, less its overhead
        weighted = weights[:, None] * extra
        cross = X.T @ weighted
        normal = np.block([[_weighted_square(X, weights), cross], [cross.T, extra.T @ weighted]])
        return cholesky_inverse(normal, (np.arange(size) < self.width).astype(float))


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
    """The program on `rows` while the other multipliers keep their values, and its system."""
    Q, held = space.gram.block(rows, rows), alpha * space.y
    Q *= space.y[rows]
    Q *= space.y[rows, None]
    held[rows] = 0
    outside = space.y[rows] * space.times(rows, np.flatnonzero(held), held[held != 0])
    inner = program.restricted(rows, alpha)
    return replace(inner, gain=inner.gain - outside), GramSystem(Q)


def has_few_features(space: Space) -> bool:
    return space.features is not None and space.features.shape[1] <= FEW_FEATURES


def cholesky_inverse(matrix: Floats, shift: Floats) -> Callable[[Floats], Floats]:
    """The inverse of matrix + diag(shift), shifted further if rounding made it indefinite."""
    if not len(matrix):
        return lambda pull: pull
    diagonal = matrix.diagonal() + shift
    diagonal = np.where(diagonal > 0, diagonal, 1.0)
    work = np.empty_like(matrix, order="F")
    for extra in (0.0, 1e-15, 1e-14, 1e-13, 1e-11, 1e-9, 1e-7, 1e-5, 1e-3):
        work[:] = matrix.T
        np.fill_diagonal(work, diagonal * (1 + extra))
        factor, failed = linalg.lapack.dpotrf(work, lower=1, overwrite_a=1, clean=0)
        if not failed:
            return lambda pull: linalg.cho_solve((factor, True), pull, check_finite=False)
    return lambda pull: (pull.T / diagonal).T


def _weighted_square(X: Rows, weights: Floats) -> Floats:
    if sparse.issparse(X):
        return (X.T @ sparse.csr_array(X.multiply(weights[:, None]))).toarray()
    square = np.zeros((X.shape[1], X.shape[1]))
    for rows in tiles(len(X), 4096):
        block = np.sqrt(weights[rows, None]) * X[rows]
        square += block.T @ block
    return square
