"""Guess the multipliers that an answer does not bring. A bad guess costs tightness, never truth."""

from __future__ import annotations

from typing import Any

import numpy as np

from svmopt.certificate.general.measuring import Values
from svmopt.certificate.general.span import Span, TooLarge, free_features, unit_rows
from svmopt.certificate.recovery import BANDS, MOST_ROWS
from svmopt.kernels import Linear, Precomputed
from svmopt.models.model import Model, rescaled
from svmopt.problems import Multipliers, StandardForm
from svmopt.support import arrays
from svmopt.support.arrays import Floats, Indices


def slopes(form: StandardForm, margins: Floats) -> Floats:
    """The slope of each piece. At a corner, and on a constraint, it is taken as 0."""
    e, curvature = form.target - margins, form.unit_curvature
    steep = np.divide(e, curvature, out=np.where(e > 0, np.inf, 0.0), where=curvature > 0)
    unit = np.clip(steep, 0.0, np.where(form.is_constraint, 0.0, form.unit_ceiling))
    return form.cost * np.where(form.logistic, 1 / (1 + np.exp(-e)), unit)


def shared_out(form: StandardForm, dual: Floats) -> Floats:
    """A multiplier for each piece, from one for each row: the slopes where they add up to it."""
    if form.one_piece_a_row:
        return dual
    low, high = np.full(len(dual), -80.0), np.full(len(dual), 80.0)

    def at(place: Floats) -> Floats:
        return slopes(form, form.direction * np.sinh(place)[form.row])

    for _ in range(64):
        middle = (low + high) / 2
        too_much = form.by_row(at(middle)) > dual
        low, high = np.where(too_much, middle, low), np.where(too_much, high, middle)
    more, less = at(low), at(high)
    jump = form.by_row(more - less)
    share = np.divide(dual - form.by_row(less), jump, out=np.zeros(len(dual)), where=jump > 0)
    return less + np.clip(share, 0.0, 1.0)[form.row] * (more - less)


def guesses(
    form: StandardForm, model: Model, values: Values, alpha: Floats | None
) -> list[Multipliers]:
    """From `alpha` if it is known, and else from the slopes; with those at corners fitted to w."""
    count, limits = len(form.row), form.limits
    start = np.append(
        slopes(form, values.value[:count]) if alpha is None else alpha, np.zeros(len(limits))
    )
    cornered = form.counts & (form.unit_curvature == 0) & ~form.logistic & (alpha is None)
    to_lower = values.value - np.append(np.where(cornered, form.target, -np.inf), limits.lower)
    to_upper = values.value - np.append(np.full(count, np.inf), limits.upper)
    distance = np.minimum(np.abs(to_lower), np.abs(to_upper))
    nearest, found = np.argsort(distance)[:MOST_ROWS], [start]
    if not np.isfinite(start).all():
        return [Multipliers(np.zeros(count), np.zeros(len(limits)))]
    tried = set()
    for band in BANDS:
        near, free = nearest[distance[nearest] <= band], free_features(form, model, band)
        if (
            len(near)
            and (roles := (len(near), 0 if free is None else int(free.sum()))) not in tried
        ):
            tried.add(roles)
            try:
                found.append(_fitted(form, model, values, start, near, free))
            except TooLarge:
                break
    if alpha is None and not isinstance(form.kernel, Linear):
        own = shared_out(form, _from_coefficients(form, model) * _curvature(form, values))
        found.append(np.append(own, np.zeros(len(limits))))
    return [Multipliers(guess[:count], guess[count:]) for guess in found]


def _curvature(form: StandardForm, values: Values) -> float:
    """The t in v = t·w + r·sign(w), which holds at the optimum. In a ball it is not known."""
    if (r := form.penalty.l1_share) is not None:
        return 1 - r
    return 1 / (values.norm.value or 1.0) if form.penalty.degree == 1 else 1.0


def _from_coefficients(form: StandardForm, model: Model) -> Floats:
    precomputed, rows = isinstance(form.kernel, Precomputed), form.X.shape[0]
    at = model.centers if precomputed else arrays.find_rows(model.centers, form.X)
    return np.bincount(at[at >= 0], model.coef[at >= 0], rows) * form.sign[:rows]


def _fitted(
    form: StandardForm, model: Model, values: Values, start: Floats, band: Indices, free: Any
) -> Floats:
    """Choose the multipliers in `band` so that v is the penalty's slope at w, and they balance."""
    from scipy.optimize import lsq_linear

    held, limits, (weights, bias) = start.copy(), form.limits, form.functions
    held[band] = 0
    coef, slope = weights.T @ held, rescaled(model, _curvature(form, values), 0.0)
    if isinstance(form.kernel, Linear):
        v = Model.linear(limits.points.T @ coef, float(held @ bias))
        slope = Model.linear(slope.w + (form.penalty.l1_share or 0.0) * np.sign(model.w))
    else:
        used = np.flatnonzero(coef)
        centers = used if isinstance(form.kernel, Precomputed) else limits.points[used]
        v = Model(form.kernel, centers, coef[used], float(held @ bias))
    *columns, known, wanted = Span(form, band, [v, slope], free).matrix
    least = np.append(np.zeros(len(form.row)), np.where(np.isinf(limits.upper), 0, -np.inf))[band]
    most = np.append(form.ceiling, np.where(np.isinf(limits.lower), 0, np.inf))[band]
    if form.penalty.degree == 0:  # the ball's own multiplier is one more unknown
        columns, wanted = [*columns, -wanted], 0 * wanted
        least, most = np.append(least, 0.0), np.append(most, np.inf)
    (rows, lengths), size = unit_rows(np.array(columns)), np.abs(wanted - known).max()
    box = least * lengths / (size or 1.0), most * lengths / (size or 1.0)
    if 0 < size < np.inf and np.isfinite(rows).all() and (box[0] < box[1]).all():
        fit = lsq_linear(rows.T, (wanted - known) / size, box, "bvls", tol=1e-14, max_iter=200)
        held[band] = (size * fit.x / lengths)[: len(band)]
    return held
