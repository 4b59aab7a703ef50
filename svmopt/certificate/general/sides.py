"""The constraints of a form, as two sides for each piece and limit; and exact facts about them."""

from __future__ import annotations

from collections import defaultdict
from fractions import Fraction

import numpy as np
from flint import fmpq, fmpq_mat
from scipy import sparse

from svmopt.certificate.general.measuring import Values
from svmopt.kernels import Linear
from svmopt.models.model import Model
from svmopt.problems import StandardForm
from svmopt.support.arrays import Floats, Indices, Mask

MOST_TERMS = 50_000  # of those that are added up in fractions
BIAS = -1

ExactRow = dict[int, Fraction]  # by feature, or with a kernel by point; and BIAS


def sides(form: StandardForm) -> tuple[Floats, Floats]:
    """lower ≤ value ≤ upper. A piece that only pays has no sides."""
    lower = np.append(np.where(form.is_constraint, form.target, -np.inf), form.limits.lower)
    return lower, np.append(np.full(len(form.row), np.inf), form.limits.upper)


def in_doubt(form: StandardForm, values: Values, shift: Floats | float = 0.0) -> Indices:
    """The constraints that may fail, if each value can also move by `shift`."""
    (lower, upper), reach = sides(form), values.error + shift
    above = (values.value - reach >= lower) | np.isinf(lower)
    return np.flatnonzero(~(above & ((values.value + reach <= upper) | np.isinf(upper))))


def exact_rows(form: StandardForm, chosen: Indices) -> list[ExactRow] | None:
    """The coefficients of each function in fractions, or None if that is too much work."""
    limits, count, rows, terms = form.limits, len(form.row), [], 0
    for k in chosen.tolist():
        if k < count:
            at, weights, has_bias = form.row[[k]], form.sign[[k]], True
        else:
            own = slice(*np.searchsorted(limits.owner, [k - count, k - count + 1]))
            at, weights, has_bias = (
                limits.point[own],
                limits.weight[own],
                limits.has_bias[k - count],
            )
        linear = isinstance(form.kernel, Linear)
        X = sparse.coo_array(limits.points[at] if linear else sparse.eye_array(len(at)))
        if (terms := terms + X.nnz + len(at)) > MOST_TERMS:
            return None
        factors, row = list(map(Fraction, weights.tolist())), defaultdict[int, Fraction](Fraction)
        columns = X.col if linear else at
        for i, column, x in zip(X.row.tolist(), columns.tolist(), X.data.tolist(), strict=True):
            row[column] += factors[i] * Fraction(x)
        if has_bias and form.fit_bias:
            row[BIAS] = sum(factors, Fraction(0))
        rows.append({column: value for column, value in row.items() if value})
    return rows


def exactly_met(
    form: StandardForm, model: Model, chosen: Indices, free: Mask | None
) -> tuple[Mask, Mask]:
    """Which of these a linear model meets exactly; and which of those no free weight can change."""
    met, fixed = np.zeros((2, len(chosen)), dtype=bool)
    if free is not None and (rows := exact_rows(form, chosen)):
        (lower, upper), x = sides(form), np.append(model.w, model.bias)
        for i, (k, row) in enumerate(zip(chosen, rows, strict=True)):
            value = sum((a * Fraction(x[column]) for column, a in row.items()), Fraction(0))
            met[i] = float(lower[k]) <= value <= float(upper[k])
            fixed[i] = met[i] and not any(column == BIAS or free[column] for column in row)
    return met, fixed


def exact_rank(
    form: StandardForm, model: Model, chosen: Indices, goals: Floats, free: Mask | None
) -> int | None:
    """That of the equations value = goal in the free weights, with their right sides included."""
    if (rows := exact_rows(form, chosen)) is None:
        return None
    moving = [c for c in set().union(*rows) if free is None or c == BIAS or free[c]]
    if len(rows) * len(moving) > MOST_TERMS:
        return None
    matrix, known = [], set(moving)
    for row, goal in zip(rows, goals.tolist(), strict=True):
        held = sum(
            a * Fraction(model.w[column]) for column, a in row.items() if column not in known
        )
        entries = [*(row.get(column, Fraction(0)) for column in moving), Fraction(goal) - held]
        matrix.append([fmpq(*entry.as_integer_ratio()) for entry in entries])
    return int(fmpq_mat(matrix).rref()[1])
