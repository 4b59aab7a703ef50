"""Where the steps are taken: a model as one vector x = (w, b), and the metric M that scales them.

A step along M⁻¹g is a plain step along g after a change of variables, which centres the data and
whitens it. That leaves the problem as it is.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy import linalg, sparse

from svmopt.kernels.gram import CACHE_BYTES, WORTH_COMPILING, Gram
from svmopt.models.model import Model, on_rows
from svmopt.problems import Problem, form_of
from svmopt.solvers.common.spectrum import largest_eigenvalue
from svmopt.support import arrays
from svmopt.support.arrays import Floats

MOST_WHITENED = 500  # features; any more are only scaled
SAMPLE = 1000  # points, from which the spread of over twice as many is estimated
RIDGE = 1e-12  # of a sum of squares: what rounding may have taken from the variance

Map = Callable[[Floats], Floats]


class Metric(NamedTuple):
    direction: Map  # g ↦ M⁻¹g
    reaches: Floats  # aᵀM⁻¹a for each limit a


class Coordinates(ABC):
    """The values of x are the pieces' margins and then the limits' sums: Ax, for short."""

    mean: Floats  # of the rows by cost, if a free bias lets the origin move there; or else 0
    is_sampled = False  # so that `spread` may be a few percent too small
    spread: Floats | float  # Σ cost·(row − mean)²: along each feature, or where it is widest

    def __init__(self, problem: Problem) -> None:
        self.classes, self.form = problem.classes, (form := form_of(problem))
        self.weights, bias_weights = form.functions
        self.transposed, self.bias_weights = self.weights.T.tocsr(), bias_weights * form.fit_bias
        self.limit_biases = self.bias_weights[len(form.row) :]

    def weigh(self, cost: Floats, of_limits: Floats | float = 0.0) -> None:
        """Centre and whiten for this cost on each piece and limit. At first it is the form's."""
        self.costs = np.bincount(self.form.row, cost, self.weights.shape[1])
        self.limit_costs = of_limits + np.zeros(len(self.form.limits))
        pulls = self.limit_costs * self.limit_biases
        self.total = self.costs.sum() + pulls @ self.limit_biases  # the spread along b
        on_points = self.costs + self.form.limits.matrix.T @ pulls if pulls.any() else self.costs
        self.shares = on_points / self.total * self.form.fit_bias
        self.mean = self.vector(self.shares)
        self._measure_spread()

    def values(self, x: Floats) -> Floats:
        return self.weights @ self.scores(x[:-1]) + self.bias_weights * x[-1]

    def combined(self, y: Floats) -> Floats:
        """Aᵀy, which is v followed by the sum that a free bias brings to 0."""
        return np.append(self.vector(self.transposed @ y), self.bias_weights @ y)

    def product(self, x: Floats, other: Floats) -> float:
        return self.dot(x[:-1], other[:-1]) + x[-1] * other[-1]

    def norm(self, w: Floats) -> float:
        return np.sqrt(max(self.dot(w, w), 0.0))

    def with_weights(self, x: Floats, w: Floats) -> Floats:
        """x with another w, and the bias that keeps the score of the mean."""
        return np.append(w, x[-1] + self.dot(self.mean, x[:-1] - w))

    def metric(self, of_loss: float, of_penalty: Floats | float) -> Metric:
        """For these curvatures: the loss's for each unit of cost, and the penalty's."""
        (solve, reaches), of_bias = self._centred(of_loss, of_penalty), of_loss * self.total

        def direction(g: Floats) -> Floats:
            w = solve(g[:-1] - g[-1] * self.mean)
            return np.append(w, g[-1] / of_bias - self.dot(self.mean, w))

        return Metric(direction, reaches + self.limit_biases**2 / of_bias)

    @abstractmethod
    def _measure_spread(self) -> None: ...

    def variance(self, w: Floats) -> float:
        """Σ cost·⟨w, row − mean⟩², as the metric has it."""
        return self.dot(w, self.spread * w)

    @abstractmethod
    def _centred(self, of_loss: float, of_penalty: Floats | float) -> Metric:
        """The metric on w alone, once the origin is at the mean."""

    @abstractmethod
    def scores(self, w: Floats) -> Floats:
        """⟨w, Φ_i⟩ for each point."""

    @abstractmethod
    def vector(self, coef: Floats) -> Floats:
        """Σ coef_i Φ_i."""

    @abstractmethod
    def dot(self, w: Floats, other: Floats) -> float: ...

    @abstractmethod
    def model(self, x: Floats) -> Model: ...


