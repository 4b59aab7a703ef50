"""The constraints of a form, as two sides for each piece and limit; and exact facts about them."""

from __future__ import annotations

from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np

from svmopt.certificate.general.measuring import Values
from svmopt.kernels import Linear
from svmopt.models.model import Model
from svmopt.problems import StandardForm
from svmopt.support import arrays
from svmopt.support.arrays import Floats, Indices, Mask

# The most terms to add up in fractions. Evaluating is only a short cut, so it gets fewer.
TERMS_TO_EVALUATE, TERMS_FOR_A_RANK = 10_000, 400_000
MOST_ELIMINATION = 10**7  # steps
BIAS = -1

ExactRow = dict[int, Any]  # by feature, or with a kernel by point; and BIAS


class Function(NamedTuple):
    """A piece's margin or a limit's sum: Σ weights·(⟨w, Φ(points[at])⟩ + b·has_bias)."""

    at: Indices
    weights: Floats
    has_bias: bool


def sides(form: StandardForm) -> tuple[Floats, Floats]:
    """lower ≤ value ≤ upper. A piece that only pays has no sides."""
    lower = np.append(np.where(form.is_constraint, form.target, -np.inf), form.limits.lower)
    return lower, np.append(np.full(len(form.row), np.inf), form.limits.upper)


def in_doubt(form: StandardForm, values: Values, shift: Floats | float = 0.0) -> Indices:
    """The constraints that may fail, if each value can also move by `shift`."""
    (lower, upper), reach = sides(form), values.error + shift
    above = (values.value - reach >= lower) | np.isinf(lower)
    return np.flatnonzero(~(above & ((values.value + reach <= upper) | np.isinf(upper))))


def exactly_met(form: StandardForm, model: Model, chosen: Indices) -> Indices:
    """Those of `chosen` that a linear model is shown, in fractions, to meet."""
    if not (isinstance(form.kernel, Linear) and 0 < len(chosen) <= TERMS_TO_EVALUATE):
        return chosen[:0]
    (lower, upper), x = sides(form), np.append(model.w, model.bias)
    met, budget = [], TERMS_TO_EVALUATE
    for k in chosen.tolist():
        if (terms := _terms(form, function := _function(form, k))) <= budget:
            budget -= terms
            value = sum(a * _exact(x[column]) for column, a in _exact_row(form, function).items())
            above = np.isinf(lower[k]) or _exact(lower[k]) <= value
            met += [k] if above and (np.isinf(upper[k]) or value <= _exact(upper[k])) else []
    return np.array(met, dtype=np.intp)


def without_repeats(form: StandardForm, chosen: Indices, goals: Floats) -> Indices:
    """The places of the equations value = goal that are neither an earlier one nor its negative."""
    first: dict[Any, int] = {}
    for place, (k, goal) in enumerate(zip(chosen.tolist(), goals.tolist(), strict=True)):
        at, weights, has_bias = _function(form, k)
        sign = -1.0 if len(weights) and weights[0] < 0 else 1.0
        first.setdefault((at.tobytes(), (sign * weights).tobytes(), has_bias, sign * goal), place)
    return np.array(list(first.values()), dtype=np.intp)


def exact_rank(
    form: StandardForm, model: Model, chosen: Indices, goals: Floats, free: Mask | None
) -> int | None:
    """That of the equations value = goal in the free weights, with their right sides included.

    With a kernel it may be more, since distinct points count as independent. None if it is too
    much work.
    """
    functions = [_function(form, k) for k in chosen.tolist()]
    if sum(_terms(form, function) for function in functions) > TERMS_FOR_A_RANK:
        return None
    if not isinstance(form.kernel, Linear):
        first = arrays.first_copies(form.limits.points)
        functions = [function._replace(at=first[function.at]) for function in functions]
    rows = [_exact_row(form, function) for function in functions]
    moving = {c for c in set().union(*rows) if free is None or c == BIAS or free[c]}
    if len(rows) * len(moving) * min(len(rows), len(moving)) > MOST_ELIMINATION:
        return None
    matrix = []
    for row, goal in zip(rows, goals.tolist(), strict=True):
        held = sum(a * _exact(model.w[column]) for column, a in row.items() if column not in moving)
        matrix.append([*(row.get(column, 0) for column in moving), _exact(goal) - held])
    from flint import fmpq_mat

    return int(fmpq_mat(matrix).rref()[1])


def _function(form: StandardForm, k: int) -> Function:
    if (limit := k - len(form.row)) < 0:
        return Function(form.row[[k]], form.sign[[k]], True)
    limits = form.limits
    own = slice(*limits.starts[limit : limit + 2])
    return Function(limits.point[own], limits.weight[own], bool(limits.has_bias[limit]))


def _terms(form: StandardForm, function: Function) -> int:
    points, at = form.limits.points, function.at
    if not isinstance(form.kernel, Linear):
        return len(at)
    if isinstance(points, np.ndarray):
        return len(at) * points.shape[1]
    return len(at) + int((points.indptr[at + 1] - points.indptr[at]).sum())


def _exact_row(form: StandardForm, function: Function) -> ExactRow:
    row: ExactRow = defaultdict(int)
    if isinstance(form.kernel, Linear):
        points: Any = arrays.entries_by_row(form.limits.points[function.at])
    else:
        points = ([(point, 1.0)] for point in function.at.tolist())
    for weight, entries in zip(map(_exact, function.weights.tolist()), points, strict=True):
        for column, x in [*entries, (BIAS, float(function.has_bias and form.fit_bias))]:
            row[column] += weight * _exact(x)
    return {column: value for column, value in row.items() if value}


def _exact(value: float) -> Any:
    from flint import fmpq  # `import svmopt` does not load FLINT

    return fmpq(*value.as_integer_ratio())
