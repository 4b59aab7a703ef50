"""Each of the tuned engine's solvers, on data that calls for it."""

import tracemalloc

import numpy as np
import pytest
from scipy import sparse

import svmopt as so
from svmopt.solvers.tuned import engine
from tests import datasets


def assert_optimal_and_sparse(solution):
    problem = solution.problem
    assert solution.status == "optimal"
    margins = problem.y * solution.model.decision_function(problem.X)
    needed = problem.targets - solution.objective if hasattr(problem, "teacher") else 1
    assert not solution.dual[margins > needed + 0.01].any()


@pytest.mark.parametrize("name", datasets.VARIANTS)
def test_many_sparse_features(name):
    X, y = datasets.documents()
    assert len(np.unique(X.indices)) > 1024
    solution = so.solve(datasets.variant(name, X, y, so.Linear()))
    assert_optimal_and_sparse(solution)
    assert solution.model.w.shape == (X.shape[1],)


@pytest.mark.parametrize("loss", ["hinge", "squared_hinge"])
def test_many_features_on_which_coordinate_steps_crawl(loss):
    X, y = datasets.documents(rows=100)
    huge = 1e3 * (5 + np.random.default_rng(0).normal(size=(100, 2)))
    assert_optimal_and_sparse(so.solve(so.SoftMargin(sparse.hstack([X, huge]), y, loss=loss)))


def test_empty_columns_cost_nothing_and_change_nothing():
    X, y = datasets.blobs()
    wide = sparse.hstack([sparse.csr_array((len(y), 10**6)), X])
    w = so.solve(so.SoftMargin(wide, y)).model.w
    assert not w[:-3].any()
    assert w[-3:] == pytest.approx(so.solve(so.SoftMargin(X, y)).model.w)


@pytest.mark.parametrize("name", datasets.VARIANTS)
def test_more_rows_than_one_working_set(name):
    X, y = datasets.blobs(rows=1500, features=8)
    steps = []
    solution = so.solve(datasets.variant(name, X, y, so.RBF(0.3)), callback=steps.append)
    assert_optimal_and_sparse(solution)
    assert 0 < len(steps[1].rows) < len(y)


@pytest.mark.parametrize("name", datasets.VARIANTS)
def test_a_tiny_cache_gives_the_same_optimum(name):
    problem = datasets.variant(name, *datasets.blobs(features=5), so.RBF(0.5))
    cramped = so.solve(problem, so.Tuned(cache_mb=0.005, threads=1))
    assert_optimal_and_sparse(cramped)
    assert cramped.objective == pytest.approx(so.solve(problem).objective, rel=1e-6, abs=1e-6)


@pytest.mark.parametrize("cache_mb", [None, 4])
@pytest.mark.parametrize("fit_bias", [True, False])
def test_where_pair_steps_crawl_newton_steps_finish(fit_bias, cache_mb):
    X, y = datasets.blobs(rows=700, features=2, apart=3)
    problem = so.SoftMargin(X, y, C=1e6, kernel=so.RBF(0.2), fit_bias=fit_bias)
    assert_optimal_and_sparse(so.solve(problem, so.Tuned(cache_mb=cache_mb), max_iter=2000))


def test_the_whole_kernel_matrix_is_never_held():
    X, y = datasets.blobs(rows=6000, apart=4)
    so.solve(so.SoftMargin(X[:9], y[:9], kernel=so.RBF(0.5)))  # compile first
    tracemalloc.start()
    try:
        so.solve(
            so.SoftMargin(X, y, kernel=so.RBF(0.5)), so.Tuned(cache_mb=16, threads=2), tol=1e-3
        )
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 8 * len(y) ** 2 / 5


@pytest.mark.parametrize("method", [so.Tuned(), so.Reference()], ids=repr)
def test_an_optimum_on_the_ball_with_coefficients_that_cancel(method):
    centers = [[1000003, 999998], [1000002, 999999]]
    teacher = so.Model(so.Polynomial(1, 5e-13, 0), centers, [-(2**40), 2**40], 2.375)
    X = [[999965, 999968], [1000003, 999997]]
    solution = so.solve(so.NormConstrained(X, [1, -1], teacher, radius=5), method, tol=1e-7)
    assert solution.status == "optimal"
    assert solution.objective == pytest.approx(0.9617429046, abs=1e-7)


@pytest.mark.parametrize("tol", [1e-2, 1e-6])
def test_a_tiny_problem_takes_several_interior_point_steps_an_iteration(monkeypatch, tol):
    problem = so.SoftMargin(*datasets.blobs(rows=100))
    quiet = so.solve(problem, tol=tol)
    monkeypatch.setattr(engine, "TINY", 0)
    stepwise = so.solve(problem, tol=tol)
    assert quiet.status == stepwise.status == "optimal"
    assert 1 < quiet.iterations < stepwise.iterations
    assert quiet.objective == pytest.approx(stepwise.objective, rel=tol)
