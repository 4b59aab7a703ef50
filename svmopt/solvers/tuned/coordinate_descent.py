"""Dual coordinate descent, for the linear kernel.

A step costs one row's non-zeros. The bias stays unpenalised: its equality is kept by an augmented
Lagrangian, whose multiplier tends to the bias.

Where rows nearly depend on each other, the multipliers drift slowly in one direction. Two things
hurry them: each step overshoots, and every few passes they all leap on along their drift.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from svmopt.solvers.common.continuation import Point
from svmopt.solvers.common.program import Program
from svmopt.solvers.common.space import Function, Space
from svmopt.solvers.tuned.inner_loops import FLAT
from svmopt.support.arrays import Floats, Indices, Rows
from svmopt.support.compiling import (
    inner,
    larger,
    prefetch,
    smaller,
    vectorised_in_place,
)
from svmopt.support.validation import read_only

ROUND_GAIN = 30  # how far a round cuts the worst violation
ROUND_PASSES = 8  # the most work in a round, counted in passes over all the rows
PATIENCE = 12  # rounds allowed for halving the worst violation
OVERSHOOT = 1.4  # times the best step along a coordinate; anything under 2 still descends
LEAP_PASSES = 4  # between leaps
LONGEST_LEAP = 1e6  # in drifts

# As shares of the worst violation: how firmly a row must rest on its bound to sit out a round, or
# the rest of one; and how hard it must pull to get extra visits.
RESTING, SETTLED, HOT = 0.5, 0.2, 0.15

AHEAD = 6  # rows are visited at random, so each is fetched this many visits early
MOST_FETCHED = 128  # entries of a row; the processor follows a longer one by itself

# The columns of the table, which holds all of a row's numbers side by side.
ALPHA, LABEL, CURVATURE, GAIN, CEILING, RIDGE, SIGN, GROUP = range(8)


class State(NamedTuple):
    table: Floats
    w: Floats
    level: Floats  # each equality's multiplier, plus `stiffness` times its imbalance
    imbalance: Floats
    stiffness: float
    seed: Any


class _Room(NamedTuple):
    """To work in. A loop that makes no array compiles sooner."""

    pulls: Floats
    before: Floats  # α at the last leap
    hot: Indices
    change: Floats  # in w
    shifts: Floats  # in each equality's sum


# For r‖w‖₁ + ½(1 − r)‖w‖² within bounds: r, and for each feature its v and its two bounds.
Separable = tuple[float, Floats]


def coordinate_descent(space: Space, program: Program, start: Point | None) -> Iterator[Point]:
    """Yield a point after each round, until the rounds stop paying."""
    X = space.X
    alpha = program.feasible(np.zeros(space.size) if start is None else start.alpha)
    w = X.T @ (alpha * space.y) if alpha.any() else np.zeros(X.shape[1])
    stiffness = (float(space.diagonal.mean()) or 1.0) / 10 if len(program.totals) else 0.0
    curvature = np.maximum(space.diagonal + program.ridge + stiffness, FLAT) / OVERSHOOT
    terms = program.gain, program.ceiling, program.ridge, program.sign, program.group
    table = np.column_stack([alpha, space.y, curvature, *terms])
    level = np.zeros(max(1, len(program.totals)))
    if start is not None:
        level = _levels(program, alpha, space.y * start.function.scores)
    state = State(table, w, level, np.zeros(len(level)), stiffness, np.ones(1, np.uint64))
    for scores in rounds(X, state, None, PATIENCE):
        alpha = program.feasible(table[:, ALPHA].copy())
        v, moved = w, np.flatnonzero(alpha != table[:, ALPHA])
        if len(moved):
            v = w + X[moved].T @ ((alpha[moved] - table[moved, ALPHA]) * space.y[moved])
        yield Point(alpha, Function(alpha * space.y, scores, w.copy()), float(np.linalg.norm(v)))


def rounds(X: Rows, state: State, penalty: Separable | None, patience: float) -> Iterator[Floats]:
    """Change `state` a round at a time, and yield X·w, until the rounds stop paying."""
    rows, size = as_parts(X), X.shape[0]
    order, least, waited = np.arange(size), np.inf, 0
    pulls, before = np.empty((2, size))
    room = _Room(
        pulls, before, np.empty_like(order), np.empty_like(state.w), np.empty_like(state.level)
    )
    while waited < patience:
        _round(rows, state, penalty, order, room)
        yield (scores := X @ state.w)
        _find_pulls(state, scores, pulls)
        worst = float(pulls.max())
        order = np.flatnonzero(pulls > -RESTING * abs(worst))
        least, waited = (worst, 0) if 0 < worst < least / 2 else (least, waited + 1)


def _levels(program: Program, alpha: Floats, margins: Floats) -> Floats:
    """The multipliers of the equalities that suit the starting point."""
    shares = program.sign * (program.reduced(alpha, margins) - program.gradient(alpha, margins))
    groups = range(max(1, len(program.totals)))
    return np.array([np.median(shares[program.group == group]) for group in groups])


def as_parts(X: Rows) -> tuple[Any, ...]:
    """Entries, columns and row starts, as in CSR; dense rows have no columns."""
    if sparse.issparse(X):
        parts = X.data, X.indices, X.indptr.astype(np.intp)
    else:
        parts = X.ravel(), np.empty(0, np.int32), np.arange(len(X) + 1) * X.shape[1]
    return tuple(read_only(part.view()) for part in parts)  # so that one compilation serves all


@inner
def _slope_and_pull(table: Floats, level: Floats, i: Any, score: float) -> tuple[float, float]:
    """The pull is how hard α_i would move. It is negative where α_i rests on a bound."""
    alpha, share = table[i, ALPHA], table[i, SIGN] * level[np.uint64(table[i, GROUP])]
    slope = table[i, LABEL] * score + table[i, RIDGE] * alpha - table[i, GAIN] + share
    return slope, -slope if alpha == 0 else slope if alpha == table[i, CEILING] else abs(slope)


@vectorised_in_place
def _find_pulls(state: State, scores: Floats, pulls: Floats) -> None:
    for i in range(len(scores)):
        pulls[i] = _slope_and_pull(state.table, state.level, np.uint64(i), scores[i])[1]


@vectorised_in_place
def _round(
    rows: tuple[Any, ...], state: State, penalty: Separable | None, order: Indices, room: _Room
) -> None:
    """Pass over `order` again and again, and drop the rows that have settled."""
    pulls, before, hot, change, shifts = room
    count, visits, first, passes = len(order), 0, 0.0, 0
    entries = len(rows[0]) / len(before)  # in a row
    while count and visits < ROUND_PASSES * len(before):
        worst = _pass(rows, state, penalty, order[:count], pulls)
        for k in range(len(state.level)):
            state.level[k] += state.stiffness * state.imbalance[k]
        first, visits = first if visits else worst, visits + count
        if worst <= first / ROUND_GAIN:
            return
        kept = few = 0
        for k in range(count):
            order[kept] = hot[few] = order[k]
            kept, few = kept + (pulls[k] > -SETTLED * worst), few + (pulls[k] > HOT * worst)
        count = kept
        # Rows that nearly repeat each other trade weight slowly, and hardly disturb the rest.
        for _ in range(smaller(count // (2 * few), 100) if 0 < 8 * few < count else 0):
            if _pass(rows, state, penalty, hot[:few], pulls) < HOT * worst:
                break
        passes += 1
        # A leap also costs a few sweeps of w, which must not outweigh the passes.
        if penalty is None and passes % LEAP_PASSES == 0 and count * entries > len(change) / 2:
            for k in range(count):
                i = order[k]
                alpha = state.table[i, ALPHA]
                moves = passes > LEAP_PASSES and 0 < alpha < state.table[i, CEILING]
                pulls[k], before[i] = alpha - before[i] if moves else 0.0, alpha
            _leap(rows, state, order[:count], pulls, change, shifts)


@inner
def _leap(
    rows: tuple[Any, ...],
    state: State,
    order: Indices,
    drift: Floats,
    change: Floats,
    shifts: Floats,
) -> None:
    """Find the best point along `drift`, clip it to the bounds, and go towards that while it pays.

    `drift` has an entry for each row of `order`. It, `change` and `shifts` are overwritten.
    """
    data, columns, starts = rows
    table, w = state.table, state.w
    U: Any = np.uint64
    for is_clipped in range(2):
        slope = curvature = 0.0
        _clear(change)
        _clear(shifts)
        for k in range(len(order)):
            if drift[k] != 0:
                i = U(order[k])
                start, move = U(starts[i]), drift[k] * table[i, LABEL]
                for t in range(start, U(starts[i + U(1)])):
                    change[U(columns[t]) if len(columns) else t - start] += move * data[t]
                slope += drift[k] * _slope_and_pull(table, state.level, i, 0.0)[0]
                curvature += table[i, RIDGE] * drift[k] * drift[k]
                shifts[U(table[i, GROUP])] += table[i, SIGN] * drift[k]
        for j in range(len(w)):
            slope, curvature = slope + change[j] * w[j], curvature + change[j] * change[j]
        for group in range(len(shifts)):
            curvature += state.stiffness * shifts[group] * shifts[group]
        if not slope < 0:
            return
        longest = 1.0 if is_clipped else LONGEST_LEAP
        length = longest if -slope >= longest * curvature else -slope / curvature
        for k in range(len(order)):
            i = U(order[k])
            alpha = smaller(larger(table[i, ALPHA] + length * drift[k], 0.0), table[i, CEILING])
            if is_clipped:
                table[i, ALPHA] = alpha
            else:
                drift[k] = alpha - table[i, ALPHA]
    for j in range(len(w)):
        w[j] += length * change[j]
    for group in range(len(shifts)):
        state.level[group] += state.stiffness * length * shifts[group]
        state.imbalance[group] += length * shifts[group]


@inner
def _clear(values: Floats) -> None:
    for j in range(len(values)):
        values[j] = 0.0


@inner
def _pass(
    rows: tuple[Any, ...], state: State, penalty: Separable | None, order: Indices, pulls: Floats
) -> float:
    """Shuffle `order`, and minimise over each α_i in turn. Returns the greatest of `pulls`."""
    data, columns, starts = rows
    table, w, seed, worst = state.table, state.w, state.seed, 0.0
    U: Any = np.uint64  # an unsigned index needs no test for counting from the end
    fetched = smaller(len(data) // len(table) + 8, MOST_FETCHED)
    for k in range(len(order) - 1, 0, -1):
        seed[0] = seed[0] * U(6364136223846793005) + U(1442695040888963407)  # Knuth's generator
        other = (seed[0] >> U(32)) * U(k + 1) >> U(32)
        order[k], order[other] = order[other], order[k]
    for k in range(len(order)):
        if k + 2 * AHEAD < len(order):
            soon = order[k + AHEAD]
            prefetch(starts, order[k + 2 * AHEAD])
            prefetch(table, 8 * soon + ALPHA)
            prefetch(table, 8 * soon + GROUP)
            for ahead in range(0, fetched, 16):  # entries: a cache line of columns, two of data
                prefetch(columns, starts[soon] + ahead if len(columns) else 0)
                prefetch(data, starts[soon] + ahead)
                prefetch(data, starts[soon] + ahead + 8)
        i, score = U(order[k]), 0.0
        start, end = U(starts[i]), U(starts[i + U(1)])
        for t in range(start, end):
            score += data[t] * w[U(columns[t]) if len(columns) else t - start]
        slope, pulls[k] = _slope_and_pull(table, state.level, i, score)
        if pulls[k] > 0:
            alpha, group = table[i, ALPHA], U(table[i, GROUP])
            table[i, ALPHA] = smaller(
                larger(alpha - slope / table[i, CURVATURE], 0.0), table[i, CEILING]
            )
            move, worst = table[i, ALPHA] - alpha, larger(worst, pulls[k])
            state.level[group] += state.stiffness * table[i, SIGN] * move
            state.imbalance[group] += table[i, SIGN] * move
            move *= table[i, LABEL]
            for t in range(start, end):
                j = U(columns[t]) if len(columns) else t - start
                if penalty is None:  # which is settled as this compiles
                    w[j] += move * data[t]
                else:
                    r, features = penalty
                    features[j, 0] = v = features[j, 0] + move * data[t]
                    soft = (v - smaller(larger(v, -r), r)) * (1 / (1 - r))
                    w[j] = smaller(larger(soft, features[j, 1]), features[j, 2])
    return worst
