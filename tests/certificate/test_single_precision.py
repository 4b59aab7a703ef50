"""Rows that are left in single precision: their errors hold, and cost the certificate nothing."""

import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from scipy import sparse

import svmopt as so
from svmopt.certificate import check, evaluation, kernel_sums, single_precision
from svmopt.certificate.kernel_entries import entries_of
from svmopt.certificate.single_precision import InSingles
from tests.certificate import hurting, single_exp
from tests.certificate.test_kernel_sums import SHAPES

U = 2.0**-24


def in_singles(kernel, X, weights):
    support = np.flatnonzero(weights.any(axis=1))
    expansion = entries_of(kernel, X, careful=False).expansion
    assert single_precision.suits(expansion)
    return InSingles(expansion, support, weights[support]).on(np.arange(X.shape[0]))


def assert_covered(kernel, X, weights):
    sums, errors = in_singles(kernel, X, weights)
    true, its_errors = kernel_sums.kernel_sums(kernel, X, weights, careful=True)
    assert (np.abs(sums - true) + its_errors <= errors + 1e-299).all()


def test_this_machines_exp_is_as_accurate_as_the_analysis_assumes():
    assert single_exp.worst_roundoffs(step=4099) <= single_precision.EXP


@settings(max_examples=200)
@given(hurting.cases)
def test_the_allowance_covers_data_chosen_to_hurt(case):
    assert "MISS" not in hurting.in_single_precision(case)


@pytest.mark.parametrize("functions", [1, 6])
@pytest.mark.parametrize("shape", ["gaussian", "far", "alike", "wide", "sparse"])
def test_the_allowance_covers_long_sums(shape, functions):
    X = SHAPES[shape](np.random.default_rng(0))[:600]
    signs = np.where(np.arange(X.shape[0])[:, None] % np.arange(1, functions + 1), -1, 1)
    assert_covered(so.RBF(0.3), X, 0.1 * signs * np.logspace(-250, 100, functions))


@pytest.mark.parametrize("value", [0.1, 1 / 3, 0.7])
def test_the_allowance_covers_one_value_repeated_along_a_sparse_row(value):
    X = sparse.csr_array(np.kron(np.eye(12), np.full(1000, value)))
    assert_covered(so.RBF(0.004 / value**2), X, np.eye(12))


def test_the_allowance_covers_what_underflows_and_what_is_cut_off():
    X = np.arange(12.0)[:, None]
    assert_covered(so.RBF(1), X, np.eye(12))
    assert_covered(so.RBF(1), X, np.logspace(0, -60, 12)[:, None] ** np.array([1, 4]))


@pytest.mark.parametrize(("large", "from_large"), [(0, 0), (1e4, (1 + 4) * 60)])
def test_the_budget_of_a_sum(large, from_large):
    X = np.array([[3, 1, 0], [1, -1, 0], [-1, 3, 0], [1, 1, large]], dtype=float)
    heights, weights = np.array([4, 4, 8, 0]) / 8, np.array([[2.0], [0], [-3], [0]])
    reach = np.exp(-np.square(X[:, None] - X).sum(axis=2) / 8) @ np.abs(weights[:, 0])
    budget = (16 + from_large + 32 + 2 + (2 + 7) * (heights + heights.max())) * reach
    errors = in_singles(so.RBF(1 / 8), X, weights)[1][:, 0]
    assert errors == pytest.approx(1.01 * U * budget + 5 * 2.0**-80, rel=1e-3, abs=0)


def mixed(rng):
    """600 full columns, and 300 of which a row has at most four."""
    thin = np.zeros((400, 300))
    thin[np.arange(400)[:, None], rng.integers(300, size=(400, 4))] = 0.7
    return np.column_stack([thin[:, :100], rng.choice([0.1, 0.3], (400, 600)), thin[:, 100:]])


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_a_product_in_parts_is_covered_by_its_longest_part_and_the_additions(form):
    X, kernel = form(mixed(np.random.default_rng(0))), so.RBF(0.1)
    expansion = entries_of(kernel, X, careful=False).expansion
    assert (expansion.terms, expansion.depth) == (604, 200 + 3)
    side = expansion.left(np.arange(5), 1.0, np.float32)
    assert [(sparse.issparse(part), part.dtype) for part in side.matrices] == [
        *[(False, np.float32)] * 3,
        (True, np.float32),
    ]
    weights = np.cos(np.arange(400.0))[:, None]
    assert_covered(kernel, X, weights)
    (quick, errors), (careful, _) = (
        kernel_sums.kernel_sums(kernel, X, weights, careful=careful) for careful in (False, True)
    )
    assert (np.abs(quick - careful) <= errors).all()


