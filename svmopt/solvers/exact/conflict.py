"""Raise Infeasible where constraints cannot all hold, and only once the verifier agrees."""

from __future__ import annotations

import math
from collections.abc import Iterator
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from flint import fmpq

from svmopt.certificate.exact_dual import is_witness
from svmopt.errors import Infeasible, NotSeparable
from svmopt.kernels.rational import ExactKernel, exact, to_fraction
from svmopt.problems import Problem, StandardForm, form_of
from svmopt.problems.exact_form import ExactForm, Limit
from svmopt.solvers.common.budget import Budget
from svmopt.solvers.exact.conflict_guess import MOST_POINTS, Sides
from svmopt.solvers.exact.elimination import (
    Objects,
    as_matrix,
    as_objects,
    balanced,
    filled,
    objects,
    solution_near,
)
from svmopt.support.arrays import Floats, Indices, used_columns
from svmopt.support.precision import precision
from svmopt.terms import Bounds, LinearConstraint

FIRST_ROWS = 256  # of a hard margin
MOST_UNKNOWNS = 800
MOST_NAMED = 6


class Witness(NamedTuple):
    """Multipliers that add the constraints up to one that no model meets. Their sizes sum to 1."""

    dual: tuple[Fraction, ...]
    prices: tuple[tuple[Fraction, ...], ...]


@np.errstate(all="ignore")
def refuse_conflicts(problem: Problem, budget: Budget, *, every_row: bool) -> None:
    """Unless `every_row`, it looks at so few rows of a hard margin that it takes no time."""
    form = form_of(problem)
    for guess in _guesses(form, budget, every_row):
        if error := conflict_near(problem, ExactForm.of(form), objects([*map(exact, guess)])):
            if np.any(guess[: len(form.row)]) and not isinstance(error, NotSeparable):
                _refuse_inseparable(problem, budget)
            raise error


def _refuse_inseparable(problem: Problem, budget: Budget) -> None:
    """The constraints are not to blame if the rows fail without them."""
    form = form_of(problem)
    for rows in _samples(form):
        guess = Sides.of(form, rows, constraints=False, lengths=False).outright(budget.seconds_left)
        if guess is not None and (
            error := conflict_near(problem, ExactForm.of(form), objects([*map(exact, guess)]))
        ):
            raise error


def _guesses(form: StandardForm, budget: Budget, every_row: bool) -> Iterator[Floats]:
    limits, none = form.limits, np.empty(0, np.intp)
    if np.any(crossed := limits.w_lower > limits.w_upper):
        unit = np.eye(1, len(crossed), int(np.argmax(crossed)))[0]
        up, down = (limits.by_constraint(np.zeros(len(limits)), s * unit) for s in (1, -1))
        yield np.append(np.zeros(len(form.row)), np.concatenate(up) + np.concatenate(down))
    zero_fails = np.any(np.append(limits.lower, limits.w_lower) > 0) or np.any(
        np.append(limits.upper, limits.w_upper) < 0
    )
    trials = [none] if zero_fails and len(limits) and not every_row else []
    trials += list(_samples(form))[slice(1, None) if every_row else slice(1)]
    for rows in trials:
        sides = Sides.of(form, rows, constraints=True, lengths=False)
        if (guess := sides.outright(budget.seconds_left)) is not None:
            yield guess
    if zero_fails and form.radius < math.inf and not every_row:
        sides = Sides.of(form, none, constraints=True, lengths=True)
        if (guess := sides.beyond_the_ball()) is not None:
            yield guess


def _samples(form: StandardForm) -> Iterator[Indices]:
    """Ever more of the pieces that are constraints, evenly spread."""
    rows, size = np.flatnonzero(form.is_constraint), FIRST_ROWS
    while size < len(rows):
        yield rows[np.linspace(0, len(rows) - 1, size).astype(int)]
        size *= 4
    if len(rows):
        yield rows


