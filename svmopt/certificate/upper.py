"""Upper bounds: make a model feasible, then evaluate the primal objective."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np

from svmopt.certificate.arithmetic import ROUNDOFF, SLACK, UNDERFLOW, total
from svmopt.certificate.evaluation import Measured
from svmopt.certificate.lower import ARITHMETIC, WORTH_REPORTING, largest_target
from svmopt.certificate.scope import require_known
from svmopt.problems import StandardForm
from svmopt.support.arrays import Floats

WORTH_MOVING = 1e-9  # the share of its bound that a new bias must gain


@dataclass(frozen=True)
class Upper:
    """The feasible model is factor·w with `bias`. `value` is its objective, and `bound` allows
    for rounding."""

    factor: float
    bias: float
    value: float
    bound: float
    repairs: tuple[str, ...] = ()


def upper_bound(form: StandardForm, model: Measured, bias: float, *, nudge: bool) -> Upper:
    """With `nudge`, a model that pays losses may be scaled up a hair to lower its bound.

    One that separates may have its bias moved instead.
    """
    require_known(form)
    repairs: tuple[str, ...] = ()
    if not form.fit_bias and bias != form.fixed_bias:
        bias = form.fixed_bias
        repairs = (f"set the bias to {bias:.6g}, as the problem fixes it",)
    if form.is_separation:
        upper = _separation(form, model, bias)
        if nudge and form.fit_bias:
            midway = _separation(form, model, _midway(form, model, bias))
            upper = midway if midway.bound < upper.bound * (1 - WORTH_MOVING) else upper
    elif form.is_minimax:
        upper = _minimax(form, model, bias)
    else:
        factors = _nudges(form, model, bias) if nudge and form.unit_targets else []
        upper = _penalised(form, model, [1.0, *factors], bias)
    if not math.isfinite(upper.bound):
        upper = Upper(1.0, bias, math.inf, math.inf, upper.repairs)
    return replace(upper, repairs=repairs + upper.repairs)


def _penalty(form: StandardForm, norm: float) -> float:
    return norm if form.penalty.degree == 1 else norm * norm / 2


def _loss(form: StandardForm, margins: Floats) -> float:
    """A piece that falls short by e pays ceiling·e, or e²/(2κ) if it is smooth."""
    e = np.where(form.counts, np.maximum(0.0, form.target - margins), 0.0)
    paid = form.ceiling * e if form.boxes_only else form.cost * e * (e / (2 * form.unit_curvature))
    return total(paid)


def _separation(form: StandardForm, model: Measured, bias: float) -> Upper:
    """A model whose least margin is m > 0 is feasible once divided by m."""
    margins, at_least = model.margins(form.sign, 1.0, bias)
    seen = float(margins.min())
    rescaling = 0.0 if seen == 1 else model.drift + SLACK * ROUNDOFF * abs(bias)
    least = float((at_least - rescaling).min())
    if not least > 0:
        note = "the model does not separate the rows, so it gives no upper bound"
        return Upper(1.0, bias, math.inf, math.inf, (note,))
    repairs = (f"divided the model by its least margin, {seen:.6g}",)
    return Upper(
        1 / seen,
        1 / seen * bias,
        _penalty(form, model.norm.value / seen),
        _penalty(form, model.norm.at_most / least) * (1 + ARITHMETIC),
        repairs if abs(seen - 1) > WORTH_REPORTING else (),
    )


def _midway(form: StandardForm, model: Measured, bias: float) -> float:
    """The bias that gives both signs the same least margin. A solver's rounding may miss it."""
    margins = model.margins(form.sign, 1.0, bias)[0]
    below, above = (float(margins[form.sign == sign].min(initial=np.inf)) for sign in (-1, 1))
    return bias + (below - above) / 2 if math.isfinite(below - above) else bias


def _penalised(form: StandardForm, model: Measured, factors: list[float], bias: float) -> Upper:
    """The model times whichever of these factors gives the least bound."""
    tried = []
    for factor in factors:
        margins, at_least = model.margins(form.sign, factor, factor * bias)
        bound = _penalty(form, factor * model.norm.at_most) + _loss(form, at_least)
        tried.append((bound, factor, margins))
    bound, factor, margins = min(tried, key=lambda each: each[0])
    value = _penalty(form, factor * model.norm.value) + _loss(form, margins)
    return Upper(factor, factor * bias, value, bound * (1 + ARITHMETIC) + UNDERFLOW)


def _nudges(form: StandardForm, model: Measured, bias: float) -> list[float]:
    """Factors that lift the rows on the margin clear of rounding, which a large C would magnify."""
    margins, at_least = model.margins(form.sign, 1.0, bias)
    safe = at_least - 2 * (margins - at_least) - 4 * model.drift
    near = [safe[(safe < 1) & (safe > 1 - width)] for width in (1e-12, 1e-10, 1e-8, 1e-6, 1e-4)]
    return sorted({1 / float(rows.min()) for rows in near if len(rows)})


def _minimax(form: StandardForm, model: Measured, bias: float) -> Upper:
    """A model outside the ball is projected onto it."""
    radius, norm = form.radius, model.norm
    factor = radius / norm.value if norm.value > radius else 1.0
    surely_inside = math.nextafter(radius / norm.at_most, 0) if norm.at_most > radius else 1.0
    margins, at_least = model.margins(form.sign, factor, bias)
    # The bound is for a model that is surely inside, and for the one that is handed back too.
    at_least = np.minimum(at_least, model.margins(form.sign, surely_inside, bias)[1])
    value, bound = (float((form.target - z)[form.counts].max()) for z in (margins, at_least))
    bound += ARITHMETIC * (largest_target(form) + abs(bound))
    repairs = (f"projected the model onto the ball, from norm {norm.value:.6g}",)
    return Upper(factor, bias, value, bound, repairs if factor < 1 - WORTH_REPORTING else ())
