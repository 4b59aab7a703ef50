"""Move a model a little, so that it meets its constraints. `feasibility` judges the result."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from svmopt.certificate.general.feasibility import Shift, shift_to_feasible
from svmopt.certificate.general.measuring import Values, measure_all
from svmopt.certificate.general.sides import exactly_met, in_doubt, sides
from svmopt.certificate.general.span import Span, TooLarge, added, free_features, unit_rows
from svmopt.certificate.lower import WORTH_REPORTING
from svmopt.models.model import Model, rescaled
from svmopt.problems import StandardForm
from svmopt.support.arrays import Floats, Indices, Mask

ROOMS = (4, 16, 256, 4096, 4096)  # how many grains inside its sides each try aims to put a value
MOST_NEAR = 1000  # constraints in one try
ROUNDING = 16  # grains: a violation that needs no repair, if the proof can do without one


class Repaired(NamedTuple):
    model: Model
    values: Values
    shift: Shift | None  # to a feasible model, if there is a proof of one
    repairs: tuple[str, ...]


def within_bounds(form: StandardForm, model: Model) -> tuple[Model, tuple[str, ...]]:
    repairs: tuple[str, ...] = ()
    if not form.fit_bias and model.bias != 0:
        model, repairs = rescaled(model, 1.0, 0.0), ("set the bias to 0, as the problem fixes it",)
    if form.limits.has_bounds:
        w = np.clip(model.w, form.limits.w_lower, form.limits.w_upper)
        if np.abs(w - model.w).max() > WORTH_REPORTING * np.abs(model.w).max():
            repairs += ("clipped the weights to their bounds",)
        model = model if np.array_equal(w, model.w) else Model.linear(w, model.bias, model.classes)
    return model, repairs


def make_feasible(form: StandardForm, model: Model, values: Values, careful: bool) -> Repaired:
    """`model` has been through `within_bounds`, and `values` are its own."""

    def measured(moved: Model) -> tuple[Model, Values]:
        moved = within_bounds(form, moved)[0]
        return moved, measure_all(form, [moved], [], careful)[0][0]

    first, before = model, values
    if (scaled := _rescaled(form, model, values)) is not model:
        model, values = measured(scaled)
    for attempt, room in enumerate(ROOMS):
        only_rounding = (_violations(form, values) <= ROUNDING * values.grain).all()
        if only_rounding and (shift := shift_to_feasible(form, model, values, careful)):
            break
        if change := _least_change(form, model, values, room, spare_the_fixed=attempt < 2):
            model, values = measured(added(form, model, change))
    else:
        shift = shift_to_feasible(form, model, values, careful)
    if shift is None:
        note = "no feasible model was found near this one, so it gives no upper bound"
        return Repaired(first, before, None, (note,))
    moved = np.abs(values.value - before.value).max()
    note = f"moved the model to meet its constraints, by up to {moved:.3g} in a score"
    return Repaired(model, values, shift, (note,) if moved > WORTH_REPORTING else ())


def _violations(form: StandardForm, values: Values) -> Floats:
    lower, upper = sides(form)
    return np.maximum(lower - values.value, values.value - upper)


def _rescaled(form: StandardForm, model: Model, values: Values) -> Model:
    """Shrink a model into its ball, or divide a separator by its least margin."""
    norm, pieces = values.norm, slice(len(form.row))
    if norm.at_most * (1 + 1e-15) > form.radius and np.isfinite(norm.at_most):
        return rescaled(
            model, form.radius / (norm.at_most + 2 * (norm.at_most - norm.value)), model.bias
        )
    if form.constraints_only and form.unit_targets:
        least = float((values.value - ROOMS[0] * values.grain)[pieces].min())
        wasteful = least > 1 + WORTH_REPORTING and not form.constraints
        if wasteful or (least > 1e-100 and (in_doubt(form, values) < len(form.row)).any()):
            return rescaled(model, 1 / least, model.bias / least)
    return model


def _least_change(
    form: StandardForm, model: Model, values: Values, room: float, *, spare_the_fixed: bool
) -> Model | None:
    """The shortest step that meets the constraints near the model, with some room if it can.

    It first tries to leave alone the weights that are 0 or on a bound.
    """
    free, limits = free_features(form, model), form.limits
    if free is not None and not spare_the_fixed:
        free = np.broadcast_to(limits.w_lower < limits.w_upper, len(free))
    if not np.isfinite(values.value).all():
        return None
    near, ball = _near(form, model, values, room, free), np.isfinite(form.radius)
    bounded = _near_a_bound(form, model, free)
    others = [Model.linear(np.eye(1, len(model.w), k)[0]) for k in bounded]
    others += [rescaled(model, 1.0, 0.0)] if ball else []
    try:
        span = Span(form, near, others, free)
    except TooLarge:
        return None
    # For each row of the span: the least and the greatest change, and the room that it wants.
    lower, upper = (side[near] - values.value[near] for side in sides(form))
    spare = room * values.grain[near]
    if len(bounded):
        w = model.w[bounded]
        lower, upper = (
            np.append(lower, limits.w_lower[bounded] - w),
            np.append(upper, limits.w_upper[bounded] - w),
        )
        spare = np.append(spare, np.zeros(len(w)))
    if ball:  # to first order, ‖w‖² changes by twice the product of w with the step
        norm = values.norm
        lower, upper = (
            np.append(lower, -np.inf),
            np.append(upper, (form.radius - norm.at_most) * norm.value),
        )
        spare = np.append(spare, room * (norm.at_most - norm.value) * norm.value)
    for wanted in (np.minimum(spare, (upper - lower) / 2), 0.0):
        amounts = _shortest(span.matrix, lower + wanted, upper - wanted)
        if amounts is not None:
            return span.model(amounts)
    return None


def _near(
    form: StandardForm, model: Model, values: Values, room: float, free: Mask | None
) -> Indices:
    """The constraints that fail, or that a repair of those might break."""
    lacking = _violations(form, values) + room * values.grain
    sizes = np.append(np.ones(len(form.row)), abs(form.limits.matrix).sum(axis=1) + 1e-100)
    order = np.argsort(-lacking / sizes)[:MOST_NEAR]
    near = order[np.isfinite(lacking[order])]
    if len(near) > 50:
        near = near[(lacking / sizes)[near] > -1000 * max((lacking / sizes)[near[0]], 0.0)]
    doubt = np.intersect1d(near, in_doubt(form, values))
    return np.setdiff1d(near, doubt[exactly_met(form, model, doubt, free)[1]])


def _near_a_bound(form: StandardForm, model: Model, free: Mask | None) -> Indices:
    if free is None or not form.limits.has_bounds:
        return np.empty(0, dtype=np.intp)
    room = np.minimum(model.w - form.limits.w_lower, form.limits.w_upper - model.w)
    order = np.argsort(np.where(free, room, np.inf))[: min(MOST_NEAR, 10**7 // len(room))]
    return order[free[order] & np.isfinite(room[order])]


def _shortest(matrix: Floats, lower: Floats, upper: Floats) -> Floats | None:
    """The amounts of the rows that add up to the shortest x with lower ≤ matrix @ x ≤ upper.

    Lawson and Hanson reduce that problem to non-negative least squares.
    """
    from scipy.optimize import nnls

    rows, lengths = unit_rows(matrix)
    needs = np.append(lower / lengths, -upper / lengths)
    size = needs.max(initial=0.0)
    if not (0 < size < np.inf and np.isfinite(rows).all()):
        return None
    kept = needs > -1e8 * size
    # An equality is two inequalities. A little play keeps rounding from setting them at odds.
    system = np.vstack([np.hstack([rows.T, -rows.T])[:, kept], needs[kept] / size - 1e-10])
    try:
        weights = nnls(system, np.eye(1, len(system), len(system) - 1)[0])[0]
    except RuntimeError:  # its iteration limit
        return None
    if not (rest := 1 - system[-1] @ weights) > 1e-12:
        return None
    both = np.zeros(len(needs))
    both[kept] = weights * size / rest
    return (both[: len(rows)] - both[len(rows) :]) / lengths
