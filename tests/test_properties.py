"""What must hold on every problem, whichever method solves it."""

import math

import cvxpy as cp
import numpy as np
import pytest
from hypothesis import assume, given, reject, settings
from scipy import sparse

import svmopt as so
from svmopt.problems import form_of
from tests import oracle
from tests.mixes import by_the_textbook
from tests.strategies import KERNELS, KINDS, problems, solved
from tests.testing.long_run import mixes

pytestmark = pytest.mark.filterwarnings("ignore::svmopt.ConvergenceWarning")


def assert_the_methods_agree(problem):
    """Returns the tuned engine's and the reference's solutions, if there is an optimum."""
    solutions, refusals = [], 0
    for method, most in ((so.Tuned(), None), (so.Reference(), None), (so.Subgradient(), 50)):
        try:
            solution = so.solve(problem, method, max_iter=most)
        except so.NotSeparable as error:
            oracle.assert_witness(problem, error.witness)
            refusals += 1
            continue
        oracle.assert_true_bounds(solution)
        assert (solution.status == "optimal") == (solution.certificate.gap <= method.tol)
        solutions.append(solution)
    if refusals:
        assert refusals >= 2
        assert all(math.isinf(solution.certificate.upper) for solution in solutions)
        return []
    certificates = [solution.certificate for solution in solutions]
    assert max(c.lower for c in certificates) <= min(c.upper for c in certificates)
    return solutions[:2]


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("kind", KINDS)
def test_intervals_overlap_on_tame_data(kind, kernel):
    @given(problems([kind], [kernel]))
    def holds(problem):
        for solution, tol in zip(assert_the_methods_agree(problem), (1e-6, 1e-8), strict=False):
            assert solution.status == "optimal" or solution.certificate.rounding > tol / 2

    holds()


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("kind", KINDS)
def test_intervals_overlap_on_nasty_data(kind, kernel):
    @given(problems([kind], [kernel], nasty=True))
    def holds(problem):
        assert_the_methods_agree(problem)

    holds()


@pytest.mark.parametrize("kind", [so.SoftMargin, so.HardMargin])
def test_every_method_agrees_with_the_cvxpy_primal_on_any_mix(kind):
    @settings(max_examples=settings().max_examples // 2)
    @given(mixes(kind, kernel=["linear", "rbf", "polynomial"]).strategy())
    def holds(problem):
        try:
            optimum = by_the_textbook(problem)[0]
        except cp.SolverError:
            reject()
        assume(optimum < 1e4)  # a bare formulation gets no help with thin margins
        slack = 1e-6 * max(1, optimum)
        for method, most in ((so.Tuned(), None), (so.Reference(), None), (so.Subgradient(), 200)):
            solution = so.solve(problem, method, max_iter=most)
            certificate = solution.certificate
            assert certificate.lower - slack <= optimum <= certificate.upper + slack
            assert (solution.status == "optimal") == (certificate.gap <= method.tol)
            assert most or solution.objective <= optimum + 2 * slack

    holds()


@pytest.mark.parametrize("kind", KINDS)
def test_the_primal_and_the_dual_formulation_agree(kind):
    @given(solved(problems([kind])))
    def holds(solution):
        problem = solution.problem
        assume(abs(solution.objective) < 1e3)  # a bare formulation gets no help with thin margins
        optimum = pytest.approx(solution.objective, rel=1e-6, abs=1e-6)
        for form in ("primal", "dual"):
            answer = so.formulate(problem, form).solve()
            assert answer.objective == optimum
            assert so.certify(problem, answer.model, answer.dual).gap <= 1e-4

    holds()


@pytest.mark.parametrize("kind", KINDS)
def test_the_tuned_engine_leaves_alone_the_rows_outside_the_margin(kind):
    @given(solved(problems([kind])))
    def holds(reference):
        problem = reference.problem
        margins = problem.y * reference.model.decision_function(problem.X)
        needed = problem.targets - reference.objective if hasattr(problem, "teacher") else 1
        outside = (margins > needed + 0.01) | ~form_of(problem).counts
        assert not so.solve(problem).dual[outside].any()

    holds()


@given(solved(problems(kinds=KINDS[:2], kernels=KERNELS[:3])))
def test_storage_and_the_order_of_rows_and_labels_do_not_matter(solution):
    problem = solution.problem
    X = oracle.dense(problem.X) if sparse.issparse(problem.X) else sparse.coo_array(problem.X)
    options = {name: getattr(problem, name) for name in ("kernel", "fit_bias", "penalty")}
    if isinstance(problem, so.SoftMargin):
        options |= {"loss": problem.loss, "sample_weight": problem.costs[::-1]}
    backwards = np.eye(len(problem.y))[::-1]
    X = sparse.csr_array(backwards) @ X if sparse.issparse(X) else backwards @ X
    mirrored = so.solve(type(problem)(X, -problem.y[::-1], **options))
    assert mirrored.objective == pytest.approx(solution.objective, rel=1e-6)
