"""How long the checker will take a function to be."""

from __future__ import annotations

import math

import numpy as np

from svmopt.certificate.evaluation import measure
from svmopt.solvers.common.space import Function, Space

USUAL_DOUBT = 2.0**-25


class SafeNorm:
    """Huge coefficients that cancel leave ‖w‖ in doubt, and the checker assumes the worst.

    Its bound is close to √(‖w‖² + (doubt·mass)²), where mass = Σ|coef_i|·‖Φ_i‖ and `doubt` depends
    on the data. Asking it is slow, so a usual value of `doubt` serves until the difference matters.
    """

    def __init__(self, space: Space, tol: float) -> None:
        self.space, self.tol = space, tol
        self.doubt, self.mass_when_asked = USUAL_DOUBT, 0.0

    def __call__(self, function: Function) -> float:
        if self.space.features is not None or not np.isfinite(function.coef).all():
            return function.norm
        mass = float(np.abs(function.coef) @ self.space.lengths)
        negligible = function.norm * (1 + max(self.tol / 100, 1e-12))
        matters = math.hypot(function.norm, self.doubt * mass) > negligible
        if matters and mass > 4 * self.mass_when_asked:
            self._ask_the_checker(function, mass)
        return math.hypot(function.norm, self.doubt * mass)

    def _ask_the_checker(self, function: Function, mass: float) -> None:
        model = self.space.model(function, 0.0)
        norm = measure(self.space.form, model, [], self.tol / 20)[0].norm
        doubt = math.sqrt((norm.at_most - norm.value) * (norm.at_most + norm.value)) / mass
        self.doubt = 1.1 * doubt if doubt < 1 else USUAL_DOUBT  # with a tenth to spare
        self.mass_when_asked = mass
