"""Someone else's answer gets tight bounds, however awkward the constraints are."""

import tracemalloc

import numpy as np
import pytest
from scipy import sparse

import svmopt as so
from svmopt.certificate import check
from svmopt.terms import L1, Ball, Bounds, HuberHinge, LinearConstraint, Logistic, ScoreConstraint
from tests.certificate.test_general import textbook

rng = np.random.default_rng(0)
X = rng.normal(size=(60, 8))
y = np.sign(X @ [-1, 0, 1, -1, 1, 0.5, 2, 1.5] + rng.normal(size=60))
A, Z = rng.normal(size=(3, 8)), rng.normal(size=(1200, 8))
RAW = (X + 3) * 10.0 ** np.arange(-3, 5)
WHOLE, SUMS = np.round(3 * A), [0.5, 0.25, 0, 0.75]
RISING = LinearConstraint(np.diff(np.eye(8), axis=0), lower=0)


def contrast(group):
    return np.where(group, 1 / group.sum(), -1 / (~group).sum())


FAIR = contrast(X[:, 0] > 0)
AWKWARD = {
    "twice": {"constraints": [LinearConstraint(A, 0.1, 0.1)] * 2},
    "dependent": {"constraints": [LinearConstraint([*WHOLE, WHOLE[0] + WHOLE[1]], SUMS, SUMS)]},
    "two sides": {
        "constraints": [LinearConstraint(A, lower=0.1), LinearConstraint(-A, lower=-0.1)]
    },
    "a chain from 0": {"constraints": [RISING, Bounds(0)]},
    "a chain held at 0": {
        "constraints": [RISING, Bounds(0, np.where(np.arange(8) == 3, 0, np.inf))]
    },
    "a simplex": {"constraints": [LinearConstraint(np.ones(8), 1, 1), Bounds(0)]},
    "raw": {"X": RAW, "constraints": [ScoreConstraint(RAW, 0, 0, FAIR), Bounds(upper=0.5)]},
    "raw, logistic": {"X": RAW, "loss": Logistic()},
    "huber": {"loss": HuberHinge(0.1)},
}


def assert_tight(problem, optimum, model):
    shake = 1 + 1e-6 * np.random.default_rng(1).normal(size=(2, *model.centers.shape))
    if model.kernel.is_linear:
        others = [
            so.Model.linear(w, model.bias) for w in (model.w * shake[0, 0], model.w.round(10))
        ]
    else:
        others = [so.Model(model.kernel, model.centers, model.coef * shake[0, :, 0], model.bias)]
    for answer in [model, *others]:
        bounds = so.certify(problem, answer)
        assert (bounds.lower, bounds.upper) == pytest.approx((optimum, optimum), rel=1e-4)
    far = so.Model(model.kernel, model.centers, -2 * model.coef, 1)
    assert optimum < so.certify(problem, far).upper < np.inf


@pytest.mark.parametrize("penalty", ["squared", L1(), Ball(0.8)], ids=str)
@pytest.mark.parametrize("options", AWKWARD.values(), ids=AWKWARD)
def test_awkward_constraints_and_data(options, penalty):
    problem = so.SoftMargin(**{"X": X} | options, y=y, penalty=penalty, C=0.3)
    assert_tight(problem, *textbook(problem)[:2])


def test_constraints_in_very_different_units():
    optimum, model, _ = textbook(so.SoftMargin(X, y, constraints=[LinearConstraint(A, 0, 0)]))
    scaled = LinearConstraint(A * [[1e12], [1], [1e-9]], 0, 0)
    assert_tight(so.SoftMargin(X, y, constraints=[scaled]), optimum, model)


def test_more_limits_than_one_step_takes():
    problem = so.SoftMargin(X, y, constraints=[ScoreConstraint(Z, -1, 1)])
    solution = so.solve(problem, so.Reference())
    assert_tight(problem, solution.objective, solution.model)


def test_a_hard_margin_with_many_support_vectors_and_a_hidden_equality():
    rows = np.random.default_rng(2).normal(size=(230, 300))
    sides = [LinearConstraint(rows[0] + 1, lower=1), LinearConstraint(rows[0] + 1, upper=1)]
    problem = so.HardMargin(rows, np.arange(230) % 2, constraints=sides)
    assert_tight(problem, *textbook(problem)[:2])


def test_a_kernel_with_repeated_rows_that_an_equality_holds_on_the_margin():
    rows, labels = np.vstack([X[:30], X[:3]]), np.append(y[:30], y[:3])
    held = [
        ScoreConstraint(X[:1], y[0], y[0]),
        ScoreConstraint(Z[:1], 0),
        ScoreConstraint(Z[:1], upper=0),
    ]
    problem = so.HardMargin(rows, labels, kernel=so.RBF(0.5), constraints=held)
    assert_tight(problem, *textbook(problem)[:2])


def test_a_repair_keeps_exact_zeros():
    problem = so.SoftMargin(
        X, y, penalty=L1(), constraints=[RISING, LinearConstraint(np.ones(8), 1, 1)]
    )
    checked = check(problem, so.Model.linear([0, 0, 0, 0, 0, 0.3, 0.3, 0.41]), None)
    assert checked.certificate.upper < np.inf
    assert not checked.model.w[:5].any()
    assert checked.model.w.sum() == pytest.approx(1, abs=1e-14)


def test_wide_sparse_data_stays_sparse():
    rng, count, width = np.random.default_rng(0), 5000, 100_000
    rows = sparse.random_array((count, width), density=1e-4, rng=rng, format="csr")
    fair = contrast(np.arange(count) < 2000)
    rising = sparse.eye_array(3000, width, k=1) - sparse.eye_array(3000, width)
    limits = [
        *(
            ScoreConstraint(rows, 0.01, weights=fair),
            ScoreConstraint(rows, upper=0.01, weights=fair),
        ),
        *(LinearConstraint(rising, 0), Bounds(0)),
    ]
    problem = so.SoftMargin(rows, np.arange(count) % 2, penalty=L1(), constraints=limits)
    model = so.Model.linear(np.where(np.arange(width) > 4000, rng.random(width), 0))
    tracemalloc.start()
    try:
        checked, peak = check(problem, model, None), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert checked.certificate.upper < np.inf
    assert not checked.model.w[:4000].any()
    assert peak < 200e6
