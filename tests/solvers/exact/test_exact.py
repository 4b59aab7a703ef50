"""Proofs of rational optima, held against known answers and against Python's own fractions."""

from fractions import Fraction as F

import numpy as np
import pytest
from hypothesis import given, reject
from sklearn.datasets import load_breast_cancer

import svmopt as so
from svmopt.kernels.rational import exact
from svmopt.problems import form_of
from svmopt.results.proof import quiet
from svmopt.solvers.exact.warm_start import Start
from svmopt.solvers.proving import prove_from
from tests import cases, oracle
from tests.strategies import OBJECTIVES, problems

RATIONAL = {
    "kinds": ("HardMargin", "SoftMargin"),
    "kernels": ("linear", "polynomial", "precomputed"),
    "objectives": OBJECTIVES[:2],
}


def from_nothing(problem, width=1e-12):
    """With no help from doubles: every role is found by pivoting."""
    rows = np.flatnonzero(form_of(problem).counts).tolist()
    return prove_from(problem, Start([exact(0)] * len(problem.y), exact(1), rows), width, quiet)


def assert_optimality_conditions(problem, proof):
    y, rows = [int(label) for label in problem.y], range(len(problem.y))
    support = [j for j in rows if proof.dual[j]]
    scores = [
        sum(proof.dual[j] * y[j] * oracle._rational_kernel(problem, i, j) for j in support)
        for i in rows
    ]
    soft = isinstance(problem, so.SoftMargin)
    weights = problem.sample_weight if soft and problem.sample_weight is not None else [1] * len(y)
    costs = [F(problem.C) * F(weight) if soft else None for weight in weights]
    power = 2 if soft and problem.loss == "squared_hinge" else 1

    def objective(bias):
        slacks = [max(0, 1 - y[i] * (scores[i] + bias)) for i in rows]
        if not soft and any(slacks):
            return float("inf")
        loss = sum(c * s**power for c, s in zip(costs, slacks, strict=True) if s)
        return sum(proof.dual[j] * y[j] * scores[j] for j in support) / 2 + loss

    for i, (alpha, cost) in enumerate(zip(proof.dual, costs, strict=True)):
        margin = y[i] * (scores[i] + proof.bias)
        assert proof.roles[i] == ("inside" if margin < 1 else "on" if margin == 1 else "outside")
        if power == 2:
            assert alpha == 2 * cost * max(0, 1 - margin)
        else:
            assert alpha == 0 if margin > 1 else alpha == cost if margin < 1 else alpha >= 0
            assert cost is None or alpha <= cost
    low, high = proof.bias_interval
    assert objective(low) == objective(proof.bias) == objective(high) == proof.objective
    if problem.fit_bias:
        assert sum(proof.dual[j] * y[j] for j in support) == 0
        assert min(objective(low - F(1, 10**40)), objective(high + F(1, 10**40))) > proof.objective


@pytest.mark.parametrize("method", [so.prove, from_nothing])
@pytest.mark.parametrize(
    "case", [c for c in cases.EXACT if c.options.get("penalty") != "norm"], ids=str
)
def test_known_answers(case, method):
    proof = method(case.problem())
    assert proof.exact
    found = [proof.objective, *proof.w, *proof.bias_interval]
    assert all(isinstance(value, F) for value in found)
    for value, known in zip(found, [case.objective, *case.w, *case.bias], strict=True):
        assert abs(value - known) <= abs(known) / 10**12  # 0.01 is not a double


def test_the_whole_answer():
    proof = so.prove(so.SoftMargin([[0], [2], [3], [5], [9]], [-1, 1, -1, 1, 1]))
    assert (proof.objective, proof.w, proof.bias) == (F(62, 25), (F(2, 5),), -1)
    assert proof.dual == (F(7, 25), 1, 1, F(7, 25), 0)
    assert proof.roles == ("on", "inside", "inside", "on", "outside")
    assert "62/25" in repr(proof)
    assert "2 inside, 2 on, 1 outside" in proof._repr_html_()


