"""The standard form: what every problem is, to the solvers and the checker.

It is a list of pieces, a penalty P, and up to two free unknowns: the bias b and a level t. Piece j
belongs to a row, whose image in feature space is Φ_j, and it falls short of its target by

    e_j = target_j − sign_j·(⟨w, Φ_j⟩ + b) − t.

    primal   minimise  P(w) + level_price·t + Σ_j max over 0 ≤ α ≤ ceiling_j of (αe_j − ½κ_j α²)

    dual     maximise  Σ α_j (target_j − sign_j·b) − ½ Σ κ_j α_j² − P*(v)
             where     v = Σ α_j sign_j Φ_j, and 0 ≤ α ≤ ceiling

Here κ is the curvature, and P* the conjugate of P. A free bias drops out of the dual, and adds the
equality Σ α_j sign_j = 0. A level adds Σ α_j = level_price; without one, t = 0.

This is data, and nothing here evaluates an objective: the solvers and the checker each do that.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from svmopt.kernels import Kernel
from svmopt.support.arrays import Floats, Indices, Mask, Rows
from svmopt.terms import Ball, Penalty, Piece


@dataclass(frozen=True, eq=False)
class StandardForm:
    """Each array has one entry a piece. The first pieces are one for each row of X, in order.

    A piece's cost is C·weight. The two are kept apart, so that a proof can multiply them exactly.
    """

    kernel: Kernel
    X: Rows
    penalty: Penalty
    row: Indices
    sign: Floats
    target: Floats
    weight: Floats
    unit_ceiling: Floats  # these two are for a cost of 1
    unit_curvature: Floats
    fit_bias: bool
    C: float = 1.0
    fixed_bias: float = 0.0  # where the bias is not free
    level_price: float | None = None
    absolute_gap: bool = False  # for an optimum near 0, where a relative gap would mean nothing

    @staticmethod
    def of(
        X: Rows, kernel: Kernel, penalty: Penalty, pieces: list[Piece], weight: Any, **others: Any
    ) -> StandardForm:
        """Every row has each of `pieces`, with its `weight`, or with 1 if that is None."""
        rows, (signs, targets, ceilings, curvatures) = X.shape[0], zip(*pieces, strict=True)
        weight = np.ones(rows) if weight is None else np.asarray(weight)
        weight = weight if weight.dtype == object else weight.astype(float)  # a proof's fractions
        return StandardForm(
            kernel,
            X,
            penalty,
            row=np.concatenate([np.arange(rows)] * len(pieces)),
            sign=np.concatenate(signs),
            target=np.concatenate(targets),
            weight=np.concatenate([weight] * len(pieces)),
            unit_ceiling=np.array(ceilings).repeat(rows),
            unit_curvature=np.array(curvatures).repeat(rows),
            **others,
        )

    @cached_property
    def cost(self) -> Floats:
        return self.C * self.weight

    @cached_property
    def counts(self) -> Mask:
        """The pieces that have a part in the problem."""
        return self.cost > 0

    @cached_property
    def ceiling(self) -> Floats:
        """The largest value that each multiplier may take."""
        return self.cost * np.where(self.counts, self.unit_ceiling, 0.0)

    @property
    def radius(self) -> float:
        """That of the ball to which w is confined."""
        return self.penalty.radius if isinstance(self.penalty, Ball) else math.inf

    def gap(self, lower: float, upper: float) -> float:
        """How far apart two bounds on the optimum are, in the sense of `tol`."""
        if not (math.isfinite(lower) and math.isfinite(upper)):
            return math.inf
        if self.absolute_gap:
            return upper - lower
        return (upper - lower) / upper if upper > 0 else math.inf

    # What the pieces are like.

    @cached_property
    def boxes_only(self) -> bool:
        """Every piece pays in proportion to its shortfall."""
        return bool(self.unit_ceiling.max() < math.inf and not self.unit_curvature.any())

    @cached_property
    def smooth_only(self) -> bool:
        """Every piece pays in proportion to the square of its shortfall."""
        return not self.boxes_only and bool(self._unbounded and self.unit_curvature.min() > 0)

    @cached_property
    def constraints_only(self) -> bool:
        """No piece may fall short."""
        return not self.boxes_only and self._unbounded and not self.unit_curvature.any()

    @property
    def _unbounded(self) -> bool:
        return bool(self.unit_ceiling.min() == math.inf)

    @cached_property
    def unit_targets(self) -> bool:
        return bool((self.target == 1).all())

    @property
    def one_piece_a_row(self) -> bool:
        return len(self.row) == self.X.shape[0]

    # The three shapes for which there are methods. Code that meets a fourth must refuse it.

    @cached_property
    def is_penalised(self) -> bool:
        """Minimise a penalty plus losses. Every model is feasible."""
        return self._only_a_penalty and (self.boxes_only or self.smooth_only)

    @cached_property
    def is_separation(self) -> bool:
        """Minimise a penalty, with every margin at least 1. No model may be feasible."""
        if not (self._only_a_penalty and self.constraints_only):
            return False
        return self.one_piece_a_row and bool(self.counts.all()) and self.unit_targets

    @cached_property
    def is_minimax(self) -> bool:
        """Minimise the largest shortfall, in a ball."""
        return self.level_price == 1 and isinstance(self.penalty, Ball) and self.constraints_only

    @property
    def is_unconfined(self) -> bool:
        """Nothing keeps w from growing: it has neither a price nor a finite ball."""
        return self.penalty.degree == 0 and self.radius == math.inf

    @property
    def _only_a_penalty(self) -> bool:
        return self.level_price is None and self.fixed_bias == 0 and self.penalty.degree > 0

    # Users see one multiplier a row: the sum of its pieces', less those of the opposite sign.

    def by_row(self, alpha: Floats) -> Floats:
        if self.one_piece_a_row:
            return alpha
        return np.bincount(self.row, self.direction * alpha).astype(float)

    def by_piece(self, dual: Floats) -> Floats:
        return dual if self.one_piece_a_row else np.maximum(self.direction * dual[self.row], 0.0)

    @property
    def direction(self) -> Floats:
        """+1 for a piece that has the sign of its row's first, and −1 for any other."""
        return self.sign * self.sign[self.row]

    def rows_of(self, pieces: Indices) -> Rows:
        """Training data that has one row for each of these pieces, which are in order."""
        whole = self.one_piece_a_row and len(pieces) == len(self.row)
        return self.X if whole else self.kernel.subset(self.X, self.row[pieces])
