"""Regression, the ν problems and the one-class problem: known answers, edges and promises."""

from fractions import Fraction

import numpy as np
import pytest
from sklearn import svm

import svmopt as so
from svmopt import terms
from tests.family_cases import CASES, TARGETS, X

METHODS = [so.Tuned(), so.Reference(), so.PrimalDual(), so.Subgradient()]
KERNELS = [so.Linear(), so.RBF(0.3)]
LOSSES = [
    terms.EpsilonInsensitive(0.25),
    terms.SquaredEpsilonInsensitive(0.25),
    terms.Huber(0.5),
    terms.Quantile(0.2),
    terms.Squared(),
]
every_method = pytest.mark.parametrize("method", METHODS, ids=str)
every_kernel = pytest.mark.parametrize("kernel", KERNELS, ids=str)


def noisy(rows=60, features=3, seed=0):
    """Rows, and targets that are multiples of 1/1024."""
    rng = np.random.default_rng(seed)
    points = rng.normal(size=(rows, features))
    return points, np.round(1024 * (points[:, 0] + rng.normal(size=rows) / 2)) / 1024


def is_exactly_zero(solution):
    bounds = solution.certificate
    return solution.status == "optimal" and bounds.lower == solution.objective == bounds.upper == 0


@every_method
@pytest.mark.parametrize("case", CASES, ids=str)
def test_the_known_optimum_is_found(case, method):
    solution = so.solve(case.problem, method)
    assert solution.status == "optimal"
    assert case.is_within(solution.certificate)


@pytest.mark.parametrize("case", CASES, ids=str)
def test_a_model_alone_is_certified(case):
    bounds = so.certify(case.problem, so.solve(case.problem, tol=1e-10).model)
    assert case.is_within(bounds)
    assert bounds.gap < 1e-8


def test_the_level_is_the_margin_or_the_tube():
    assert so.solve(so.NuMargin(X, [-1, 1] * 3)).level == pytest.approx(42 / 29)
    assert so.solve(so.NuRegression(X, TARGETS)).level == pytest.approx(0.5)
    assert so.solve(so.Regression(X, TARGETS)).level is None


def test_an_interval_gives_its_middle():
    solution = so.solve(so.OneClass([[1], [2], [4], [8]]))  # w = 3, and ρ is from 6 to 12
    assert solution.level == -solution.model.bias == pytest.approx(9)
    solution = so.solve(so.NuMargin([[-4], [-1], [1], [8]], [-1, -1, 1, 1]))  # w = 2
    assert (solution.level, solution.model.bias) == pytest.approx((7, -2))


def test_a_one_class_models_own_bias_is_judged():
    problem = so.OneClass([[1], [2], [4], [8]])
    assert so.certify(problem, so.Model.linear([3.0], -7.0)).upper == pytest.approx(-4.5)
    assert so.certify(problem, so.Model.linear([3.0], -13.0)).upper == pytest.approx(-3.5)


def test_the_largest_nu_is_the_share_itself():
    rows, labels = [[0], [1], [2], [3], [5]], [-1, -1, -1, -1, 1]
    assert Fraction(0.4) > Fraction(2, 5)
    bounds = so.solve(so.NuMargin(rows, labels, nu=0.4)).certificate
    assert bounds.lower <= -2 <= bounds.upper < bounds.lower + 1e-12
    with pytest.raises(so.InvalidProblem, match=r"at most 0\.4"):
        so.NuMargin(rows, labels, nu=0.41)


@every_kernel
@pytest.mark.parametrize("nu", [0.3, 0.55, 1])
def test_nu_lies_between_the_shares_of_errors_and_support_vectors(kernel, nu):
    (points, targets), weights = noisy(), np.random.default_rng(1).uniform(0.5, 2, 60)
    labels, options = np.sign(targets - np.median(targets)), {"kernel": kernel, "nu": nu}
    weights[labels > 0] = weights[labels < 0]
    for problem, shortfall in [
        (so.OneClass(points + 3, sample_weight=weights, **options), lambda g, _: -g),
        (
            so.NuMargin(points + labels[:, None], labels, sample_weight=weights, **options),
            lambda g, t: t - labels * g,
        ),
        (
            so.NuRegression(points, targets, sample_weight=weights, **options),
            lambda g, t: abs(targets - g) - t,
        ),
    ]:
        solution = so.solve(problem, tol=1e-10)
        errors = shortfall(solution.model.decision_function(problem.X), solution.level) > 1e-5
        shares = np.array([weights[errors].sum(), weights[solution.support].sum()]) / weights.sum()
        assert shares[0] - 1e-9 <= nu <= shares[1] + 1e-9


