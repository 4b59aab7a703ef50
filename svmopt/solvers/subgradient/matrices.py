"""The matrix A that takes x = (w, b, t) to the terms' values, for any kernel."""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy import linalg, sparse
from scipy.sparse.linalg import LinearOperator

from svmopt.kernels.factor import coefficients, gram_factor
from svmopt.kernels.gram import CACHE_BYTES, WORTH_COMPILING, Gram
from svmopt.models.model import Model, on_rows
from svmopt.problems import Problem, form_of
from svmopt.solvers.subgradient.descent import product
from svmopt.solvers.subgradient.whitening import whitener
from svmopt.support import arrays
from svmopt.support.arrays import Floats, Indices, Rows

SMALL = 50_000  # entries, up to which even a sparse matrix is quicker dense
EXACT, LANDMARKS = 1000, 400  # at first: rows or columns that are whitened exactly; kernel points
MOST_EXACT, MOST_ENTRIES = 4000, 3 * 10**7  # the most of either, and the most entries of L
NOISE = 1e-13  # of K's diagonal: a direction with less may be rounding, and needs huge coefficients
SAMPLE = 600  # points, on which the spread outside that span is measured


class Features:
    """For the linear kernel, w is its weights. Without bounds, empty columns are left out."""

    def __init__(self, problem: Problem, pieces: Indices) -> None:
        self.problem, self.classes, self.pieces = problem, problem.classes, pieces
        self.form = form = form_of(problem)
        self.exact = EXACT if form.kernel.is_linear else 2 * MOST_EXACT
        X, limits = self._features(), form.limits
        self.layout, self.width = (X.shape[1], 0), X.shape[1]
        self.origin = np.zeros(self.width)
        is_dense = X.shape[0] * X.shape[1] <= max(4 * arrays.non_zeros(X), SMALL)
        X = arrays.dense(X) if is_dense else X
        rows, sign = form.row[pieces], form.sign[pieces]
        blocks, biases = [X[rows] * sign[:, None]], sign
        if len(limits):
            blocks, biases = [*blocks, limits.matrix @ X], np.append(sign, limits.bias_weight)
        self.functions = len(biases)  # the terms that have a multiplier in the dual
        A = np.vstack(blocks) if is_dense else sparse.vstack(blocks)
        if is_dense and form.fit_bias:  # sparse rows would fill in
            self.origin = X[rows].mean(axis=0)
            A -= np.outer(biases, self.origin)
        levels = np.arange(self.functions) < len(pieces)
        free = np.array([form.fit_bias, form.level_price is not None])
        parts = [A, np.column_stack([biases, levels])[:, free]]
        A = np.hstack(parts) if is_dense else sparse.hstack(parts, format="csr")
        if copies := bool(form.penalty.l1_share) + limits.has_bounds:
            each_weight = [sparse.eye_array(self.width, A.shape[1])] * copies
            is_dense &= self.width <= 4 * self.functions or self.width**2 <= SMALL
            A = sparse.vstack([sparse.csr_array(A), *each_weight], format="csr")
        self.spanned = np.ascontiguousarray(arrays.dense(A)) if is_dense else A
        free_prices = np.array([form.bias_price, form.level_price or 0.0])[free]
        self.price = np.append(-form.bias_price * self.origin, free_prices)
        self.lengths = np.sqrt(arrays.squared_norms(self.spanned[:, : self.width]))

    @property
    def A(self) -> Any:
        return self.spanned

    def _features(self) -> Rows:
        limits = self.form.limits
        X = limits.points
        self.used = np.arange(X.shape[1]) if limits.has_bounds else arrays.used_columns(X)
        self.used = self.used if len(self.used) else np.arange(1)
        return arrays.take_columns(X, self.used)

    def inverse_metric(self, weights: Floats, bend: float) -> Any:
        """M⁻¹, for M = bend·I on w + Σ weights_j a_j a_jᵀ, or for a greater M."""
        return whitener(self.spanned, weights, bend, self.width, self.functions, self.exact)

    def finer(self, x: Floats, weights: Floats) -> tuple[Features, Floats]:
        """Whiten twice as much exactly, if there is more. Returns the new matrix, and x for it."""
        self.exact = max(self.exact, min(2 * self.exact, MOST_EXACT))
        return self, x

    def norm(self, x: Floats) -> float:
        return np.sqrt(max(product(x, x, self.layout), 0.0))

    def dot(self, x: Floats, other: Floats) -> float:
        return product(x, other, self.layout) + float(x[self.width :] @ other[self.width :])

    def bias(self, x: Floats) -> float:
        if not self.form.fit_bias:
            return self.form.fixed_bias
        return float(x[self.width] - x[: len(self.origin)] @ self.origin)

    def model(self, x: Floats, y: Floats | None) -> Model:
        """`y` is a set of multipliers with w = v(y), if one is known."""
        w = np.zeros(self.form.X.shape[1])
        w[self.used] = x[: self.width]
        return Model.linear(w, self.bias(x), self.classes)


