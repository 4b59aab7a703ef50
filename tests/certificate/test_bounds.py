"""What `check` returns: its bounds, its repaired points and its verdicts, on small examples."""

import math
from functools import cache

import numpy as np
import pytest
from scipy import sparse

import svmopt as so
from svmopt.certificate import Checked, check, check_together
from svmopt.problems import form_of, with_options
from tests import oracle

X = np.array([[1, 3], [4, 1], [2, 5], [7, 2], [4, 1], [6, 0.5]])
Y = np.array([-1, 1, -1, 1, 1, 1])
WEIGHTS, DUAL = [1, 2, 0.5, 0, 3, 1], np.array([0.9, 2, 0.3, 0.4, -1, 0.1])
KERNELS = {"linear": so.Linear(), "rbf": so.RBF(0.3), "polynomial": so.Polynomial(3, 0.1, 0.2)}
KERNELS |= {"sparse": so.Linear(), "precomputed": so.Precomputed()}
OPTIONS = {
    "hard": (so.HardMargin, {}),
    "hard-norm": (so.HardMargin, {"penalty": "norm", "fit_bias": False}),
    "hinge": (so.SoftMargin, {"C": 0.03, "sample_weight": WEIGHTS}),
    "squared": (so.SoftMargin, {"C": 0.7, "sample_weight": WEIGHTS, "loss": "squared_hinge"}),
    "soft-norm": (so.SoftMargin, {"C": 0.7, "penalty": "norm", "fit_bias": False}),
    "C.1": (so.NormConstrained, {"radius": 0.2}),
    "D.1": (so.BiasOptimized, {"radius": 5}),
}
PAIR, ONE = ([[-1], [1]], [-1, 1]), so.Model.linear([1])


@cache
def example(name, kernel_name):
    kernel, (kind, options) = KERNELS[kernel_name], OPTIONS[name]
    rows = {"sparse": sparse.csr_array(X), "precomputed": X @ X.T}.get(kernel_name, X)
    centers = [0, 1, 3] if kernel_name == "precomputed" else X[[0, 1, 3]]
    model = so.Model(kernel, centers, [-0.11, 0.05, 0.01], 0.002)
    if name in ("C.1", "D.1"):  # the teacher gets the last row wrong
        problem = kind(rows, [*Y[:-1], -1], so.Model(kernel, centers, model.coef, 0.01), **options)
    else:
        problem = kind(rows, Y, kernel=kernel, **options)
    dual = DUAL / (20 if name == "squared" else 1)
    return (
        problem,
        model,
        dual,
        oracle.objective(problem, model),
        oracle.dual_objective(problem, dual),
    )


@pytest.mark.parametrize(
    ("name", "kernel"),
    [(name, "linear") for name in OPTIONS]
    + [(name, kernel) for name in ("hard", "D.1") for kernel in KERNELS if kernel != "linear"],
)
def test_the_bounds_hug_the_oracles(name, kernel):
    problem, model, dual, upper, lower = example(name, kernel)
    checked = check(problem, model, dual)
    assert lower - 1e-10 < checked.certificate.lower < lower
    assert upper < checked.certificate.upper < upper + 1e-10
    assert checked.objective == pytest.approx(float(upper), rel=1e-12)


@pytest.mark.parametrize("name", OPTIONS)
def test_the_points_returned_are_feasible_and_have_those_objectives(name):
    problem, model, dual, upper, lower = example(name, "linear")
    checked, rows = check(problem, model, dual), form_of(problem).counts
    w, alpha = checked.model.w, checked.dual
    z, v = problem.y * (X @ w + checked.model.bias), np.linalg.norm(X.T @ (alpha * problem.y))
    if name in ("C.1", "D.1"):
        assert (alpha.sum(), max(np.linalg.norm(w) / problem.radius, 1)) == pytest.approx((1, 1))
        primal = (problem.targets - z)[rows].max()
        value = alpha @ (problem.targets - problem.y * 0.01) - problem.radius * v
    elif problem.penalty == "norm":
        assert v == pytest.approx(1)
        primal, value = np.linalg.norm(w), alpha.sum()
    else:
        primal, value = w @ w / 2, alpha.sum() - v * v / 2
    if isinstance(problem, so.SoftMargin):
        primal += problem.costs @ np.maximum(0, 1 - z) ** (1 + (name == "squared"))
        value -= (name == "squared") * np.sum(alpha[rows] ** 2 / (4 * problem.costs[rows]))
    assert not name.startswith("hard") or z.min() == pytest.approx(1)
    assert (primal, value) == pytest.approx((float(upper), float(lower)), rel=1e-12)
    assert alpha.min() >= 0
    assert not alpha[~rows].any()


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_answers_checked_together_keep_their_own_costs(kernel):
    problem, model, dual, *_ = example("hinge", kernel)
    problems = [problem, with_options(problem, C=0.01), with_options(problem, C=0.002)]
    other = so.Model(model.kernel, [[0, 1], [4, 1]], [-0.3, 0.2], 0.5)
    answers = [(model, dual), (other, dual / 500), (model, dual[::-1])]
    checks = check_together(problems, answers, 1e-8, nudge=False)
    for each, (model, dual), checked in zip(problems, answers, checks, strict=True):
        true = oracle.dual_objective(each, dual), oracle.objective(each, model)
        bounds = checked.certificate.lower, checked.certificate.upper
        assert bounds == pytest.approx(tuple(map(float, true)), rel=1e-11)


