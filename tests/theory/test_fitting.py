import numpy as np
import pytest
from scipy import sparse
from sklearn.linear_model import LogisticRegression

import svmopt as so
from svmopt import losses, theory
from svmopt.formulations import solvers
from svmopt.theory import fitting
from tests import datasets

X, y = datasets.blobs()


@pytest.mark.parametrize("fit_bias", [True, False])
def test_the_hinge_cost_is_the_soft_margin(fit_bias):
    fit = theory.fit_cost(X, y, "hinge", C=3, fit_bias=fit_bias)
    exact = so.prove(so.SoftMargin(X, y, C=3, fit_bias=fit_bias))
    assert not fit.cvxpy.constraints
    assert fit.objective == pytest.approx(float(exact.objective))
    assert fit.model.w == pytest.approx([float(entry) for entry in exact.w])


@pytest.mark.parametrize("fit_bias", [True, False])
def test_the_logistic_cost_is_scikit_learns(fit_bias):
    fit = theory.fit_cost(sparse.csr_array(X), y, "logistic", C=3, fit_bias=fit_bias)
    peer = LogisticRegression(C=3, fit_intercept=fit_bias, tol=1e-12).fit(X, y)
    assert fit.model.decision_function(X) == pytest.approx(peer.decision_function(X), abs=1e-5)
    assert fit.lower == pytest.approx(fit.objective, rel=1e-8)


def test_only_the_hinge_is_sparse():
    hinge, logistic = (theory.fit_cost(X, y, loss) for loss in ("hinge", "logistic"))
    for fit in hinge, logistic:
        assert X.T @ (fit.pulls * y) == pytest.approx(fit.model.w, abs=1e-5)
    assert np.count_nonzero(hinge.pulls) < len(y) / 2
    assert logistic.pulls.min() > 0


@pytest.mark.parametrize(("loss", "moves"), [("hinge", False), ("logistic", True)])
def test_a_row_well_on_its_own_side_moves_only_logistic_regression(loss, moves):
    before = theory.fit_cost(X, y, loss).model
    after = theory.fit_cost([*X, [2, 0, 0]], [*y, 1], loss).model
    assert (np.linalg.norm(after.w - before.w) > 1e-4) == moves


@pytest.mark.parametrize("loss", ["hinge", "logistic"])
def test_an_outliers_pull_stops_at_C(loss):
    fit = theory.fit_cost([*X, [-15, 0, 0]], [*y, 1], loss, C=2)
    assert fit.pulls[-1] == pytest.approx(2, rel=0.02)
    assert fit.pulls.max() <= 2


def test_the_logistic_direction_tends_to_the_widest_margin():
    rows, labels = [[1, 0], [0, -2], [3, 3]], [1, 0, 1]
    widest = so.Model.linear([1, 0.5])
    Cs = 10.0 ** np.arange(2, 9, 2)
    fits = [theory.fit_cost(rows, labels, "logistic", C=C, fit_bias=False) for C in Cs]
    angles = np.array([theory.angle(fit.model, widest) for fit in fits])
    assert (np.diff(angles) < 0).all()
    # w strays a bounded distance from the widest margin's ray, and runs off along it.
    strays = np.radians(angles) * [fit.model.norm for fit in fits]
    assert strays[-1] == pytest.approx(np.log(4) / 5**0.5, rel=0.1)
    assert fits[-1].model.norm > 3 * fits[0].model.norm


@pytest.mark.parametrize("kernel", [so.Linear(), so.RBF(0.5)])
def test_the_ball_with_the_soft_margins_norm_holds_the_same_minimiser(kernel):
    soft = so.solve(so.SoftMargin(X, y, kernel=kernel, fit_bias=False), tol=1e-10).model
    fit = theory.fit_in_ball(X, y, soft.norm, kernel=kernel)
    assert fit.model.decision_function(X) == pytest.approx(soft.decision_function(X), abs=1e-4)
    assert fit.objective == pytest.approx(losses.hinge(y * soft.decision_function(X)).mean())
    assert fit.lower == pytest.approx(fit.objective)
    assert "objective" in repr(fit)


@pytest.mark.parametrize(("radius", "least"), [(0.25, 0.75), (5, 0)])
def test_the_ball_by_hand(radius, least):
    fit = theory.fit_in_ball([[1], [-1]], ["b", "a"], radius)
    assert fit.objective == pytest.approx(least, abs=1e-8)
    assert fit.model.norm <= radius * (1 + 1e-15)


@pytest.mark.parametrize(
    "fit", [lambda: theory.fit_cost(X, y, "hinge"), lambda: theory.fit_in_ball(X, y, 1)]
)
def test_a_sloppy_answer_is_refused(fit, monkeypatch):
    for name, (limit, count, settings) in solvers._SETTINGS.items():
        monkeypatch.setitem(solvers._SETTINGS, name, (limit, count, dict.fromkeys(settings, 0.3)))
    with pytest.raises(so.SolverFailed, match="Scale X"):
        fit()


def test_the_logistic_lower_bound_exposes_a_poor_answer(monkeypatch):
    def spoil(problem, g):
        g.w.value = 1.01 * g.w.value

    monkeypatch.setattr(fitting, "_polish", spoil)
    with pytest.raises(so.SolverFailed, match="lower bound"):
        theory.fit_cost(X, y, "logistic")


def test_bad_input():
    with pytest.raises(so.InvalidProblem, match="'hinge' or 'logistic'"):
        theory.fit_cost(X, y, "slant")
    with pytest.raises(so.InvalidProblem, match="radius"):
        theory.fit_in_ball(X, y, 0)