@every_method
@every_kernel
def test_targets_that_need_no_model_cost_exactly_nothing(method, kernel):
    points, targets = noisy(12)
    for problem in [
        so.Regression(points, targets + 7.1, loss=terms.EpsilonInsensitive(5), kernel=kernel),
        so.Regression(points, np.full(12, 0.3), loss=terms.Squared(), kernel=kernel),
        so.NuRegression(points, np.full(12, 0.3), kernel=kernel),
    ]:
        solution = so.solve(problem, method)
        assert is_exactly_zero(solution)
        middle = (problem.y.min() + problem.y.max()) / 2
        assert solution.model.predict(points) == pytest.approx(np.full(12, middle))


def test_a_tube_that_holds_the_rows_only_after_rounding_is_not_free():
    """1 − ε and −(−ε) both round to where the bias 1/2 would do, but ε is short of 1/2."""
    epsilon = 0.5 - 2.0**-54
    problem = so.Regression([[0], [0]], [0, 1], loss=terms.EpsilonInsensitive(epsilon))
    for bias in (epsilon, 0.5):
        bounds = so.certify(problem, so.Model.linear([0.0], bias))
        assert bounds.lower <= 1 - 2 * Fraction(epsilon) <= bounds.upper


@every_method
def test_too_small_a_nu_says_that_no_classifier_exists(method):
    rng = np.random.default_rng(0)
    points, labels = rng.integers(-1, 2, (40, 2)).astype(float), np.arange(40) % 2
    for problem in [
        so.OneClass(rng.normal(size=(40, 2)), nu=0.3),
        so.NuMargin(rng.normal(size=(40, 2)), labels, nu=0.3, sample_weight=rng.random(40)),
        so.NuMargin(points, labels, nu=0.3, kernel=so.RBF(1)),
        so.NuMargin(points, labels, nu=0.3, kernel=so.Polynomial(2, 0.3, 1)),
        so.NuMargin(points @ points.T, labels, nu=0.3, kernel=so.Precomputed()),
    ]:
        solution = so.solve(problem, method)
        assert is_exactly_zero(solution)
        assert solution.level == 0
        assert "no classifier exists" in repr(solution)
        assert so.certify(problem, solution.model, solution.dual).gap == 0


@every_kernel
def test_a_nu_that_is_large_enough_by_a_hair_gets_no_witness(kernel):
    """The point 0 has both labels, which cancels half of the weight and no more."""
    rows, labels = [[0], [0], [-1], [1]], [-1, 1, -1, 1]
    flat = so.solve(so.NuMargin(rows, labels, kernel=kernel))
    assert is_exactly_zero(flat)
    beyond = so.NuMargin(rows, labels, kernel=kernel, nu=np.nextafter(0.5, 1))
    assert so.certify(beyond, flat.model, flat.dual).lower < 0


@every_kernel
@pytest.mark.parametrize("seed", range(3))
def test_copies_of_a_row_on_a_one_class_boundary_are_not_flagged(kernel, seed):
    points = noisy(40, seed=seed)[0] + 5
    points = np.vstack([points, np.tile([0.1, 0.2, 0.3], (30, 1))])
    problem, options = so.OneClass(points, nu=0.1, kernel=kernel), {"nu": 0.1, "gamma": 0.3}
    solutions = [so.solve(problem, method) for method in METHODS]
    solutions += so.solve_path(problem, [0.05, 0.1], over="nu")
    assert {solution.status for solution in solutions} == {"optimal"}
    estimator = so.OneClassSVM(kernel=kernel.name, **options).fit(points)
    for model in [estimator, *(solution.model for solution in solutions)]:
        assert np.mean(model.predict(points) == -1) <= 0.1


@pytest.mark.parametrize("penalty", [terms.L1(), "norm"], ids=str)
@pytest.mark.parametrize("scale", [1e9, 1e12])
def test_a_slight_penalty_beside_squared_targets_leaves_least_squares(penalty, scale):
    points, targets = noisy()
    solution = so.solve(so.Regression(points, scale * targets, loss=LOSSES[-1], penalty=penalty))
    least = np.linalg.lstsq(np.column_stack([points, np.ones(60)]), targets)[1][0]
    assert solution.status == "optimal"
    assert solution.objective == pytest.approx(scale**2 * least, rel=2e-6)


