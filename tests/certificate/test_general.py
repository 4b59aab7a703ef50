"""The bounds for any mix of terms are true. `test_general_repairs.py` says how tight they are."""

import math
import warnings
from collections import Counter
from fractions import Fraction

import numpy as np
import pytest
from flint import fmpq_mat
from scipy import sparse

import svmopt as so
from svmopt.certificate import check
from svmopt.terms import (
    L1,
    Ball,
    Bounds,
    ElasticNet,
    Hinge,
    HuberHinge,
    LinearConstraint,
    Logistic,
    Loss,
    Piece,
    Pinball,
    ScoreConstraint,
)
from tests import mixes
from tests.certificate import hurting_terms

X = np.array([[0.0, 1], [2, 0], [3, 3], [5, 1], [1, 4], [4, 5]])
y = [-1, 1, -1, 1, -1, 1]


def soft(*constraints, **options):
    return so.SoftMargin(X, y, constraints=constraints, **options)


def textbook(problem):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # that CVXPY's answer may be inaccurate
        return mixes.by_the_textbook(problem)


KNOWN = {
    "huber hinge": (soft(C=0.25, loss=HuberHinge(0.5)), "47/80"),
    "pinball": (soft(loss=Pinball(0.5)), "136/45"),
    "two hinges": (soft(C=0.25, loss=Hinge() + 2 * Hinge(0)), "40/49"),
    "logistic": (soft(loss=Logistic()), 2.6588675),
    "l1": (soft(C=0.375, penalty=L1()), "8/5"),
    "l1, twin columns": (so.SoftMargin(X[:, [0, 1, 0]], y, penalty=L1()), "3"),
    "l1, hard": (so.HardMargin(X, y, penalty=L1()), "14"),
    "elastic net": (soft(penalty=ElasticNet(0.5)), "377/144"),
    "ball": (soft(penalty=Ball(0.5)), 2.7350889),
    "non-negative": (soft(Bounds(0)), "26/9"),
    "sum to one": (soft(LinearConstraint([1, 1], 1, 1)), "13/4"),
    "equal means": (soft(ScoreConstraint([[5, 1], [0, 1]], -1, 1, [1, -1])), "39/10"),
    "must be positive": (soft(ScoreConstraint([[3, 3]], 1)), "118/49"),
}


@pytest.mark.parametrize(("problem", "optimum"), KNOWN.values(), ids=KNOWN)
def test_known_optima_from_a_model_alone(problem, optimum):
    bounds, unknown = so.certify(problem, textbook(problem)[1]), 1e-7 * isinstance(optimum, float)
    assert bounds.lower - unknown <= Fraction(optimum) <= bounds.upper + unknown
    assert bounds.gap < 1e-6


@pytest.mark.parametrize("seed", range(40))
def test_random_mixes_enclose_cvxpys_optimum(seed):
    problem = mixes.random_mix(seed)
    optimum, model, dual = textbook(problem)
    noise = 1 + 0.01 * np.random.default_rng(seed).normal(size=model.size)
    worse = so.Model(model.kernel, model.centers, model.coef * noise, model.bias + 0.01)
    for answer, tight in [((model,), True), ((model, dual), True), ((worse,), False)]:
        bounds, error = so.certify(problem, *answer), 1e-6 * optimum + 1e-7
        assert bounds.lower - error <= optimum <= bounds.upper + error < math.inf
        assert not tight or bounds.upper - bounds.lower <= 100 * error


def test_flint_confirms_the_bounds_of_any_answer():
    counts = Counter(map(hurting_terms.outcome, range(250)))
    assert not [name for name in counts if "MISS" in name]
    assert counts["lower > 0, upper < ∞"] > 80


def exactly(values):
    return np.vectorize(Fraction, otypes=[object])(values)


@pytest.mark.parametrize("seed", range(30))
def test_the_upper_bound_reaches_the_only_feasible_model(seed):
    """Two nearly parallel equalities fix w, far from where doubles see them met."""
    rng = np.random.default_rng(seed)
    A, w = rng.normal(size=2) + 10 ** rng.uniform(-6, -2) * rng.normal(size=(2, 2)), [0.3, -0.7]
    penalty = [L1(), "squared", Ball(1)][seed % 3]
    problem = soft(LinearConstraint(A, A @ w, A @ w), fit_bias=False, penalty=penalty)
    ratios = [[str(x) for x in row] for row in exactly(np.column_stack([A, A @ w]))]
    only = np.array([Fraction(str(row[2])) for row in fmpq_mat(ratios).rref()[0].tolist()])
    optimum = [abs(only).sum(), only @ only / 2, 0][seed % 3]
    optimum += np.maximum(0, 1 - y * (exactly(X) @ only)).sum()
    bounds = so.certify(problem, so.Model.linear(w))
    assert bounds.lower <= optimum <= bounds.upper < float(optimum) * (1 + 1e-6)


