"""Prove that a model is feasible, or that one very near it is.

Doubles can seldom meet an equality. So take one direction for each constraint that is in doubt,
which changes that one by about 1 and the others by about 0. Measuring those directions gives a
matrix B near the identity. Then some step δ along them meets each of those constraints exactly,
and |δ| ≤ |residual| + |B − I||δ| bounds it. The upper bound is for the model after that step.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from svmopt.certificate.arithmetic import ROUNDOFF, SLACK, UNDERFLOW
from svmopt.certificate.general.measuring import Values, measure_all
from svmopt.certificate.general.sides import (
    exact_rank,
    exactly_met,
    in_doubt,
    sides,
    without_repeats,
)
from svmopt.certificate.general.span import (
    MOST_ENTRIES,
    NoGuess,
    Span,
    free_features,
    in_column_units,
    room_to_bounds,
    unit_rows,
)
from svmopt.models.model import Model
from svmopt.problems import StandardForm
from svmopt.support.arrays import Floats, Indices

MOST_TIGHT = 1000
ROUNDS = 4  # a step may disturb other constraints, which the next round takes in
INDEPENDENT = 1e-7  # the least part of a row, at length 1, that lies outside the span of the others
ON_A_BOUND = 1e-11  # a weight so near one is left where it is


class Shift(NamedTuple):
    """The most by which a feasible model differs from the one at hand."""

    values: Floats | float = 0.0
    norm: float = 0.0
    weights: Floats | float = 0.0


def shift_to_feasible(
    form: StandardForm, model: Model, values: Values, careful: bool
) -> Shift | None:
    """None if there is no proof."""
    shift, tight = Shift(), np.empty(0, dtype=np.intp)
    met = exactly_met(form, model, in_doubt(form, values))
    for rounds_left in range(ROUNDS, -1, -1):
        undisturbed = met[np.broadcast_to(shift.values, len(values.value))[met] == 0]
        doubt = np.setdiff1d(in_doubt(form, values, shift.values), undisturbed)
        if np.isin(doubt, tight).all():
            return shift if _stays_inside(form, model, values, shift) else None
        tight = np.union1d(tight, doubt)
        if not (rounds_left and (step := _step(form, model, values, tight, careful))):
            break
        shift = step
    return None


def _stays_inside(form: StandardForm, model: Model, values: Values, shift: Shift) -> bool:
    """Of the ball and the bounds."""
    if (
        form.limits.has_bounds
        and not (SLACK * shift.weights <= room_to_bounds(form, model.w)).all()
    ):
        return False
    return (values.norm.at_most + shift.norm) * (1 + 4 * ROUNDOFF) <= form.radius


def _step(
    form: StandardForm, model: Model, values: Values, tight: Indices, careful: bool
) -> Shift | None:
    """A bound on the step that puts each of `tight` exactly on its nearer side."""
    if len(tight) > min(MOST_TIGHT, MOST_ENTRIES / (len(values.value) + form.X.shape[1])):
        return None
    (lower, upper), value = (side[tight] for side in sides(form)), values.value[tight]
    goals = np.where(np.abs(value - lower) <= np.abs(value - upper), lower, upper)
    if not np.isfinite(goals - value).all():
        return None
    distinct, free = without_repeats(form, tight, goals), free_features(form, model, ON_A_BOUND)
    tight, goals = tight[distinct], goals[distinct]
    try:
        basis, units, directions = _directions(Span(form, tight, in_column_units(form, free)))
    except NoGuess:
        return None
    # Meeting the basis meets the others, if their equations follow exactly from its equations.
    if len(basis) < len(tight) and exact_rank(form, model, tight, goals, free) != len(basis):
        return None
    effects, at = measure_all(form, directions, [], careful)[0], tight[basis]
    B = np.column_stack([effect.value[at] / units for effect in effects])
    errors = np.column_stack([effect.error[at] / units for effect in effects])
    off = SLACK * (np.abs(B - np.eye(len(at))) + errors).sum(axis=1) + UNDERFLOW
    if not off.max() <= 1 / 2:
        return None
    residual = (np.abs(values.value[at] - goals[basis]) + values.error[at]) / units + UNDERFLOW
    delta = SLACK * (residual + 2 * off * residual.max())
    moves = _most(delta, [np.abs(effect.value) + effect.error for effect in effects])
    moves += np.where(moves > 0, 2 * ROUNDOFF * np.abs(values.value), 0.0)  # for value ± move
    length = float(_most(delta, [effect.norm.at_most for effect in effects]))
    if free is None:
        return Shift(moves, length)
    return Shift(moves, length, _most(delta, [np.abs(direction.w) for direction in directions]))


def _most(delta: Floats, sizes: list[Floats] | list[float]) -> Floats:
    """At least Σ delta_k·sizes_k, and 0 only where all the sizes are."""
    stacked = np.array(sizes)
    return SLACK * (delta @ stacked) + UNDERFLOW * stacked.any(axis=0)


def _directions(span: Span) -> tuple[Indices, Floats, list[Model]]:
    """An independent set of the rows, with a unit for each, and a direction that adds one unit.

    The units are powers of two, so dividing by them is exact.
    """
    from scipy.linalg import qr, solve_triangular

    rows, lengths = unit_rows(span.matrix)
    triangle, order = qr(rows.T, mode="r", pivoting=True)
    if not (rank := int((np.abs(triangle.diagonal()) > INDEPENDENT).sum())):
        raise NoGuess
    basis, root = order[:rank], solve_triangular(triangle[:rank, :rank], np.eye(rank))
    units = np.ldexp(1.0, np.frexp(lengths[basis])[1])
    amounts = np.zeros((rank, len(rows)))
    amounts[:, basis] = (units / lengths[basis])[:, None] * (root @ root.T) / lengths[basis]
    if not np.abs(amounts).max() < 1e200:
        raise NoGuess
    return basis, units, list(map(span.model, amounts))
