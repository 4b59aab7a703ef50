"""The kit on problems with terms. The wrong solvers among them are in the zoo."""

from functools import cache

import cvxpy as cp
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import svmopt as so
from svmopt import terms
from svmopt.problems import form_of
from svmopt.testing import Answer, Counterexample, Problems, check_formulation, check_solver
from svmopt.testing.checks import SOLVER_PROPERTIES
from svmopt.testing.claims import examples
from svmopt.testing.ground_truth import truth_of
from svmopt.testing.invariances import SENTENCES
from svmopt.testing.reproducers import problem_source
from svmopt.testing.trial import Inapplicable
from tests.mixes import by_the_textbook
from tests.testing import zoo
from tests.testing.long_run import mixes
from tests.testing.test_losses import Stated, Steep, hinge

X, Y = [[-1], [1]], [-1, 1]
CAPPED = so.SoftMargin(X, Y, constraints=[terms.Bounds(upper=0.5)])
CONFLICT = so.SoftMargin(X, Y, constraints=[terms.Bounds(1), terms.LinearConstraint([1], upper=0)])


@cache
def drawn():
    claims = mixes(so.SoftMargin), mixes(so.SoftMargin, kernel="linear"), mixes(so.HardMargin)
    return [problem for claim in claims for _, problem in examples(claim, 10, 0)]


def test_every_kind_of_term_is_drawn_and_the_constraints_can_hold_and_often_bind():
    claim = Problems(loss="any", penalty="any")
    plain = [problem for _, problem in examples(claim, 100, 0)]
    assert len({type(terms.as_term(p.loss)) for p in plain}) == 6
    assert len({type(terms.as_term(p.penalty)) for p in plain}) == 5
    assert len({type(each) for p in drawn() for each in p.constraints}) == 3
    assert all(truth_of(p).separable for p in drawn())
    binding = [p for p in drawn() if any(abs(x).max() > 1e-3 for x in truth_of(p).solution.prices)]
    assert len(binding) >= len(drawn()) / 2


def test_each_twin_has_the_optimum_that_its_invariance_says():
    compared = set()
    for problem in drawn()[::2]:
        for change in SENTENCES:
            try:
                twin = change(problem)
            except (Inapplicable, so.InvalidProblem):
                continue
            before, after = truth_of(problem), truth_of(twin.problem)
            assert twin.least * before.lower - 1e-6 <= after.upper
            assert after.lower <= twin.most * before.upper + 1e-6
            compared.add(change)
    assert compared == set(SENTENCES)


def test_the_printed_source_is_the_same_problem():
    for problem in drawn():
        names = {"so": so, "sparse": sparse}
        exec("\n".join(problem_source(problem)), names)
        copy = names["problem"]
        assert (repr(copy), copy.constraints) == (repr(problem), problem.constraints)


def test_our_solver_passes_every_property():
    claim = Problems(loss="any", penalty="any", weights=True, sparse=True)
    easy = [so.SoftMargin(X, Y, loss=terms.Logistic())]
    tallies = [check_solver(so.solve, problems=some, max_examples=10) for some in (claim, easy)]
    names = {name for tally in tallies for name, _ in tally.judged}
    assert {each.name for each in SOLVER_PROPERTIES} <= names


def plain_cvxpy(problem):
    try:
        optimum, model, _ = by_the_textbook(problem)
    except cp.SolverError as error:
        raise so.SolverFailed(str(error)) from None
    return Answer(model, objective=float(optimum))


ONE_ANSWER = ["feasibility", "optimality", "honest_status", "stationarity", "complementarity"]


def test_a_plain_cvxpy_solver_passes():
    problems = [p for p in drawn() if not p.kernel.is_precomputed]
    tally = check_solver(plain_cvxpy, problems=problems, properties=ONE_ANSWER, tol=1e-5)
    assert tally.judged["optimality", "given"] >= 0.9 * len(problems)


@pytest.mark.parametrize("form", ["primal", "dual"])
def test_our_formulations_pass(form):
    def formulation(problem):
        built = so.formulate(problem, form)
        return built if form == "primal" else built.cvxpy

    tally = check_formulation(formulation, problems=drawn())
    assert tally.judged["optimal_value", "given"] >= 20


def test_a_formulation_that_ignores_its_constraints_is_caught():
    def free(problem):
        return so.formulate(so.SoftMargin(problem.X, problem.y, C=problem.C))

    with pytest.raises(Counterexample, match=r"^feasibility fails") as caught:
        check_formulation(free, problems=Problems(constraints="bounds"), max_examples=5)
    assert caught.value.problem.X.size <= 3
    assert "so.terms.Bounds(" in caught.value.test


