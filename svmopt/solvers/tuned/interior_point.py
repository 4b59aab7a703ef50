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

MOST_STEPS, MOST_SETBACKS = 150, 20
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


class _Iterate(NamedTuple):
    state: _State
    alpha: Floats
    margins: Floats
    gap: float  # Σ slack·price, which is 0 at the optimum
    size: float  # of the objective's terms, against which the gap is judged
    vanishing: Mask  # the slacks that are heading for 0
    roles: bytes  # the same, in a form that is quick to compare

    def rounded(self, program: Program) -> Floats:
        """α, with the multipliers that are heading for a bound put on it."""
        alpha = self.alpha.copy()
        if len(self.vanishing) > 1:
            np.copyto(alpha, program.ceiling, where=self.vanishing[1])
        alpha[self.vanishing[0] & (2 * self.alpha < program.ceiling)] = 0
        return alpha


def interior_points(
    program: Program, system: System, quiet_above: float = math.inf
) -> Iterator[tuple[Floats, Floats]]:
    """Yield (α, w) at each step, and polished points once the rows' roles seem known.

    While the relative gap is over `quiet_above`, yield only once for each ROUND_GAIN that it falls.
    """
    now = _first_iterate(program, system)
    polished_roles, shown_gap, least_gap, setbacks = b"", math.inf, math.inf, 0
    for _ in range(MOST_STEPS):
        last, following = now, _next_iterate(program, system, now)
        if following is None:
            if quiet_above < math.inf:  # the last good step may not have been shown
                yield last.alpha, last.state.w
            return
        now = following
        near = SETTLED_BELOW if now.roles == last.roles else POLISH_BELOW
        if now.gap < near * now.size and now.roles != polished_roles:
            polished_roles = now.roles
            yield from polish(program, system, now.rounded(program), now.state.w, rounds=2)
        quiet = now.gap > quiet_above * now.size and now.gap > shown_gap / ROUND_GAIN
        if not quiet:
            shown_gap = now.gap
            yield now.rounded(program), now.state.w
        setbacks, least_gap = (
            (0, now.gap) if now.gap < 0.9 * least_gap else (setbacks + 1, least_gap)
        )
        if now.gap < DONE_BELOW * now.size or setbacks > MOST_SETBACKS:
            break
    yield from polish(program, system, now.rounded(program), now.state.w, rounds=10)
    yield now.alpha, now.state.w


def _first_iterate(program: Program, system: System) -> _Iterate:
    state = _start(program, system)
    alpha = state.pairs[0, 0]
    return _Iterate(
        state, alpha, system.margins(alpha, state.w), math.inf, 1.0, np.empty(0, bool), b""
    )


def _next_iterate(program: Program, system: System, last: _Iterate) -> _Iterate | None:
    """One step, or None if rounding has broken it."""
    with np.errstate(all="ignore"):
        state = _step(program, system, last.state, last.margins)
        alpha, gap = state.pairs[0, 0], float(np.vdot(state.pairs[0], state.pairs[1]))
        if not (math.isfinite(gap + state.w.sum()) and state.pairs[0].min() > 0):
            return None
    # Of a slack and its price, the one that falls faster is the one that ends at zero.
    kept, margins = state.pairs / last.state.pairs, system.margins(alpha, state.w)
    vanishing = kept[0] < kept[1]
    # With no gain the objective is ½‖v‖², and margins of both signs rightly cancel.
    sizes = np.abs(program.gain) + np.abs(margins) if program.has_gain else margins
    size = abs(float(alpha @ sizes))
    return _Iterate(state, alpha, margins, gap, size, vanishing, vanishing.tobytes())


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
    margins = system.margins(alpha, w if program.has_gain else w + system.mismatch(alpha, w))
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
