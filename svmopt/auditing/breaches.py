"""Whether a model breaks a constraint. The checker would repair it, and judge another model."""

from __future__ import annotations

import numpy as np

from svmopt.models.model import Model, scores_and_norm
from svmopt.problems import StandardForm

ROOM = 1e-9  # of the sizes in a constraint, for the rounding of the model and of these sums


def breach_of(form: StandardForm, model: Model) -> str | None:
    """The first constraint that it breaks, in words."""
    if form.radius == np.inf and not form.constraints:
        return None
    limits = form.limits
    scores, norm = scores_and_norm(model, limits.points)
    if norm > form.radius * (1 + ROOM):
        return f"‖w‖ is {norm:.9g}, but the radius is {form.radius:.9g}"
    if limits.has_bounds:
        over = np.maximum(limits.w_lower - model.w, model.w - limits.w_upper)
        if over[k := int(over.argmax())] > ROOM * np.abs(model.w).max():
            return f"w[{k}] is {over[k]:.3g} outside its bounds"
    values = limits.matrix @ scores + limits.bias_weight * model.bias
    lengths = np.sqrt(np.abs(form.kernel.diagonal(limits.points)))
    sizes = abs(limits.matrix) @ (norm * lengths) + np.abs(limits.bias_weight * model.bias)
    over = np.maximum(limits.lower - values, values - limits.upper)
    broken = np.where(over > ROOM * sizes, over, 0.0)
    for k, each in enumerate(limits.by_constraint(broken, np.zeros(form.X.shape[1]))):
        if each.any():
            return f"constraints[{k}] is off by {each.max():.3g}"
    return None
