"""The root search for the norm penalty and for a ball, in high precision.

The norm penalty wants ‖v‖ = 1, and a ball wants ‖v‖ = R·stretch. While no row changes its role,
‖v‖² is linear in the square of the stretch, so a secant step in that square lands on the root.
There is no root where w = 0 or the ball is slack, but then the gap closes as the stretch runs off.
"""

from __future__ import annotations

import math
from operator import mul
from typing import Any

from flint import arb, fmpq

from svmopt.kernels.rational import exact, midpoint, rounded
from svmopt.solvers.exact.working_set import WorkingSet

MOST_TRIALS = 200
FIRST_STEP = fmpq(1, 2**30)


def seek_stretch(working: WorkingSet, stretch: Any, gap: Any) -> Any:
    """Minimise at one stretch after another, until the problem's own gap is within `gap`."""
    low, high, last, stride = fmpq(0), None, None, fmpq(4)
    for trial in range(MOST_TRIALS):
        working.minimise(stretch)
        miss, reached = _miss_and_gap(working, stretch)
        if reached <= gap:
            return stretch
        low, high = (low, stretch) if miss > 0 else (stretch, high)
        if last is None:
            following = stretch * (1 - FIRST_STEP if miss > 0 else 1 + FIRST_STEP)
        else:
            slope = (miss - last[1]) / (stretch**2 - last[0] ** 2)
            following = _root(stretch**2 - miss / slope) if slope > 0 else low
        if not low or high is None:  # no bracket yet: trust the secant only so far
            if following <= low or (high is not None and following >= high):
                following = stretch / stride if miss > 0 else stretch * stride
            following = min(max(following, stretch / stride), stretch * stride)
            stride *= stride if last and stride < 2**32 else 1
        elif not low < following < high or trial % 4 == 3:
            following = _root(low * high)
        if (following := rounded(following)) == stretch:
            break
        last, stretch = (stretch, miss), following
    working.minimise(stretch)
    return stretch


def _miss_and_gap(working: WorkingSet, stretch: Any) -> tuple[Any, Any]:
    """A miss above 0 says that the stretch is too large."""
    form, square = working.form, working.square()
    norm = _root(square)
    if not form.is_minimax:
        total = sum(map(mul, working.alpha, working.program.gain))
        upper = total + (norm - square) / stretch
        return square - 1, (upper - total / max(norm, 1)) / upper
    radius = exact(form.radius)
    reach = exact(math.sqrt(working.doubles.kernel.diagonal(working.doubles.X).max()))
    room = radius - norm / stretch  # below 0, projecting the model costs up to r times as much
    return (radius * stretch) ** 2 - square, max(room * norm, -room * reach)


def _root(square: Any) -> Any:
    return midpoint(arb(max(square, 0)).sqrt())
