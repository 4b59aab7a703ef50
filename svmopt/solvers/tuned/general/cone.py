"""‖w‖ ≤ τ as a second-order cone, in Nesterov and Todd's scaling.

The primal point is s = (τ, w), and the dual one z = (z₀, −v). A ball fixes τ at its radius, and the
norm penalty fixes z₀ at 1. Both lie in the cone, and at the optimum their Jordan product is 0.
"""

from __future__ import annotations

import math

import numpy as np

from svmopt.support.arrays import Floats


class Cone:
    def __init__(self, width: int, radius: float, mu: float) -> None:
        self.is_ball, (self.s, self.z) = radius < math.inf, np.zeros((2, width + 1))
        self.s[0], self.z[0] = (radius, mu / radius) if self.is_ball else (mu, 1.0)

    def hessian(self) -> tuple[float, tuple[float, Floats]]:
        """Work out the scaling W at this point. Returns q and (c, u) of the Hessian qI + c·uuᵀ."""
        s, z = self.s / _size(self.s), self.z / _size(self.z)
        self.eta = _size(self.s) / _size(self.z)  # W² = eta·(2·axis·axisᵀ − J)
        self.axis = (s + _mirrored(z)) / np.sqrt(2 + 2 * s @ z)
        self.scaled, u = self._scale(self.z), self.axis[1:]
        self.c = (2 if self.is_ball else -2 / (1 + 2 * float(u @ u))) / self.eta
        return 1 / self.eta, (self.c, u)

    def aim(self, mu: float, trial: tuple[Floats, Floats] | None) -> Floats:
        """Aim the next step at s∘z = μ, allowing for a `trial` step. Returns the force on w."""
        miss, u = -_product(self.scaled, self.scaled), self.axis[1:]
        miss[0] += mu
        if trial is not None:
            miss -= _product(
                _mirrored(self._scale(_mirrored(trial[0]))) / self.eta, self._scale(trial[1])
            )
        g = self.goal = self._scale(_quotient(miss, self.scaled))  # of ds + W²dz
        along = u @ g[1:] - (self.axis[0] * g[0] if self.is_ball else 0.0)
        return g[1:] / self.eta + self.c * along * u

    def direction(self, dw: Floats, dz: Floats) -> tuple[Floats, Floats]:
        """ds and dz, from all but their first entries."""
        first = self.axis[0]
        rest = self.goal[0] - 2 * self.eta * first * (self.axis[1:] @ dz)
        heads = (0.0, rest / (self.eta * (2 * first**2 - 1))) if self.is_ball else (rest, 0.0)
        return np.append(heads[0], dw), np.append(heads[1], dz)

    def speed(self, ds: Floats, dz: Floats) -> float:
        """The inverse of the longest step that stays in the cone."""
        return max(_speed(self.s, ds), _speed(self.z, dz))

    def _scale(self, x: Floats) -> Floats:
        """W x."""
        first, u = self.axis[0], self.axis[1:]
        along = u @ x[1:]
        scaled = np.append(first * x[0] + along, x[1:] + (x[0] + along / (1 + first)) * u)
        return np.sqrt(self.eta) * scaled


def _mirrored(x: Floats) -> Floats:
    return np.append(x[0], -x[1:])


def _size(x: Floats) -> float:
    length = np.linalg.norm(x[1:])
    return np.sqrt(x[0] - length) * np.sqrt(x[0] + length)


def _product(x: Floats, y: Floats) -> Floats:
    return np.append(x @ y, x[0] * y[1:] + y[0] * x[1:])


def _quotient(product: Floats, x: Floats) -> Floats:
    """The y with x∘y = product."""
    first = _mirrored(x) @ product / _size(x) ** 2
    return np.append(first, (product[1:] - first * x[1:]) / x[0])


def _speed(x: Floats, dx: Floats) -> float:
    x, dx = x / _size(x), dx / _size(x)
    first = _mirrored(x) @ dx
    return float(np.linalg.norm(dx[1:] - (first + dx[0]) / (x[0] + 1) * x[1:]) - first)
