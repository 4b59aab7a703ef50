"""`solve` certifies a primal whose added constraints are affine, and names anything else."""

from dataclasses import replace

import cvxpy as cp
import numpy as np
import pytest
from scipy import sparse
from sklearn.metrics.pairwise import rbf_kernel

import svmopt as so
from svmopt import terms
from tests import datasets

X, y = datasets.blobs(rows=30)
A, K = np.array([[1, -2, 0.5], [0, 1, 1]]), rbf_kernel(X, gamma=0.5)
CONTRAST = np.where(y > 0, 1 / (y > 0).sum(), -1 / (y < 0).sum())


def extended(addition, problem=None):
    f = so.formulate(problem or so.SoftMargin(X, y))
    return f.subject_to(addition(*list(f.variables.values())[:2], f))


def require_the_same_optimum(f):
    solution, unverified = so.solve(f, so.Reference()), f.solve()
    assert (solution.status, unverified.status) == ("optimal", "unverified")
    assert solution.objective == pytest.approx(unverified.objective, rel=1e-7)
    assert solution.objective > 1.001 * so.formulate(f.problem).solve().objective  # it binds
    return solution


@pytest.mark.parametrize(
    ("addition", "kind"),
    [
        (lambda w, b, f: w <= 0.1, terms.Bounds),
        (lambda w, b, f: w >= np.array([-np.inf, 2, 0]), terms.Bounds),
        (lambda w, b, f: w[[2, 0]] == [1, 2], terms.Bounds),
        (lambda w, b, f: cp.NonNeg(w[1:] - 2), terms.Bounds),
        (lambda w, b, f: cp.Parameter(value=3) <= w[0], terms.Bounds),
        (lambda w, b, f: w[[0, 0]] >= [2, 3], terms.LinearConstraint),
        (lambda w, b, f: -w[0] / 2 >= 1, terms.LinearConstraint),
        (lambda w, b, f: w[0] + 3 <= w[1], terms.LinearConstraint),
        (lambda w, b, f: cp.sum(w) == -1, terms.LinearConstraint),
        (lambda w, b, f: sparse.csr_array(A) @ w >= 3, terms.LinearConstraint),
        (lambda w, b, f: cp.Parameter((2, 3), value=A) @ w == [1, 2], terms.LinearConstraint),
        (lambda w, b, f: cp.vstack([w, 2 * w]) >= 2 * A, terms.LinearConstraint),
        (lambda w, b, f: cp.diff(w) >= 1, terms.LinearConstraint),
        (lambda w, b, f: b == 5, terms.ScoreConstraint),
        (lambda w, b, f: A @ w + b >= 5, terms.ScoreConstraint),
        (lambda w, b, f: w[0] + 7 <= 0.1 * b, terms.ScoreConstraint),
        (lambda w, b, f: cp.hstack([w[0], b]) >= 4, terms.ScoreConstraint),
        (lambda w, b, f: cp.mean(f.scores) >= 2, terms.ScoreConstraint),
    ],
)
def test_each_spelling_is_certified(addition, kind):
    solution = require_the_same_optimum(extended(addition))
    assert [type(term) for term in solution.problem.constraints] == [kind]


@pytest.mark.parametrize(
    "addition",
    [
        lambda coef, b, f: f.scores[:3] >= 2,
        lambda coef, b, f: CONTRAST @ f.scores <= 0.5,
        lambda coef, b, f: K[4] @ coef + b == 3,
        lambda coef, b, f: (coef @ K[:, 3:9]) + b <= -2,
        lambda coef, b, f: CONTRAST @ (K @ coef + b) <= 0.5,
    ],
)
@pytest.mark.parametrize(("rows", "kernel"), [(X, so.RBF(0.5)), (K, so.Precomputed())])
def test_a_kernels_scores_can_be_constrained(addition, rows, kernel):
    require_the_same_optimum(extended(addition, so.SoftMargin(rows, y, kernel=kernel)))


