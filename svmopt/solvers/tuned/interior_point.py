"""Mehrotra's predictor-corrector method on the quadratic program.

Its iteration count barely depends on C or on the scale of the data, so it takes over where
first-order steps crawl.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from svmopt.solvers.common.newton import Solve, System
from svmopt.solvers.common.polishing import polish
from svmopt.solvers.common.program import Program
from svmopt.support.arrays import Floats, Mask

MOST_STEPS = 150
TO_BOUNDARY = 0.995
POLISH_BELOW = 1e-6  # of the relative complementarity gap
SETTLED_BELOW = 1e-1  # polish sooner, if two steps agree on every role
DONE_BELOW = 1e-15
ROUND_GAIN = 1000
SIDES = np.array([1.0, -1.0])  # how each row of slacks moves with α


class _State(NamedTuple):
    """`pairs` stacks the slacks and their prices, so that one operation serves them all.

    The slacks are a row of α and, if α has a ceiling, a row of ceiling − α.
    """

    pairs: Floats
    w: Floats
    level: Floats


def interior_points(
    program: Program, system: System, quiet_above: float = math.inf
) -> Iterator[tuple[Floats, Floats]]:
    """Yield (α, w) at each step, with the multipliers that are heading for a bound put on it.

    While the relative gap is over `quiet_above`, yield only once for each ROUND_GAIN that it falls.
    """
    state, polished, least, shown = _start(program, system), b"", math.inf, math.inf
    roles, setbacks, gains, has_gain = b"", 0, np.abs(program.gain), program.gain.any()
    margins = system.margins(state.pairs[0, 0], state.w)
    for _ in range(MOST_STEPS):
        with np.errstate(all="ignore"):
            before, state = state, _step(program, system, state, margins)
            alpha, gap = state.pairs[0, 0], float(np.vdot(state.pairs[0], state.pairs[1]))
            if not (math.isfinite(gap + state.w.sum()) and state.pairs[0].min() > 0):
                if quiet_above < math.inf:  # the last good step may not have been shown
                    yield before.pairs[0, 0], before.w
                return
        # Of a slack and its price, the one that falls faster is the one that ends at zero.
        kept = state.pairs / before.pairs
        vanishing, margins = kept[0] < kept[1], system.margins(alpha, state.w)
        size = abs(float(alpha @ (gains + np.abs(margins) if has_gain else margins)))
        settled, roles = vanishing.tobytes() == roles, vanishing.tobytes()
        if gap < (SETTLED_BELOW if settled else POLISH_BELOW) * size and roles != polished:
            polished = roles
            yield from polish(program, system, _rounded(program, alpha, vanishing), state.w, 2)
        if not (gap > quiet_above * size and gap > shown / ROUND_GAIN):
            shown = gap
            yield _rounded(program, alpha, vanishing), state.w
        setbacks, least = (0, gap) if gap < 0.9 * least else (setbacks + 1, least)
        if gap < DONE_BELOW * size or setbacks > 20:
            break
    yield from polish(program, system, _rounded(program, alpha, vanishing), state.w, rounds=10)
    yield alpha, state.w


def _rounded(program: Program, alpha: Floats, vanishing: Mask) -> Floats:
    rounded = np.where(vanishing[1], program.ceiling, alpha) if len(vanishing) > 1 else alpha.copy()
    rounded[vanishing[0] & (2 * alpha < program.ceiling)] = 0
    return rounded


def _start(program: Program, system: System) -> _State:
    w, capped = np.zeros(system.width), np.isfinite(program.ceiling).all()  # all are, or none
    if capped:
        alpha = program.ceiling / 2
    elif program.ridge.any():
        alpha = 1 / program.ridge
    else:
        members = np.bincount(program.group, minlength=len(program.totals))
        alpha = program.totals[program.group] / members[program.group]
    # With no gain, the margins of v(α) are the only scale there is.
    margins = system.margins(alpha, w if program.gain.any() else w + system.mismatch(alpha, w))
    scale = max(np.abs(program.gain).max(), np.abs(margins).max()) or 1.0
    slack = np.array([alpha, program.ceiling - alpha] if capped else [alpha])
    price = np.full(slack.shape, scale)
    return _State(np.array([slack, price]), w, np.zeros(len(program.totals)))


def _step(program: Program, system: System, state: _State, margins: Floats) -> _State:
    slack, price, E = state.pairs[0], state.pairs[1], program.equalities
    alpha, stiffness, sides = slack[0], price / slack, SIDES[: len(slack)]
    solve: Solve = system.factorise(program.ridge + np.add.reduce(stiffness), E)
    uphill = program.gradient(alpha, margins) + E.dot(state.level)
    mismatch, imbalance = system.mismatch(alpha, state.w), program.totals - alpha.dot(E)

    def towards(products: Floats | float) -> tuple[float, _State]:
        """The Newton step to where slack·price has these values, after how much of it fits."""
        wanted = products / slack
        da, dw, dl = solve(sides.dot(wanted) - uphill, mismatch, imbalance)
        ds = sides[:, None] * da
        move = np.array([ds, wanted - price - stiffness * ds])
        return 1 / max(-float((move / state.pairs).min()), 1e-9), _State(move, dw, dl)

    gap, (room, predictor) = np.vdot(slack, price), towards(0.0)
    ahead, mean = state.pairs + min(1.0, room) * predictor.pairs, gap / slack.size
    centring = min(float((np.vdot(ahead[0], ahead[1]) / gap) ** 3), 1.0)
    room, move = towards(centring * mean - predictor.pairs[0] * predictor.pairs[1])
    if room < 0.1:  # a poor prediction makes a poor correction: just centre
        room, move = max((room, move), towards(max(centring, 0.3) * mean), key=itemgetter(0))
    length = min(1.0, TO_BOUNDARY * room)
    pairs, w, level = state
    return _State(pairs + length * move.pairs, w + length * move.w, level + length * move.level)
