"""Finite coordinates for a few pieces and limits, for any kernel. Nothing here is rigorous.

They serve to guess: a repair, a dual point, a direction. Each guess is then measured.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy import sparse

from svmopt.certificate.kernel_sums import kernel_sums
from svmopt.kernels import Linear, Precomputed
from svmopt.models.model import Model, on_rows
from svmopt.problems import StandardForm
from svmopt.support import arrays
from svmopt.support.arrays import Floats, Indices, Mask, Rows

MOST_ENTRIES = 5 * 10**7
MOST_WRITTEN_OUT = 10**6  # entries. Wider rows get their coordinates from their inner products
CANCELLED = 1e-12  # of a limit's weights: a sum so small was meant to be 0


class NoGuess(Exception):
    """It overflows, or is not worth its memory. The bound is then looser, but still true."""


class Span:
    """`matrix` has a row for each of the `chosen`, the `others`, and the `features`' own weights.

    Its rows have the inner products of those functions, with the bias as one more coordinate. With
    the linear kernel, each feature's coordinate is multiplied by its `scale`, which may be 0.
    """

    def __init__(
        self,
        form: StandardForm,
        chosen: Indices,
        scale: Any,
        others: tuple[Model, ...] = (),
        features: Any = (),
    ) -> None:
        self.form, self.scale = form, scale
        weights, bias = (part[chosen] for part in form.functions)
        bias = np.where(np.abs(bias) > CANCELLED * abs(weights).sum(axis=1), bias, 0.0)
        biases = [bias, [other.bias for other in others], np.zeros(len(features))]
        self.bias = form.fit_bias * np.concatenate(biases)
        if isinstance(form.kernel, Linear):
            coordinates = self._linear(weights, others, features)
        else:
            coordinates = _root(self._gram(weights, others))
        self.matrix = np.column_stack([coordinates, self.bias])
        if not np.isfinite(np.linalg.norm(self.matrix)):
            raise NoGuess

    def _linear(self, weights: Rows, others: tuple[Model, ...], features: Any) -> Floats:
        count, width = len(features), len(self.scale)
        own = sparse.csr_array((np.ones(count), features, np.arange(count + 1)), (count, width))
        rows = [weights @ self.form.limits.points, *(other.w[None, :] for other in others), own]
        self.rows = arrays.stack(rows) @ sparse.diags_array(self.scale)
        used = arrays.take_columns(self.rows, arrays.used_columns(self.rows))
        if used.shape[0] * used.shape[1] <= MOST_WRITTEN_OUT:
            return used.toarray()
        used = used.toarray() if arrays.density(used) >= arrays.BOTH_SIDES_DENSE else used
        return _root(arrays.dense(used @ used.T))

    def _gram(self, weights: Rows, others: tuple[Model, ...]) -> Floats:
        """Also sets `rows`, which has each function's coefficients on `points`."""
        kernel, points = self.form.kernel, self.form.limits.points
        if isinstance(kernel, Precomputed):
            self.points, places = points, [other.centers for other in others]
        else:
            used = arrays.used_columns(weights)
            weights = arrays.take_columns(weights, used)
            self.points = arrays.stack([points[used], *(other.centers for other in others)])
            ends = np.cumsum([len(used), *(other.size for other in others)])
            places = [np.arange(*ends[k : k + 2]) for k in range(len(others))]
        count = self.points.shape[0]
        own = [
            np.bincount(at, m.coef, count)[None, :] for at, m in zip(places, others, strict=True)
        ]
        self.rows = arrays.stack([arrays.widen(weights, count), *own])
        # Most functions have a point or two, and need no pass over those of the others.
        short = np.diff(self.rows.indptr) <= 2
        gram = np.zeros((len(short), len(short)))
        gram[np.ix_(short, short)] = self._products(self.rows[short], self.rows[short])
        gram[:, ~short] = self._products(self.rows, self.rows[~short])
        gram[~short] = gram[:, ~short].T
        return gram

    def _products(self, A: Rows, B: Rows) -> Floats:
        """The inner products of the functions A with the functions B, which are among them."""
        kernel, used = self.form.kernel, arrays.used_columns(A)
        if not B.nnz:
            return np.zeros((A.shape[0], B.shape[0]))
        if len(used) * B.shape[0] > MOST_ENTRIES / 5:
            raise NoGuess
        A, B = (arrays.take_columns(part, used) for part in (A, B))
        points = kernel.subset(self.points, used)
        return A @ kernel_sums(kernel, points, B.T.toarray(), careful=False)[0]

    def model(self, amounts: Floats) -> Model:
        """The model that changes each function by `matrix @ matrix.T @ amounts`."""
        kernel, bias, coef = self.form.kernel, float(amounts @ self.bias), self.rows.T @ amounts
        if isinstance(kernel, Linear):
            return Model.linear(self.scale * coef, bias)
        used = np.flatnonzero(coef)
        centers = used if isinstance(kernel, Precomputed) else self.points[used]
        return Model(kernel, centers, coef[used], bias)


