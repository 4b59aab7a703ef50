"""Prove that no hard margin exists, in exact arithmetic.

A witness is an α ≥ 0 with Σα = 1, v(α) = 0 and, with a bias, Σαy = 0. In other words the point
(0, 1, 0) is a non-negative combination of the vectors a_i = (y_i Φ_i, 1, y_i). Non-negative least
squares finds it: in doubles for a first guess, and then in fractions, so that data which is
separable by a hair is never called inseparable.
"""

from __future__ import annotations

from collections.abc import Callable
from fractions import Fraction
from typing import Any

import numpy as np

from svmopt.kernels.factor import gram_factor
from svmopt.kernels.rational import ExactKernel, to_fraction
from svmopt.problems import StandardForm
from svmopt.solvers.common.space import Space
from svmopt.support import arrays
from svmopt.support.arrays import Floats, Indices

MOST_ENTRIES = 2 * 10**7  # of the dense matrix for the first guess
MOST_KERNEL_ROWS = 2000
MOST_EXACT_ROWS = 800
MOST_PIVOTS = 200
CLEARLY_SEPARABLE = 1e-6  # a residual in doubles that rounding cannot explain
NOISE = 1e-6  # in a Gram matrix's factor, which holds square roots of its rounding

Witness = dict[int, Fraction]


def find_witness(
    space: Space, p: Floats | None, keep_going: Callable[[], bool] = lambda: True
) -> tuple[Fraction, ...] | None:
    """A witness, one fraction a row, if one is found. `p` hints at the rows that it needs.

    Without `p`, this looks only for a point that has both labels.
    """
    form = space.form
    found = _contradiction(form)
    if found is None and p is not None and not form.kernel.is_strictly_definite:
        guess = _guess(space, p)
        found = None if guess is None else _exact_search(form, *guess, keep_going)
    if found is None:
        return None
    return tuple(found.get(row, Fraction(0)) for row in range(len(form.sign)))


def _contradiction(form: StandardForm) -> Witness | None:
    """One point with both labels."""
    first = arrays.first_copies(form.X)
    opposed = np.flatnonzero(form.sign != form.sign[first])
    if not len(opposed):
        return None
    return {int(first[opposed[0]]): Fraction(1, 2), int(opposed[0]): Fraction(1, 2)}


def _guess(space: Space, p: Floats) -> tuple[Indices, Floats, Indices] | None:
    """The support and weights of a witness in doubles, and the rows among which it was sought."""
    from scipy.optimize import nnls

    by_weight = np.argsort(-p, kind="stable")
    if space.features is None:
        rows = by_weight[:MOST_KERNEL_ROWS]
        K = space.gram.block(rows, rows)
        rounded = space.form.kernel.is_precomputed
        features = gram_factor(K, rounded=rounded)[0]
        # Scaled up, a column of mere rounding would seem to separate the rows.
        noise = NOISE * (space.lengths.max() if rounded else space.lengths[rows, None])
        features = features[:, (np.abs(features) > noise).any(axis=0)]
    else:
        rows = by_weight[: max(MOST_ENTRIES // max(space.features.shape[1], 1), 2)]
        features = space.features[rows]
        features = arrays.dense(arrays.take_columns(features, arrays.used_columns(features)))
    y = space.y[rows]
    A = (features / np.maximum(np.abs(features).max(axis=0), 1e-300)).T * y
    A = np.vstack([A, y, np.ones(len(y))] if space.form.fit_bias else [A, np.ones(len(y))])
    try:
        weights, residual = nnls(A, np.eye(1, len(A), len(A) - 1)[0])
    except RuntimeError:  # its iteration limit
        return None
    if residual > CLEARLY_SEPARABLE or np.count_nonzero(weights) > MOST_EXACT_ROWS:
        return None
    return rows[weights > 0], weights[weights > 0], rows


def _exact_search(
    form: StandardForm,
    support: Indices,
    weights: Floats,
    candidates: Indices,
    keep_going: Callable[[], bool],
) -> Witness | None:
    """Lawson and Hanson's method, on G_ij = ⟨a_i, a_j⟩. The residual is zero when Σα = 1."""
    from flint import fmpq, fmpq_mat

    kernel, y = ExactKernel(form.kernel, form.X), [int(label) for label in form.sign]
    bias = int(form.fit_bias)

    def least_squares(rows: list[int]) -> dict[int, Any]:
        """Solve Gα = 1 on `rows`, with zero on any that depend on earlier ones."""
        K, size = kernel.block(rows, rows), len(rows)
        G = [
            [y[i] * y[j] * (K[a, b] + bias) + 1 for b, j in enumerate(rows)]
            for a, i in enumerate(rows)
        ]
        try:
            return dict(zip(rows, fmpq_mat(G).solve(fmpq_mat([[1]] * size)).entries(), strict=True))
        except ZeroDivisionError:
            echelon, rank = fmpq_mat(G).rref()
            kept = [next(rows[b] for b in range(size) if echelon[a, b]) for a in range(rank)]
            return dict.fromkeys(rows, fmpq(0)) | least_squares(kept)

    alpha = {
        int(i): fmpq(*float(a).as_integer_ratio()) for i, a in zip(support, weights, strict=True)
    }
    others = candidates.tolist()
    for _ in range(MOST_PIVOTS):
        if not alpha or not keep_going():
            return None
        solved = least_squares(list(alpha))
        # Go towards that solution as far as the weights stay non-negative.
        length = min([alpha[i] / (alpha[i] - a) for i, a in solved.items() if a < 0], default=1)
        alpha = {i: a + length * (solved[i] - a) for i, a in alpha.items()}
        alpha = {i: a for i, a in alpha.items() if a > 0}
        if length < 1:
            continue
        total, signed = sum(alpha.values()), [y[i] * a for i, a in alpha.items()]
        if total == 1:
            # On a precomputed matrix, v(α) = 0 must also show on the rows outside the support.
            rows = list(range(len(y))) if form.kernel.is_precomputed else list(alpha)
            holds = not any(kernel.times(rows, list(alpha), signed)) and not bias * sum(signed)
            return {i: to_fraction(a) for i, a in alpha.items()} if holds else None
        offset = bias * sum(signed)
        scores = kernel.times(others, list(alpha), signed)
        gain, entering = max(
            (1 - total - y[i] * (s + offset), i) for i, s in zip(others, scores, strict=True)
        )
        if gain <= 0:
            return None
        alpha[entering] = fmpq(0)
    return None
