"""How a search states an optimum that is not a fraction."""

from __future__ import annotations

import math
from fractions import Fraction

from svmopt.errors import SolverFailed
from svmopt.results.proof import decimal


def widened(lower: Fraction, upper: Fraction, allowed: Fraction) -> tuple[Fraction, Fraction]:
    """Short decimals, with room for another FLINT's balls, or a teacher that rounds another way."""
    grid, room = Fraction(10) ** decimal(allowed / 16).adjusted(), allowed / 8
    return math.floor((lower - room) / grid) * grid, math.ceil((upper + room) / grid) * grid


def too_wide(width: float) -> SolverFailed:
    return SolverFailed(f"No proof of width {width:g} was found. Scale the data, or raise width.")
