"""Hypothesis draws for what a problem has besides its rows: a kernel, weights and a teacher."""

from __future__ import annotations

import math

import hypothesis
import numpy as np
from hypothesis import strategies as st

from svmopt.kernels import RBF, Kernel, Linear, Polynomial, Precomputed
from svmopt.models.model import Model
from svmopt.problems import Problem, SoftMargin
from svmopt.solvers.driver import solve_quietly
from svmopt.support.arrays import Floats


def sample(strategy: st.SearchStrategy[Problem], count: int, seed: str) -> list[Problem]:
    problems: list[Problem] = []

    @hypothesis.seed(seed)
    @hypothesis.settings(
        max_examples=count + 1,
        database=None,
        deadline=None,
        phases=[hypothesis.Phase.generate],
        suppress_health_check=list(hypothesis.HealthCheck),
        verbosity=hypothesis.Verbosity.quiet,
    )
    @hypothesis.given(strategy)
    def collect(problem: Problem) -> None:
        problems.append(problem)

    if count:
        collect()
    return problems[1:]  # the first is the same for every seed, and nearly all zeros


def sample_weights(draw: st.DrawFn, y: Floats) -> Floats:
    weight = st.sampled_from(draw(st.sampled_from([(1, 2, 3), (1, 2, 0), (1, 0.25, 4, 0)])))
    weights = np.array([draw(weight) for _ in y], dtype=float)
    for side in (y > 0, y < 0):
        if not weights[side].any():
            weights[side.argmax()] = 1
    return weights


def kernel_named(draw: st.DrawFn, name: str, X: Floats) -> Kernel:
    if name == "rbf":
        return RBF(_gamma(draw(st.sampled_from([1, 0.2, 5])), X.var(axis=0).sum()))
    if name == "polynomial":
        gamma = _gamma(draw(st.sampled_from([1, 0.5])), (X * X).sum(axis=1).max())
        degree, coef0 = draw(st.sampled_from([2, 1, 3])), draw(st.sampled_from([1, 0, 2]))
        return Polynomial(degree, gamma, coef0)
    return Linear() if name == "linear" else Precomputed()


def _gamma(factor: float, size: float) -> float:
    """Near factor/size, and with one digit."""
    return float(f"{factor}e{-round(math.log10(size)) if size > 1e-15 else 0}")


def exact_gram_matrix(X: Floats) -> Floats:
    """Rows of 22 bits multiply without rounding, so the matrix is exactly semidefinite."""
    unit = 2.0 ** (math.frexp(np.abs(X).max())[1] - 22)
    X = np.round(X / unit) * unit
    return X @ X.T


def teacher(draw: st.DrawFn, X: Floats, y: Floats, kernel: Kernel, biased: bool) -> Model:
    """The difference of two rows, which is easy to read, or a trained model, which has ties.

    Unless it must be `biased`, a trained one may have no bias.
    """
    if draw(st.booleans()):
        fit_bias = biased or draw(st.booleans())
        return solve_quietly(SoftMargin(X, y, kernel=kernel, fit_bias=fit_bias), tol=1e-6).model
    pair = [draw(st.sampled_from(np.flatnonzero(y == label).tolist())) for label in (-1, 1)]
    centers = pair if kernel.is_precomputed else X[pair]
    low, high = Model(kernel, centers, [-1, 1]).decision_function(X)[pair]
    scale = 2.0 ** (draw(st.sampled_from([2, 1, 3])) - math.frexp(high - low)[1])
    bias = round(-2 * scale * (low + high)) / 4 + draw(st.sampled_from([0.125, -0.125]))
    if kernel.is_linear:
        return Model.linear(scale * (X[pair[1]] - X[pair[0]]), bias)
    return Model(kernel, centers, [-scale, scale], bias)
