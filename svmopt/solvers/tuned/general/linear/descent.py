"""Dual coordinate descent, for a penalty with a square in it and pieces that are not logistic."""

from __future__ import annotations

import numpy as np

from svmopt.solvers.tuned import coordinate_descent as loops
from svmopt.solvers.tuned.coordinate_descent import ALPHA, GAIN
from svmopt.solvers.tuned.general.linear.pieces import Guess, Guesses, Pieces
from svmopt.solvers.tuned.inner_loops import FLAT


def dual_descent(p: Pieces, start: Guess) -> Guesses:
    """Yields after each round. The loops see α − floor."""
    alpha, v = start.alpha, p.combination(start.alpha)
    stiffness = p.mean_square / (1 - p.l1) / 10 * p.form.fit_bias
    curvature = np.maximum(p.squares / (1 - p.l1) + p.ridge + stiffness * p.on_bias**2, FLAT)
    terms = p.target, p.ceiling - p.floor, p.ridge, p.on_bias, np.zeros(len(alpha))
    table = np.column_stack([alpha - p.floor, p.sign, curvature, *terms])
    level, imbalance = np.array([start.bias]), np.array([p.on_bias @ alpha])
    state = loops.State(table, p.weights_of(v), level, imbalance, stiffness, np.ones(1, np.uint64))
    plain = p.l1 == 0 and not p.form.limits.has_bounds
    penalty = None if plain else (p.l1, np.column_stack([v, p.w_lower, p.w_upper]))
    for scores in loops.rounds(p.rows, state, penalty, np.inf):
        guess = Guess(state.w.copy(), float(level[0]), table[:, ALPHA] + p.floor)
        e = p.target - p.sign * scores - p.on_bias * guess.bias
        objective = p.primal(guess.w, e)
        v = guess.w if penalty is None else penalty[1][:, 0]
        yield guess, p.iterate(guess, e, objective, v)
        table[p.sides, GAIN] = p.target[p.sides] + p.room(guess.alpha, objective)
