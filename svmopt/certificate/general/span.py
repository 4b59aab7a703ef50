"""Finite coordinates for a few pieces and limits, for any kernel. Nothing here is rigorous.

They serve to guess: a repair, a dual point, a direction. Each guess is then measured.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from svmopt.certificate.kernel_sums import kernel_sums
from svmopt.kernels import Linear, Precomputed
from svmopt.models.model import Model, on_rows
from svmopt.problems import StandardForm
from svmopt.support import arrays
from svmopt.support.arrays import Floats, Indices, Mask

MOST_ENTRIES = 2 * 10**7


class TooLarge(Exception):
    """The guess is not worth its memory. The bound is then looser, but still true."""


class Span:
    """`matrix` has a row for each of the `chosen`, and then for each of the `others`.

    Its rows have the inner products of those functions, with the bias as one more coordinate. With
    the linear kernel only the `free` features count, each in the units of its column.
    """

    def __init__(
        self, form: StandardForm, chosen: Indices, others: list[Model], free: Mask | None
    ) -> None:
        self.form = form
        weights, bias = (part[chosen] for part in form.functions)
        coordinates = self._linear if isinstance(form.kernel, Linear) else self._with_kernel
        features, self.unit = coordinates(weights, others, free)
        self.unit *= form.fit_bias
        self.bias = self.unit * np.append(bias, [other.bias for other in others])
        self.matrix = np.column_stack([features, self.bias])

    def _linear(self, weights: Any, others: list[Model], free: Any) -> tuple[Floats, float]:
        rows = arrays.stack([weights @ self.form.limits.points, *(m.w[None, :] for m in others)])
        columns = arrays.used_columns(rows)
        self.columns = columns[free[columns]]
        if rows.shape[0] * len(self.columns) > MOST_ENTRIES:
            raise TooLarge
        sizes = arrays.dense(abs(self.form.X).max(axis=0)).ravel()[self.columns]
        self.scale = 1 / np.where(sizes > 1e-100, sizes, 1.0)
        self.features = arrays.dense(rows[:, self.columns]) * self.scale
        return self.features, 1.0

    def _with_kernel(self, weights: Any, others: list[Model], _: Any) -> tuple[Floats, float]:
        form, points = self.form, self.form.limits.points
        if isinstance(form.kernel, Precomputed):
            self.points, places = points, [other.centers for other in others]
        else:
            used = arrays.used_columns(weights)
            weights = arrays.take_columns(weights, used)
            self.points = arrays.stack([points[used], *(other.centers for other in others)])
            ends = np.cumsum([len(used), *(other.size for other in others)])
            places = [np.arange(*ends[k : k + 2]) for k in range(len(others))]
        count = self.points.shape[0]
        if count * (weights.shape[0] + len(others)) > MOST_ENTRIES:
            raise TooLarge
        own = [np.bincount(at, m.coef, count) for at, m in zip(places, others, strict=True)]
        self.coef = np.column_stack([arrays.widen(weights, count).T.toarray(), *own])
        gram = self.coef.T @ kernel_sums(form.kernel, self.points, self.coef, careful=False)[0]
        if not np.isfinite(gram).all():
            raise TooLarge
        lengths = np.sqrt(np.abs(gram.diagonal())) + 1e-150
        values, vectors = np.linalg.eigh(gram / lengths / lengths[:, None])
        kept = values > 1e-15 * len(values)
        return lengths[:, None] * vectors[:, kept] * np.sqrt(values[kept]), 1.0

    def model(self, amounts: Floats) -> Model:
        """The model that changes each function by `matrix @ matrix.T @ amounts`."""
        kernel, bias = self.form.kernel, self.unit * float(amounts @ self.bias)
        if isinstance(kernel, Linear):
            w = np.zeros(self.form.X.shape[1])
            w[self.columns] = self.scale * (amounts @ self.features)
            return Model.linear(w, bias)
        centers = np.arange(len(self.coef)) if isinstance(kernel, Precomputed) else self.points
        return Model(kernel, centers, self.coef @ amounts, bias)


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


def free_features(form: StandardForm, model: Model, band: float = 0.0) -> Mask | None:
    """Those that a small step may change: off their bounds, and not set to 0 by the penalty.

    They must be off by more than `band` times the largest weight.
    """
    if not isinstance(form.kernel, Linear):
        return None
    w, limits = model.w, form.limits
    room = np.minimum(w - limits.w_lower, limits.w_upper - w)
    return (np.minimum(room, np.abs(w)) if form.penalty.l1_share else room) > band * np.abs(w).max()


def unit_rows(matrix: Floats) -> tuple[Floats, Floats]:
    """The rows at length 1, and what each was divided by."""
    lengths = np.linalg.norm(matrix, axis=1)
    lengths = np.where(lengths > 0, lengths, 1.0)
    return matrix / lengths[:, None], lengths