class Features(Coordinates):
    """For the linear kernel, w is its weights. Without bounds, empty columns are left out."""

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        limits = self.form.limits
        X = limits.points
        self.used = np.arange(X.shape[1]) if limits.has_bounds else arrays.used_columns(X)
        X = arrays.take_columns(X, self.used)
        X = arrays.dense(X) if 4 * arrays.non_zeros(X) >= X.shape[0] * X.shape[1] else X
        self.X, self.columns = X, X.T
        self.weigh(self.form.cost)

    def _measure_spread(self) -> None:
        X, limits, self.covariance = self.X, self.form.limits, None
        whitened = 0 < X.shape[1] <= MOST_WHITENED
        self.limits = limits.matrix @ X
        if whitened or not sparse.issparse(X):
            self.limits = arrays.dense(self.limits) - np.outer(self.limit_biases, self.mean)
        # Sparse rows would fill in if they were centred, so their mean is taken out afterwards.
        X, left = (X, self.mean) if sparse.issparse(X) else (X - self.mean, 0 * self.mean)
        costs, total = self.costs, self.total
        if self.limit_costs.any():
            sums = limits.matrix @ self.X if sparse.issparse(X) else self.limits
            X, costs = arrays.stack([X, sums]), np.append(costs, self.limit_costs)
        squares = (X * X).T @ costs
        self.spread = np.maximum(squares - total * left**2, 0.0) + RIDGE * squares
        if whitened:
            products = arrays.dense(X.T @ (sparse.diags_array(costs) @ X))
            self.covariance = products - total * np.outer(left, left) + np.diag(RIDGE * squares)

    def variance(self, w: Floats) -> float:
        return super().variance(w) if self.covariance is None else float(w @ self.covariance @ w)

    def _centred(self, of_loss: float, of_penalty: Floats | float) -> Metric:
        if self.covariance is not None:
            M = of_loss * self.covariance + of_penalty * np.eye(len(self.mean))
            factor, failed = linalg.lapack.dpotrf(M)
            if not failed:
                solved = linalg.cho_solve((factor, False), self.limits.T, check_finite=False)
                reaches = (self.limits * solved.T).sum(axis=1)
                return Metric(lambda g: linalg.lapack.dpotrs(factor, g)[0], reaches)
        inverse = 1 / (of_loss * self.spread + of_penalty)
        return Metric(partial(np.multiply, inverse), (self.limits * self.limits) @ inverse)

    def scores(self, w: Floats) -> Floats:
        return self.X @ w

    def vector(self, coef: Floats) -> Floats:
        return self.columns @ coef

    def dot(self, w: Floats, other: Floats) -> float:
        return float(w @ other)

    def model(self, x: Floats) -> Model:
        w = np.zeros(self.form.X.shape[1])
        w[self.used] = x[:-1]
        return Model.linear(w, float(x[-1]), self.classes)


