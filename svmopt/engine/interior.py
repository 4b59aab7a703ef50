"""Mehrotra's predictor-corrector method on the quadratic program.

Its iteration count barely depends on C or on the scale of the data, so it takes over where
first-order steps crawl.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from svmopt.arrays import Floats, Indices
from svmopt.numerics.newton import Solve, System
from svmopt.numerics.polishing import polish
from svmopt.numerics.program import Program

MOST_STEPS = 150
TO_BOUNDARY = 0.995
POLISH_BELOW = 1e-6  # of the relative complementarity gap
SETTLED_BELOW = 1e-1  # polish sooner, if two steps agree on every role
DONE_BELOW = 1e-15


@dataclass(frozen=True)
class _State:
    """`slack` lists α, then ceiling − α for the rows that have one. `price` are their duals."""

    slack: Floats
    price: Floats
    w: Floats
    level: Floats

    def plus(self, length: float, move: _State) -> _State:
        return _State(
            self.slack + length * move.slack,
            self.price + length * move.price,
            self.w + length * move.w,
            self.level + length * move.level,
        )


def interior_points(program: Program, system: System) -> Iterator[tuple[Floats, Floats]]:
    """Yield (α, w) at each step, with the multipliers that are heading for a bound put on it."""
    count, capped = len(program.gain), np.flatnonzero(np.isfinite(program.ceiling))
    state, polished, least = _start(program, system, capped), b"", np.inf
    roles, setbacks, gains, has_gain = b"", 0, np.abs(program.gain), program.gain.any()
    for _ in range(MOST_STEPS):
        with np.errstate(all="ignore"):
            before, state = state, _step(program, system, capped, state)
        alpha, gap = state.slack[:count], float(state.slack @ state.price)
        if not (np.isfinite(gap) and np.isfinite(state.w).all() and state.slack.min() > 0):
            return
        # Of a slack and its price, the one that falls faster is the one that ends at zero.
        vanishing = state.slack / before.slack < state.price / before.price
        rounded = alpha.copy()
        full = capped[vanishing[count:]]
        rounded[full] = program.ceiling[full]
        rounded[vanishing[:count] & (2 * alpha < program.ceiling)] = 0
        margins = system.margins(alpha, state.w)
        size = abs(float(alpha @ (gains + np.abs(margins) if has_gain else margins)))
        settled, roles = vanishing.tobytes() == roles, vanishing.tobytes()
        if gap < (SETTLED_BELOW if settled else POLISH_BELOW) * size and roles != polished:
            polished = roles
            yield from polish(program, system, rounded, state.w, rounds=2)
        yield rounded, state.w
        setbacks, least = (0, gap) if gap < 0.9 * least else (setbacks + 1, least)
        if gap < DONE_BELOW * size or setbacks > 20:
            break
    yield from polish(program, system, rounded, state.w, rounds=10)
    yield alpha, state.w


def _start(program: Program, system: System, capped: Indices) -> _State:
    count, w = len(program.gain), np.zeros(system.width)
    if len(capped):
        alpha = program.ceiling / 2
    elif program.ridge.any():
        alpha = 1 / program.ridge
    else:
        members = np.bincount(program.group, minlength=len(program.totals))
        alpha = program.totals[program.group] / members[program.group]
    # With no gain, the margins of v(α) are the only scale there is.
    margins = system.margins(alpha, w if program.gain.any() else w + system.mismatch(alpha, w))
    scale = max(np.abs(program.gain).max(), np.abs(margins).max()) or 1.0
    slack = np.concatenate([alpha, program.ceiling[capped] - alpha[capped]])
    return _State(slack, np.full(count + len(capped), scale), w, np.zeros(len(program.totals)))


def _step(program: Program, system: System, capped: Indices, state: _State) -> _State:
    count, E = len(program.gain), program.equalities
    slack, price, alpha = state.slack, state.price, state.slack[:count]
    stiffness = price / slack
    D = program.ridge + stiffness[:count]
    D[capped] += stiffness[count:]
    solve: Solve = system.factorise(D, E)
    descent = -program.gradient(alpha, system.margins(alpha, state.w)) - E @ state.level
    mismatch, imbalance = system.mismatch(alpha, state.w), program.totals - alpha @ E

    def towards(products: Floats | float) -> _State:
        """The Newton step to the point at which slack·price has these values."""
        wanted = products / slack
        pull = descent + wanted[:count]
        pull[capped] -= wanted[count:]
        da, dw, dl = solve(pull, mismatch, imbalance)
        ds = np.concatenate([da, -da[capped]])
        return _State(ds, wanted - price - stiffness * ds, dw, dl)

    def room(move: _State) -> float:
        return 1 / max(-(move.slack / slack).min(), -(move.price / price).min(), 1e-9)

    gap, predictor = slack @ price, towards(0.0)
    ahead, mean = min(1.0, room(predictor)), gap / len(slack)
    left = (slack + ahead * predictor.slack) @ (price + ahead * predictor.price)
    centring = min(float((left / gap) ** 3), 1.0)
    move = towards(centring * mean - predictor.slack * predictor.price)
    if (length := room(move)) < 0.1:  # a poor prediction makes a poor correction: just centre
        move = max(move, towards(max(centring, 0.3) * mean), key=room)
        length = room(move)
    return state.plus(min(1.0, TO_BOUNDARY * length), move)