def conflict_near(problem: Problem, form: ExactForm, guess: Objects) -> Infeasible | None:
    """The error, if multipliers near `guess` prove it. That has the pieces', then the limits'."""
    count = len(form.pieces)
    lines = [Limit(p.target, None, {p.point: fmpq(p.sign)}, fmpq(p.sign)) for p in form.pieces]
    lines += form.limits
    bias = objects([line.bias * form.form.fit_bias for line in lines])
    trials = [(_cancelling(form, lines, bias, guess), False)]
    if form.form.radius < math.inf:
        points = {p for j in np.flatnonzero(guess) for p in lines[j].weights}
        if form.form.kernel.is_linear or len(points) <= MOST_POINTS:
            trials.append((balanced(guess, bias), True))
    for y, in_a_ball in trials:
        with precision(256):
            holds = y is not None and is_witness(form, list(y[:count]), list(y[count:]))
        if holds:
            found = [to_fraction(value) for value in y / sum(abs(y))]
            dual = tuple(found[: len(problem.y)])
            return _error(problem, Witness(dual, form.by_constraint(found[count:])), in_a_ball)
    return None


def _cancelling(form: ExactForm, lines: list[Limit], bias: Objects, guess: Objects) -> Objects:
    """Multipliers on the support of `guess` with v = 0 and no bias left, or None if it is large."""
    kernel, support = form.form.kernel, np.flatnonzero(guess).tolist()
    # One bound on a feature takes up whatever is left of v there.
    takers = {k: j for j in support if (k := lines[j].feature) is not None}
    unknowns = sorted(set(support) - set(takers.values()))
    points = sorted({p for j in unknowns for p in lines[j].weights})
    merged = kernel.is_strictly_definite or (not kernel.is_linear and len(points) > MOST_POINTS)
    if len(unknowns) > MOST_UNKNOWNS:
        return None
    A = objects([[lines[j].weights.get(p, 0) for j in unknowns] for p in points])
    A, columns = A.reshape(len(points), len(unknowns)), []
    if points and kernel.is_linear:
        columns = used_columns(form.points[points]).tolist()
        features = ExactKernel(kernel, form.points).features(points, np.array(columns, np.intp))
        A = as_objects(features.transpose() * as_matrix(A))
    elif points and not merged:
        A = as_objects(ExactKernel(kernel, form.points).block(points, points) * as_matrix(A))
    rows = dict(zip(columns or range(len(A)), A, strict=True))
    for place, j in enumerate(unknowns):
        if (k := lines[j].feature) is not None:
            rows.setdefault(k, filled(len(unknowns), fmpq(0)))[place] += 1
    equations = np.vstack([bias[unknowns], *(row for k, row in rows.items() if k not in takers)])
    y = filled(len(lines), fmpq(0))
    y[unknowns] = solution_near(equations, filled(len(equations), fmpq(0)), guess[unknowns])
    for k in takers.keys() & rows.keys():
        y[takers[k]] = -fmpq(sum(rows[k] * y[unknowns]))
    return y


def _error(problem: Problem, witness: Witness, in_a_ball: bool) -> Infeasible:
    rows = _listed([str(i) for i, value in enumerate(witness.dual) if value])
    if not any(map(any, witness.prices)):
        return NotSeparable(
            f"There is no hard margin, as rows {rows} (counting from 0) prove. Use a soft margin.",
            witness.dual,
        )
    parts = [
        f"constraints[{k}], a {type(constraint).__name__}: {_sides(problem, constraint, prices)}"
        for k, (constraint, prices) in enumerate(
            zip(form_of(problem).constraints, witness.prices, strict=True)
        )
        if any(prices)
    ]
    parts += [f"the hard margin, on rows {rows}"] * bool(rows)
    parts += [f"the Ball: ‖w‖ ≤ {form_of(problem).radius!r}"] * in_a_ball
    listed = "".join(f"\n  {part}" for part in parts)
    return Infeasible(
        f"No model meets all of these, as `witness` proves. Relax or remove one.{listed}", witness
    )


def _sides(problem: Problem, constraint: Any, prices: tuple[Fraction, ...]) -> str:
    def said(k: int) -> str:
        if isinstance(constraint, Bounds):
            what = f"w[{problem._names[k] if problem._names else k!r}]"
        elif isinstance(constraint, LinearConstraint):
            what = f"A[{k}]·w"
        else:
            what = f"g(rows[{k}])" if constraint.weights is None else f"weights[{k}]·g(rows)"
        sign, side = ("≥", constraint.lower) if prices[k] > 0 else ("≤", constraint.upper)
        return f"{what} {sign} {float(np.broadcast_to(side, len(prices))[k])!r}"

    return _listed([said(k) for k, price in enumerate(prices) if price])


def _listed(items: list[str]) -> str:
    more = len(items) - MOST_NAMED
    return ", ".join(items[:MOST_NAMED]) + f" and {more:,} more" * (more > 0)