HAIR = math.nextafter(0.3, 1)
BY_A_HAIR = {
    "two sides": [LinearConstraint([1, 2], lower=HAIR), LinearConstraint([1, 2], upper=0.3)],
    "a multiple": [LinearConstraint([[1, 1], [3, 3]], [0.1, 0.3], [0.1, 0.3])],
    "a negative": [LinearConstraint([[1, 2], [-1, -2]], [0.3, -HAIR], [0.3, -HAIR])],
    "bounds": [Bounds(upper=[0.1, 0.2]), LinearConstraint([1, 1], lower=0.1 + 0.2)],
    "one bound": [Bounds([0, 0.2], [0.1, 0.2]), LinearConstraint([1, 1], 0.1 + 0.2, 0.1 + 0.2)],
    "crossed bounds": [Bounds(lower=HAIR), Bounds(upper=0.3)],
    "scores": [ScoreConstraint(X[:1], lower=HAIR), ScoreConstraint(X[:1], upper=0.3)],
    "no weights": [ScoreConstraint(X[:1], lower=1e-320, weights=[0])],
}


@pytest.mark.parametrize("constraints", BY_A_HAIR.values(), ids=BY_A_HAIR)
@pytest.mark.parametrize("w", [[0.1, 0.2], [0.05, 0.05], [0.1, 0.1], [0, 0]])
def test_constraints_that_clash_by_a_hair_give_no_upper_bound(constraints, w):
    assert so.certify(soft(*constraints), so.Model.linear(w, 0.1)).upper == math.inf


def test_a_ball_that_an_equality_just_misses_gives_no_upper_bound():
    problem = soft(LinearConstraint([1, 0], HAIR, HAIR), penalty=Ball(0.3))
    assert so.certify(problem, so.Model.linear([0.3, 0])).upper == math.inf


@pytest.mark.parametrize(
    ("weight", "price"), [(1e90, 1e300), (1e-310, 1e300), (1e100, 1e-90), (1e-17, 1), (0, 1)]
)
@pytest.mark.parametrize("alpha", [[1, 0], [1e-279, 0], [0, 1]])
def test_a_price_of_any_size_is_balanced(weight, price, alpha):
    """The optimum is 0, at w = 0 and b = 0. Only unbalanced multipliers could show more."""
    loss = Hinge(at=0) if alpha[0] != 1 else Hinge()
    constraint = ScoreConstraint([[0]], lower=0, weights=[weight])
    problem = so.SoftMargin([[0], [1e3]], [-1, 1], loss=loss, constraints=[constraint])
    optimum = 0 if alpha[0] != 1 else 1  # with the hinge at 1, row 0 pays at least that
    assert so.certify(problem, so.Model.linear([0]), alpha, [[price]]).lower <= optimum


def test_a_price_whose_pull_on_the_bias_overflows_balances_nothing():
    loose = ScoreConstraint([[0]], lower=-1e100, weights=[1e90])
    problem = so.SoftMargin([[0], [1e3]], [-1, 1], constraints=[loose])
    assert so.certify(problem, so.Model.linear([0]), [1, 0], [[1e300]]).lower <= 2e-6


@pytest.mark.parametrize(
    ("problem", "model"),
    [
        (soft(loss=Hinge(at=0)), so.Model.linear([0, 0])),
        (soft(Bounds(0), loss=Hinge(at=-1), penalty=L1()), so.Model.linear([0, 0], 0.5)),
        (soft(penalty=Ball(100)), so.Model.linear([20, -8], -38)),
        (soft(loss=Hinge(at=0), kernel=so.RBF(1)), so.Model(so.RBF(1), X, np.zeros(6))),
    ],
)
def test_an_optimum_of_exactly_zero(problem, model):
    bounds = so.certify(problem, model)
    assert (bounds.lower, bounds.upper, bounds.gap) == (0, 0, 0)


