"""`check_formulation` passes models that are equivalent to ours, and only those."""

from functools import partial

import cvxpy as cp
import pytest
from sklearn.metrics.pairwise import rbf_kernel

import svmopt as so
from svmopt.testing import Counterexample, Problems, check_formulation
from tests.marks import needs_ecos

HARD = Problems(so.HardMargin, data=["separable", "inseparable"])


def unknowns(problem):
    w, b = cp.Variable(problem.X.shape[1]), cp.Variable()
    return w, b, cp.multiply(problem.y, problem.X @ w + b)


def mean_loss(problem, size=cp.sum_squares):
    w, b, margins = unknowns(problem)
    strength = 1 / (2 * problem.C * len(problem.y))
    return cp.Problem(cp.Minimize(cp.mean(cp.pos(1 - margins)) + strength * size(w))), w, b


def dual(problem, balanced=True):
    alpha, y = cp.Variable(len(problem.y), nonneg=True), problem.y
    objective = cp.sum(alpha) - cp.sum_squares(problem.X.T @ cp.multiply(alpha, y)) / 2
    return cp.Problem(cp.Maximize(objective), [alpha <= problem.C] + [y @ alpha == 0] * balanced)


def hard(problem, level=1):
    w, b, margins = unknowns(problem)
    return cp.Problem(cp.Minimize(cp.norm(w)), [margins >= level]), w, b


def widest(problem):
    (w, b, margins), margin = unknowns(problem), cp.Variable()
    program = cp.Problem(cp.Maximize(margin), [margins >= margin, cp.norm(w) <= 1])
    return program, w / margin, b / margin


def kernel_primal(problem):
    K = rbf_kernel(problem.X, gamma=problem.kernel.gamma)
    coef, b = cp.Variable(len(K)), cp.Variable()
    hinge = cp.sum(cp.pos(1 - cp.multiply(problem.y, K @ coef + b)))
    penalty = cp.quad_form(coef, cp.psd_wrap(K)) / 2
    return cp.Problem(cp.Minimize(penalty + problem.C * hinge)), coef, b


def slack_of_any_sign(problem):
    (w, b, margins), slack = unknowns(problem), cp.Variable(len(problem.y))
    objective = cp.sum_squares(w) / 2 + problem.C * cp.sum(slack)
    return cp.Problem(cp.Minimize(objective), [margins >= 1 - slack]), w, b


def nonnegative_weights(problem):
    ours = so.formulate(problem)
    return ours.subject_to(ours.variables["w"] >= 0)


@pytest.mark.parametrize(
    ("formulation", "problems", "judged"),
    [
        (mean_loss, None, "optimality"),
        (dual, None, "optimal_value"),
        (hard, HARD, "optimality"),
        (widest, Problems(so.HardMargin), "feasibility"),
        (kernel_primal, Problems(kernel="rbf"), "optimality"),
        (so.formulate, Problems("all", kernel="all", radius=True), "optimal_value"),
        (partial(so.formulate, form="dual"), Problems("all", penalty="all"), "optimality"),
    ],
)
def test_an_equivalent_model_passes(formulation, problems, judged):
    tally = check_formulation(formulation, problems=problems, max_examples=12)
    assert sum(times for (name, _), times in tally.judged.items() if name == judged) >= 6


@pytest.mark.parametrize(
    ("formulation", "problems", "message"),
    [
        (partial(mean_loss, size=cp.norm), None, "^optimality fails"),
        (lambda problem: mean_loss(problem)[0], None, "^optimal_value fails"),
        (partial(dual, balanced=False), None, "^optimal_value fails"),
        (partial(hard, level=0), HARD, "^feasibility fails"),
        (nonnegative_weights, None, "^optimality fails"),
        (slack_of_any_sign, None, "(?s)^valid_answer fails.*unbounded|^optimality fails"),
        (partial(mean_loss, size=lambda w: -cp.norm(w)), None, "is convex"),
        (lambda problem: None, None, "A formulation returns"),
        (lambda problem: (mean_loss(problem)[0], cp.Variable(), 0), None, "has no value"),
    ],
)
def test_a_different_model_is_caught(formulation, problems, message):
    with pytest.raises(Counterexample, match=message) as caught:
        check_formulation(formulation, problems=problems, max_examples=12)
    assert len(caught.value.problem.y) <= 6
    assert "testing.check_formulation(" in caught.value.test


def test_ill_scaled_data_is_refused():
    with pytest.raises(so.InvalidProblem, match="would test CVXPY's solvers"):
        check_formulation(mean_loss, problems=Problems(data="all"))


@pytest.mark.parametrize("scale", [1e-13, 1e-9, 1e12])
def test_the_scale_of_the_objective_neither_raises_an_alarm_nor_hides_a_fault(scale):
    def scaled(size, problem):
        program, w, b = mean_loss(problem, size)
        return cp.Problem(scale * program.objective), w, b

    problems = [so.SoftMargin([[0], [1]], [-1, 1]), so.SoftMargin([[0], [1], [3]], [-1, 1, 1], C=3)]
    tally = check_formulation(partial(scaled, cp.sum_squares), problems=problems)
    assert tally.judged["optimality", "given"] == 2
    with pytest.raises(Counterexample, match=r"^optimality fails"):
        check_formulation(partial(scaled, cp.norm), problems=problems)


def test_two_tiny_values_do_not_agree_just_for_being_tiny():
    def tiny(problem):
        w, b, margins = unknowns(problem)
        loss = cp.sum(cp.pos(1e-8 * problem.C * (1 - margins)))
        return cp.Problem(cp.Minimize(cp.sum_squares(1e-4 * w) / 2 + loss)), w, b

    problems = [so.SoftMargin([[1], [0]], [1, -1]), so.SoftMargin([[0], [1], [3]], [-1, 1, 1])]
    assert not check_formulation(tiny, problems=problems).failed


@needs_ecos
def test_a_model_that_ecos_cannot_take_is_refused_with_the_reason():
    def semidefinite(problem):
        program, w, b = mean_loss(problem)
        return cp.Problem(program.objective, [cp.Variable((3, 3), symmetric=True) >> 0]), w, b

    with pytest.raises(so.InvalidProblem, match=r"gave up on every one.*ECOS cannot solve"):
        check_formulation(semidefinite, max_examples=2)