def test_rows_too_tall_for_a_first_order_count_stay_in_doubles(monkeypatch):
    monkeypatch.setattr(kernel_sums, "SCREEN_FROM", 1)
    X, weights = np.outer([-9, 9, 9.1], np.ones(20)), np.array([[1.0], [1], [0]])
    options = {"careful": False, "in_doubt": lambda sums, _: np.zeros(3, dtype=bool)}
    assert kernel_sums.kernel_sums(so.RBF(1), X, weights, **options)[1].max() < 1e-9


def family(name):
    rng, kernel = np.random.default_rng(0), so.RBF(0.5)
    X = rng.normal(size=(200, 2))
    height = X[:, 0] + X[:, 1] ** 2 - 1
    return {
        "hinge": lambda: so.SoftMargin(X, height > 0, C=10, kernel=kernel),
        "squared": lambda: so.SoftMargin(X, height > 0, C=10, kernel=kernel, loss="squared_hinge"),
        "no bias": lambda: so.SoftMargin(X, height > 0, C=10, kernel=kernel, fit_bias=False),
        "hard": lambda: so.HardMargin(X, height > 0, kernel=kernel),
        "tube": lambda: so.Regression(X, height, kernel=kernel),
        "nu": lambda: so.NuMargin(X, height > 0, nu=0.2, kernel=kernel),
        "nu tube": lambda: so.NuRegression(X, height, nu=0.1, kernel=kernel),
        "one class": lambda: so.OneClass(X, nu=0.2, kernel=kernel),
    }[name]()


@pytest.mark.parametrize(
    "name", ["hinge", "squared", "no bias", "hard", "tube", "nu", "nu tube", "one class"]
)
def test_the_certificate_is_that_of_doubles_whatever_the_model(name, monkeypatch):
    problem, calls = family(name), []
    solution, real = so.solve(problem), kernel_sums.kernel_sums
    best = solution.model
    shifted = so.Model(best.kernel, best.centers, 0.97 * best.coef, best.bias - 0.003)
    plain = [check(problem, model, solution.dual, 1e-4) for model in (best, shifted)]
    monkeypatch.setattr(kernel_sums, "SCREEN_FROM", 1)
    monkeypatch.setattr(
        evaluation, "kernel_sums", lambda *a, **k: calls.append(real(*a, **k)) or calls[-1]
    )
    for model, expected in zip((best, shifted), plain, strict=True):
        found = check(problem, model, solution.dual, 1e-4)
        for part in ("lower", "upper"):
            bound = getattr(expected.certificate, part)
            assert getattr(found.certificate, part) == pytest.approx(bound, rel=1e-9)
        assert found.level == pytest.approx(expected.level)
    assert len(calls) == 2  # the rough rows called for no careful pass
    assert np.median(calls[0][1]) > 1e4 * calls[0][1].min()


def test_single_precision_is_dropped_if_a_probe_is_mostly_in_doubt(monkeypatch):
    X, counts, real = np.random.default_rng(0).normal(size=(200, 2)), [], InSingles.on
    monkeypatch.setattr(kernel_sums, "SCREEN_FROM", 1)
    monkeypatch.setattr(InSingles, "on", lambda s, rows: counts.append(len(rows)) or real(s, rows))
    options = {"careful": False, "in_doubt": lambda sums, _: np.isfinite(sums[:, 0])}
    assert kernel_sums.kernel_sums(so.RBF(1), X, np.eye(200, 1), **options)[1].max() < 1e-12
    assert counts == [13]


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_a_far_column_beside_one_hot_columns_is_centred(form):
    rng = np.random.default_rng(0)
    X = np.column_stack([40 + rng.normal(size=600), np.eye(100)[rng.integers(100, size=600)]])
    assert entries_of(so.RBF(0.1), form(X), careful=False).expansion.tallest < 2


def test_sparse_rows_are_made_dense_only_a_few_at_a_time():
    X = sparse.csr_array(np.random.default_rng(0).random((8000, 500)) < 0.11, dtype=float)
    tracemalloc.start()
    entries_of(so.RBF(0.05), X, careful=False)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * 8000 * 500
