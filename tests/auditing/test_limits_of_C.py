"""An infinite C is the hard margin, and a huge one is named as the cause."""

import math

import pytest
from sklearn.svm import SVC

import svmopt as so

X, y = [[0.0], [1.0], [3.0], [4.0]], [-1, -1, 1, 1]


def test_an_infinite_C_is_the_hard_margin():
    for report in (
        so.audit(SVC(kernel="linear", C=math.inf, class_weight={1: 9}).fit(X, y), X, y),
        so.audit(([1.0], -2.0), X, y, C=math.inf),
    ):
        assert (report.verdict, report.objective) == ("optimal", pytest.approx(0.5))
        assert "hard margin" in report.notes[0]


@pytest.mark.parametrize("factor", [0, 0.5, 0.99, 1.01])
def test_no_other_multiple_of_the_hard_margin_passes(factor):
    assert so.audit(([factor], -2 * factor), X, y, C=math.inf).verdict == "suboptimal"


def test_an_infinite_C_on_overlapping_rows_is_refused():
    with pytest.raises(so.InvalidProblem, match="no hard margin exists"):
        so.audit(([1.0], -2.0), X, [-1, 1, -1, 1], C=math.inf)


@pytest.mark.parametrize("C", [1e9, 1e20, 1e100])
def test_a_huge_C_is_blamed_where_no_tolerance_would_help(C):
    rows, labels = [[0.1], [0.7]], [-1, 1]
    report = so.audit(SVC(kernel="linear", C=C, tol=1e-12).fit(rows, labels), rows, labels)
    (cause,) = report.worst.causes
    assert "every C above 5.6 has the same optimum" in cause  # α = 2/0.6²
    assert "stopped too soon" not in cause
