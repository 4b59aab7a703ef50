"""Losses, as functions of the margin z = y·g(x)."""

from __future__ import annotations

import numpy as np

from svmopt.arrays import Floats


def hinge(z: Floats) -> Floats:
    return np.maximum(0.0, 1 - z)


def squared_hinge(z: Floats) -> Floats:
    return hinge(z) ** 2


def slant(z: Floats) -> Floats:
    """The error rate of the rule that says +1 with probability clip(g + ½, 0, 1)."""
    return np.clip(0.5 - z, 0.0, 1.0)
