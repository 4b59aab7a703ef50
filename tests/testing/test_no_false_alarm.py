"""A correct solver never fails, whichever of the optimal answers it gives."""

import numpy as np
import pytest
from scipy.optimize import linprog
from sklearn.svm import SVC

import svmopt as so
from svmopt.testing import Answer, Problems, check_solver, check_sparsifier
from svmopt.testing.checks import SOLVER_PROPERTIES
from svmopt.testing.claims import KINDS
from svmopt.testing.editing import edited
from tests.testing import long_run


@pytest.mark.parametrize("kind", KINDS)
def test_our_methods_pass_the_start_of_the_long_run(kind):
    searches = long_run.run(kind, 26)
    assert long_run.alarms(searches) == []
    assert searches[long_run.tuned].tally.examples.total() == 26


def test_the_tuned_engine_passes_every_property():
    claim = long_run.everything(so.SoftMargin)
    tally = check_solver(so.solve, problems=claim, tol=1e-6, max_examples=40)
    assert {each.name for each in SOLVER_PROPERTIES} <= {name for name, _ in tally.judged}


def farthest_from_ours(problem):
    """An end of the interval of biases, and a vertex of the set of multipliers."""
    proof, X, y = so.prove(problem), problem.X, problem.y
    w = np.array(proof.w, dtype=float)
    ranges = {"inside": (problem.C, problem.C), "on": (0, problem.C), "outside": (0, 0)}
    vertex = linprog(
        np.arange(len(y)),
        A_eq=np.vstack([X.T * y, y]),
        b_eq=[*w, 0],
        bounds=[ranges[role] for role in proof.roles],
    )
    return Answer((w, float(proof.bias_interval[int(y[0] > 0)])), dual=vertex.x)


def test_any_optimal_bias_and_multipliers_pass():
    claim = Problems(data=["margin_ties", "both_labels", "repeated_rows"])
    tally = check_solver(farthest_from_ours, problems=claim, tol=1e-9, max_examples=15)
    assert tally.judged["sparsity", "margin_ties"] == 5


def off_by(gap):
    """With X = ±1 and w ≥ 1, the objective is w²/2 and the optimum ½."""
    return lambda problem: ([(1 - gap) ** -0.5], 0.0)


def test_the_line_between_right_and_wrong_is_tol():
    pair = [so.SoftMargin([[-1], [1]], [-1, 1])]
    alone = ["optimality", "stationarity", "complementarity"]
    assert not check_solver(off_by(0.999e-3), problems=pair, properties=alone).failed
    with pytest.raises(AssertionError, match=r"a relative gap of 0\.001,"):
        check_solver(off_by(1.001e-3), problems=pair, properties=alone)


def test_the_exact_answer_in_doubles_passes_where_doubles_are_too_coarse():
    def rounded(problem):
        proof = so.prove(problem)
        return np.array(proof.w, dtype=float), float(proof.bias)

    problem = so.SoftMargin(np.array([[0, 1], [3, 2], [1, 7]]) + 1e9, [-1, 1, 1], C=1e8)
    assert so.certify(problem, so.Model.linear(*rounded(problem))).gap > 0.5
    assert check_solver(rounded, problems=[problem], tol=1e-9).judged["optimality", "given"] == 1


def test_the_solution_of_an_equivalent_problem_passes():
    def through_the_squared_penalty(problem):
        return so.solve(edited(problem, penalty="squared"))

    claim = Problems(so.HardMargin, penalty="norm")
    tally = check_solver(through_the_squared_penalty, problems=claim, max_examples=8)
    assert tally.judged["optimality", "separable"] == 1


def test_an_svc_that_was_fitted_on_shuffled_rows_passes():
    def backwards(problem):
        return SVC(kernel="linear", C=problem.C, tol=1e-9).fit(problem.X[::-1], problem.y[::-1])

    assert check_solver(backwards, max_examples=20).judged["optimality", "wide"] == 2


def test_a_hard_margin_that_stops_before_it_separates_is_only_counted():
    problem = so.HardMargin([[0], [0.001]], [-1, 1], kernel=so.RBF(2e-11))
    assert check_solver(so.solve, problems=[problem]).gave_up == {"given": 1}


def test_our_sparsifier_passes():
    claim = Problems([so.NormConstrained, so.BiasOptimized], kernel="all", sparse=True)
    tally = check_sparsifier(so.sparsify, eps=1 / 3, problems=claim, max_examples=40)
    assert {"approximation", "size_bound", "slant_loss"} <= {name for name, _ in tally.judged}