@pytest.mark.parametrize("method", [so.prove, from_nothing])
@pytest.mark.parametrize("nasty", [False, True])
def test_every_optimality_condition_holds_exactly(method, nasty):
    @given(problems(nasty=nasty, **RATIONAL))
    def holds(problem):
        if len(problem.y) * problem.X.shape[1] > 400:  # the oracle is slow
            reject()
        try:
            proof = method(problem)
        except so.NotSeparable as error:
            oracle.assert_witness(problem, error.witness)
        else:
            assert so.verify(proof, problem)
            assert_optimality_conditions(problem, proof)

    holds()


@pytest.mark.parametrize(
    ("C", "optimum"), [(1, 48.87572571450434), (1000, 21734.766884611032), (None, 292126013.454731)]
)
def test_raw_breast_cancer_data(C, optimum):
    X, y = load_breast_cancer(return_X_y=True)
    proof = so.prove(so.SoftMargin(X, y, C=C) if C else so.HardMargin(X, y))
    assert float(proof.objective) == pytest.approx(optimum, rel=1e-15)


def test_many_more_rows_on_the_margin_than_dimensions():
    rng = np.random.default_rng(0)
    X = rng.integers(2, size=(1500, 6))
    y = np.where(X[:, 0] + X[:, 1] + rng.normal(size=1500) / 2 > 1.2, 1, -1)
    problem = so.SoftMargin(X, y)
    proof = so.prove(problem)
    assert proof.roles.count("on") > 100
    assert proof.objective == from_nothing(problem).objective


def test_a_wrong_first_guess_costs_only_time():
    X, y = load_breast_cancer(return_X_y=True)
    problem = so.SoftMargin(X[:, :5], y)
    wrong = so.solve(so.SoftMargin(X[:, :5], 1 - y, C=100))
    assert so.prove(problem, wrong).objective == so.prove(problem).objective


@pytest.mark.parametrize("hair", [2.0**-30, 2.0**-52])
def test_separable_by_a_hair(hair):
    problem = so.HardMargin([[0, 0], [2, 2], [1, 1 + hair], [0, 5]], [-1, -1, 1, 1])
    assert so.prove(problem).objective == 4 / F(hair) ** 2


def test_an_optimum_too_large_for_a_double():
    problem = so.HardMargin([[-1], [0], [2.0**-600], [1]], [-1, -1, 1, 1])
    proof = so.prove(problem)
    assert proof.objective == 2**1201
    assert "3.44" in repr(proof)


def test_weights_are_exactly_repeats():
    X, y = np.array([[0], [2], [3], [5]]), np.array([-1, 1, -1, 1])
    weighted = so.SoftMargin(X, y, C=0.1, sample_weight=[1, 3, 1, 1])
    repeated = so.SoftMargin(X[[0, 1, 1, 1, 2, 3]], y[[0, 1, 1, 1, 2, 3]], C=0.1)
    assert so.prove(weighted).objective == so.prove(repeated).objective


def test_a_precomputed_kernel_must_be_semidefinite_as_fractions():
    x, y = np.linspace(0, 1, 60), np.arange(60) > 29
    K = np.exp(-(np.subtract.outer(x, x) ** 2))
    with pytest.raises(so.InvalidProblem, match="indefinite"):
        so.prove(so.SoftMargin(K, y, kernel=so.Precomputed()))
    assert so.prove(so.SoftMargin(K + np.eye(60) / 1e6, y, kernel=so.Precomputed())).exact


@pytest.mark.parametrize(
    "options", [{"width": 0}, {"width": 1}, {"width": "1"}, {"solution": 3}, {"callback": 3}]
)
def test_bad_arguments(options):
    with pytest.raises(so.InvalidProblem, match=next(iter(options))):
        so.prove(so.HardMargin([[0], [1]], [0, 1]), **options)
