"""The reference: solvers by name, the fallback, and the working set."""

import numpy as np
import pytest

import svmopt as so
from svmopt.formulations.solvers import Outcome, run_solver
from svmopt.solvers.reference import asking, attempts
from tests import datasets, oracle
from tests.marks import needs_ecos

KERNELS = [so.Linear(), so.RBF(0.5)]
NAMED = [(name, "CLARABEL") for name in datasets.VARIANTS]
NAMED += [pytest.param(name, "ECOS", marks=needs_ecos) for name in datasets.VARIANTS]
NAMED += [(name, "OSQP") for name in datasets.QUADRATIC]


def small(name, kernel):
    return datasets.variant(name, *datasets.blobs(30, apart=7 if "hard" in name else 2), kernel)


@pytest.fixture
def calls(monkeypatch):
    """The solver, and the length of the longest constraint, of each program that CVXPY gets."""
    seen = []

    def recording(program, solver, *limits):
        seen.append((solver, max(constraint.size for constraint in program.constraints)))
        return run_solver(program, solver, *limits)

    monkeypatch.setattr(asking, "run_solver", recording)
    return seen


@pytest.mark.parametrize("kernel", KERNELS, ids=str)
@pytest.mark.parametrize(("name", "solver"), NAMED)
def test_each_solver_works_by_name(name, solver, kernel, calls):
    solution = so.solve(small(name, kernel), so.Reference(solver.lower()))
    assert solution.status == "optimal"
    assert {used for used, _ in calls} == {solver}


@pytest.mark.parametrize("plain", [False, True])
@pytest.mark.parametrize("name", sorted(set(datasets.VARIANTS) - set(datasets.QUADRATIC)))
def test_osqp_is_refused_on_a_cone(name, plain):
    with pytest.raises(so.InvalidProblem, match="Use CLARABEL or ECOS"):
        so.solve(small(name, so.Linear()), so.Reference("OSQP", plain=plain))


@pytest.mark.parametrize("kernel", KERNELS, ids=str)
@pytest.mark.parametrize("name", datasets.VARIANTS)
def test_plain_gives_the_formulations_own_answer(name, kernel):
    problem = small(name, kernel)
    solution = so.solve(problem, so.Reference(plain=True), tol=1e-6)
    bare = so.formulate(problem).solve().model.decision_function(problem.X)
    assert solution.status == "optimal"
    assert solution.model.decision_function(problem.X) == pytest.approx(bare, rel=1e-6)


@needs_ecos
def test_a_solver_that_claims_a_wrong_answer_is_not_believed(monkeypatch):
    used = []

    def clarabel_lies(program, solver, *limits):
        used.append(solver)
        outcome = run_solver(program, solver, *limits)
        if solver == "CLARABEL":
            for variable in program.variables():
                variable.value = 1.1 * variable.value
        return outcome

    monkeypatch.setattr(asking, "run_solver", clarabel_lies)
    problem = small("hinge", so.Linear())
    assert so.solve(problem, so.Reference(plain=True)).status == "optimal"
    assert used == ["CLARABEL", "ECOS"]
    with pytest.warns(so.ConvergenceWarning):
        solution = so.solve(problem, so.Reference("CLARABEL", plain=True))
    assert solution.status == "stalled"
    oracle.assert_true_bounds(solution)


@pytest.mark.parametrize("plain", [False, True])
@needs_ecos
def test_a_solver_that_fails_is_replaced_or_named(plain, monkeypatch):
    def only_osqp_works(program, solver, *limits):
        return run_solver(program, solver, *limits) if solver == "OSQP" else Outcome("infeasible")

    monkeypatch.setattr(asking, "run_solver", only_osqp_works)
    problem = small("hinge", so.Linear())
    assert so.solve(problem, so.Reference(plain=plain), tol=1e-6).status == "optimal"
    with pytest.raises(so.SolverFailed, match="ECOS says infeasible"):
        so.solve(problem, so.Reference("ECOS", plain=plain))


@pytest.mark.parametrize(("kernel", "rows"), [(so.Linear(), 2500), (so.RBF(0.5), 700)], ids=str)
@pytest.mark.parametrize("name", datasets.VARIANTS)
def test_cvxpy_gets_only_the_rows_in_doubt(name, kernel, rows, calls):
    X, y = datasets.blobs(rows, features=2, apart=9 if "hard" in name else 4)
    assert so.solve(datasets.variant(name, X, y, kernel), so.Reference()).status == "optimal"
    assert max(size for _, size in calls) < rows / 2


@pytest.mark.parametrize("name", ["hinge", "hinge-unbiased", "squared-hinge", "soft-norm", "D.1"])
def test_rows_that_a_poor_guess_misjudged_are_added(name, calls, monkeypatch):
    problem = datasets.variant(name, *datasets.blobs(2500, apart=3), so.Linear())
    monkeypatch.setattr("svmopt.solvers.driver.GUESS_TOL", 0.3)
    assert so.solve(problem, so.Reference()).status == "optimal"
    assert {solver for solver, _ in calls} == {"CLARABEL"}


@pytest.mark.parametrize("name", ["hard", "hinge", "squared-hinge", "C.1"])
def test_many_sparse_features(name):
    problem = datasets.variant(name, *datasets.documents(rows=80), so.Linear())
    assert so.solve(problem, so.Reference()).status == "optimal"


@pytest.mark.parametrize("gamma", [0.1, 30])
def test_other_solvers_are_not_tried_where_rounding_is_to_blame(gamma, calls):
    problem = so.HardMargin(np.linspace(0, 1, 30)[:, None], np.arange(30) % 2, kernel=so.RBF(gamma))
    with pytest.warns(so.ConvergenceWarning, match="stalled"):
        assert so.solve(problem, so.Reference()).certificate.lower > 1e8
    assert {solver for solver, _ in calls} == {"CLARABEL"}


def test_too_many_doubtful_rows_are_refused_before_cvxpy_starts(calls, monkeypatch):
    monkeypatch.setattr(attempts, "MOST_DOUBTFUL_KERNEL", 400)
    X, y = np.arange(500)[:, None], np.arange(500) % 2
    with pytest.raises(so.SolverFailed, match=r"500 rows are in doubt.*at most 400.*tuned engine"):
        so.solve(so.SoftMargin(X, y, C=10, kernel=so.RBF(5)), so.Reference())
    assert not calls