def test_a_cost_that_underflows_still_counts():
    rows, weights = [[-1], [1], [1]], [1, 1, 1e-320]
    problem = so.SoftMargin(
        rows, [-1, 1, -1], loss=1e-30 * Hinge(), penalty=Ball(9), sample_weight=weights
    )
    assert so.certify(problem, so.Model.linear([2])).upper > 0


def test_a_logistic_piece_far_from_its_target_allows_for_rounding_that():
    class Shifted(Loss):
        def pieces(self):
            return [Piece(target=-600, ceiling=1, logistic=True)]

    problem = so.SoftMargin([[-1], [1]], [-1, 1], loss=Shifted(), penalty=Ball(9))
    for w in np.linspace(0.1, 0.2, 20):
        model = so.Model.linear([w])
        assert hurting_terms.objective(problem, model) <= so.certify(problem, model).upper


def test_centres_that_add_up_past_the_doubles():
    model = so.Model(so.Linear(), [[1e200, 1e200], [1e200, -1e200]], [1e200, 1e200])
    for problem in (soft(LinearConstraint([1, 1], 1, 1)), soft(penalty=L1()), soft()):
        assert so.certify(problem, model).upper == math.inf


def test_a_precomputed_kernel_and_sparse_rows_give_the_same_bounds():
    def fair(rows, **options):
        limit = ScoreConstraint(rows[[3, 0]], 1, 1, [1, -1])
        return so.SoftMargin(rows, y, loss=HuberHinge(0.5), constraints=[limit], **options)

    optimum, model, _ = textbook(fair(X))
    coef = np.linalg.lstsq(X.T, model.w)[0]
    for problem, answer in [
        (fair(sparse.csr_array(X)), so.Model(so.Linear(), X, coef, model.bias)),
        (
            fair(X @ X.T, kernel=so.Precomputed()),
            so.Model(so.Precomputed(), range(6), coef, model.bias),
        ),
    ]:
        bounds = so.certify(problem, answer)
        assert (bounds.lower, bounds.upper) == pytest.approx((optimum, optimum), rel=1e-6)


@pytest.mark.parametrize("loss", ["hinge", "squared_hinge", Logistic(), HuberHinge(0.3)], ids=str)
def test_a_listed_zero_is_zero_at_the_optimum(loss):
    rng, listed = np.random.default_rng(0), 0
    for trial in range(6):
        rows = rng.normal(size=(20, 12)) * 10 ** rng.uniform(-1.5, 0.3, 12)
        limits = [
            [],
            [Bounds([0, 0.01] + [-9] * 10, [9, 9, 0] + [9] * 9)],
            [ScoreConstraint(rows[:3], -1, 1)],
        ]
        problem = so.SoftMargin(
            rows,
            rows[:, :4].sum(axis=1) > 0,
            C=10 ** rng.uniform(-0.5, 0.3),
            loss=loss,
            penalty=[L1(), ElasticNet(0.7)][trial % 2],
            constraints=limits[trial % 3],
        )
        best = textbook(problem)[1]
        # Models that have dropped a feature, or are otherwise off, tempt a false claim.
        dropped = [
            np.where(np.arange(12) == k, 0, best.w) for k in np.flatnonzero(abs(best.w) > 1e-5)
        ]
        for w in [best.w, best.w * 1.01, best.w * 0.7, *dropped]:
            zeros = list(so.certify(problem, so.Model.linear(w, best.bias)).zeros)
            assert (np.abs(best.w[zeros]) < 1e-5).all()
            listed += len(zeros)
    assert listed > 30


def test_a_weight_that_a_constraint_holds_off_zero_is_not_listed():
    problem = soft(LinearConstraint([0, 1], lower=0.5), penalty=L1(), C=0.01)
    bounds = so.certify(problem, so.Model.linear([0, 0.5]), np.full(6, 0.01), [[0]])
    assert bounds.zeros == (0,)


def test_a_bound_at_zero_settles_its_own_side():
    problem = soft(Bounds(0), loss=Logistic(), penalty=L1(), C=3)
    assert so.certify(problem, textbook(problem)[1]).zeros == (1,)


def test_the_prices_that_come_back_prove_the_same_bound():
    problem = soft(Bounds(0), ScoreConstraint([[3, 3]], 1), loss=Hinge() + 2 * Hinge(0))
    checked = check(problem, textbook(problem)[1], None)
    again = so.certify(problem, checked.model, checked.dual, list(checked.prices))
    assert again.lower == pytest.approx(checked.certificate.lower, rel=1e-9)
