"""The quick methods for large linear problems, each with no other method to fall back on."""

from itertools import islice

import numpy as np
import pytest
from scipy import sparse

import svmopt as so
from svmopt import terms
from svmopt.certificate import check
from svmopt.problems import form_of
from svmopt.solvers.tuned.general import engine
from svmopt.solvers.tuned.general.linear import newton, quadratic
from svmopt.solvers.tuned.general.linear.descent import dual_descent
from svmopt.solvers.tuned.general.linear.pieces import Pieces
from tests.mixes import by_the_textbook, random_mix

TOL = 1e-6


def suits(problem):
    form = form_of(problem)
    separable = form.kernel.is_linear and form.penalty.l1_share is not None
    return separable and form.is_general and not form.is_constraint.any()


def suits_descent(problem):
    return form_of(problem).penalty.l1_share < 1 and not form_of(problem).logistic.any()


MIXES = {seed: problem for seed in range(150) if suits(problem := random_mix(seed))}


@np.errstate(all="ignore")  # as under the driver
def assert_solves(method, problem):
    pieces, optimum = Pieces(problem, TOL), by_the_textbook(problem)[0]
    for _, iterate in islice(method(pieces, pieces.first_guess(None)), 2000):
        assert iterate.lower <= optimum * (1 + TOL) + 1e-8
        assert iterate.upper >= optimum * (1 - TOL) - 1e-8
        if pieces.form.gap(iterate.lower, iterate.upper) <= TOL / 2:
            break
    assert check(problem, iterate.model(), iterate.multipliers(), TOL).is_optimal(TOL)


@pytest.mark.parametrize("seed", MIXES)
def test_newton_steps_solve_any_mix(seed):
    assert_solves(newton.proximal_newton, MIXES[seed])


@pytest.mark.parametrize("seed", [seed for seed in MIXES if suits_descent(MIXES[seed])])
def test_descent_solves_any_mix_with_a_square(seed):
    assert_solves(dual_descent, MIXES[seed])


def large(rows, features, density=None):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, features))
    if density:
        X = sparse.csr_array(X * (rng.random(X.shape) < density))
    y = np.sign(X @ (rng.normal(size=features) * (rng.random(features) < 0.5)) + 0.3)
    return X, np.where(rng.random(rows) < 0.1, -y, y), rng.integers(0, 4, rows) / 4


@pytest.fixture
def no_fallback(monkeypatch):
    monkeypatch.setattr(engine, "LARGEST_SYSTEM", 0)


@pytest.mark.usefixtures("no_fallback")
@pytest.mark.parametrize("shape", [(1500, 40), (1500, 60, 0.2), (300, 1300, 0.03)], ids=str)
@pytest.mark.parametrize(
    ("loss", "penalty"),
    [
        (terms.Pinball(0.5), "squared"),
        (terms.Logistic(), "squared"),
        (terms.Logistic(), terms.L1()),
        (terms.HuberHinge(0.5), terms.ElasticNet(0.5)),
        ("hinge", terms.L1()),
    ],
    ids=str,
)
def test_weights_a_bias_and_a_warm_start(shape, loss, penalty):
    X, y, weights = large(*shape)
    options = {"loss": loss, "penalty": penalty, "sample_weight": weights}
    first = so.solve(so.SoftMargin(X, y, C=0.3, **options))
    problem = so.SoftMargin(X, y, C=0.33, **options)
    warm, cold = so.solve(problem, start=first), so.solve(problem)
    assert first.status == warm.status == cold.status == "optimal"
    assert warm.objective == pytest.approx(cold.objective, rel=2 * TOL)


@pytest.mark.usefixtures("no_fallback")
@pytest.mark.parametrize("loss", ["hinge", "squared_hinge", terms.Logistic()], ids=str)
def test_zeros_are_exact(loss):
    X, y, _ = large(1500, 60, 0.2)
    solution = so.solve(so.SoftMargin(X, y, C=0.05, loss=loss, penalty=terms.L1()))
    zeros = list(solution.certificate.zeros)
    assert len(zeros) > 10
    assert not solution.model.w[zeros].any()


@pytest.mark.usefixtures("no_fallback")
@pytest.mark.parametrize("shape", [(1500, 40), (300, 1300, 0.03)], ids=str)
def test_limits_are_met_with_no_repair(shape):
    X, y, _ = large(*shape)
    fair = terms.ScoreConstraint(X, -0.1, 0.1, weights=(y - y.mean()) / len(y))
    solution = so.solve(so.SoftMargin(X, y, constraints=[fair, terms.Bounds(lower=0)]))
    assert (solution.status, solution.certificate.repairs) == ("optimal", ())
    assert solution.prices[0][0] < 0


def test_limits_that_cannot_hold_are_left_to_the_next_method():
    X, y, _ = large(1500, 40)
    constraints = [terms.Bounds(lower=0), terms.LinearConstraint(np.ones(40), upper=-1)]
    with pytest.raises(so.Infeasible):
        so.solve(so.SoftMargin(X, y, constraints=constraints))


@pytest.mark.parametrize("shape", [(50, 9), (50, 9, 0.6), (50, 500, 0.1)], ids=str)
def test_curvature_follows_its_weights(shape):
    X, _, weights = large(*shape)
    curvature, A = quadratic.Curvature(X), sparse.csr_array(X).toarray()
    for chosen in ([0, 2, 3, 7], [2, 7], [1, 2, 8]):
        weights = np.append(weights[4::-1], weights[5:])
        square = A[:, chosen].T @ (weights[:, None] * A[:, chosen])
        assert curvature.on(np.array(chosen), weights) == pytest.approx(square)