def _root(gram: Floats) -> Floats:
    """Rows that have these inner products: a Cholesky factor, pivoted to leave out rounding."""
    from scipy.linalg.lapack import dpstrf

    lengths = np.sqrt(np.abs(gram.diagonal())) + 1e-150
    if not np.isfinite(cosines := gram / lengths / lengths[:, None]).all():
        raise NoGuess
    factor, order, rank, _ = dpstrf(cosines, tol=1e-15 * len(gram), lower=True)
    return lengths[:, None] * np.tril(factor)[np.argsort(order), :rank]


def added(form: StandardForm, model: Model, change: Model) -> Model:
    kernel, bias = form.kernel, model.bias + change.bias
    if isinstance(kernel, Linear):
        return Model.linear(model.w + change.w, bias, model.classes)
    if isinstance(kernel, Precomputed):
        points, at = form.X, np.append(model.centers, change.centers)
    else:
        points = arrays.stack([model.centers, change.centers])
        at = arrays.first_copies(points)
    coef = np.bincount(at, np.append(model.coef, change.coef), points.shape[0]).astype(float)
    return on_rows(kernel, points, coef, bias, model.classes)


def column_units(form: StandardForm) -> Floats:
    """How much a unit of each weight matters: to the scores, or else to the ball."""
    return np.maximum(np.where(form.column_sizes > 1e-100, form.column_sizes, 1.0), 1 / form.radius)


def in_column_units(form: StandardForm, free: Mask | None) -> Floats | None:
    """The scale in which a short step of the `free` weights changes the objective least."""
    return None if free is None else free / column_units(form)


def function_units(form: StandardForm) -> Floats:
    """About how far each piece and limit moves when the scores move by 1."""
    limits = form.limits
    units = abs(limits.matrix).sum(axis=1)
    if not limits.has_bias.all():  # those are on w itself
        on_w = limits.matrix[~limits.has_bias] @ limits.points
        units[~limits.has_bias] = abs(on_w) @ (1 / column_units(form))
    return np.append(np.ones(len(form.row)), np.where(units > 0, units, 1.0))


def room_to_bounds(form: StandardForm, w: Floats) -> Floats:
    return np.minimum(w - form.limits.w_lower, form.limits.w_upper - w)


def free_features(form: StandardForm, model: Model, band: float = 0.0) -> Mask | None:
    """Those that a small step may change: off their bounds, and not set to 0 by the penalty.

    They must be off by more than `band`, either in a score or as a share of the largest weight.
    """
    if not isinstance(form.kernel, Linear):
        return None
    sizes, room = np.abs(model.w), room_to_bounds(form, model.w)
    room = np.minimum(room, sizes) if form.penalty.l1_share else room
    return room > band * np.minimum(sizes.max(), 1 / column_units(form))


def unit_rows(matrix: Floats) -> tuple[Floats, Floats]:
    """The rows at length 1, and what each was divided by."""
    lengths = np.linalg.norm(matrix, axis=1)
    lengths = np.where(lengths > 0, lengths, 1.0)
    return matrix / lengths[:, None], lengths
