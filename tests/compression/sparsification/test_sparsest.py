"""`sparsest` is the true minimum, and no method gets under it."""

import math
import warnings
from itertools import combinations

import cvxpy as cp
import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import svmopt as so
from benchmarks import sparsest as benchmark
from svmopt import theory
from svmopt.compression.sparsification.subset_proofs import Refuter
from svmopt.formulations.solvers import is_installed
from svmopt.kernels.gram import Gram
from svmopt.solvers.subgradient.steps import squared_reach
from tests import datasets, oracle
from tests.strategies import KINDS, problems


def best_on(problem, subset):
    """The least f on these centres, stated afresh, in the coefficients themselves."""
    everyone, A = np.arange(len(problem.y)), problem.active
    K = Gram(problem.kernel, problem.X).block(everyone, everyone)
    values, vectors = np.linalg.eigh(K[np.ix_(subset, subset)])
    coef = cp.Variable(len(subset))
    bias = cp.Variable() if problem.fit_bias else problem.teacher.bias
    margins = cp.multiply(problem.y[A], K[A][:, subset] @ coef + bias)
    ball = cp.norm((vectors * np.sqrt(values.clip(0))).T @ coef) <= problem.radius
    return cp.Problem(cp.Minimize(cp.max(problem.targets[A] - margins)), [ball]).solve(
        "ECOS" if is_installed("ECOS") else "CLARABEL"
    )


@pytest.mark.parametrize("kind", KINDS[2:])
@settings(max_examples=settings().max_examples // 2)
@given(data=st.data(), eps=st.sampled_from([1 / 2, 1 / 3, 1 / 10]))
def test_no_method_gets_under_it(kind, data, eps):
    drawn = data.draw(problems([kind]))
    assume(squared_reach(drawn) * (drawn.teacher_norm / eps) ** 2 < 3000)
    problem = type(drawn)(drawn.X, drawn.y, drawn.teacher)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", so.ConvergenceWarning)
        fewest = so.sparsest(problem, eps)
    assert fewest.exact == (not caught) == (fewest.undecided == 0)
    assert fewest.violation <= eps
    assert float(oracle.objective(problem, fewest.model)) <= eps + 1e-9
    assert fewest.lower <= fewest.model.size
    for options in benchmark.METHODS.values():
        assert fewest.lower <= so.sparsify(problem, eps, **options).model.size


@pytest.mark.parametrize("name", ["C.1", "D.1"])
@pytest.mark.parametrize("kernel", [so.RBF(0.3), so.Linear(), so.Polynomial(2, 0.3, 1)], ids=repr)
def test_it_agrees_with_solving_every_subset(name, kernel):
    problem = datasets.variant(name, *datasets.blobs(rows=7, features=4, seed=1), kernel)
    fewest = so.sparsest(problem, 0.2)
    assert fewest.exact
    assert float(oracle.objective(problem, fewest.model)) <= 0.2
    smaller = combinations(range(7), fewest.model.size - 1)
    assert min(best_on(problem, list(subset)) for subset in smaller) > 0.2


@pytest.mark.parametrize("name", ["C.1", "D.1"])
@pytest.mark.parametrize("kernel", [so.RBF(0.3), so.Linear()], ids=repr)
def test_no_weights_refute_a_subset_that_has_a_model(name, kernel):
    problem = datasets.variant(name, *datasets.blobs(rows=8, features=2), kernel)
    rng, refuted = np.random.default_rng(0), 0
    for subset in ([0], [2, 5], [1, 3, 4]):  # three points in the plane are dependent
        least = best_on(problem, subset)
        above, below = (Refuter(problem, np.arange(8), least + gap) for gap in (1e-6, -0.3))
        for p in rng.normal(size=(100, problem.active.sum())) ** 3:
            assert not ((witness := above.witness(p)) and above.refutes(witness, subset))
            refuted += bool((witness := below.witness(p)) and below.refutes(witness, subset))
    assert refuted


def test_lemma_3_1_needs_every_vector():
    world = theory.OrthonormalDistribution(16, hinge_loss=0.25)
    problem = so.NormConstrained(*world.sample(400, seed=0), world.reference)
    fewest = so.sparsest(problem)
    assert (fewest.lower, fewest.model.size) == (16, 16)
    assert "16 (proved fewest)" in repr(fewest)


def test_the_ball_counts_and_any_row_may_be_a_centre():
    """One vector needs a long u; the row that the teacher gets wrong is the only such vector."""
    X, y, teacher = [[1, 0], [0, -1], [1, 2]], [1, -1, -1], so.Model.linear([1, 1])
    assert so.sparsest(so.NormConstrained(X, y, teacher), 0.1).lower == 2
    roomy = so.sparsest(so.NormConstrained(X, y, teacher, radius=2.1), 0.1)
    assert roomy.model.centers.tolist() == [[1, 2]]


def test_huge_coefficients_are_no_obstacle():
    """Only the difference of two near-equal rows, times ten thousand, keeps the margins."""
    X = [[1, 5e-5], [1, -5e-5]]
    fewest = so.sparsest(so.NormConstrained(X, [1, -1], so.Model.linear([0, 2e4])))
    assert (fewest.lower, fewest.exact) == (2, True)


def test_a_tie_is_too_close_to_call():
    """Either vector alone leaves the other row with f = 1."""
    problem = so.NormConstrained([[1, 0], [0, -1]], [1, -1], so.Model.linear([1, 1]))
    assert so.sparsest(problem, 1 - 1e-6).lower == 2
    assert so.sparsest(problem, 1).model.size == 0
    with pytest.warns(so.ConvergenceWarning, match="between 0 and 2"):
        close = so.sparsest(problem, 1 - 1e-12)
    assert (close.exact, close.undecided) == (False, 3)
    assert "at least 0" in repr(close)


def test_what_it_refuses():
    X, y = datasets.blobs(rows=201)
    teacher = so.solve(so.SoftMargin(X, y, kernel=so.RBF(0.5))).model
    few = X[:40], y[:40], teacher
    for problem, options, message in [
        (so.NormConstrained(X, y, teacher), {}, "at most 200 distinct rows"),
        (so.NormConstrained(*few), {"eps": 0.05}, "max_subsets is 200,000"),
        (so.NormConstrained(*few), {"max_subsets": 0}, "max_subsets must be"),
        (so.NormConstrained(*few), {"eps": 0}, "eps must be"),
        (so.NormConstrained(*few, radius=math.inf), {}, "finite radius"),
        (so.BiasOptimized(*few, radius=0.1), {}, "on any number of rows"),
        (so.SoftMargin(X, y), {}, "not SoftMargin"),
    ]:
        with pytest.raises(so.InvalidProblem, match=message):
            so.sparsest(problem, **options)


def test_the_benchmark():
    rows = list(benchmark.rows(6, 1))
    assert [row[2] for row in rows] == ["1 of 1"] * 7
    assert rows[-1][3:7] == ["16.0", *["16.0 (+0; 1)"] * 3]