@pytest.mark.parametrize(
    "addition",
    [
        lambda w, b, limit: w[0] - w[1] >= limit,
        lambda w, b, limit: 3 * b - w[1] <= -limit,
        lambda w, b, limit: cp.sum(w) == -limit,
    ],
)
def test_an_addition_has_its_price_after_the_problems_own(addition):
    f = so.formulate(so.SoftMargin(X, y, loss=terms.Logistic(), constraints=[terms.Bounds(-9)]))
    less, at, more = (
        so.solve(f.subject_to(addition(f.variables["w"], f.variables["b"], limit)), tol=1e-10)
        for limit in (4.999, 5, 5.001)
    )
    (term,), raised = more.problem.constraints[1:], at.problem.constraints[1]
    side = "upper" if np.isinf(term.lower).all() else "lower"
    change = 2 * (getattr(term, side) - getattr(raised, side))
    assert at.prices[1] == pytest.approx((more.objective - less.objective) / change, rel=1e-4)


def test_a_formulation_with_no_addition_is_its_problem():
    problem = datasets.variant("C.1", X, y, so.Linear())
    assert so.solve(so.formulate(problem)).problem is problem
    with pytest.raises(so.InvalidProblem, match="u ≥ 0: a NormConstrained takes no constraints"):
        so.solve(extended(lambda w, s, f: w >= 0, problem))


def test_additions_in_conflict_are_infeasible():
    with pytest.raises(so.Infeasible):
        so.solve(extended(lambda w, b, f: [w >= 1, cp.sum(w) <= 1]))


@pytest.mark.parametrize(
    ("addition", "kernel", "message"),
    [
        (lambda w, b, f: cp.norm(w) <= 1, so.Linear(), "extra_1, ‖w‖ ≤ 1: it is not affine"),
        (lambda w, b, f: cp.SOC(b, w), so.Linear(), "‖w‖ ≤ b: it is not affine"),
        (lambda w, b, f: f.variables["slack"] <= 1, so.Linear(), "s ≤ 1: the variable 'slack'"),
        (lambda w, b, f: b <= cp.Variable(name="t"), so.Linear(), "b ≤ t: the variable 't'"),
        (lambda w, b, f: b <= cp.Parameter(name="p"), so.Linear(), "'p' has no value"),
        (lambda w, b, f: b <= -np.inf, so.Linear(), "b ≤ −∞: upper must hold numbers"),
        (lambda w, b, f: cp.Constant(0) <= 1, so.Linear(), "does not depend on w or b"),
        (lambda coef, b, f: coef >= 0, so.RBF(0.5), "a ≥ 0: coef is not multiplied"),
        (lambda coef, b, f: K @ coef + b >= 0, so.RBF(0.5001), "coef is not multiplied"),
        (lambda coef, b, f: K @ coef >= 0, so.RBF(0.5), "b does not enter it"),
        (lambda coef, b, f: b == 0, so.RBF(0.5), "b = 0: b does not enter it"),
    ],
)
def test_any_other_addition_is_named(addition, kernel, message):
    with pytest.raises(so.InvalidProblem, match=message):
        so.solve(extended(addition, so.SoftMargin(X, y, kernel=kernel)))


def test_a_changed_formulation_prints_what_it_holds_and_is_refused():
    f = so.formulate(so.SoftMargin(X, y))
    w, slack = f.variables["w"], f.variables["slack"]
    changed = replace(f, objective=cp.Maximize(-cp.norm1(w) - cp.sum(slack)))
    assert "maximise    −‖w‖_1 − Σ s\n" in changed.statement.text
    with pytest.raises(so.InvalidProblem, match="the objective −‖w‖_1 − Σ s"):
        so.solve(changed)
    changed = replace(f, constraints={**f.constraints, "nonnegative": slack >= 1})
    assert "s ≥ 1 " in changed.statement.text
    assert "sᵢ ≥ 0" not in changed.statement.text
    for other, message in [
        (changed, "'nonnegative' was changed or removed"),
        (replace(f, constraints={}), "'margin' was changed or removed"),
        (replace(f, problem=so.SoftMargin(X, y, C=2)), "not what formulate wrote"),
        (so.formulate(f.problem, "dual"), "a dual"),
    ]:
        with pytest.raises(so.InvalidProblem, match=message):
            so.solve(other)