def test_a_kernel_formulation_may_have_coefficients_for_the_scored_rows():
    def on_all_points(problem):
        (limit,), n = problem.constraints, len(problem.y)
        points = np.vstack([problem.X, limit.rows])
        K = np.exp(-((points - points.T) ** 2))
        coef, b = cp.Variable(len(K)), cp.Variable()
        loss = cp.sum(cp.pos(1 - cp.multiply(problem.y, K[:n] @ coef + b)))
        objective = cp.Minimize(cp.quad_form(coef, K) / 2 + loss)
        return cp.Problem(objective, [K[n:] @ coef + b >= limit.lower]), coef, b

    problem = so.SoftMargin(X, Y, kernel=so.RBF(1), constraints=[terms.ScoreConstraint([[-2]], 1)])
    assert check_formulation(on_all_points, problems=[problem]).judged["optimality", "given"] == 1


def test_the_line_between_feasible_and_not_is_tol():
    options = {"problems": [CAPPED], "properties": ONE_ANSWER[:2]}
    assert not check_solver(lambda _: ([0.500999], 0), **options).failed
    with pytest.raises(Counterexample, match=r"a Bounds, w\[0\] is 0\.501001, above 0\.5\."):
        check_solver(lambda _: ([0.501001], 0), **options)


def test_where_the_optimum_is_zero_rounding_passes_and_a_wrong_answer_does_not():
    problems = [so.SoftMargin(X, Y, loss=terms.Hinge(at=0))]
    assert not check_solver(lambda _: ([-1e-9], 0), problems=problems).failed
    with pytest.raises(Counterexample, match=r"^optimality fails"):
        check_solver(lambda _: ([0.01], 0), problems=problems)


def test_where_the_optimum_is_zero_so_are_our_multipliers():
    rows, options = (
        [[3, 2], [-2, -3], [-3, -2]],
        {"penalty": terms.Ball(2), "loss": terms.HuberHinge(0.5)},
    )
    solution = so.solve(so.SoftMargin(rows, [1, -1, -1], C=10, **options))
    assert (solution.objective, solution.dual.any()) == (0, False)


def test_constraints_in_conflict_need_a_refusal():
    assert check_solver(so.solve, problems=[CONFLICT]).judged["honest_status", "given"] == 1
    assert check_formulation(so.formulate, problems=[CONFLICT]).judged["optimality", "given"] == 1
    with pytest.raises(Counterexample, match="Raise Infeasible"):
        check_solver(lambda _: ([1], 0), problems=[CONFLICT])


def test_a_property_with_no_meaning_is_skipped_and_says_so():
    claim = Problems(penalty=terms.L1(), data="wide")
    tally = check_solver(so.solve, problems=claim, max_examples=1)
    assert ["rotation", "-"] in [line.split() for line in str(tally).splitlines()]
    with pytest.raises(so.InvalidProblem, match="nothing to judge for rotation"):
        check_solver(so.solve, problems=claim, properties="rotation", max_examples=1)


def test_bounds_by_name_and_malformed_prices():
    frame = pd.DataFrame({"a": [-1, 1], "b": [0, 1]})
    named = so.SoftMargin(frame, Y, constraints=[terms.Bounds(upper={"a": 0})])
    assert check_solver(so.solve, problems=[named]).judged["label_flip", "given"] == 1
    with pytest.raises(Counterexample, match=r"^valid_answer fails"):
        check_solver(lambda _: Answer(([0.5], 0), dual=[1, 1], prices=[]), problems=[CAPPED])


def test_a_counterexample_imports_the_user_s_loss_or_asks_for_it():
    def found(loss):
        with pytest.raises(Counterexample) as caught:
            check_solver(zoo.wrong_loss, problems=[so.SoftMargin(X, Y, C=0.125, loss=loss)])
        return caught.value

    first, pasted = found(Steep(1) + terms.Pinball(0.5)), {}
    exec(first.test, pasted)
    with pytest.raises(Counterexample) as again:
        pasted[f"test_{first.property}"]()
    assert again.value.test == first.test
    assert np.array_equal(form_of(again.value.problem).ceiling, form_of(first.problem).ceiling)
    assert "# Bind `loss` to yours" in found(Stated(hinge, terms.Piece(ceiling=1))).test


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"loss": "logistic"}, 'may also be "any", or terms'),
        ({"loss": terms.L1()}, "loss must be"),
        ({"loss": terms.Loss()}, "needs a method pieces"),
        ({"constraints": "fair"}, "constraints must be"),
        ({"kind": so.BiasOptimized, "constraints": "all"}, "constraints applies only"),
        ({"kernel": "rbf", "constraints": "bounds"}, "need the linear kernel"),
        ({"kernel": "all", "penalty": terms.L1()}, "No penalty suits a rbf SoftMargin"),
        ({"kind": so.HardMargin, "penalty": ["norm", terms.Ball(1)]}, "suits none"),
    ],
)
def test_a_claim_that_makes_no_sense_is_refused(options, message):
    with pytest.raises(so.InvalidProblem, match=message):
        Problems(**options)
