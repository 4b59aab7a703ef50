"""Proximal Newton steps, and their place in a linear path over C."""

import numpy as np
import pytest
from scipy import sparse

import svmopt as so
from svmopt.solvers import paths
from svmopt.solvers.tuned import engine, proximal_newton
from tests.solvers.tuned.test_fast_paths import rows, spy

CS = [0.1, 0.13, 0.2, 0.2 + 1e-12, 0.4]


@pytest.fixture(autouse=True)
def at_any_size(monkeypatch):
    monkeypatch.setattr(engine, "PROXIMAL_OVERHEAD", 0)


def assert_agrees_with_cold_solves(path):
    for solution in path:
        assert solution.status == "optimal"
        alone = so.solve(solution.problem).certificate
        assert alone.lower <= solution.certificate.upper
        assert solution.certificate.lower <= alone.upper


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("fit_bias", [False, True])
@pytest.mark.parametrize("density", [1, 0.2])
def test_they_need_no_help_after_the_first_C(monkeypatch, density, fit_bias, weighted):
    X, y = rows(3000, 30, density)
    weights = np.random.default_rng(0).choice([0, 0.1, 1, 1, 5], 3000) if weighted else None
    descents, second_tries = (
        spy(monkeypatch, engine.Engine, "_solve"),
        spy(monkeypatch, paths, "drive"),
    )
    path = so.solve_path(so.SoftMargin(X, y, fit_bias=fit_bias, sample_weight=weights), CS)
    assert (len(descents), len(second_tries)) == (1, 0)
    assert_agrees_with_cold_solves(path)


def test_more_rows_on_the_margin_than_features(monkeypatch):
    X, y = rows(6000, 30, 0.05)
    X = sparse.csr_array(sparse.hstack([X != 0, X != 0]), dtype=float)
    descents = spy(monkeypatch, engine.Engine, "_solve")
    path = so.solve_path(so.SoftMargin(X, y), CS)
    assert len(descents) == 1
    assert_agrees_with_cold_solves(path)


def test_rows_that_were_wrongly_held_still_join_in(monkeypatch):
    monkeypatch.setattr(proximal_newton, "FIRST_REACH", 0.01)
    descents = spy(monkeypatch, engine.Engine, "_solve")
    path = so.solve_path(so.SoftMargin(*rows(3000, 30, 1)), [0.01, 0.015])
    assert len(descents) == 1
    assert path[1].iterations > 1
    assert_agrees_with_cold_solves(path)


@pytest.mark.parametrize(("limit", "value"), [("MOST_STEPS", 1), ("SHARPEST", 0.2)])
def test_coordinate_descent_takes_over_if_they_fail(monkeypatch, limit, value):
    monkeypatch.setattr(proximal_newton, limit, value)
    descents, second_tries = (
        spy(monkeypatch, engine.Engine, "_solve"),
        spy(monkeypatch, paths, "drive"),
    )
    path = so.solve_path(so.SoftMargin(*rows(3000, 30, 1)), CS[:2])
    assert (len(descents), len(second_tries)) == (2, 0)
    assert_agrees_with_cold_solves(path)


@pytest.mark.parametrize(("width", "loss"), [(30, "squared_hinge"), (900, "hinge")])
def test_they_are_left_out_where_they_do_not_pay(monkeypatch, width, loss):
    X, y = rows(3000, width, 5 / width)
    calls = spy(monkeypatch, proximal_newton.ProximalNewton, "__call__")
    assert_agrees_with_cold_solves(so.solve_path(so.SoftMargin(X, y, loss=loss), CS[:2]))
    assert not calls
