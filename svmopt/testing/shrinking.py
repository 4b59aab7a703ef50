"""Make a failing problem smaller for as long as it still fails.

Hypothesis shrinks the choices that made a problem. This shrinks the problem itself, and so can take
sixty Gaussian rows down to three of small integers. It also needs no failure to happen twice, which
suits solvers that are random.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import combinations
from typing import Any, TypeAlias

import numpy as np
from scipy import sparse

from svmopt.errors import InvalidProblem
from svmopt.kernels import RBF, Linear, Polynomial, Precomputed
from svmopt.problems import MarginProblem, Problem, SoftMargin, SparseProblem
from svmopt.support.arrays import Floats, dense
from svmopt.testing.claims import Problems
from svmopt.testing.editing import (
    arguments,
    densified,
    edited,
    remodelled,
    with_features,
    with_rows,
)

Moves: TypeAlias = Iterator[Callable[[], Problem]]

MOST_ROWS_FOR_PAIRS = 12


def shrink(
    problem: Problem, claim: Problems, fails: Callable[[Problem], bool], spent: Callable[[], bool]
) -> None:
    """Offer `fails` ever simpler problems. The last that it accepts is the result."""
    tried: set[bytes] = set()

    def simpler(problem: Problem, moves: Moves) -> Problem | None:
        limit = _complexity(problem)
        for move in moves:
            if spent():
                break
            candidate = None
            with suppress(InvalidProblem):
                candidate = move()
            if candidate is None or _complexity(candidate) >= limit:
                continue
            if (key := _key(candidate)) not in tried:
                tried.add(key)
                if fails(candidate):
                    return candidate
        return None

    passes = (_fewer_rows, _fewer_columns, partial(_plainer_options, claim), _smaller_numbers)
    previous = None
    while problem is not previous:
        previous = problem
        for moves in passes:
            while (found := simpler(problem, moves(problem))) is not None:
                problem = found


def _fewer_rows(problem: Problem) -> Moves:
    count = len(problem.y)
    rows, length = np.arange(count), count // 2
    while length:
        for start in range(0, count, length):
            yield partial(with_rows, problem, np.delete(rows, slice(start, start + length)))
        length //= 2
    if count <= MOST_ROWS_FOR_PAIRS:  # two rows may balance each other
        for pair in combinations(rows, 2):
            yield partial(with_rows, problem, np.delete(rows, pair))


def _fewer_columns(problem: Problem) -> Moves:
    if not isinstance(problem.kernel, Precomputed):
        for column in range(problem.X.shape[1]):
            yield partial(with_features, problem, partial(np.delete, obj=column, axis=1))


def _plainer_options(claim: Problems, problem: Problem) -> Moves:
    """A claim lists each option's values with the plainest first."""
    changes: list[dict[str, Any]] = [{"radius": None}]
    kernel = problem.kernel
    if isinstance(problem, MarginProblem):
        changes = [{"fit_bias": claim.fit_bias[0]}, {"penalty": claim.penalty[0]}]
        if "linear" in claim.kernel:
            changes.append({"kernel": Linear()})
        if isinstance(kernel, RBF | Polynomial):
            gammas = 1.0, kernel.gamma * 10, kernel.gamma / 10
            changes += [{"kernel": replace(kernel, gamma=_short(gamma))} for gamma in gammas]
    if isinstance(problem, SoftMargin):
        changes += [{"loss": claim.loss[0]}, {"sample_weight": None}]
        changes += [{"C": _short(C)} for C in (1.0, 2.0, 10.0, problem.C / 10, problem.C * 10)]
    yield partial(densified, problem)
    for change in changes:
        yield partial(edited, problem, **change)


def _short(number: float, digits: int = 2) -> float:
    return float(f"{number:.{digits}g}")


def _smaller_numbers(problem: Problem) -> Moves:
    if not isinstance(problem.kernel, Precomputed):
        X = dense(problem.X)
        for other in (*_smaller_as_a_whole(X), *_smaller_one_by_one(X)):
            yield partial(edited, problem, X=other)
    if isinstance(problem, SoftMargin) and problem.sample_weight is not None:
        for weights in _smaller_one_by_one(problem.sample_weight):
            yield partial(edited, problem, sample_weight=weights)
    if isinstance(problem, SparseProblem):
        teacher = remodelled(problem.teacher)
        names = ["bias", "coef"] + ["centers"] * (not isinstance(teacher.kernel, Precomputed))
        for name in names:
            for other in _smaller_one_by_one(np.array(dense(getattr(teacher, name)))):
                yield partial(edited, problem, teacher=remodelled(teacher, **{name: other[()]}))


def _smaller_as_a_whole(X: Floats) -> Iterator[Floats]:
    for moved in (X - X[np.abs(X).sum(axis=1).argmin()], X):
        largest = np.abs(moved).max(axis=0)
        for top in (1, 3, 9):
            yield np.round(top * moved / np.where(largest > 0, largest, 1))
        yield np.round(moved)
    yield from (np.round(X / 10), np.round(X / 2), np.round(X, 1), np.round(X, 2), -X)
    for column in np.eye(X.shape[1]):
        offset = np.median(X, axis=0).round() * column
        yield from (X - offset, X - np.round(0.9 * offset), X - np.round(offset / 2))
        yield from (X * (1 - 2 * column), X / (1 + 9 * column), X * (1 + 9 * column))


def _smaller_one_by_one(values: Floats) -> Iterator[Floats]:
    for index, value in np.ndenumerate(values):
        x = float(value)
        rounded = [_short(x, digits) for digits in (1, 2, 4)]
        nearer = [math.trunc(x / 2), math.trunc(x), round(x), x - np.sign(x), -x]
        for other in dict.fromkeys([0, 1, -1, 2, *nearer, *rounded]):
            if _cost(other) < _cost(x):
                changed = values.copy()
                changed[index] = other
                yield changed


def _complexity(problem: Problem) -> tuple[float, ...]:
    options = arguments(problem)
    oddities = [
        sparse.issparse(problem.X),
        not isinstance(problem.kernel, Linear),
        options.get("fit_bias") is False,
        options.get("penalty") == "norm",
        options.get("loss") == "squared_hinge",
        options.get("sample_weight") is not None,
        options.get("radius") is not None,
    ]
    factors = [options.get("C", 1.0), getattr(problem.kernel, "gamma", 1.0)]
    return (
        *problem.X.shape,
        sum(oddities),
        sum(abs(math.log(factor)) + (factor < 1) / 2 for factor in factors),
        math.fsum(map(_cost, _numbers(problem).tolist())),
    )


def _cost(number: float) -> float:
    """How hard it is to read: any integer is easier than any fraction."""
    digits = 0 if number == round(number) else 50 + len(repr(abs(float(number))))
    return digits + math.log2(1 + abs(number)) + (number < 0) / 4


def _numbers(problem: Problem) -> Floats:
    parts = [dense(problem.X)]
    if isinstance(problem, SoftMargin) and problem.sample_weight is not None:
        parts.append(problem.sample_weight)
    if isinstance(problem, SparseProblem):
        teacher = remodelled(problem.teacher)
        parts += [dense(teacher.centers), teacher.coef, np.array(teacher.bias)]
    return np.concatenate([np.ravel(part) for part in parts]) + 0.0


def _key(problem: Problem) -> bytes:
    text = f"{problem!r} {sparse.issparse(problem.X)}"
    return text.encode() + problem.y.tobytes() + _numbers(problem).tobytes()
