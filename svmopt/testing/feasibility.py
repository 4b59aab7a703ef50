"""Which constraint of a mix of terms a model misses, by more than `tol` and rounding allow."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np

from svmopt.certificate.evaluation import Norm
from svmopt.certificate.general.measuring import Values
from svmopt.models.model import Model
from svmopt.problems import StandardForm
from svmopt.problems.limits import price_count
from svmopt.support.arrays import Floats
from svmopt.terms import Bounds

# The checker allows for its own rounding. Several times that also covers the solver's, in writing
# an exact answer down as doubles.
SAFETY = 4


def unmet_constraint(form: StandardForm, model: Model, values: Values, tol: float) -> str | None:
    if (norm := least_norm(values.norm)) - form.radius > tol * max(1, form.radius):
        return f"The model's norm is {norm:.9g}, outside the radius {form.radius:.9g}."
    for subject, value, blur, *sides in _limited(form, model, values):
        lower, upper = (np.broadcast_to(side, len(value)) for side in sides)
        for word, side, miss in ("below", lower, lower - value), ("above", upper, value - upper):
            missed = np.flatnonzero(miss > blur + tol * np.maximum(1, np.abs(side)))
            if len(missed):
                k = missed[miss[missed].argmax()]
                return f"{subject.format(k)} {value[k]:.9g}, {word} {side[k] + 0.0:.9g}."
    return None


def _limited(
    form: StandardForm, model: Model, values: Values
) -> Iterator[tuple[str, Floats, Floats | float, Floats | float, Floats | float]]:
    """Words for entry k, the values, how far rounding may move them, and their two sides."""
    blur, start = SAFETY * (values.error + values.grain), len(form.row)
    least = np.where(form.is_constraint, form.target, -np.inf)
    yield "Row {} has a margin of", values.value[:start], blur[:start], least, math.inf
    for place, each in enumerate(form.constraints):
        subject = f"In constraints[{place}], a {type(each).__name__}, "
        if isinstance(each, Bounds):
            yield subject + "w[{}] is", model.w, 0.0, each.lower, each.upper
        else:
            own = slice(start, start := start + price_count(each, 0))
            yield subject + "entry {} is", values.value[own], blur[own], each.lower, each.upper


def least_norm(norm: Norm) -> float:
    square = norm.value * norm.value
    if square == math.inf:
        return norm.value
    return math.sqrt(max(square - SAFETY * (norm.at_most * norm.at_most - square), 0.0))
