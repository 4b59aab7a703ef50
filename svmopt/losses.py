"""Losses, as functions of the margin z = y·g(x)."""

from __future__ import annotations

import numpy as np

from svmopt.support.arrays import Floats


def hinge(z: Floats) -> Floats:
    return np.maximum(0.0, 1 - z)


def squared_hinge(z: Floats) -> Floats:
    return hinge(z) ** 2


def slant(z: Floats) -> Floats:
    """The error rate of the rule that says +1 with probability clip(g + ½, 0, 1)."""
    return np.clip(0.5 - z, 0.0, 1.0)


def zero_one(z: Floats) -> Floats:
    """1 for a mistake. A row on the boundary counts as one."""
    return np.heaviside(-z, 1.0)


def logistic(z: Floats) -> Floats:
    """ln(1 + e⁻ᶻ)."""
    return np.logaddexp(0.0, -z)


def smooth(z: Floats) -> Floats:
    """Half a cosine wave, from 1 at z = −½ to 0 at z = ⅔. It lies above the slant loss."""
    return (1 + np.cos(np.pi * np.clip((6 * z + 3) / 7, 0.0, 1.0))) / 2


def phi(z: Floats) -> Floats:
    """A smooth loss between the 0/1 loss and the hinge, from 5/4 at z = −½ to 0 at z = 1."""
    z = np.clip(z, -0.5, 1.0)
    return np.where(z < 0, 1 - z - z**2, (1 - z) ** 2 * (1 + z))
