"""Move a model a little, so that it meets its constraints. `feasibility` judges the result."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from svmopt.certificate.general.feasibility import Shift, shift_to_feasible
from svmopt.certificate.general.measuring import Values, measure_all
from svmopt.certificate.general.sides import in_doubt, sides
from svmopt.certificate.general.span import (
    NoGuess,
    Span,
    added,
    column_units,
    free_features,
    function_units,
    in_column_units,
    room_to_bounds,
    unit_rows,
)
from svmopt.certificate.lower import WORTH_REPORTING
from svmopt.errors import InvalidProblem
from svmopt.kernels import Linear
from svmopt.models.model import Model, rescaled
from svmopt.problems import StandardForm
from svmopt.support.arrays import Floats, Indices, Mask

MOST_STEPS, MOST_SETBACKS = 20, 5
MOST_NEAR = 1000  # constraints in one step
FEW = 16  # constraints in doubt: the proof takes a pass for each, and a step takes one for all
ROOM = 4  # grains inside its sides, at which a step first aims a value
SOFTNESS = 1e-6  # a step gives up on a unit of violation that needs about 1/SOFTNESS units of step


class Repaired(NamedTuple):
    model: Model
    values: Values
    shift: Shift | None  # to a feasible model, if there is a proof of one
    repairs: tuple[str, ...]


def within_bounds(form: StandardForm, model: Model) -> tuple[Model, tuple[str, ...]]:
    """A linear model also comes back with w as its one centre, so that it rescales accurately."""
    repairs: tuple[str, ...] = ()
    if not form.fit_bias and model.bias != 0:
        model, repairs = rescaled(model, 1.0, 0.0), ("set the bias to 0, as the problem fixes it",)
    if isinstance(form.kernel, Linear):
        given = np.nan_to_num(model.w, nan=np.inf)  # its centres may add up past the doubles
        w = np.clip(np.nan_to_num(given), form.limits.w_lower, form.limits.w_upper)
        if np.abs(w - given).max() > WORTH_REPORTING * np.abs(given).max():
            repairs += ("clipped the weights to their bounds",)
        if not (model.size == 1 and model.coef[0] == 1 and np.array_equal(w, model.w)):
            model = Model.linear(w, model.bias, model.classes)
    return model, repairs


def make_feasible(form: StandardForm, model: Model, values: Values, careful: bool) -> Repaired:
    """`model` has been through `within_bounds`, and `values` are its own."""
    try:
        moved, after, shift = _search(form, model, values, careful)
    except (NoGuess, InvalidProblem):  # a step that overflows is no Model
        shift = None
    if shift is None:
        note = "no feasible model was found near this one, so it gives no upper bound"
        return Repaired(model, values, None, (note,))
    distance = np.abs(after.value - values.value).max()
    note = f"moved the model to meet its constraints, by up to {distance:.3g} in a score"
    return Repaired(moved, after, shift, (note,) if distance > WORTH_REPORTING else ())


def _search(
    form: StandardForm, model: Model, values: Values, careful: bool
) -> tuple[Model, Values, Shift | None]:
    """Step until only rounding is left, and then ask for a proof.

    After a setback, the steps aim further inside, and may move weights off 0 and off their bounds.
    """

    def measured(moved: Model) -> tuple[Model, Values]:
        moved = within_bounds(form, moved)[0]
        return moved, measure_all(form, [moved], [], careful)[0][0]

    if (scaled := _rescaled(form, model, values)) is not model:
        model, values = measured(scaled)
    setbacks, before = 0, np.inf
    for step in range(MOST_STEPS):
        room, violations = ROOM * 8.0**setbacks, _violations(form, values)
        if (violations <= 4 * room * values.grain).all():
            worth_a_try = step or len(in_doubt(form, values)) <= FEW
            if worth_a_try and (shift := shift_to_feasible(form, model, values, careful)):
                return model, values, shift
            setbacks += step > 0
        else:
            worst = (violations / function_units(form)).max()
            setbacks, before = setbacks + (not worst < 0.9 * before), worst
        if setbacks > MOST_SETBACKS or not np.isfinite(values.value + values.grain).all():
            break
        model, values = measured(_stepped(form, model, values, room, move_any=setbacks > 0))
    return model, values, shift_to_feasible(form, model, values, careful)


def _violations(form: StandardForm, values: Values) -> Floats:
    lower, upper = sides(form)
    return np.maximum(lower - values.value, values.value - upper)


def _rescaled(form: StandardForm, model: Model, values: Values) -> Model:
    """Shrink a model into its ball, or divide a separator by its least margin."""
    norm, pieces = values.norm, slice(len(form.row))
    if norm.at_most * (1 + 1e-15) > form.radius and np.isfinite(norm.at_most):
        factor = form.radius / (norm.at_most + 2 * (norm.at_most - norm.value))
        return rescaled(model, factor, model.bias)
    if form.constraints_only and form.unit_targets:
        least = float((values.value - ROOM * values.grain)[pieces].min())
        wasteful = least > 1 + WORTH_REPORTING and not form.constraints
        if wasteful or (least > 1e-100 and (in_doubt(form, values) < len(form.row)).any()):
            return rescaled(model, 1 / least, model.bias / least)
    return model


def _stepped(
    form: StandardForm, model: Model, values: Values, room: float, *, move_any: bool
) -> Model:
    """The model after the shortest step that meets the constraints near it, with some room."""
    free, limits, norm = free_features(form, model), form.limits, values.norm
    if free is not None and move_any:
        free = np.broadcast_to(limits.w_lower < limits.w_upper, len(free))
    near, bounded = _near(form, values, room), _near_a_bound(form, model, free)
    ball = (rescaled(model, 1.0, 0.0),) if np.isfinite(form.radius) else ()
    span = Span(form, near, in_column_units(form, free), ball, bounded)
    # For each row of the span: the least and the greatest change, and the room that it wants.
    parts = [(*(side[near] - values.value[near] for side in sides(form)), values.grain[near])]
    if ball:  # to first order, ‖w‖ changes by the product of w/‖w‖ with the step
        grain = norm.at_most - norm.value + 1e-14 * form.radius
        ball_part = np.array([[-np.inf], [form.radius - norm.at_most], [grain]])
        parts.append(tuple(ball_part * norm.at_most))
    if len(bounded):
        w = model.w[bounded]
        parts.append((limits.w_lower[bounded] - w, limits.w_upper[bounded] - w, 0 * w))
    rows, lengths = unit_rows(span.matrix)
    least, most, grain = (np.concatenate(part) / lengths for part in zip(*parts, strict=True))
    least, most = np.where(rows.any(axis=1), [least, most], [[-np.inf], [np.inf]])
    # A long step has errors of its own, so it wants room in proportion. Clipping meets the bounds.
    wanted = room * grain + 1e-5 * np.maximum(least, -most).max(initial=0.0)
    wanted[len(rows) - len(bounded) :] = 0
    wanted = np.minimum(wanted, (most - least) / 2)
    amounts = _shortest(np.vstack([rows, -rows]), np.append(least + wanted, wanted - most))
    change = span.model(np.subtract(*np.split(amounts, 2)) / lengths)
    moved = added(form, model, change)
    return _snapped(form, moved, change) if limits.has_bounds else moved


def _snapped(form: StandardForm, model: Model, change: Model) -> Model:
    """Put on its bound each weight that only the errors of `change` keep off it."""
    w, units = model.w, column_units(form)
    noise = np.where(change.w != 0, 1e-7 * np.abs(change.w * units).max() / units, 0.0)
    for bound in (form.limits.w_lower, form.limits.w_upper):
        w = np.where(np.abs(w - bound) <= noise, bound, w)
    return Model.linear(w, model.bias, model.classes)


def _near(form: StandardForm, values: Values, room: float) -> Indices:
    """The constraints that fail by most, and those nearest their sides, which a step may break."""
    lacking = (_violations(form, values) + room * values.grain) / function_units(form)
    worst, nearest = (np.argsort(key)[: MOST_NEAR // 2] for key in (-lacking, np.abs(lacking)))
    near = np.union1d(worst, nearest) if (lacking > 0).sum() > MOST_NEAR else np.argsort(-lacking)
    near = near[:MOST_NEAR][np.isfinite(lacking[near[:MOST_NEAR]])]
    if len(near) > 50:  # then leave out those that are far from a step of this size
        near = near[lacking[near] >= -1000 * max(lacking.max(), 1e-9)]
    return near


def _near_a_bound(form: StandardForm, model: Model, free: Mask | None) -> Indices:
    if free is None or not form.limits.has_bounds:
        return np.empty(0, dtype=np.intp)
    room = np.where(free, room_to_bounds(form, model.w) * column_units(form), np.inf)
    order = np.argsort(room)[:MOST_NEAR]
    return order[np.isfinite(room[order])]


def _shortest(rows: Floats, needs: Floats) -> Floats:
    """The amounts of the rows that add up to the shortest x with rows @ x ≥ needs, or nearly so.

    x minimises ‖x‖² + ‖violations/SOFTNESS‖², so rows that are at odds meet halfway. The dual of
    that is non-negative least squares, over the rows that have been violated so far.
    """
    from scipy.optimize import nnls

    amounts, size = np.zeros(len(rows)), needs.max(initial=0.0)
    for _ in range(10 if 0 < size < np.inf else 0):
        violated = (amounts == 0) & (needs / size - rows @ (amounts @ rows) > 1e-9)
        if not violated.any():
            break
        used = np.flatnonzero(violated | (amounts > 0))
        system = np.vstack([rows[used].T, SOFTNESS * np.eye(len(used))])
        wanted = np.append(np.zeros(rows.shape[1]), needs[used] / size / SOFTNESS)
        try:
            amounts[used] = nnls(system, wanted)[0]
        except RuntimeError:  # its iteration limit
            break
    return amounts * size
