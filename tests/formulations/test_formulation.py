"""`formulate` hands out a CVXPY model that a user can read and extend."""

import cvxpy as cp
import numpy as np
import pytest

import svmopt as so
from tests import datasets
from tests.marks import SOLVERS

X, y = datasets.blobs(rows=30)


@pytest.mark.parametrize(
    ("name", "kernel", "primal", "dual"),
    [
        ("hard", so.Linear(), ["w", "b"], "alpha"),
        ("hinge", so.RBF(1), ["coef", "b", "slack"], "alpha"),
        ("hinge-unbiased", so.Linear(), ["w", "slack"], "alpha"),
        ("C.1", so.RBF(1), ["coef", "slack"], "p"),
        ("D.1", so.Linear(), ["w", "b", "slack"], "p"),
    ],
)
def test_the_parts_have_names(name, kernel, primal, dual):
    problem = datasets.variant(name, X, y, kernel)
    formulation = so.formulate(problem)
    assert list(formulation.variables) == primal
    assert formulation.cvxpy.constraints == list(formulation.constraints.values())
    assert "margin" in repr(formulation)
    assert list(so.formulate(problem, "dual").variables) == [dual]


def test_an_added_constraint_binds_and_leaves_the_original_alone():
    free = so.formulate(so.SoftMargin([[-1, 1], [1, -1]], [0, 1], C=10))
    answer = free.subject_to(free.variables["w"] >= 0).solve()
    assert answer.status == "unverified"
    assert answer.model.w == pytest.approx([1, 0], abs=1e-8)
    assert answer.objective == pytest.approx(1 / 2)
    assert answer.max_violation < 1e-9
    assert answer.model.classes == (0, 1)
    assert "max_violation" in repr(answer)
    assert free.solve().model.w == pytest.approx([1 / 2, -1 / 2])


def test_added_constraints_are_numbered():
    f = so.formulate(so.SoftMargin(X, y))
    w, b = f.variables["w"], f.variables["b"]
    extended = f.subject_to(b == 0, [w <= 1]).subject_to(w >= -1)
    assert list(extended.constraints)[-3:] == ["extra_1", "extra_2", "extra_3"]


@pytest.mark.parametrize("solver", SOLVERS)
def test_fixing_b_at_zero_gives_the_problem_without_a_bias(solver):
    f = so.formulate(so.SoftMargin(X, y, kernel=so.RBF(1)))
    answer = f.subject_to(f.variables["b"] == 0).solve(solver)
    unbiased = so.solve(so.SoftMargin(X, y, kernel=so.RBF(1), fit_bias=False))
    assert answer.solver == solver
    assert answer.objective == pytest.approx(unbiased.objective)


def test_a_kernel_model_can_be_confined_to_some_rows():
    problem = so.SoftMargin(X, y, kernel=so.RBF(1))
    f = so.formulate(problem)
    answer = f.subject_to(f.variables["coef"][5:] == 0).solve()
    kept = so.Model(problem.kernel, X[:5], answer.model.coef[:5], answer.model.bias)
    assert so.certify(problem, kept).upper == pytest.approx(answer.objective)


def test_a_lower_ceiling_in_the_dual_is_a_lower_C():
    f = so.formulate(so.SoftMargin(X, y), "dual")
    answer = f.subject_to(f.variables["alpha"] <= 0.1).solve()
    assert so.certify(so.SoftMargin(X, y, C=0.1), answer.model, answer.dual).gap < 1e-8


@pytest.mark.parametrize("cone", [lambda w: cp.norm(w) <= 0.1, lambda w: cp.SOC(0.1, w)])
def test_an_added_cone_rules_out_osqp(cone):
    f = so.formulate(so.SoftMargin(X, y))
    extended = f.subject_to(cone(f.variables["w"]))
    assert extended.solve().model.norm == pytest.approx(0.1)
    with pytest.raises(so.InvalidProblem, match="Use CLARABEL or ECOS"):
        extended.solve("OSQP")


def test_constraints_that_cannot_be_met_are_reported():
    f = so.formulate(so.SoftMargin(X, y))
    with pytest.raises(so.SolverFailed, match="CLARABEL says infeasible"):
        f.subject_to(f.variables["slack"] <= -1).solve()


@pytest.mark.parametrize(
    ("constraint", "message"),
    [
        (lambda w: True, "CVXPY constraints"),
        (lambda w: cp.norm(w) >= 1, "convex"),
        (lambda w: w <= cp.Variable(3, boolean=True), "integer"),
    ],
)
def test_an_unusable_constraint_is_refused(constraint, message):
    f = so.formulate(so.SoftMargin(X, y))
    with pytest.raises(so.InvalidProblem, match=message):
        f.subject_to(constraint(f.variables["w"]))


def test_an_unknown_form_and_a_huge_gram_matrix_are_refused(monkeypatch):
    monkeypatch.delattr("svmopt.formulations.unknowns.Gram")  # refused before it is built
    with pytest.raises(so.InvalidProblem, match="'primal' or 'dual'"):
        so.formulate(so.SoftMargin(X, y), "both")
    rows = np.arange(10_001)
    with pytest.raises(so.InvalidProblem, match="at most 10,000 rows"):
        so.formulate(so.SoftMargin(rows[:, None], rows % 2, kernel=so.RBF(1)))