@pytest.mark.parametrize(
    ("gap", "rounding", "optimal", "hopeless"),
    [
        (1, 0, True, False),
        (1.001, 0.9, False, False),
        (2, 1, False, True),
        (8, 4, False, True),
        (8, 3.9, False, False),
        (math.inf, 0, False, False),
        (math.nan, 0, False, False),
    ],
)
def test_the_verdicts_at_a_tolerance_of_one(gap, rounding, optimal, hopeless):
    checked = Checked(ONE, 0, np.zeros(2), so.Certificate(0, 0, gap, rounding))
    assert (checked.is_optimal(1), checked.is_hopeless(1)) == (optimal, hopeless)


def test_rounding_is_the_part_of_the_gap_that_exact_arithmetic_would_not_have():
    problem = so.SoftMargin(*PAIR, C=0.25)
    certificate = so.certify(problem, ONE, [0.25, 0.25])
    assert certificate.rounding == pytest.approx(certificate.gap - 1 / 4, rel=1e-6, abs=0)
    assert certificate.rounding > 0
    unbounded = so.certify(so.HardMargin(*PAIR), so.Model.linear([-1]), [1, 1])
    assert (unbounded.gap, unbounded.rounding) == (math.inf, 0)


def test_bounds_that_cross_prove_no_lower_bound():
    """The kernel passes for semidefinite, but has a negative eigenvalue that α exploits."""
    K = np.array([[1, 1 + 1e-7, 0], [1 + 1e-7, 1, 0], [0, 0, 1]])
    problem = so.HardMargin(K, [-1, 1, 1], kernel=so.Precomputed(), fit_bias=False)
    model = so.Model(so.Precomputed(), [0, 1, 2], [1e7, -1e7, math.sqrt(2e7)])
    certificate = so.certify(problem, model, [1, 1, 0])
    assert certificate.upper < 1e3
    assert (certificate.lower, certificate.gap) == (-math.inf, math.inf)


@pytest.mark.parametrize("short", [0, 3e-12, 3e-9, 3e-5])
@pytest.mark.parametrize("dual", [None, np.array([2.0, 2])])
def test_a_nudge_lifts_the_margin_clear_of_a_large_C(short, dual):
    problem = so.SoftMargin([[0], [1]], [-1, 1], C=1e12)  # w = 2, b = −1
    model = so.Model.linear([2 * (1 - short)], short - 1)
    assert check(problem, model, dual).model is model
    nudged = check(problem, model, dual, nudge=True)
    assert 2 < nudged.certificate.upper < 2 + 1e-12
    assert (nudged.model.w[0], nudged.model.bias) == pytest.approx((2, -1), rel=1e-13)


@pytest.mark.parametrize(("C", "w"), [(0.1, 1 - 1e-5), (1e9, 0.9), (1e9, 1 + 1e-5)])
def test_a_nudge_is_only_a_hair_upwards_and_only_where_it_helps(C, w):
    model = so.Model.linear([w])
    assert check(so.SoftMargin(*PAIR, C=C), model, None, nudge=True).model is model


def test_a_nudge_moves_a_hard_margin_s_free_bias_midway():
    problem, model = so.HardMargin([[0], [1]], [-1, 1]), so.Model.linear([2], -1.25)
    nudged = check(problem, model, None, nudge=True)
    assert (nudged.model.w[0], nudged.model.bias) == (2, -1)
    assert 2 < nudged.certificate.upper < 2 + 1e-12
    assert so.certify(problem, model).upper > 3
    unbiased = so.HardMargin([[-1], [2]], [-1, 1], fit_bias=False)
    assert check(unbiased, so.Model.linear([1]), None, nudge=True).model.bias == 0