def test_a_bias_that_no_double_can_hold_is_blamed_on_rounding():
    points, targets = noisy()
    with pytest.warns(so.ConvergenceWarning, match="Rounding in double precision"):
        so.solve(so.NuRegression(points, targets + 2.0**42), tol=1e-9)


@every_kernel
@pytest.mark.filterwarnings("ignore::svmopt.ConvergenceWarning")
def test_a_far_target_counts_although_its_cost_underflows(kernel):
    options = {"C": 1e-100, "sample_weight": [1, 1, 1e-250], "loss": terms.Squared()}
    problem = so.Regression([[0], [1], [2]], [0, 1e-60, 1e100], kernel=kernel, **options)
    bounds = so.solve(problem).certificate
    assert bounds.lower < 0.99e-150 < bounds.upper  # the last row pays 1e-350 · 1e200


@pytest.mark.parametrize("scale", [2.0**-60, 2.0**-40, 2.0**40])
def test_a_power_of_two_on_the_targets_changes_no_step(scale):
    points, targets = noisy()
    plain, scaled = (
        so.solve(so.Regression(points, each * targets, loss=terms.Squared())) for each in (1, scale)
    )
    assert (scaled.status, scaled.iterations) == ("optimal", plain.iterations)


@every_kernel
@pytest.mark.parametrize(("scale", "offset"), [(2.0**-60, 0), (2.0**60, 0), (1, -(2.0**28))])
def test_targets_may_have_any_scale_or_offset(kernel, scale, offset):
    def problems(points, targets, C):
        yield so.NuRegression(points, targets, C=C, kernel=kernel)
        yield so.Regression(points, targets, C=C, loss=terms.Quantile(0.3), kernel=kernel)
        yield so.Regression(points, targets, loss=terms.Squared(), kernel=kernel)

    points, targets = noisy()
    moved = problems(points, scale * targets + offset, scale)
    for plain, problem in zip(problems(points, targets, 1), moved, strict=True):
        steps = []
        solution = so.solve(problem, callback=steps.append)
        assert solution.objective == pytest.approx(
            scale**2 * so.solve(plain).objective, rel=2e-6, abs=0
        )
        assert abs(steps[-1].model.bias - offset) < scale
        assert so.certify(problem, solution.model, solution.dual).gap <= 1e-6
        assert so.solve(problem, start=solution).status == "optimal"


@pytest.mark.parametrize("loss", LOSSES, ids=str)
def test_many_rows_are_fitted_under_each_penalty_and_constraint(loss):
    points, targets = noisy(1200, 42)
    limits = [terms.Bounds(lower=0), terms.LinearConstraint(np.ones(42), upper=0.5)]
    for penalty, constraints in [("squared", limits), (terms.L1(), []), (terms.Ball(0.5), [])]:
        problem = so.Regression(
            points, targets, C=0.1, loss=loss, penalty=penalty, constraints=constraints
        )
        assert so.solve(problem).status == "optimal"


@pytest.mark.parametrize("name", ["linear", "rbf"])
def test_libsvms_answers_are_certified_without_their_duals(name):
    (points, targets), kernel = noisy(200), KERNELS[name == "rbf"]
    points, labels, options = (
        points + 2,
        np.sign(targets),
        {"kernel": name, "gamma": 0.3, "tol": 1e-6},
    )
    for peer, y, problem in [
        (svm.SVR(**options), targets, so.Regression(points, targets, kernel=kernel)),
        (svm.NuSVR(**options), targets, so.NuRegression(points, targets, kernel=kernel)),
        (svm.NuSVC(**options), labels, so.NuMargin(points, labels, kernel=kernel)),
        (svm.OneClassSVM(**options), None, so.OneClass(points, kernel=kernel)),
    ]:
        coef, bias = peer.fit(points, y).dual_coef_[0], peer.intercept_[0]
        margin = 100 / np.abs(coef).sum() if y is labels else 1  # by which LIBSVM divides
        model = so.Model(kernel, peer.support_vectors_, margin * coef, margin * bias)
        assert so.certify(problem, model).gap < 1e-4
        assert so.solve(problem, tol=1e-9).model.bias == pytest.approx(
            model.bias, rel=1e-3, abs=1e-3
        )


def test_thousands_of_rows_with_a_kernel_reach_the_optimum():
    points, targets = noisy(2200)
    for problem in [
        so.NuRegression(points, targets, kernel=KERNELS[1]),
        so.OneClass(points, kernel=KERNELS[1]),
    ]:
        assert so.solve(problem).status == "optimal"
