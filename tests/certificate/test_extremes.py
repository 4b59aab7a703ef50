"""Inputs at the ends of the doubles' range, each of which could give a false bound or a crash."""

import math

import numpy as np
import pytest
from scipy import sparse

import svmopt as so
from svmopt.certificate import check
from svmopt.certificate.evaluation import _merge
from tests import oracle

PAIR, RBF = ([[-1], [1]], [-1, 1]), so.RBF(1)


def assert_true(problem, model, dual):
    certificate = so.certify(problem, model, dual)
    assert certificate.lower <= oracle.dual_objective(problem, np.array(dual, dtype=float))
    assert certificate.upper >= oracle.objective(problem, model)
    return certificate


def test_a_norm_that_overflows_is_not_inside_the_ball():
    problem = so.NormConstrained(*PAIR, so.Model(RBF, PAIR[0], [-1, 1]))
    assert_true(problem, so.Model(RBF, [[-1], [1], [1.1]], [-1e170, 2e170, -1e170]), [1, 1])


@pytest.mark.parametrize("light", [1e-30, 7.4e-24])
def test_classes_whose_ratio_underflows_still_balance(light):
    problem = so.HardMargin([[0], [1]], [-1, 1], kernel=so.Polynomial(1, 1, 0.25))
    model = so.Model(problem.kernel, [[0], [1]], [-1, 1], -0.4)
    assert assert_true(problem, model, [light, 1e300]).lower == pytest.approx(2)


@pytest.mark.parametrize("x", [1e-160, 1.1e-160])
def test_products_that_underflow_before_gamma_lifts_them(x):
    kernel, X = so.Polynomial(1, 1e300, 0), [[-x], [x]]
    assert_true(so.HardMargin(X, [-1, 1], kernel=kernel), so.Model(kernel, X, [-1, 1]), [1, 1])


@pytest.mark.parametrize(("gamma", "size"), [(1, 2.0**-560), (2.0**-400, 2.0**-400)])
def test_a_margin_within_rounding_is_doubted_on_rows_whose_squares_underflow(gamma, size):
    kernel, X = so.Polynomial(1, gamma, 0), size * np.array([[1, 1], [-1, -1]])
    problem = so.HardMargin(X, [1, -1], kernel=kernel, fit_bias=False, penalty="norm")
    far = 1 / gamma  # a long centre, all but normal to the rows
    model = so.Model(kernel, [[far, -far * (1 - 2.0**-52)]], [1])
    assert so.certify(problem, model, [1, 1]).upper == math.inf


def test_distances_that_overflow_before_gamma_shrinks_them():
    kernel = so.RBF(1e-320)
    problem = so.SoftMargin([[0], [1], [2]], [1, 1, -1], kernel=kernel, fit_bias=False)
    certificate = assert_true(problem, so.Model(kernel, [[1e154], [2e154]], [1, -1]), [1, 1, 1])
    assert certificate.upper == pytest.approx(3)


def test_distances_that_underflow_before_gamma_lifts_them():
    kernel, X = so.RBF(2.0**1023), [[0], [2.0**-512]]
    problem = so.HardMargin(X, [-1, 1], kernel=kernel)
    certificate = assert_true(problem, so.Model(kernel, X, [-1, 1]), [1, 1])
    assert certificate.upper == pytest.approx(1 / (1 - math.exp(-1 / 2)))


@pytest.mark.parametrize("kernel", [so.Linear(), RBF], ids=str)
@pytest.mark.parametrize("size", [1e-320, 1e-170, 1e170])
def test_a_model_or_a_dual_point_of_any_size(kernel, size):
    model = so.Model(kernel, PAIR[0], [-size, size])
    for problem in (
        so.HardMargin(*PAIR, kernel=kernel),
        so.SoftMargin(*PAIR, kernel=kernel, loss="squared_hinge"),
    ):
        assert assert_true(problem, model, [size, size]).lower >= 0


@pytest.mark.parametrize(
    ("problem", "model"),
    [
        (so.SoftMargin(*PAIR, kernel=RBF), so.Model(RBF, [[0]] * 3, [1e308] * 3)),
        (
            so.SoftMargin([[1], [1], [-1], [0]], [1, 1, 0, 0], loss="squared_hinge"),
            so.Model.linear([-8e307]),
        ),
        (so.SoftMargin([[-9], [9]], [-1, 1]), so.Model.linear([1e308])),
    ],
)
def test_what_cannot_be_added_up_gives_no_upper_bound(problem, model):
    checked = check(problem, model, None)
    assert checked.model is model
    assert checked.certificate.upper == checked.objective == math.inf
    assert 0 <= checked.certificate.lower < 3


def test_a_guess_whose_box_underflows():
    problem = so.SoftMargin([[-1e-125], [1e-125]], [-1, 1], sample_weight=[1e-100, 1])
    assert so.certify(problem, so.Model.linear([1e125])).lower == pytest.approx(
        2e-100, rel=1e-9, abs=0
    )


def test_a_witness_of_inseparability_comes_back_finite():
    problem = so.HardMargin([[1], [1]], [-1, 1])
    checked = check(problem, so.Model.linear([1]), np.array([1e100, 1e100]))
    assert (checked.dual.tolist(), checked.certificate.lower) == ([1e100, 1e100], 0)
    problem = so.HardMargin([[1], [1]], [-1, 1], fit_bias=False)
    checked = check(problem, so.Model.linear([1]), np.ones(2))
    assert np.isfinite(checked.dual).all()
    assert checked.certificate.lower > 1e28


def test_a_guess_that_overflows():
    problem = so.HardMargin([[-1e-160], [1e-160]], [-1, 1], penalty="norm")
    assert 0 <= so.certify(problem, so.Model.linear([1e160])).lower <= 1e160


def test_a_centre_whose_distance_overflows_has_no_say():
    model = so.Model(RBF, [[1e200]], [2])
    assert so.certify(so.SoftMargin(*PAIR, kernel=RBF), model).upper == pytest.approx(2 + 2)


def test_a_sum_that_cannot_be_rounded_once_is_not_used(monkeypatch):
    """Whether a sum overflows on the way depends on its order, so the rough one may be finite."""
    monkeypatch.setattr(np, "argsort", lambda at: np.array([0, 2, 1, 3]))
    merged = _merge(np.zeros(4, dtype=int), np.array([1e308, -1e308, 1e308, -1e308]), 1)
    assert np.isnan(merged).all()


def test_a_margin_too_small_to_divide_by_stalls_and_does_not_blame_the_data():
    X = 1e-154 * np.array([[-0.85, 1.01], [3.16, 2.2], [4.16, 1.31], [-1.72, -2.31]])
    problem = so.HardMargin(sparse.csr_array(X), [1, 1, -1, -1], penalty="norm")
    with pytest.warns(so.ConvergenceWarning):
        assert so.solve(problem).status == "stalled"