def test_a_nudge_allows_for_coefficients_that_cancel_on_one_centre():
    kernel = so.Polynomial(1, 1, 0)
    problem = so.SoftMargin(*PAIR, C=1e12, kernel=kernel)
    opposed = so.Model(kernel, [[1], [5], [5]], [1, 1e9, -1e9])
    checked = check(problem, opposed, None, nudge=True)
    assert oracle.objective(problem, checked.model) <= checked.certificate.upper
    plain = so.Model(kernel, [[1], [1], [-1], [7]], [0.25, 0.25, -0.5, 0])
    assert check(problem, plain, None, nudge=True).certificate.upper < 0.5 + 1e-12
    gram = so.SoftMargin([[1, -1], [-1, 1]], [-1, 1], C=1e12, kernel=so.Precomputed())
    indexed = so.Model(so.Precomputed(), [0, 1], [-0.5, 0.5])
    assert check(gram, indexed, None, nudge=True).certificate.upper < 0.5 + 1e-12


@pytest.mark.parametrize("dual", [None, np.array([1.0, 1])])
def test_a_finer_tolerance_buys_a_smaller_allowance(dual):
    problem = so.HardMargin(*PAIR, kernel=so.RBF(1))
    model = so.Model(so.RBF(1), PAIR[0], [-1, 1])
    coarse, fine = (check(problem, model, dual, tol).certificate for tol in (1e-10, 1e-15))
    assert 1 / (1 - math.exp(-4)) < fine.upper < coarse.upper
    assert 1 / (1 - math.exp(-4)) > fine.lower > coarse.lower


@pytest.mark.parametrize(
    ("problem", "dual"),
    [
        (so.SoftMargin(*PAIR, C=1e6, fit_bias=False), lambda by: [1e6, -1e6 * by]),
        (so.SoftMargin(*PAIR, C=1e-6), lambda by: [1e-6, 1e-6 * (1 - by)]),
        (so.SoftMargin(*PAIR, penalty="norm"), lambda by: [0.5 + by / 2] * 2),
    ],
)
def test_a_repair_of_the_dual_point_is_reported_unless_it_is_rounding(problem, dual):
    assert not so.certify(problem, ONE, dual(0.7e-9)).repairs
    assert len(so.certify(problem, ONE, dual(1.4e-9)).repairs) == 1


@pytest.mark.parametrize("problem", [so.HardMargin(*PAIR), so.NormConstrained(*PAIR, ONE)])
def test_a_repair_of_the_model_is_reported_unless_it_is_rounding(problem):
    assert not so.certify(problem, so.Model.linear([1 + 0.7e-9])).repairs
    assert len(so.certify(problem, so.Model.linear([1 + 1.4e-9])).repairs) == 1


def test_a_model_that_gives_no_bound_comes_back_as_it_was_but_for_a_fixed_bias():
    checked = check(so.HardMargin(*PAIR, fit_bias=False), so.Model.linear([-3], 5), None)
    assert (checked.model.w[0], checked.model.bias, checked.objective) == (-3, 0, math.inf)
    assert len(checked.certificate.repairs) == 2


def test_a_distribution_with_no_weight_is_spread_evenly():
    rows = [[-2], [-1], [1], [3]], [-1, -1, 1, -1]
    assert check(so.BiasOptimized(*rows, ONE), ONE, np.array([0, 0, 7.0, 7])).dual == (
        pytest.approx([1 / 4, 1 / 4, 1 / 2, 0])
    )


def test_without_a_ball_there_is_no_lower_bound():
    certificate = so.certify(so.NormConstrained(*PAIR, ONE, radius=math.inf), ONE, [1, 1])
    assert (certificate.lower, certificate.upper) == (-math.inf, pytest.approx(0, abs=1e-13))


@pytest.mark.parametrize("dual", [[1, 3, 2], [3, 0.25, 0.75]])
def test_the_heavier_class_is_the_one_scaled_down(dual):
    problem = so.SoftMargin([[-1], [1], [2]], [-1, 1, 1], C=9)
    assert check(problem, ONE, np.array(dual, dtype=float)).dual @ problem.y == pytest.approx(0)


def test_weight_outside_A_is_clipped():
    problem = so.NormConstrained([[-1], [1], [2]], [-1, 1, -1], ONE)
    assert so.certify(problem, ONE, [0.5] * 3).repairs == ("clipped the dual point to its bounds",)


@pytest.mark.parametrize("corner", [0, -1e-20])
def test_a_precomputed_row_of_length_zero(corner):
    problem = so.SoftMargin([[corner, 0], [0, 1]], [-1, 1], kernel=so.Precomputed(), fit_bias=False)
    certificate = so.certify(problem, so.Model(so.Precomputed(), [1], [1]), [1, 1])
    assert (certificate.lower, certificate.upper) == pytest.approx((1.5, 1.5))


def test_sparse_rows_with_no_entries():
    certificate = so.certify(so.SoftMargin(sparse.csr_array((2, 1)), [-1, 1]), so.Model.linear([0]))
    assert (certificate.lower, certificate.upper) == pytest.approx((2, 2))
