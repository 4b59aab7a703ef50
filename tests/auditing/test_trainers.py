"""Model files from the real programs, our own models, and bare weights."""

import numpy as np
import pytest
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import svmopt as so
from tests.auditing.peers import classes_of_rows, train, weights_for, write_gram, write_rows


@pytest.mark.parametrize("labels", [(1, 2), (2, 1), (2, 5, 1)])
@pytest.mark.parametrize(
    ("library", "flags", "options"),
    [
        ("svm", "-t 0 -c 0.5", {"C": 0.5}),
        ("svm", "-t 1 -d 2 -r 1", {"C": 1}),
        ("svm", "-c 4 -w1 3 -w2 0.5", {"C": 4, "class_weight": {1: 3, 2: 0.5}}),
        ("svm", "-s 1 -n 0.25", {}),
        ("liblinear", "-s 1 -c 0.1", {"C": 0.1}),
        ("liblinear", "-s 2 -B 0", {"C": 1}),
        ("liblinear", "-s 2 -B 0.3 -w1 3 -w2 0.5", {"C": 1, "class_weight": {1: 3, 2: 0.5}}),
        ("liblinear", "-s 3 -B 2 -c 0.1", {"C": 0.1}),
    ],
)
def test_a_converged_file_is_optimal(tmp_path, library, flags, options, labels):
    X, y = classes_of_rows(labels)
    path = train(library, f"{flags} -e 1e-8", write_rows(tmp_path / "train", X, y))
    report = so.audit(path, X, y, tol=1e-5, **options)
    assert report.passed, report
    assert so.audit(so.load(path), X, y, tol=1e-5, **options).objective == report.objective


def test_a_nu_model_with_no_multiplier_at_its_bound(tmp_path):
    X, y = classes_of_rows()
    X[y == 1] += 6
    path = train("svm", "-s 1 -n 0.01 -t 0 -e 1e-9", write_rows(tmp_path / "train", X, y))
    hard = so.solve(so.HardMargin(X, y)).objective
    assert so.audit(path, X, y).objective == pytest.approx(hard, rel=1e-4)


def test_a_precomputed_file_takes_the_gram_matrix_with_or_without_row_numbers(tmp_path):
    X, y = classes_of_rows((2, 5, 1))
    data = write_gram(tmp_path / "train", X @ X.T, y)
    path = train("svm", "-t 4 -e 1e-8", data)
    assert so.audit(path, X @ X.T, y, C=1, tol=1e-5).passed
    assert so.audit(path, *so.read(data), C=1, tol=1e-5).passed


@pytest.mark.parametrize(("library", "flags"), [("svm", "-t 2"), ("liblinear", "-s 2 -B 1")])
def test_the_data_may_have_columns_that_the_file_does_not_show(tmp_path, library, flags):
    X, y = classes_of_rows()
    X = np.pad(X, [(0, 0), (0, 2)])
    path = train(library, f"{flags} -e 1e-8", write_rows(tmp_path / "train", X, y))
    assert so.audit(path, X, y, C=1, tol=1e-5).passed


@pytest.mark.parametrize(
    ("library", "flags", "options", "cause"),
    [
        ("svm", "-c 4", {"C": 1}, "reach 4, where this problem bounds them by 1."),
        ("svm", "-c 1 -w1 5", {"C": 1}, "reach 5, where this problem bounds them by 1."),
        ("svm", "-c 10 -e 1.5", {"C": 10}, "lower its -e"),  # and 8 digits are not "other rows"
        ("liblinear", "-s 2 -c 0.01 -e 1e-6", {"C": 1}, "the one with C = 0.01."),
        ("liblinear", "-s 3 -c 0.02 -e 1e-6", {"C": 1}, "the one with C = 0.02"),
        ("liblinear", "-s 3 -e 50", {"C": 1}, "lower its -e"),
    ],
)
def test_a_file_that_is_off_fails_with_its_cause(tmp_path, library, flags, options, cause):
    X, y = classes_of_rows()
    report = so.audit(train(library, flags, write_rows(tmp_path / "train", X, y)), X, y, **options)
    assert report.verdict == "suboptimal"
    assert cause in report.worst.causes[0]


