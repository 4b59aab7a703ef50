"""A converged fit passes a tight audit only if the audit has its problem right."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_breast_cancer
from sklearn.decomposition import PCA
from sklearn.impute import SimpleImputer
from sklearn.linear_model import SGDClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC, LinearSVC, NuSVC

import svmopt as so
from tests.auditing.peers import classes_of_rows, weights_for

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

LABELS = [("b", "a"), ("c", "a", "b")]
CLASS_WEIGHT = {"a": 4.0, "b": 0.5}
TIGHT = {"tol": 1e-9, "max_iter": 10**6, "random_state": 0}


@pytest.mark.parametrize("labels", LABELS)
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(
    "svm",
    [
        SVC(C=3),
        SVC(kernel="linear", C=0.3, class_weight=CLASS_WEIGHT),
        SVC(kernel="poly", degree=2, coef0=1, class_weight="balanced"),
        NuSVC(nu=0.3),
        NuSVC(nu=0.3, kernel="linear", class_weight=CLASS_WEIGHT),
        LinearSVC(),
        LinearSVC(C=0.2, class_weight=CLASS_WEIGHT, intercept_scaling=0.1),
        LinearSVC(dual=True, class_weight="balanced", intercept_scaling=3),
        LinearSVC(loss="hinge", class_weight=CLASS_WEIGHT),
        LinearSVC(loss="hinge", fit_intercept=False),
    ],
    ids=repr,
)
def test_a_converged_fit_is_optimal(svm, weighted, labels):
    X, y = classes_of_rows(labels)
    weights = weights_for(y) if weighted else None
    svm = clone(svm).set_params(**TIGHT).fit(X, y, sample_weight=weights)
    report = so.audit(svm, X, y, sample_weight=weights, tol=1e-5)
    assert report.verdict == "optimal", report
    assert len(report.pairs) == (1 if len(labels) == 2 else 3)
    assert len(report.differing) == 0
    if weighted:
        assert so.audit(svm, X, y).verdict == "suboptimal"


@pytest.mark.parametrize("labels", LABELS)
@pytest.mark.parametrize("loss", ["hinge", "squared_hinge"])
@pytest.mark.parametrize("fit_intercept", [True, False])
def test_patient_sgd_reaches_the_optimum_at_c_of_one_over_alpha_n(labels, loss, fit_intercept):
    X, y = classes_of_rows(labels, rows=60)
    X, weights = X / 3, weights_for(y)
    options = {"alpha": 0.1, "tol": None, "max_iter": 8000, "random_state": 0}
    options |= {"learning_rate": "invscaling", "eta0": 0.05, "average": 10**5}
    svm = SGDClassifier(loss, fit_intercept=fit_intercept, class_weight=CLASS_WEIGHT, **options)
    report = so.audit(svm.fit(X, y, sample_weight=weights), X, y, sample_weight=weights)
    assert report.passed, report
    assert [pair.problem.C for pair in report.pairs] == pytest.approx([1 / 6] * len(report.pairs))


def test_svc_is_off_on_the_raw_breast_cancer_data_and_does_not_say_so():
    X, y = load_breast_cancer(return_X_y=True)
    report = so.audit(SVC(kernel="linear").fit(X, y), X, y)
    optimum = report.worst.optimum.certificate
    assert report.verdict == "suboptimal"
    assert optimum.lower <= 48.87572571450434 <= optimum.upper
    assert "single precision" in report.worst.causes[0]


def test_linear_svc_is_judged_with_its_intercept_as_a_column():
    X, y = classes_of_rows()
    svm = LinearSVC(C=2, intercept_scaling=0.5).fit(X, y)
    slack = np.maximum(0, 1 - (2 * y - 1) * svm.decision_function(X))
    squares = np.sum(svm.coef_**2) + (svm.intercept_[0] / 0.5) ** 2
    report = so.audit(svm, X, y)
    assert report.objective == pytest.approx(squares / 2 + 2 * np.sum(slack**2), rel=1e-12)
    assert "penalised" in report.worst.statement


def test_nu_svc_is_judged_at_the_c_that_gives_the_same_model():
    X, y = classes_of_rows()
    svm = NuSVC(nu=0.3, **TIGHT).fit(X, y)
    report = so.audit(svm, X, y)
    twin = SVC(C=report.worst.problem.C, **TIGHT).fit(X, y)
    np.testing.assert_allclose(twin.decision_function(X), svm.decision_function(X), atol=1e-5)
    assert "does not certify ν" in report.notes[0]


@pytest.mark.parametrize("labels", LABELS)
def test_precomputed_and_callable_kernels(labels):
    X, y = classes_of_rows(labels)
    K, weights = (X @ X.T / 4 + 1) ** 2, weights_for(y) + 0.5
    reports = [
        so.audit(svm.fit(rows, y, sample_weight=weights), rows, y, sample_weight=weights, tol=1e-4)
        for svm, rows in [
            (SVC(kernel="precomputed", **TIGHT), K),
            (SVC(kernel=lambda A, B: (A @ B.T / 4 + 1) ** 2, **TIGHT), X),
            (SVC(kernel="poly", degree=2, gamma=0.25, coef0=1, **TIGHT), X),
        ]
    ]
    assert all(reports)
    optima = [[pair.optimum.objective for pair in report.pairs] for report in reports]
    np.testing.assert_allclose(optima[:2], [optima[2]] * 2, rtol=1e-7)
    assert "semidefinite" in reports[0].notes[0]


@pytest.mark.parametrize("labels", LABELS)
def test_a_precomputed_kernel_with_zero_weights_is_judged_as_it_predicts(labels):
    X, y = classes_of_rows(labels)
    K, weights = X @ X.T, weights_for(y)
    svm = SVC(kernel="precomputed", **TIGHT).fit(K, y, sample_weight=weights)
    sound = SVC(kernel="linear", **TIGHT).fit(X, y, sample_weight=weights)
    wrong = np.flatnonzero(svm.predict(K) != sound.predict(X))  # many, in scikit-learn 1.9
    report = so.audit(svm, K, y, sample_weight=weights)
    np.testing.assert_array_equal(report.differing, wrong)
    assert report.passed or "wrong columns" in report.worst.causes[0]


@pytest.mark.parametrize("svm", [SVC(**TIGHT), LinearSVC(**TIGHT)], ids=repr)
@pytest.mark.parametrize("form", [sparse.csr_array, np.float32, np.ndarray.tolist])
def test_rows_in_any_form(svm, form):
    X, y = classes_of_rows((0, 1, 2))
    X = form(X * (X > 0))
    assert so.audit(clone(svm).fit(X, y), X, list(y), tol=1e-5).passed


def test_a_pipeline_may_hold_any_transformer():
    X, y = classes_of_rows()
    frame = pd.DataFrame(X, columns=list("abcd")).assign(town=np.where(X[:, 0] > 1, "x", "z"))
    frame.loc[3, "b"] = np.nan
    columns = make_column_transformer((OneHotEncoder(), ["town"]), remainder=SimpleImputer())
    pipeline = make_pipeline(columns, PCA(3), SVC(**TIGHT)).fit(frame, y)
    report = so.audit(pipeline, frame, pd.Series(y), tol=1e-5)
    assert report.passed
    assert report.trainer == "scikit-learn SVC, after ColumnTransformer, PCA"


def test_a_pipeline_does_not_write_on_the_callers_rows():
    X, y = classes_of_rows()
    pipeline = make_pipeline(StandardScaler(copy=False), SVC()).fit(X.copy(), y)
    assert so.audit(pipeline, X, y).passed
    np.testing.assert_array_equal(X, classes_of_rows()[0])


@pytest.mark.parametrize("svm", [SVC(C=50, max_iter=8), LinearSVC(dual=True, max_iter=1)], ids=repr)
def test_the_rows_that_differ_are_those_that_a_converged_fit_labels_otherwise(svm):
    X, y = classes_of_rows((0, 1, 2, 3))
    early = clone(svm).set_params(random_state=0).fit(X, y)
    changed = np.flatnonzero(
        early.predict(X) != clone(svm).set_params(**TIGHT).fit(X, y).predict(X)
    )
    report = so.audit(early, X, y)
    assert len(changed) > 0
    np.testing.assert_array_equal(report.differing, changed)
    assert "ran out of iterations" in report.worst.causes[0]


@pytest.mark.parametrize(
    ("svm", "options", "complaint"),
    [
        (SVC(), {"C": 1}, "C does not apply"),
        (SVC(), {"loss": "hinge"}, "loss does not apply"),
        (LinearSVC(), {"fit_bias": False}, "fit_bias does not apply"),
        (NuSVC(), {"class_weight": {0: 1}}, "class_weight does not apply"),
        (SVC(), {"sample_weight": [1, 2]}, "90 numbers"),
        (SVC(), {"sample_weight": -np.ones(90)}, "negative"),
        (SVC(), {"sample_weight": np.zeros(90)}, "positive on some row"),
        (NuSVC(), {"sample_weight": np.zeros(90)}, "positive on some row"),
        (LinearSVC(), {"sample_weight": np.zeros(90)}, "positive on some row"),
        (SVC(kernel="sigmoid"), {}, "not convex"),
        (LinearSVC(multi_class="crammer_singer"), {}, "joint problem"),
        (SGDClassifier(loss="log_loss"), {}, "not a support vector machine"),
        (SGDClassifier(penalty="elasticnet"), {}, "penalty='elasticnet'"),
        pytest.param(
            SGDClassifier(learning_rate="pa1"),
            {},
            "no penalty",
            marks=pytest.mark.skipif("pa1" not in SGDClassifier.__doc__, reason="new in 1.8"),
        ),
        (SGDClassifier(alpha=0, learning_rate="constant", eta0=0.01), {}, "no penalty"),
    ],
)
def test_refusals(svm, options, complaint):
    X, y = classes_of_rows()
    with pytest.raises(so.InvalidProblem, match=complaint):
        so.audit(clone(svm).fit(X, y), X, y, **options)


def test_data_that_cannot_be_the_training_data_is_refused():
    X, y = classes_of_rows()
    frame = pd.DataFrame(X, columns=list("abcd"))
    svm, pipeline = SVC().fit(frame, y), make_pipeline(StandardScaler(), SVC()).fit(X, y)
    for model, rows, labels, complaint in [
        (svm, X[:50], y[:50], "fitted on 90 rows"),
        (svm, X[:, :3], y, "3 features"),
        (svm, X, y + 1, "the data has 1, 2"),
        (svm, frame[list("dcba")], y, "in that order"),
        (pipeline, X[:, :3], y, "StandardScaler cannot transform"),
        (SVC(kernel="precomputed").fit(X @ X.T, y), X, y, r"K\(training, training\)"),
    ]:
        with pytest.raises(so.InvalidProblem, match=complaint):
            so.audit(model, rows, labels)
