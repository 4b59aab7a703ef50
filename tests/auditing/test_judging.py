"""A verdict must be true, whatever the solver or the rounding does."""

from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.svm import SVC

import svmopt as so
from svmopt.auditing import judging
from tests.auditing.peers import classes_of_rows

# With C = 1 the optimum is ½, at w = 1 and b = 0.
X, Y = [[-1.0], [1.0]], [0, 1]


def true_gap(w, b):
    w, b = Fraction(w), Fraction(b)
    objective = w * w / 2 + max(0, 1 - w - b) + max(0, 1 - w + b)
    return 1 - Fraction(1, 2) / objective


@given(st.floats(-3, 3), st.floats(-1, 1), st.sampled_from([-0.5, -1e-6, -1e-15, 0, 1e-15, 1e-6]))
def test_a_verdict_agrees_with_exact_arithmetic_even_at_the_edge(w, b, nudge):
    gap = true_gap(w, b)
    tol = max(float(gap) * (1 + nudge), 1e-12)
    verdict = so.audit(([w], b), X, Y, C=1, tol=tol).verdict
    assert verdict != ("optimal" if gap > Fraction(tol) else "suboptimal")
    assert verdict != "inconclusive" or abs(gap - Fraction(tol)) < 2e-8


def test_a_gap_of_exactly_tol_is_inconclusive():
    report = so.audit(([2.0], 0), X, Y, C=1, tol=0.75)
    assert (report.verdict, report.passed) == ("inconclusive", False)


def test_a_solver_that_lies_cannot_pass_a_bad_model(monkeypatch):
    def lying(problem, *arguments):
        solution = drive(problem, *arguments)
        boast = so.Certificate(2.0, 2.0, 0.0)
        return replace(solution, dual=np.full(2, 9.0), objective=2.0, certificate=boast)

    drive = judging.drive
    monkeypatch.setattr(judging, "drive", lying)
    assert not so.audit(([2.0], 0), X, Y, C=1).passed


def test_with_no_time_to_solve_only_the_models_own_multipliers_can_pass_it():
    X, y = classes_of_rows(rows=700)
    good = SVC(C=100, tol=1e-8).fit(X, y)
    assert so.audit(good, X, y, time_limit=1e-9).verdict == "optimal"
    good.intercept_ += 0.05
    hurried = so.audit(good, X, y, time_limit=1e-9)
    assert (hurried.verdict, hurried.worst.failures) == ("inconclusive", ())
    assert "raise the time limit" in " ".join(repr(hurried).split())
    assert so.audit(good, X, y).verdict == "suboptimal"


@pytest.mark.parametrize("size", [1e100, 1e160, 1e308])
@pytest.mark.parametrize("loss", ["hinge", "squared_hinge"])
def test_an_absurd_model_fails_without_a_crash(size, loss):
    report = so.audit((np.full(4, size), -size), *classes_of_rows(), C=1, loss=loss)
    assert not report.passed
    assert report.verdict in repr(report)


def test_a_model_with_no_centres_fails():
    empty = so.Model(so.RBF(1), np.empty((0, 4)), [])
    assert so.audit(empty, *classes_of_rows(), C=1).verdict == "suboptimal"


def test_one_bad_pair_fails_the_model():
    X, y = classes_of_rows((0, 1, 2))
    svm = SVC().fit(X, y)
    svm.intercept_[1] += 0.5
    report = so.audit(svm, X, y)
    assert [pair.verdict for pair in report.pairs] == ["optimal", "suboptimal", "optimal"]
    assert not report
    assert report.worst.name == "class 2 against 0"
    assert report.certificate == report.pairs[1].certificate
    assert set(y[report.worst.rows]) == set(y[report.worst.failures[0].rows]) | {0, 2}


@pytest.mark.parametrize("bias", [-0.6, 0.6])
def test_any_optimal_bias_predicts_as_the_optimum_does(bias):
    report = so.audit(([0.2], bias), X, Y, C=0.1)  # every bias from −0.8 to 0.8 is optimal
    assert report.passed
    assert len(report.differing) == 0
