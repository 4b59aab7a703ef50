"""The conditions, the causes and the printed report."""

import numpy as np
import pytest
from sklearn.linear_model import SGDClassifier
from sklearn.svm import SVC, LinearSVC

import svmopt as so
from svmopt.auditing.conditions import complementarity_gaps
from svmopt.problems import form_of
from tests.auditing.peers import classes_of_rows, weights_for

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


def words(report):
    return " ".join(repr(report).split())


@pytest.mark.parametrize("kernel", [so.Linear(), so.RBF(0.3)], ids=repr)
@pytest.mark.parametrize("loss", ["hinge", "squared_hinge"])
def test_the_failures_add_up_to_the_excess(kernel, loss):
    X, y = classes_of_rows()
    model = so.solve(so.SoftMargin(X, y, C=0.05, kernel=kernel)).model
    pair = so.audit(model, X, y, C=2, loss=loss, sample_weight=weights_for(y)).worst
    best, margins = pair.optimum, pair.problem.y * model.decision_function(X)
    difference = so.Model(
        kernel, np.vstack([model.centers, best.model.centers]), [*model.coef, *-best.model.coef]
    )
    costs = complementarity_gaps(form_of(pair.problem), best.dual, 1 - margins)
    excess = pair.objective - best.objective
    (stationarity,) = (failure for failure in pair.failures if not len(failure.rows))
    assert costs.min() > -1e-9
    assert difference.norm**2 / 2 + costs.sum() == pytest.approx(excess, rel=1e-4)
    assert stationarity.share == pytest.approx(difference.norm**2 / 2 / excess, rel=1e-3)
    assert sum(failure.share for failure in pair.failures) == pytest.approx(1, abs=4e-3)


def test_each_condition_names_its_rows():
    X, y = [[-5.0], [-1.0], [1.0], [1.2], [5.0]], [0, 0, 1, 1, 1]  # the optimum is w = 1, b = 0
    failures = so.audit(([1.0], -0.5), X, y, C=10).worst.failures
    assert [(failure.condition, failure.rows.tolist()) for failure in failures] == [
        ("margin ≥ 1 where α < C·weight", [2, 3]),
        ("margin ≤ 1 where α > 0", [1]),
    ]
    assert failures[0].detail == "row 2 has a margin of 0.5"


@pytest.mark.parametrize(
    ("trained", "cause"),
    [
        ({"C": 0.03}, "the one with C = 0.03."),
        ({"C": 8, "kernel": so.RBF(0.2)}, "the one with C = 8."),
        ({"loss": "squared_hinge"}, "the one with the squared hinge."),
        ({"fit_bias": False}, "the one with the hinge and no bias."),
    ],
)
def test_it_recognises_another_problem(trained, cause):
    X, y = classes_of_rows()
    X[:, 0] += 2
    model = so.solve(so.SoftMargin(X, y, **trained), tol=1e-9).model
    bare = so.Model(model.kernel, model.centers, model.coef, model.bias)  # with no provenance
    assert cause in so.audit(bare, X, y, C=1).worst.causes[0]


def test_it_recognises_linear_svcs_weights():
    X, y = classes_of_rows()
    svm = LinearSVC().fit(X + 3, y)
    (cause,) = so.audit((svm.coef_, svm.intercept_), X + 3, y, C=1).worst.causes
    assert "squared hinge and a penalised bias" in cause


def test_it_recognises_other_rows_forgotten_weights_and_a_moved_bias():
    X, y = classes_of_rows()
    svm = SVC().fit(X, y)
    assert "not among these rows" in so.audit(svm, 1.5 * X, y).worst.causes[0]
    svm.intercept_ += 0.3
    assert "The bias is off" in so.audit(svm, X, y).worst.causes[0]
    svm.fit(X, y, sample_weight=weights_for(y))
    assert "sample weights" in so.audit(svm, X, y).worst.causes[0]


def test_a_large_c_on_separable_rows_is_not_mistaken_for_another_c():
    X, y = classes_of_rows()
    model = so.from_sklearn(SVC(C=1000, gamma=2).fit(X, y))
    (cause,) = so.audit(model, X, y, C=1000).worst.causes
    assert "which C magnifies" in cause


def test_it_recognises_what_holds_sgd_back():
    X, y = classes_of_rows()
    for svm, rows, cause in [
        (SGDClassifier(random_state=0), X, "set tol=None"),
        (SGDClassifier(random_state=0), X * [1, 1, 1, 1e4], "not scaled"),
        (SGDClassifier(random_state=0, early_stopping=True), X, "held back some rows"),
    ]:
        assert cause in so.audit(svm.fit(rows, y), rows, y).worst.causes[0]


def test_the_report_says_everything_in_words():
    report = so.audit(([1.0], -1.5), [[-1.0], [1.0]], ["no", "yes"], C=1)
    for phrase in [
        "verdict suboptimal: the objective is 4 times the optimum (a gap of 0.75, where tol is",
        "model bare (w, b)",
        "Minimise ½‖w‖² + C·Σ hinge for class 'yes' against 'no', on 2 rows, with C = 1,",
        "objective 2 optimum 0.5",
        "1 of 2 training predictions differ from the optimum's: row 1 (counting from 0).",
        "margin ≤ 1 where α > 0 fails on row 0: row 0 has a margin of 2.5.",
        "likely cause The bias is off",
    ]:
        assert phrase in words(report)
    assert "The bias is off" in words(report.worst)
    assert max(map(len, repr(report).splitlines())) <= 80


def test_many_pairs_are_summed_up_with_the_worst_first():
    X, y = classes_of_rows(range(6), features=6)
    svm = SVC(tol=1e-8).fit(X, y)
    svm.intercept_[-1] += 1
    text = words(so.audit(svm, X, y))
    assert "14 of 15 two-class problems pass" in text
    assert "pairs class 5 against 4: suboptimal" in text
    assert "and 5 more, none worse" in text


def test_labels_stay_text():
    report = so.audit(([1.0], 0), [[-1.0], [1.0]], ["<b>x</b>", "\x1b[31m"], C=1)
    assert "&lt;b&gt;x&lt;/b&gt;" in report._repr_html_()
    assert "<b>" not in report._repr_html_() + report.worst._repr_html_()
    assert "\x1b" not in repr(report)