class Expansion(Coordinates):
    """For any other kernel, w is a coefficient for each point, followed by its score on each.

    The rows' `centre` is often far longer than their spread about it. A free bias takes it out.
    Without one, the metric has a term of rank one for it.
    """

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        kernel, self.points = self.form.kernel, self.form.limits.points
        self.size = self.points.shape[0]
        self.everyone, self.is_sampled = np.arange(self.size), self.size > 2 * SAMPLE
        fits = 8 * self.size**2 <= CACHE_BYTES
        self.gram = Gram(kernel, self.points, compiled=not fits and self.size**2 > WORTH_COMPILING)
        self.K = self.gram.block(self.everyone, self.everyone) if fits else None
        self.weigh(self.form.cost)

    def _measure_spread(self) -> None:
        squares = self.costs * self.form.kernel.diagonal(self.points)
        limits, biases = self.form.limits.matrix, self.form.limits.bias_weight
        self.centre, self.on_centre = self.mean, 0.0
        if not self.form.fit_bias:
            pulls = self.limit_costs * biases
            self.on_centre = self.costs.sum() + pulls @ biases
            self.shares = (self.costs + limits.T @ pulls) / self.on_centre
            self.centre = self.vector(self.shares)
        of_mean = self.norm(self.centre) ** 2
        parts = [(limits.indices[i:j], limits.data[i:j]) for i, j in pairwise(limits.indptr)]
        own = np.array([weights @ self.gram.times(at, at, weights) for at, weights in parts])
        centred = own - biases * (2 * (limits @ self.scores(self.centre)) - biases * of_mean)
        self.limit_squares = np.maximum(centred, RIDGE * own)
        widest = self._sampled_spread() if self.is_sampled else self._widest_spread()
        self.spread = max(widest, RIDGE * float(squares.sum()))

    def _sampled_spread(self) -> float:
        """Points are drawn by their part in the whole spread. The limits add all of theirs."""
        of_mean, to_mean = self.norm(self.centre) ** 2, self.scores(self.centre)
        squares = np.maximum(self.form.kernel.diagonal(self.points) - 2 * to_mean + of_mean, 1e-300)
        passed = np.cumsum(self.costs * squares)
        at = np.searchsorted(passed, passed[-1] * (np.arange(SAMPLE) + 0.5) / SAMPLE)
        K = self.gram.block(at, at) - to_mean[at] - to_mean[at, None] + of_mean
        lengths = np.sqrt(squares[at])
        share = largest_eigenvalue(lambda v: K @ (v / lengths) / lengths, SAMPLE) / SAMPLE
        return min(share, 1.0) * passed[-1] + self.limit_costs @ self.limit_squares

    def _widest_spread(self) -> float:
        """By the power method. It need not be exact, since the steps find their own length."""
        scores, spread = np.random.default_rng(0).normal(size=self.size), 0.0
        for _ in range(5):
            coef = self.costs * (scores - (middle := self.shares @ scores))
            if self.limit_costs.any():
                sums = self.form.limits.matrix @ scores - self.form.limits.bias_weight * middle
                coef += self.form.limits.matrix.T @ (self.limit_costs * sums)
            w = self.vector(coef)
            spread = self.norm(w)
            scores = self.scores(w) / (spread or 1.0)
        return spread

    def variance(self, w: Floats) -> float:
        return super().variance(w) + self.on_centre * self.dot(self.centre, w) ** 2

    def _centred(self, of_loss: float, of_penalty: Floats | float) -> Metric:
        inverse, centre = 1 / (of_loss * self.spread + of_penalty), self.centre
        if not self.on_centre:
            return Metric(partial(np.multiply, inverse), inverse * self.limit_squares)
        square = self.norm(centre) ** 2  # Sherman and Morrison's formula
        share = 1 / (1 / (inverse * of_loss * self.on_centre) + square)
        along = self.form.limits.bias_weight**2 * square * share / (of_loss * self.on_centre)
        return Metric(
            lambda g: inverse * (g - share * self.dot(centre, g) * centre),
            inverse * self.limit_squares + along,
        )

    def scores(self, w: Floats) -> Floats:
        return w[self.size :]

    def vector(self, coef: Floats) -> Floats:
        used = np.flatnonzero(coef)
        if self.K is not None:
            few = self.size > 500 and 3 * len(used) < self.size  # then read only their rows
            return np.append(coef, (sparse.csr_array(coef[None]) if few else coef) @ self.K)
        return np.append(coef, self.gram.times(self.everyone, used, coef[used]))

    def dot(self, w: Floats, other: Floats) -> float:
        return float(w[: self.size] @ other[self.size :])

    def model(self, x: Floats) -> Model:
        return on_rows(self.form.kernel, self.points, x[: self.size], float(x[-1]), self.classes)


def coordinates_of(problem: Problem) -> Coordinates:
    return Features(problem) if problem.kernel.is_linear else Expansion(problem)
