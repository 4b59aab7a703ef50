"""The standard form in fractions, for proofs and witnesses. It is data, and evaluates nothing."""

from __future__ import annotations

import math
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from flint import fmpq
from scipy import sparse

from svmopt.errors import InvalidProblem
from svmopt.problems.form import StandardForm
from svmopt.support import arrays
from svmopt.support.arrays import Rows
from svmopt.terms import Bounds, LinearConstraint


class ExactPiece(NamedTuple):
    """With its cost multiplied in. One that has no part in the problem has a ceiling of 0."""

    point: int
    sign: int
    target: Any
    ceiling: Any  # None if there is none
    curvature: Any
    logistic: bool

    @property
    def is_constraint(self) -> bool:
        return self.ceiling is None and not self.curvature


class Limit(NamedTuple):
    """lower ≤ Σ weights[p]·⟨w, Φ_p⟩ + bias·b ≤ upper, or w[feature] is. A side may be None."""

    lower: Any
    upper: Any
    weights: dict[int, Any]
    bias: Any
    feature: int | None = None


@dataclass(frozen=True)
class ExactForm:
    """`points` is X, and then the constraints' other rows. Only a point's first copy is used."""

    form: StandardForm
    points: Rows
    pieces: list[ExactPiece]
    limits: list[Limit]
    counts: list[int]  # how many of the limits each constraint has

    @staticmethod
    def of(form: StandardForm) -> ExactForm:
        places: dict[Any, int] = {}
        X, blocks, limits, counts = form.X, [form.X], [], []
        first = [places.setdefault(tuple(row), i) for i, row in enumerate(arrays.entries_by_row(X))]
        size = len(first)
        for constraint in form.constraints:
            if isinstance(constraint, Bounds):
                shape = np.broadcast(constraint.lower, constraint.upper).shape or X.shape[1:]
                sides = _sides(constraint, shape[0])
                own = [Limit(*pair, {}, fmpq(0), k) for k, pair in enumerate(sides)]
            else:
                on_w = isinstance(constraint, LinearConstraint)
                rows, at, new = vars(constraint)["A" if on_w else "rows"], [], list[int]()
                for i, row in enumerate(arrays.entries_by_row(rows)):
                    at.append(places.setdefault(tuple(row), size + len(new)))
                    new += [i] * (at[-1] == size + len(new))
                if new and form.kernel.is_precomputed:
                    raise InvalidProblem("A ScoreConstraint's rows are not the Gram matrix's own.")
                blocks, size = blocks + [rows[new]] * bool(new), size + len(new)
                sums = _sums(at, vars(constraint).get("weights"))
                own = [
                    Limit(*pair, each, fmpq(0) if on_w else sum(each.values(), fmpq(0)))
                    for pair, each in zip(_sides(constraint, len(sums)), sums, strict=True)
                ]
            limits += own
            counts.append(len(own))
        return ExactForm(form, _stacked(blocks), _pieces(form, first), limits, counts)

    def by_constraint(self, prices: list[Any]) -> tuple[tuple[Any, ...], ...]:
        rest = iter(prices)
        return tuple(tuple(islice(rest, count)) for count in self.counts)


def _exact(value: Any) -> Any:
    return None if abs(value) == math.inf else fmpq(*value.as_integer_ratio())


def _pieces(form: StandardForm, first: list[int]) -> list[ExactPiece]:
    parts = form.row, form.sign, form.target, form.weight, form.multiple
    boxes = form.unit_ceiling, form.unit_curvature, form.logistic
    C, pieces = _exact(form.C), []
    for row, sign, target, weight, multiple, top, curvature, logistic in zip(
        *(part.tolist() for part in parts + boxes), strict=True
    ):
        cost = C * _exact(weight) * _exact(multiple)
        box = (fmpq(0), fmpq(0), False)
        if cost > 0:
            box = (
                None if top == math.inf else cost * _exact(top),
                _exact(curvature) / cost,
                logistic,
            )
        pieces.append(ExactPiece(first[row], int(sign), _exact(target), *box))
    return pieces


def _sides(constraint: Any, count: int) -> list[tuple[Any, Any]]:
    both = (np.broadcast_to(side, count).tolist() for side in (constraint.lower, constraint.upper))
    return [(_exact(lower), _exact(upper)) for lower, upper in zip(*both, strict=True)]


def _sums(at: list[int], weights: Rows | None) -> list[dict[int, Any]]:
    if weights is None:
        return [{point: fmpq(1)} for point in at]
    sums = []
    for row in arrays.entries_by_row(weights):
        merged: dict[int, Any] = {}
        for i, weight in row:
            merged[at[i]] = merged.get(at[i], 0) + _exact(weight)
        sums.append({point: weight for point, weight in merged.items() if weight})
    return sums


def _stacked(blocks: list[Rows]) -> Rows:
    """A data file does not say how many empty columns it has on the right, so widths may differ."""
    if len(blocks) == 1:
        return blocks[0]
    width = max(block.shape[1] for block in blocks)
    if sparse.issparse(blocks[0]):
        return arrays.stack([arrays.widen(block, width) for block in blocks])
    return np.vstack([np.pad(arrays.dense(b), [(0, 0), (0, width - b.shape[1])]) for b in blocks])
