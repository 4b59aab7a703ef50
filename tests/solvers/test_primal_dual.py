"""PrimalDual on every shape of problem. tests/test_cases.py has those whose answers are known."""

import tracemalloc

import numpy as np
import pytest
from scipy import sparse
from sklearn.datasets import load_breast_cancer

import svmopt as so
from svmopt import terms
from svmopt.solvers.primal_dual import coordinates
from tests import datasets
from tests.mixes import by_the_textbook, random_mix

METHOD = so.PrimalDual()
X, y = datasets.blobs(40)
RAW = load_breast_cancer(return_X_y=True)
TARGETS = X @ [1, -2, 0] + y
RBF = so.RBF(0.5)
KINDS = {
    "tube": lambda k: so.Regression(X, TARGETS, kernel=k),
    "quantile": lambda k: so.Regression(X, TARGETS, kernel=k, loss=terms.Quantile(0.75)),
    "nu": lambda k: so.NuMargin(X, y, kernel=k),
    "nu-regression": lambda k: so.NuRegression(X, TARGETS, kernel=k),
    "one-class": lambda k: so.OneClass(X + 3, nu=0.3, kernel=k),
    "ball": lambda k: so.SoftMargin(X, y, kernel=k, penalty=terms.Ball(1)),
    "limit": lambda k: so.SoftMargin(X, y, kernel=k, constraints=terms.ScoreConstraint(X, upper=1)),
} | {
    name: lambda k, name=name: datasets.variant(name, X + 2 * y[:, None] * ("hard" in name), y, k)
    for name in datasets.VARIANTS
}


def solved(problem, **options):
    solution = so.solve(problem, METHOD, max_iter=3000, **options)
    assert solution.status == "optimal"
    return solution


@pytest.mark.parametrize("kernel", [so.Linear(), RBF], ids=str)
@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_of_problem_is_solved_with_few_vectors(kind, kernel):
    problem = KINDS[kind](kernel)
    solution, other = solved(problem), so.solve(problem)
    assert solution.objective == pytest.approx(other.objective, rel=3e-6, abs=2e-6)
    assert kernel.is_linear or problem.constraints or solution.model.size <= len(other.support) + 2
    assert solved(problem, start=other, tol=1e-5).iterations <= 1


@pytest.mark.parametrize("seed", range(30))
def test_a_random_mix_is_solved(seed, monkeypatch):
    if seed % 3 == 0:  # with no room to whiten, or to keep the kernel
        monkeypatch.setattr(coordinates, "MOST_WHITENED", 0)
        monkeypatch.setattr(coordinates, "CACHE_BYTES", 0)
    problem = random_mix(seed)
    certificate, optimum = solved(problem).certificate, by_the_textbook(problem)[0]
    assert certificate.lower - 1e-6 <= optimum <= certificate.upper + 1e-6


@pytest.mark.parametrize(
    "problem",
    [
        so.SoftMargin(*RAW),
        so.HardMargin(*RAW),
        so.SoftMargin(*RAW, penalty="norm"),
        so.SoftMargin(*RAW, constraints=terms.ScoreConstraint(RAW[0], -3, 3)),
        so.SoftMargin(sparse.csr_array(RAW[0] * (RAW[0] > np.quantile(RAW[0], 0.8, 0))), RAW[1]),
    ],
    ids=["soft", "hard", "norm", "limits", "sparse"],
)
def test_raw_data_takes_few_steps(problem):
    assert solved(problem).iterations < 1000


def test_the_l1_penalty_gives_exact_zeros():
    problem = so.SoftMargin(*RAW, penalty=terms.L1())
    assert np.array_equal(solved(problem).model.w == 0, so.solve(problem).model.w == 0)


def test_a_large_kernel_is_never_held(monkeypatch):
    monkeypatch.setattr(coordinates, "CACHE_BYTES", 0)
    monkeypatch.setattr(coordinates, "SAMPLE", 200)
    problem = so.SoftMargin(*datasets.blobs(1500, 2, apart=4), kernel=RBF)
    tracemalloc.start()
    solved(problem, tol=1e-3)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * 1500**2 / 2


@pytest.mark.parametrize("kind", ["hinge", "soft-norm", "nu", "C.1", "ball", "limit"])
@pytest.mark.parametrize("kernel", [so.Linear(), RBF], ids=str)
def test_a_rough_start_saves_steps(kind, kernel):
    problem = KINDS[kind](kernel)
    assert solved(problem, start=solved(problem, tol=1e-4)).iterations < solved(problem).iterations


@pytest.mark.parametrize("kind", ["hinge", "one-class", "limit"])
def test_each_step_is_shown_and_the_limit_is_kept(kind):
    problem, steps = KINDS[kind](RBF), []
    with pytest.warns(so.ConvergenceWarning):
        solution = so.solve(problem, METHOD, max_iter=25, callback=steps.append)
    assert solution.status == "iteration_limit"
    assert [step.iteration for step in steps] == list(range(1, 26))
    assert steps[-1].lower <= so.solve(problem).objective <= steps[-1].upper
    assert so.certify(problem, steps[-1].model, steps[-1].dual).gap < 0.5


def test_a_kernels_rows_may_be_far_from_the_origin_without_a_bias():
    X, kernel = [[-1, 0, 1000], [0, 2, 1000], [3, 0, 1000]], so.Polynomial(2, 1e-6, 0)
    problem = so.HardMargin(X, [-1, 1, 1], kernel=kernel, fit_bias=False)
    assert so.solve(problem, so.PrimalDual(), max_iter=1000).status == "optimal"
