"""Put a kernel, options and a teacher on the data, and draw the examples of a run."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import hypothesis
import numpy as np
from hypothesis import strategies as st
from scipy import sparse

from svmopt.errors import InvalidProblem
from svmopt.kernels import RBF, Kernel, Linear, Polynomial, Precomputed
from svmopt.models.model import Model
from svmopt.problems import HardMargin, NormConstrained, Problem, SoftMargin
from svmopt.support.arrays import Floats
from svmopt.testing.data import DATA, WITHOUT_A_SEPARATOR, Needs
from svmopt.testing.truth import solve_quietly, truth_of

if TYPE_CHECKING:
    from svmopt.testing.claims import Problems

USUAL_C = (1.0, 0.1, 10.0, 0.5, 3.0)
EXTREME_C = (1e4, 1e-4, 1e6, 1e-6, 1e8, 1e-8)


def examples(claim: Problems, count: int, seed: int) -> list[tuple[str, Problem]]:
    """`count` problems, each with the name of its data. The kinds of data take turns."""
    turns = len(claim.data)
    drawn = [
        _sample(problems_on(claim, name), len(range(turn, count, turns)), f"{seed} {name}")
        for turn, name in enumerate(claim.data)
    ]
    return [
        (name, problems[lap])
        for lap in range(len(drawn[0]))
        for name, problems in zip(claim.data, drawn, strict=True)
        if lap < len(problems)
    ]


def _sample(strategy: st.SearchStrategy[Problem], count: int, seed: str) -> list[Problem]:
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


@st.composite
def problems_on(draw: st.DrawFn, claim: Problems, data: str) -> Problem:
    kind = draw(st.sampled_from(claim._kinds_on(data)))
    imitates = kind not in (SoftMargin, HardMargin)
    fit_bias = imitates or draw(st.sampled_from(claim.fit_bias))
    needs = Needs(kind is HardMargin and data not in WITHOUT_A_SEPARATOR, fit_bias, claim.margin)
    X, y = DATA[data](draw, needs)
    kernel = _kernel(draw, draw(st.sampled_from(claim.kernel)), X)
    if isinstance(kernel, Precomputed):
        X = _exact_gram_matrix(X)
    options: dict[str, Any] = {"kernel": kernel, "fit_bias": fit_bias}
    if imitates:
        radius = draw(st.sampled_from([None, 0.5, 5.0])) if claim.radius else None
        options = {"teacher": _teacher(draw, X, y, kernel, kind), "radius": radius}
    elif kind is HardMargin:
        options["penalty"] = draw(st.sampled_from(claim.penalty))
    else:
        options |= _soft_options(draw, claim, y, EXTREME_C if data == "extreme_C" else USUAL_C)
    rows = sparse.csr_array(X) if claim.sparse and draw(st.booleans()) else X
    try:
        problem: Problem = kind(rows, y, **options)
    except InvalidProblem:
        hypothesis.assume(not imitates)  # the teacher gets too few rows right
        raise
    hypothesis.assume(not needs.separable or truth_of(problem).separable)
    return problem


def _soft_options(
    draw: st.DrawFn, claim: Problems, y: Floats, Cs: tuple[float, ...]
) -> dict[str, Any]:
    offered = [
        {"penalty": penalty, "loss": loss}
        for penalty in claim.penalty
        for loss in claim.loss
        if (penalty, loss) != ("norm", "squared_hinge")
    ]
    options: dict[str, Any] = {**draw(st.sampled_from(offered)), "C": draw(st.sampled_from(Cs))}
    if claim.weights and draw(st.integers(0, 3)):
        weight = st.sampled_from(draw(st.sampled_from([(1, 2, 3), (1, 2, 0), (1, 0.25, 4, 0)])))
        weights = np.array([draw(weight) for _ in y], dtype=float)
        for side in (y > 0, y < 0):
            if not weights[side].any():
                weights[side.argmax()] = 1
        options["sample_weight"] = weights
    return options


def _kernel(draw: st.DrawFn, name: str, X: Floats) -> Kernel:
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


def _exact_gram_matrix(X: Floats) -> Floats:
    """Rows of 22 bits multiply without rounding, so the matrix is exactly semidefinite."""
    unit = 2.0 ** (math.frexp(np.abs(X).max())[1] - 22)
    X = np.round(X / unit) * unit
    return X @ X.T


def _teacher(draw: st.DrawFn, X: Floats, y: Floats, kernel: Kernel, kind: type) -> Model:
    """The difference of two rows, which is easy to read, or a trained model, which has ties."""
    if draw(st.booleans()):
        fit_bias = kind is not NormConstrained or draw(st.booleans())
        return solve_quietly(SoftMargin(X, y, kernel=kernel, fit_bias=fit_bias), 1e-6).model
    pair = [draw(st.sampled_from(np.flatnonzero(y == label).tolist())) for label in (-1, 1)]
    centers = pair if isinstance(kernel, Precomputed) else X[pair]
    low, high = Model(kernel, centers, [-1, 1]).decision_function(X)[pair]
    scale = 2.0 ** (draw(st.sampled_from([2, 1, 3])) - math.frexp(high - low)[1])
    bias = round(-2 * scale * (low + high)) / 4 + draw(st.sampled_from([0.125, -0.125]))
    if isinstance(kernel, Linear):
        return Model.linear(scale * (X[pair[1]] - X[pair[0]]), bias)
    return Model(kernel, centers, [-scale, scale], bias)
