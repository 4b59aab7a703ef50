"""Dual coordinate descent, for the linear kernel with many features.

A step costs one row's non-zeros. The bias stays unpenalised: its equality is kept by an augmented
Lagrangian, whose multiplier tends to the bias.
"""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from svmopt.engine.compiled import coordinate_pass
from svmopt.numerics.continuation import Point
from svmopt.numerics.program import Program
from svmopt.numerics.space import Space

PASSES_A_ROUND = 40  # over the rows still in play, between two looks at all of them
PATIENCE = 15  # rounds allowed for halving the worst violation


def coordinate_descent(space: Space, program: Program, start: Point | None) -> Iterator[Point]:
    """Yield a point after each round, until the rounds stop paying."""
    X = sparse.csr_array(space.features)
    rows = X.data.copy(), X.indices.astype(np.intp), X.indptr.astype(np.intp)
    alpha = program.feasible(np.zeros(space.size)) if start is None else start.alpha.copy()
    w = X.T @ (alpha * space.y)
    stiffness = (float(space.diagonal.mean()) or 1.0) / 10 if len(program.totals) else 0.0
    curvature = space.diagonal + program.ridge + stiffness
    terms = program.gain, program.ceiling, program.ridge, program.sign, curvature
    level, pulls = _levels(program, alpha, space.y * (X @ w)), np.zeros(space.size)
    shuffle, least, waited = np.random.default_rng(0).permutation, np.inf, 0
    while waited < PATIENCE:
        active, worst = space.everyone, np.inf
        for done in range(PASSES_A_ROUND):
            order = shuffle(active)
            coordinate_pass(
                rows, space.y, order, terms, program.group, stiffness, alpha, w, level, pulls
            )
            if len(program.totals):
                level += stiffness * (alpha @ program.equalities - program.totals)
            violation = pulls[active].max()
            worst = violation if done == 0 else worst
            if violation <= max(worst, 0.0) / 30:
                break
            active = active[pulls[active] > -violation]
        least, waited = (worst, 0) if 0 < worst < least / 2 else (least, waited + 1)
        yield Point.at(space, program, alpha, w.copy())


def _levels(program: Program, alpha: np.ndarray, margins: np.ndarray) -> np.ndarray:
    """The multipliers of the equalities that suit the starting point."""
    shares = program.sign * (program.reduced(alpha, margins) - program.gradient(alpha, margins))
    groups = range(max(1, len(program.totals)))
    return np.array([shares[program.group == group][0] for group in groups])