@pytest.mark.parametrize(
    ("library", "flags", "options", "complaint"),
    [
        ("svm", "", {}, "C is needed.*svm-train's -c"),
        ("svm", "", {"C": 1, "loss": "hinge"}, "loss does not apply"),
        ("svm", "", {"C": 1, "class_weight": {7: 1}}, "names 7"),
        ("svm", "", {"C": 1, "class_weight": "balanced"}, "must be a dict"),
        ("svm", "-s 1", {"C": 1}, "C does not apply"),
        ("liblinear", "", {}, "C is needed"),
        ("liblinear", "", {"C": 1, "fit_bias": True}, "fit_bias does not apply"),
        ("liblinear", "-s 4", {"C": 1}, "joint problem"),
    ],
)
def test_refusals_of_files(tmp_path, library, flags, options, complaint):
    X, y = classes_of_rows()
    with pytest.raises(so.InvalidProblem, match=complaint):
        so.audit(train(library, flags, write_rows(tmp_path / "train", X, y)), X, y, **options)


@pytest.mark.parametrize("kernel", [so.Linear(), so.RBF(0.5), so.Precomputed()], ids=repr)
@pytest.mark.parametrize("settings", [{}, {"loss": "squared_hinge"}, {"fit_bias": False}], ids=repr)
def test_our_own_solutions_pass(kernel, settings):
    X, y = classes_of_rows(("yes", "no"))
    X = X @ X.T if kernel == so.Precomputed() else X
    settings = {"C": 2, "sample_weight": weights_for(y), **settings}
    solution = so.solve(so.SoftMargin(X, y, kernel=kernel, **settings))
    report = so.audit(solution.model, X, y, tol=2e-6, **settings)
    assert report.passed
    assert report.objective == pytest.approx(solution.objective, rel=1e-12)


def test_a_classifier_is_judged_on_its_scaled_rows(tmp_path):
    X, y = classes_of_rows((0, 1, 2))
    pipeline = make_pipeline(StandardScaler(), SVC(C=2)).fit(50 * X, y)
    so.save(so.from_sklearn(pipeline), tmp_path / "model")
    report = so.audit(tmp_path / "model", 50 * X, y, C=2)
    assert report.objective == pytest.approx(so.audit(pipeline, 50 * X, y).objective)


def test_a_bare_pair_in_any_shape():
    X, y = classes_of_rows(("a", "b"))
    svm = SVC(kernel="linear", tol=1e-8).fit(X, y)
    for pair in [(svm.coef_, svm.intercept_), [svm.coef_[0].tolist(), float(svm.intercept_[0])]]:
        assert so.audit(pair, X, y, C=1, tol=1e-5).passed
    assert so.audit(([1.0], 0.0), [[-1.0], [1.0]], [0, 1], C=1).objective == 0.5


@pytest.mark.parametrize(
    ("model", "options", "complaint"),
    [
        ((np.ones(4), 0), {}, "C is needed"),
        ((np.ones(4), 0), {"C": -1}, "greater than 0"),
        ((np.ones(4), 0), {"C": 1, "loss": "log"}, "loss must be"),
        ((np.ones(4), 0), {"C": 1, "tol": 1}, "below 1"),
        ((np.ones(4), 0), {"C": 1, "time_limit": 0}, "greater than 0"),
        ((np.ones(4), 0.5), {"C": 1, "fit_bias": False}, "has no bias"),
        ((np.ones(3), 0), {"C": 1}, "the model has 3"),
        ((np.ones((3, 4)), np.ones(3)), {"C": 1}, "must be a vector"),
        ((np.full(4, np.nan), 0), {"C": 1}, "finite"),
        (("w", "b"), {"C": 1}, "real numbers"),
        ([1, 2, 3, 4], {"C": 1}, r"the pair \(w, b\)"),
        (np.ones(4), {"C": 1}, "not ndarray"),
        (so.Model.linear(np.ones(4), classes=(1, 2)), {"C": 1}, "the data has 0, 1"),
    ],
)
def test_refusals_of_bare_models(model, options, complaint):
    with pytest.raises(so.InvalidProblem, match=complaint):
        so.audit(model, *classes_of_rows(), **options)
