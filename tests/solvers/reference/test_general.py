"""The reference takes any mix of terms."""

import numpy as np
import pytest
from sklearn.datasets import load_breast_cancer

import svmopt as so
from svmopt import terms
from svmopt.solvers.reference import asking, general
from svmopt.support.processes import TimeUp
from tests import datasets
from tests.marks import SOLVERS
from tests.mixes import by_the_textbook, random_mix

X, y = datasets.blobs(rows=30)
MIX = so.SoftMargin(X, y, loss=terms.HuberHinge(0.5), constraints=[terms.Bounds(upper=0.1)])


class Steep(terms.Loss):
    def definition(self, cp, z):
        return 3 * cp.pos(1 - z)

    def pieces(self):
        return [terms.Piece(ceiling=3)]


@pytest.mark.parametrize("seed", range(100, 130))
def test_a_random_mix(seed):
    problem = random_mix(seed)
    solution = so.solve(problem, so.Reference())
    assert solution.status == "optimal"
    assert solution.objective == pytest.approx(by_the_textbook(problem)[0], rel=1e-6, abs=1e-7)


@pytest.mark.parametrize("plain", [False, True])
@pytest.mark.parametrize("solver", SOLVERS)
def test_each_solver_gives_the_same_prices(solver, plain):
    solution = so.solve(MIX, so.Reference(solver, plain=plain), tol=1e-7)
    assert solution.prices[0].min() < -0.1
    assert solution.prices[0] == pytest.approx(so.solve(MIX, tol=1e-10).prices[0], abs=1e-5)


def test_osqp_takes_no_logistic_loss():
    with pytest.raises(so.InvalidProblem, match="Use CLARABEL or ECOS"):
        so.solve(so.SoftMargin(X, y, loss=terms.Logistic()), so.Reference("OSQP"))


@pytest.mark.parametrize("kernel", [so.Linear(), so.RBF(0.5)], ids=str)
@pytest.mark.parametrize("loss", [terms.Pinball(0.5), terms.Hinge(at=2), Steep()], ids=str)
def test_a_loss_that_the_specialised_checker_takes(loss, kernel):
    problem = so.SoftMargin(X, y, loss=loss, kernel=kernel)
    last = so.solve_path(problem, [0.5, 1], so.Reference())[-1]
    assert last.status == "optimal"
    assert last.objective == pytest.approx(by_the_textbook(problem)[0], rel=1e-6)


@pytest.mark.parametrize("penalty", ["norm", terms.L1(), terms.Ball(1)], ids=str)
@pytest.mark.parametrize("loss", ["hinge", terms.Logistic()], ids=str)
def test_raw_data_gets_exact_zeros(loss, penalty):
    rows, benign = load_breast_cancer(return_X_y=True)
    limits = [terms.Bounds(upper=0), terms.LinearConstraint(np.ones(30), -0.5, -0.5)]
    problem = so.SoftMargin(
        rows[:200], benign[:200], loss=loss, penalty=penalty, constraints=limits
    )
    solution = so.solve(problem, so.Reference())
    assert solution.status == "optimal"
    assert (solution.model.w == 0).sum() >= 3


def test_constraints_in_conflict_are_proved_to_be():
    limits = [terms.Bounds(lower=1), terms.LinearConstraint(np.ones(3), upper=1)]
    with pytest.raises(so.Infeasible):
        so.solve(so.SoftMargin(X, y, constraints=limits), so.Reference())


@pytest.mark.parametrize(("module", "stage"), [(asking, "run_solver"), (general, "stoppable")])
def test_work_that_was_stopped_ends_the_solve_with_true_bounds(module, stage, monkeypatch):
    def killed(*arguments):
        raise TimeUp

    optimum = by_the_textbook(MIX)[0]
    monkeypatch.setattr(module, stage, killed)
    with pytest.warns(so.ConvergenceWarning, match="time_limit"):
        bounds = so.solve(MIX, so.Reference(), tol=1e-16, time_limit=100).certificate
    assert bounds.lower - 1e-7 <= optimum <= bounds.upper + 1e-7


def test_the_limit_on_iterations_and_a_start():
    with pytest.warns(so.ConvergenceWarning, match="iteration_limit"):
        rough = so.solve(MIX, so.Reference(), max_iter=3)
    assert rough.iterations == 3
    assert so.solve(MIX, so.Reference(), start=rough).status == "optimal"
    with pytest.raises(so.InvalidProblem, match="no start"):
        so.solve(MIX, so.Reference(plain=True), start=rough)
