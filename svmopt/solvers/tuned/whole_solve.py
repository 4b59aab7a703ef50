"""Solve one small soft margin from start to end in compiled code.

In x = y·α the dual is: minimise ½xᵀKx − yᵀx, with Σx = 0 and low ≤ x ≤ high. The force is y − Kx.
Pair steps find out which x are free, and Newton steps settle those. Most first fits wait for this
to compile, so it has plain loops and makes no arrays.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from svmopt.kernels.compiled_rbf import _exp
from svmopt.solvers.tuned.inner_loops import FLAT, HIGHEST, POSITIONS, keyed
from svmopt.support.arrays import Floats, Indices
from svmopt.support.compiling import inner, larger, smaller, vectorised_in_place

LOOSEST = 1e-3  # the violation, in margins, at which a solve may end: LIBSVM's default
DUST = 1e-14  # a multiplier that is so near a bound, as a share of the greatest, is on it
RIDGE = 1e-12  # of the kernel's diagonal, for free rows that depend on each other
NEWTON_SHARE = 1.0  # entries that pair steps pass over, for each product in a factorisation

X, FORCE, LOW, HIGH, DIAGONAL, MISSING = range(6)  # the rows of the table


@vectorised_in_place
def solve_whole(
    K: Floats,
    features: Floats,
    gamma: float,
    table: Floats,
    free: Indices,
    factor: Floats,
    tol: float,
    little_gain: float,
    most_rounds: int,
) -> tuple[int, float]:
    """The rounds taken, and the bias, once the gap is within `tol`. It is 0 rounds on giving up.

    A row of K that is MISSING is worked out when a step needs it, from `features`, which has a
    column for each x. The kernel is then RBF, or linear if `gamma` is 0.

    Where w gains under `little_gain` of the objective at w = 0, `tol` shrinks in step. `free` and
    `factor` are room to work in.
    """
    size, steps = len(K), 8 + len(K) // 8
    negative = positive = scale = mass = largest = spent = owed = 0.0
    for t in range(size):
        negative, positive = negative - table[LOW, t], positive + table[HIGH, t]
        scale = larger(scale, table[DIAGONAL, t])
    constant = 2 * smaller(negative, positive)
    for rounds in range(most_rounds):
        noise = 1e-16 * (8 + mass * scale)
        top, bottom = _pair_steps(K, features, gamma, table, noise, DUST * largest, steps)
        bias, mass, dual, gap = (top + bottom) / 2, 0.0, 0.0, 0.0
        count: Any = np.intp(0)  # a literal 0 would compile the Newton step twice
        for t in range(size):
            x, low, high, pull = table[X, t], table[LOW, t], table[HIGH, t], table[FORCE, t] - bias
            mass, dual = mass + abs(x), dual + (abs(x) + x * pull) / 2
            gap += larger(pull * (high - x), pull * (low - x))
            largest, free[count] = larger(largest, abs(x)), t
            count += (low < x) & (x < high)
        within = (gap <= tol * dual) & (gap * little_gain <= tol * (constant - dual))
        if (top - bottom <= noise) | (within & (top - bottom <= LOOSEST)):
            return rounds + 1, bias
        # Newton steps begin once pair steps have cost as much, and may then run into debt.
        allowed = spent = spent + steps * size
        ridge, dust = RIDGE * scale + FLAT, DUST * largest
        while (count > 1) & (count <= len(factor)):
            cost = NEWTON_SHARE * count * count * (count / 6 + 8)
            if owed + cost > allowed:
                break
            owed, allowed = owed + cost, 2 * spent
            count = _newton_step(K, table, free, count, factor, ridge, dust)
    return 0, 0.0


@inner
def _move(table: Floats, i: int, by: float, dust: float) -> float:
    """Add to x_i, and return the change. Dust beside a bound would count as a free multiplier."""
    old, bound = table[X, i], table[HIGH if by > 0 else LOW, i]
    table[X, i] = bound if (by != 0) & (abs(bound - old) < abs(by) + dust) else old + by
    return table[X, i] - old


@inner
def _fill(K: Floats, features: Floats, gamma: float, i: int) -> None:
    size = len(K)
    for t in range(size):
        K[i, t] = 0.0
    for f in range(len(features)):
        own = features[f, i]
        for t in range(size):
            apart = features[f, t] - own
            K[i, t] += apart * apart if gamma > 0 else features[f, t] * own
    for t in range(size if gamma > 0 else 0):
        K[i, t] = _exp(-gamma * K[i, t])


@inner
def _pair_steps(
    K: Floats, features: Floats, gamma: float, table: Floats, target: float, dust: float, steps: int
) -> tuple[float, float]:
    """Raise the x with the most force, and lower the one that then gains most.

    It returns the greatest force on an x that can rise, and the least on one that can fall.
    """
    x, force, low, high, diagonal = table[X], table[FORCE], table[LOW], table[HIGH], table[DIAGONAL]
    raised = lowered = diagonal  # before the first step, any finite numbers will do
    rise = fall = 0.0
    while True:
        most, least = -HIGHEST, HIGHEST
        for t in range(len(x)):
            force[t] -= rise * raised[t] + fall * lowered[t]
            key = keyed(force[t], t)
            most = larger(most, key if x[t] < high[t] else -HIGHEST)
            least = smaller(least, key if x[t] > low[t] else HIGHEST)
        if (most == -HIGHEST) | (least == HIGHEST):  # only rounding can leave no room to move
            return 0.0, 0.0
        i, best, steps = most & POSITIONS, -1, steps - 1
        top, bottom, own, raised = force[i], force[least & POSITIONS], diagonal[i], K[i]
        if (steps < 0) | (top - bottom <= target):
            return top, bottom
        if table[MISSING, i]:
            _fill(K, features, gamma, i)
        for t in range(len(x)):
            slope, curvature = top - force[t], own + diagonal[t] - 2 * raised[t]
            key = keyed(slope * slope / larger(curvature, FLAT), t)
            best = larger(best, key if (slope > 0) & (x[t] > low[t]) else -1)
        j = (least if best < 0 else best) & POSITIONS
        if table[MISSING, j]:
            _fill(K, features, gamma, j)
        table[MISSING, i] = table[MISSING, j] = 0.0
        curvature, lowered = own + diagonal[j] - 2 * raised[j], K[j]
        move = smaller(
            (top - force[j]) / larger(curvature, FLAT), smaller(high[i] - x[i], x[j] - low[j])
        )
        dust = larger(dust, DUST * move)
        rise, fall = _move(table, i, move, dust), _move(table, j, -move, dust)


@inner
def _newton_step(
    K: Floats, table: Floats, free: Indices, count: int, factor: Floats, ridge: float, dust: float
) -> int:
    """Go towards the best values of the free x, up to a bound. Returns how many are left to try.

    The last one keeps Σx at 0. The others' forces go through Cholesky's method as one more row.
    """
    last, r, step = count - 1, free[count - 1], factor[count - 1]
    for a in range(count):
        i = free[a]
        for b in range(a + (a < last)):
            j = free[b]
            rest = K[i, j] - K[i, r] - K[r, j] + K[r, r]
            rest = rest if a < last else table[FORCE, j] - table[FORCE, r]
            for t in range(b):
                rest -= factor[a, t] * factor[b, t]
            factor[a, b] = rest / factor[b, b] if b < a else math.sqrt(ridge + abs(rest))
    step[last] = 0.0
    for a in range(last - 1, -1, -1):
        step[a] /= factor[a, a]
        step[last] -= step[a]
        for t in range(a):
            step[t] -= step[a] * factor[a, t]
    length, blocked = 1.0, -1
    for a in range(count):
        room = table[HIGH if step[a] > 0 else LOW, free[a]] - table[X, free[a]]
        if abs(room) < length * abs(step[a]):
            length, blocked = room / step[a], a
    for a in range(count):
        i = free[a]
        change = _move(table, i, length * step[a], dust)
        for t in range(len(K)):
            table[FORCE, t] -= change * K[i, t]
    free[blocked] = r
    return last if blocked >= 0 else 0
