"""Products of rows that are rounded to short integers."""

import os
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

import svmopt as so
from svmopt.kernels import integer_products
from svmopt.kernels.gram import Gram
from svmopt.kernels.integer_products import IntegerRows
from svmopt.solvers import driver
from svmopt.solvers.tuned.scores import Scores
from tests.solvers.tuned.test_fast_paths import rows, spy

pytestmark = pytest.mark.skipif(not integer_products.IS_QUICK, reason="not on this processor")


def awkward_rows(rng, width):
    """Among them are those that come nearest to overflowing 16 bits, and 32."""
    signs, spike = rng.choice([-1.0, 1.0], width), np.eye(1, width, width - 1)[0]
    usual = rng.normal(size=(70, width)) * 10.0 ** rng.integers(-6, 2, size=(70, 1))
    extreme = [signs, -signs, np.ones(width), spike, -spike, 0 * signs, 1e-30 * signs]
    return np.vstack([extreme, usual, rng.standard_cauchy((9, width))])


def assert_products_are_near(X, down, across):
    integers = IntegerRows(X.__getitem__, *X.shape)
    found = integers.products(down, integers.strips(across))[:, : len(across)]
    sizes, half = np.abs(X).sum(axis=1), 0.51 * integers.units.astype(float)
    rounding = np.outer(half, sizes + X.shape[1] * half) + np.outer(sizes, half)
    allowed = rounding + 1e-6 * np.abs(X) @ np.abs(X).T
    assert (np.abs(found - X[down] @ X[across].T) <= allowed[np.ix_(down, across)]).all()
    assert (integers.units <= np.linalg.norm(X, axis=1) / 32_000 + 2e-15).all()


@given(st.integers(0, 2**32), st.integers(1, 400), st.integers(0, 20), st.integers(0, 140))
def test_only_the_rounding_of_the_rows_is_lost(seed, width, down, across):
    rng = np.random.default_rng(seed)
    X = awkward_rows(rng, width)
    assert_products_are_near(X, rng.choice(len(X), down), rng.choice(len(X), across))


@pytest.mark.parametrize("width", [1, 2, 127, 128, 129, 784, 5001])
def test_no_sum_overflows(width):
    X = awkward_rows(np.random.default_rng(0), width)
    assert_products_are_near(X, np.arange(len(X)), np.arange(len(X)))


@pytest.mark.skipif(integer_products.WIDTH == 16, reason="the other tests have this width")
def test_the_strips_for_avx2(tmp_path):
    code = (
        "from tests.kernels.test_integer_products import *;"
        "test_no_sum_overflows(301); print(integer_products.WIDTH, integer_products.IS_QUICK)"
    )
    target = {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx2,+fma"}
    environment = os.environ | target | {"NUMBA_CACHE_DIR": str(tmp_path)}
    done = subprocess.run([sys.executable, "-c", code], env=environment, capture_output=True)
    assert done.stdout.split() == [b"16", b"True"], done.stderr


@pytest.mark.parametrize("large_column", [False, True])
@pytest.mark.parametrize(("width", "gamma"), [(65, 1e-4), (200, 0.002), (784, 0.005)])
def test_the_kernel_is_off_by_about_its_stated_error(width, gamma, large_column):
    rng, everyone = np.random.default_rng(0), np.arange(300)
    X = 50 + rng.normal(size=(300, 2)) @ rng.normal(size=(2, width))  # flat, so K is not near I
    X[:, 0] += 1e9 * large_column * (everyone % 2)
    K, weights = np.exp(-gamma * cdist(X, X, "sqeuclidean")), np.cos(everyone)
    rough = Gram(so.RBF(gamma), X, compiled=True).in_short_integers()
    block = rough.block(everyone, everyone)
    assert block.dtype == np.float32
    assert rough.error / 30 < np.sqrt(np.square(block - K).mean()) < rough.error / 3
    errors = rough.times(everyone, everyone, weights) - K @ weights
    assert errors.std() < rough.error * np.linalg.norm(weights)


@pytest.mark.parametrize(("width", "density", "gamma"), [(9, 1, 0.1), (300, 0.1, 0.01), (99, 1, 9)])
def test_narrow_sparse_or_tall_rows_stay_in_floats(width, density, gamma):
    gram = Gram(so.RBF(gamma), rows(50, width, density)[0], compiled=True)
    assert gram.in_short_integers() is None


@pytest.mark.parametrize("tol", [1e-3, 1e-7])
def test_wide_rows_are_solved_in_integers_with_one_check(tol, monkeypatch):
    products, checks = spy(monkeypatch, IntegerRows, "products"), spy(monkeypatch, driver, "check")
    problem = so.SoftMargin(*rows(2400, 150, 1), kernel=so.RBF(0.003), C=10)
    assert so.solve(problem, tol=tol).status == "optimal"
    assert products
    assert len(checks) == 1


def hard_margin():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(2400, 130))
    y = X[:, 0] + np.sin(2 * X[:, 1]) + 0.3 * rng.normal(size=2400) > 0
    return so.HardMargin(X, y, kernel=so.RBF(1 / 130))


def few_outliers():
    rng = np.random.default_rng(1)
    X = rng.normal(size=(3000, 4)) @ rng.normal(size=(4, 130)) / 2
    return so.OneClass(X, nu=0.001, kernel=so.RBF(0.05))


@pytest.mark.parametrize("make", [hard_margin, few_outliers])
def test_the_errors_of_a_start_that_shrinks_are_remembered(make, monkeypatch):
    checks = spy(monkeypatch, driver, "check")
    assert so.solve(make()).status == "optimal"
    assert len(checks) == 1


@pytest.mark.parametrize("make", [hard_margin, few_outliers])
def test_errors_that_were_guessed_too_small_cost_only_another_check(make, monkeypatch):
    real, checks = Scores.capped_errors, spy(monkeypatch, driver, "check")
    monkeypatch.setattr(Scores, "capped_errors", lambda *given: real(*given) / 100)
    assert so.solve(make()).status == "optimal"
    assert 1 < len(checks) < 5