class Factored(Features):
    """For a kernel on few points, the features are the rows of L, where K = LLᵀ."""

    def _features(self) -> Rows:
        kernel, points = self.form.kernel, self.form.limits.points
        everyone = np.arange(points.shape[0])
        K = Gram(kernel, points).block(everyone, everyone)
        self.L, self.pivots = gram_factor(K, rounded=kernel.is_precomputed, tol=NOISE)
        return self.L

    def coef(self, x: Floats) -> Floats:
        return coefficients(self.L, self.pivots, x[: self.L.shape[1]], np.zeros(len(self.L)))

    def model(self, x: Floats, y: Floats | None) -> Model:
        coef = self.coef(x) if y is None else self.on_points(y)
        return on_rows(self.form.kernel, self.form.limits.points, coef, self.bias(x), self.classes)

    def on_points(self, y: Floats) -> Floats:
        """The coefficients of v(y)."""
        form, limits, count = self.form, self.form.limits, len(self.pieces)
        coef = np.bincount(form.row[self.pieces], form.sign[self.pieces] * y[:count], len(self.L))
        return coef + limits.matrix.T @ y[count:] if len(limits) else coef.astype(float)


class PartlyFactored(Factored):
    """On many points, K = LLᵀ + R, where L spans some of them. Only that part is whitened.

    The rest of w is held as a coefficient for each point, followed by its score on each.
    """

    def __init__(self, problem: Problem, pieces: Indices, order: Indices, count: int) -> None:
        """L spans the first `count` points in this `order`."""
        self.landmarks, others = np.split(order, [count])
        self.sample = np.random.default_rng(0).permutation(others)[:SAMPLE]
        super().__init__(problem, pieces)
        form, n, k = self.form, len(self.L), self.width
        self.layout, self.width = (k, n), k + 2 * n
        self.coefs, self.scores = slice(k, k + n), slice(k + n, self.width)
        kept = np.append(pieces, len(form.row) + np.arange(len(form.limits)))
        self.weights, self.price = form.functions[0][kept], self._joined(self.price, 0.0, 0.0)
        self.left_over = form.kernel.diagonal(form.limits.points) - arrays.squared_norms(self.L)
        self.lengths = np.hypot(self.lengths, abs(self.weights) @ np.sqrt(abs(self.left_over)))
        self.R = self.gram.block(self.sample, self.sample)
        self.R -= self.L[self.sample] @ self.L[self.sample].T
        self.last = np.zeros(n), np.zeros(n)  # some coefficients, and K times them

    @property
    def A(self) -> LinearOperator:
        shape = self.functions, len(self.price)
        return LinearOperator(shape, self._values, self._vector, dtype=float)

    def _features(self) -> Rows:
        kernel, n = self.form.kernel, self.form.limits.points.shape[0]
        self.gram = Gram(kernel, self.form.limits.points, compiled=n * n > WORTH_COMPILING)
        self.everyone, landmarks = np.arange(n), self.landmarks
        self.K = self.gram.block(self.everyone, self.everyone) if 8 * n * n <= CACHE_BYTES else None
        block = self.gram.block(landmarks, landmarks)
        own, pivots = gram_factor(block, rounded=kernel.is_precomputed, tol=1000 * NOISE)
        self.pivots, self.L = landmarks[pivots], np.zeros((n, 1))
        if len(pivots):
            across = self.gram.block(self.pivots, self.everyone)
            self.L = linalg.solve_triangular(own[pivots], across, lower=True).T
        return self.L

    def _joined(self, spanned: Floats, coef: Floats | float, scores: Floats | float) -> Floats:
        x, k = np.empty(len(spanned) + 2 * len(self.L)), self.layout[0]
        x[:k], x[self.width :], x[self.coefs], x[self.scores] = (
            spanned[:k],
            spanned[k:],
            coef,
            scores,
        )
        return x

    def _spanned(self, x: Floats) -> Floats:
        return np.append(x[: self.layout[0]], x[self.width :])

    def _values(self, x: Floats) -> Floats:
        return self.spanned @ self._spanned(x) + self.weights @ x[self.scores]

    def _vector(self, y: Floats) -> Floats:
        """It costs a row of K for each coefficient that changed since the last time."""
        coef, (before, scores) = self.on_points(y), self.last
        if np.count_nonzero(coef) < np.count_nonzero(coef - before):
            scores = self._times(coef)
        else:
            self.last = coef, (scores := scores + self._times(coef - before))
        return self._joined(y @ self.spanned, coef, scores - self.L @ (coef @ self.L))

    def _times(self, coef: Floats) -> Floats:
        used = np.flatnonzero(coef)
        if self.K is None:
            return self.gram.times(self.everyone, used, coef[used])
        return (sparse.csr_array(coef[None]) @ self.K)[0]

    def inverse_metric(self, weights: Floats, bend: float) -> Any:
        inverse = whitener(self.spanned, weights, bend, self.layout[0], self.functions, self.exact)
        rest = bend + self._widest_spread(self._by_point(weights))

        def direction(g: Floats) -> Floats:
            spanned = inverse @ self._spanned(g)
            return self._joined(spanned, g[self.coefs] / rest, g[self.scores] / rest)

        return LinearOperator((len(self.price),) * 2, direction, dtype=float)

    def _widest_spread(self, weights: Floats) -> float:
        """The largest eigenvalue of the weighted R, roughly: the power method, on the sample."""
        root, u = np.sqrt(weights[self.sample]), np.ones(len(self.sample))
        for _ in range(8):
            u = (
                root
                * (self.R @ (root * u) - self.R.diagonal() * root * u)
                / (linalg.norm(u) or 1.0)
            )
        between = linalg.norm(u) * max(len(self.L) - len(self.landmarks), SAMPLE) / SAMPLE
        return float(between + (weights * self.left_over).max())

    def finer(self, x: Floats, weights: Floats) -> tuple[Features, Floats]:
        """L spans twice as many points, and those are the heaviest."""
        n, coef = len(self.L), self.coef(x)
        if (count := min(2 * len(self.landmarks), MOST_EXACT, MOST_ENTRIES // n)) <= len(
            self.landmarks
        ):
            return self, x
        if count >= n:
            new = Factored(self.problem, self.pieces)
        else:
            order = np.argsort(-self._by_point(weights[:-1]))
            new = PartlyFactored(self.problem, self.pieces, order, count)
        u, free = coef @ new.L, x[self.width :].copy()
        free[: int(self.form.fit_bias)] = self.bias(x) + u @ new.origin
        if isinstance(new, PartlyFactored):
            return new, new._joined(np.append(u, free), coef, self._times(coef) - new.L @ u)
        return new, np.append(u, free)

    def _by_point(self, weights: Floats) -> Floats:
        return arrays.squared(self.weights).T @ weights

    def coef(self, x: Floats) -> Floats:
        coef = x[self.coefs]
        return coef + super().coef(x[: self.layout[0]] - coef @ self.L)


def matrix_of(problem: Problem, pieces: Indices) -> Features:
    if problem.kernel.is_linear:
        return Features(problem, pieces)
    if (n := form_of(problem).limits.points.shape[0]) <= LANDMARKS:
        return Factored(problem, pieces)
    return PartlyFactored(problem, pieces, np.random.default_rng(0).permutation(n), LANDMARKS)
