"""Problems that a long run of the property tests found, and that once went wrong."""

import numpy as np
import pytest

import svmopt as so
from tests import oracle

METHODS = [so.Tuned(), so.Reference()]


@pytest.mark.parametrize("method", METHODS, ids=str)
@pytest.mark.parametrize(
    ("X", "y"),
    [
        ([[0], [1], [0], [0], [2], [2]], [0, 1, 0, 0, 0, 0]),
        ([[2, 0], [-2, 1], [-2, 0], [3, 2], [0, 2], [3, 1], [-3, 2]], [0, 1, 0, 1, 0, 0, 0]),
    ],
)
def test_rounding_in_a_factor_of_the_gram_matrix_does_not_hide_the_witness(X, y, method):
    problem = so.HardMargin(np.inner(X, X), y, kernel=so.Precomputed())
    with pytest.raises(so.NotSeparable) as raised:
        so.solve(problem, method)
    oracle.assert_witness(problem, raised.value.witness)


@pytest.mark.parametrize("method", METHODS, ids=str)
def test_the_model_keeps_its_certificate_where_opposed_rows_cancel(method):
    a, b, c = [0.1257302210933933], [-0.1321048632913019], [0.6404226504432821]
    options = {"kernel": so.RBF(7.984961108577666), "C": 1e6, "fit_bias": False}
    problem = so.SoftMargin([a, b, c, c, c, b], [0, 0, 1, 0, 0, 1], **options)
    oracle.assert_true_bounds(so.solve(problem, method))


def test_no_dust_stays_on_a_row_that_a_step_emptied():
    X, y = [[-1], [-1], [1], [1], [2], [-3]], [-1, 1, -1, 1, -1, -1]
    teacher = so.Model(so.Polynomial(1, 1 / 9, 0), X, y)
    assert 5 not in so.solve(so.NormConstrained(X, y, teacher, radius=0.5)).support


@pytest.mark.parametrize("method", METHODS, ids=str)
@pytest.mark.parametrize("penalty", ["squared", "norm"])
def test_a_cost_far_above_every_multiplier_does_no_harm(penalty, method):
    X = 1e6 * np.random.default_rng(0).normal(size=(6, 50)) + 1e9
    problem = so.SoftMargin(X, [1, 0, 0, 1, 0, 0], C=1e6, fit_bias=False, penalty=penalty)
    assert so.solve(problem, method).status == "optimal"


@pytest.mark.parametrize("method", METHODS, ids=str)
@pytest.mark.parametrize(
    "options",
    [
        {"C": 1e-90, "penalty": "norm"},
        {"sample_weight": [1, 1, 1e-320, 1], "loss": "squared_hinge"},
    ],
)
def test_costs_near_the_least_double(options, method):
    problem = so.SoftMargin([[0], [2], [3], [5]], [0, 1, 0, 1], kernel=so.RBF(1), **options)
    assert so.solve(problem, method).status == "optimal"


@pytest.mark.filterwarnings("ignore::svmopt.ConvergenceWarning")
@pytest.mark.parametrize("kernel", [so.Linear(), so.RBF(1)], ids=str)
@pytest.mark.parametrize("radius", [1e-90, 1e90])
def test_an_extreme_radius_ends_with_true_bounds(radius, kernel):
    X, y = [[-1, 1], [1, 2], [3, 0]], [-1, 1, 1]
    problem = so.BiasOptimized(X, y, so.Model(kernel, X, y), radius=radius)
    oracle.assert_true_bounds(so.solve(problem))


def test_the_subgradient_search_for_rho_neither_cycles_nor_underflows():
    x, weights = np.array([1, -1, -2, 2, -3, 1, -1, -1, 3, -1.0]), [2, 1, 0, 0, 1, 1, 1, 0, 1, 1]
    at_zero = so.SoftMargin(x[:, None], np.sign(x), C=0.1, penalty="norm", sample_weight=weights)
    options = {"kernel": so.Polynomial(1, 0.1, 2.0), "fit_bias": False, "penalty": "norm"}
    cycling = so.SoftMargin([[-3], [2], [-3]], [1, -1, -1], sample_weight=[1, 2, 1], **options)
    for problem in (at_zero, cycling):
        assert so.solve(problem, so.Subgradient(plain=True), max_iter=1000).status == "optimal"


def test_a_reference_that_rounding_defeats_still_has_a_good_model():
    a, b, c = 3.999999797903004e-10, 2.000000626547245e-10, 6.000000424450249e-10
    d, e, f = 1.0000006770716264e-10, 3.0000013036188713e-10, 9.00000172806912e-10
    K = [[a, b, c, a], [b, d, e, b], [c, e, f, c], [a, b, c, a]]  # nearly of rank one
    teacher = so.Model(so.Precomputed(), [2, 0], [-16999999992, 16999999999], 4)
    problem = so.NormConstrained(K, [1, 1, -1, 1], teacher)
    with pytest.warns(so.ConvergenceWarning):
        solution = so.solve(problem, so.Reference(), tol=1e-13)
    proof = so.prove(problem, width=1e-16)
    assert solution.objective == pytest.approx(float(proof.upper), abs=1e-8)
    assert solution.certificate.lower <= proof.lower <= proof.upper <= solution.certificate.upper
