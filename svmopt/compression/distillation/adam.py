"""Kingma and Ba's Adam, with one second moment for each column, which is to say for each centre."""

from __future__ import annotations

import math

import numpy as np

from svmopt.compression.distillation.student import column_squares
from svmopt.support.arrays import Floats

WARM_UP, MOMENTUM, MEMORY = 50, 0.9, 0.99


class Adam:
    def __init__(self, rates: list[float], steps: int) -> None:
        self.rates, self.steps = rates, steps
        self.done, self.pace = 0, 0.0
        self.forget()

    def forget(self) -> None:
        """Start the moments afresh, for parameters of new shapes."""
        self.remembered = 0

    def step(self, parameters: list[Floats], gradients: list[Floats]) -> None:
        if not self.remembered:
            self.means = [np.zeros_like(parameter) for parameter in parameters]
            self.squares = [np.zeros(p.shape[-1], p.dtype) for p in parameters]
        self.done, self.remembered = self.done + 1, self.remembered + 1
        self.pace = min(self.done / WARM_UP, 1 - self.done / (self.steps + 1))
        scale = self.pace * (1 - MOMENTUM) * math.sqrt((1 - MEMORY**self.remembered) / (1 - MEMORY))
        for parameter, gradient, mean, square, rate in zip(
            parameters, gradients, self.means, self.squares, self.rates, strict=True
        ):
            mean *= MOMENTUM
            mean += gradient
            square *= MEMORY
            square += column_squares(gradient) / len(gradient) if mean.ndim > 1 else gradient**2
            parameter -= mean * (rate * scale / (np.sqrt(square) + 1e-7))
