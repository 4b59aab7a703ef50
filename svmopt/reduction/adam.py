"""Kingma and Ba's Adam, with one second moment for each column, which is to say for each centre."""

from __future__ import annotations

import math

import numpy as np

from svmopt.arrays import Floats
from svmopt.reduction.student import column_squares

WARM_UP, MOMENTUM, MEMORY = 50, 0.9, 0.99


class Adam:
    """Changes `parameters` in place, at a pace that rises and then falls to nothing at `steps`."""

    def __init__(self, parameters: list[Floats], rates: list[float], steps: int) -> None:
        self.parameters, self.rates, self.steps = parameters, rates, steps
        self.means = [np.zeros_like(parameter) for parameter in parameters]
        self.squares = [np.zeros(p.shape[-1], p.dtype) for p in parameters]
        self.done, self.pace = 0, 0.0

    def step(self, gradients: list[Floats]) -> None:
        self.done += 1
        self.pace = min(self.done / WARM_UP, 1 - self.done / (self.steps + 1))
        scale = self.pace * (1 - MOMENTUM) * math.sqrt((1 - MEMORY**self.done) / (1 - MEMORY))
        for parameter, gradient, mean, square, rate in zip(
            self.parameters, gradients, self.means, self.squares, self.rates, strict=True
        ):
            mean *= MOMENTUM
            mean += gradient
            square *= MEMORY
            square += column_squares(gradient) / len(gradient) if mean.ndim > 1 else gradient**2
            parameter -= mean * (rate * scale / (np.sqrt(square) + 1e-7))
