"""Proofs of irrational optima, held against closed forms and against the certificates."""

from fractions import Fraction as F

import numpy as np
import pytest
from flint import arb, ctx
from hypothesis import given

import svmopt as so
from svmopt.kernels.rational import exact
from tests import oracle
from tests.solvers.exact.test_exact import from_nothing
from tests.strategies import problems

pytestmark = pytest.mark.filterwarnings("ignore::svmopt.ConvergenceWarning")


def width_of(problem, proof):
    return (proof.upper - proof.lower) / (1 if hasattr(problem, "teacher") else proof.upper)


@pytest.mark.parametrize("method", [so.prove, from_nothing])
@pytest.mark.parametrize("nasty", [False, True])
def test_a_proof_is_narrow_and_agrees_with_the_certificate(method, nasty):
    @given(problems(nasty=nasty))
    def holds(problem):
        try:
            solution = so.solve(problem)
            proof = method(problem)
        except so.NotSeparable as error:
            oracle.assert_witness(problem, error.witness)
            return
        assert width_of(problem, proof) <= 1e-12
        assert solution.certificate.lower <= proof.upper
        assert proof.lower <= solution.certificate.upper
        assert so.verify(proof, problem)

    holds()


@pytest.mark.parametrize("width", [1e-3, 1e-12, 1e-40, 1e-200])
@ctx.workprec(1000)
def test_closed_forms(width):
    X, y = [[0, 0], [1, 2]], [-1, 1]
    teacher = so.Model.linear([1, 1], -1.5)
    known = [
        (so.HardMargin(X, y, kernel=so.RBF(0.25)), 1 / (1 - arb(-1.25).exp())),
        (so.HardMargin(X, y, penalty="norm"), 2 / arb(5).sqrt()),
        (so.SoftMargin(X, y, penalty="norm"), 2 / arb(5).sqrt()),
        (so.BiasOptimized(X, y, teacher, radius=2), 1 - arb(5).sqrt()),
        (so.NormConstrained(X, y, teacher, radius=1), 2.5 - arb(5).sqrt()),
    ]
    for problem, optimum in known:
        proof = so.prove(problem, width=width)
        assert exact(proof.lower) < optimum < exact(proof.upper)
        assert width_of(problem, proof) <= width
        assert (proof.exact, proof.objective, proof.roles) == (False, None, None)


def test_a_problem_beyond_doubles():
    x = np.linspace(0, 1, 16)
    problem = so.HardMargin(x[:, None], np.arange(16) % 2, kernel=so.RBF(1.0))
    assert so.solve(problem).status == "stalled"
    proof = so.prove(problem)
    assert proof.lower > 1e20
    assert width_of(problem, proof) <= 1e-12


def test_rows_so_far_apart_that_the_kernel_underflows():
    proof = so.prove(so.HardMargin([[0], [1e9]], [0, 1], kernel=so.RBF(1.0)))
    assert proof.lower <= 1 <= proof.upper <= 1 + F(1, 10**12)


def test_a_basis_large_enough_for_refinement_and_its_progress():
    rng, heard = np.random.default_rng(0), []
    problem = so.SoftMargin(rng.normal(size=(200, 5)), rng.integers(2, size=200), kernel=so.RBF(1))
    proof = so.prove(problem, width=1e-25, callback=lambda *report: heard.append(report))
    assert sum(0 < alpha < 1 for alpha in proof.dual) > 60
    assert width_of(problem, proof) <= 1e-25
    assert ("Checking rows", 128, 200) in heard
