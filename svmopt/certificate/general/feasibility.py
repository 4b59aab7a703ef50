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
from svmopt.certificate.general.sides import exact_rank, exactly_met, in_doubt, sides
from svmopt.certificate.general.span import Span, TooLarge, free_features, unit_rows
from svmopt.models.model import Model
from svmopt.problems import StandardForm
from svmopt.support.arrays import Floats, Indices, Mask

MOST_TIGHT = 200
INDEPENDENT = 1e-7  # the least part of a row, at length 1, that lies outside the span of the others


class Shift(NamedTuple):
    """The most by which a feasible model differs from the one at hand."""

    values: Floats | float = 0.0
    norm: float = 0.0
    weights: Floats | float = 0.0


def shift_to_feasible(
    form: StandardForm, model: Model, values: Values, careful: bool
) -> Shift | None:
    """None if there is no proof."""
    free, tight = free_features(form, model), in_doubt(form, values)
    met, fixed = exactly_met(form, model, tight, free)
    shift: Shift | None = Shift()
    if not met.all():
        settled, tight = tight[fixed], tight[~fixed]
        for _ in range(3):
            if (shift := _step(form, model, values, tight, free, careful)) is None:
                return None
            disturbed = np.setdiff1d(in_doubt(form, values, shift.values), settled)
            if np.isin(disturbed, tight).all():
                break
            tight = np.union1d(tight, disturbed)
        else:
            return None
    assert shift is not None
    inside = (values.norm.at_most + shift.norm) * (1 + 2 * ROUNDOFF) <= form.radius
    if form.limits.has_bounds:
        room = np.minimum(model.w - form.limits.w_lower, form.limits.w_upper - model.w)
        inside = inside and bool((SLACK * shift.weights <= room).all())
    return shift if inside else None


def _step(
    form: StandardForm,
    model: Model,
    values: Values,
    tight: Indices,
    free: Mask | None,
    careful: bool,
) -> Shift | None:
    """A bound on the step that puts each of `tight` exactly on its nearer side."""
    if len(tight) > MOST_TIGHT:
        return None
    (lower, upper), value = (side[tight] for side in sides(form)), values.value[tight]
    goals = np.where(np.abs(value - lower) <= np.abs(value - upper), lower, upper)
    if not (np.isfinite(goals - value).all() and (found := _directions(form, tight, free))):
        return None
    basis, directions = found
    # Meeting the basis meets the others, if their equations follow exactly from its equations.
    if len(basis) < len(tight) and exact_rank(form, model, tight, goals, free) != len(basis):
        return None
    effects, at = measure_all(form, directions, [], careful)[0], tight[basis]
    B, errors = np.transpose(
        [(effect.value[at], effect.error[at]) for effect in effects], (1, 2, 0)
    )
    off = SLACK * (np.abs(B - np.eye(len(at))) + errors).sum(axis=1)
    if not off.max() <= 1 / 2:
        return None
    residual = np.abs(value - goals)[basis] + values.error[at]
    delta = SLACK * (residual + 2 * off * residual.max()) + UNDERFLOW
    moves = delta @ np.array([np.abs(effect.value) + effect.error for effect in effects])
    length = float(delta @ [effect.norm.at_most for effect in effects])
    weights = 0.0
    if free is not None:
        sizes = np.abs([direction.w for direction in directions])
        weights = delta @ sizes + UNDERFLOW * sizes.any(axis=0)
    return Shift(SLACK * moves + UNDERFLOW, SLACK * length + UNDERFLOW, SLACK * weights)


def _directions(
    form: StandardForm, tight: Indices, free: Mask | None
) -> tuple[Indices, list[Model]] | None:
    """The places in `tight` of an independent set of them, and a direction for each of those."""
    from scipy.linalg import qr

    try:
        span = Span(form, tight, [], free)
    except TooLarge:
        return None
    rows, lengths = unit_rows(span.matrix)
    if not np.isfinite(lengths).all():
        return None
    triangle, order = qr(rows.T, mode="r", pivoting=True)
    basis = order[: np.count_nonzero(np.abs(triangle.diagonal()) > INDEPENDENT)]
    amounts = np.zeros((len(basis), len(tight)))
    inverse = np.linalg.pinv(rows[basis] @ rows[basis].T, rcond=0.0) if len(basis) else 0.0
    amounts[:, basis] = inverse / lengths[basis] / lengths[basis, None]
    if not (len(basis) and np.abs(amounts).max() < 1e200):
        return None
    return basis, list(map(span.model, amounts))
