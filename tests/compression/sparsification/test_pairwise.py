"""Other people's teachers, with their scaling and all their classes."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.datasets import make_blobs
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import svmopt as so
from svmopt.compression.sparsification.pairwise import sparsify_classifier


def trees(classes):
    X, y = make_blobs(
        60 * classes, centers=classes, cluster_std=1.5, center_box=(-4, 4), random_state=1
    )
    return X * [1, 300], np.array(["ash", "elm", "fir", "oak"])[y]


def pipeline(X, y):
    return make_pipeline(StandardScaler(), SVC(gamma=1)).fit(X, y)


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("options", [{}, {"refine": True, "fit_bias": True}])
def test_every_pair_of_a_pipeline_keeps_its_margins_on_raw_rows(classes, options):
    X, y = trees(classes)
    estimator = pipeline(X, y)
    result, teacher = (
        sparsify_classifier(estimator, X, y, 0.4, **options),
        so.from_sklearn(estimator),
    )
    taught, learnt = (m.decision_function(X).reshape(len(y), -1).T for m in (teacher, result.model))
    for k, (lesser, greater) in enumerate(combinations(teacher.classes, 2)):
        signs = (y == greater) * 1.0 - (y == lesser)
        f = (np.minimum(1, signs * taught[k]) - signs * learnt[k])[signs * taught[k] > 0].max()
        assert f == pytest.approx(result.pairs[k].violation)
        assert f <= result.violation + 1e-9 <= 0.4 + 1e-9
    assert result.model.distinct_size < teacher.distinct_size / 2
    assert result.model.tie_order == teacher.tie_order
    assert str(result.model.distinct_size) in repr(result)


@pytest.mark.parametrize("refine", [False, True])
def test_pairs_share_more_rows_than_they_would_alone(refine):
    X, y = trees(4)
    X = X / X.std(axis=0)
    teacher, alone = so.from_sklearn(SVC(gamma=1).fit(X, y)), []
    for pair in teacher.pairs:
        own = np.isin(y, pair.classes)
        alone.append(
            so.sparsify(so.NormConstrained(X[own], y[own], pair), 0.2, refine=refine).model
        )
    shared = sparsify_classifier(teacher, X, y, 0.2, refine=refine).model
    assert shared.distinct_size < so.Classifier(alone, teacher.classes).distinct_size


def test_a_libsvm_file_that_never_saw_the_last_feature(tmp_path):
    path = tmp_path / "model"
    path.write_text(
        "svm_type c_svc\nkernel_type rbf\ngamma 1\nnr_class 2\ntotal_sv 2\nrho 0\n"
        "label 1 -1\nnr_sv 1 1\nSV\n1 1:1\n-1 1:-1\n"
    )
    X, y = sparse.csr_array([[1, 0], [-1, 0], [2, 0.1]]), [1, -1, 1]
    assert sparsify_classifier(path, X, y).model.predict(X[:2]).tolist() == [1, -1]
    assert so.NormConstrained(X, y, so.load(path)).active.all()


def test_a_frame_is_matched_by_name():
    X, y = trees(2)
    frame = pd.DataFrame(X / X.std(axis=0), columns=["girth", "age"])
    teacher, swapped = so.from_sklearn(SVC().fit(frame, y)), frame[["age", "girth"]]
    targets = [so.NormConstrained(rows, y, teacher).targets for rows in (frame, swapped)]
    assert np.array_equal(*targets)
    small = sparsify_classifier(teacher, swapped, y).model
    assert np.mean(small.predict(frame) == teacher.predict(frame)) > 0.9


def test_a_precomputed_kernel_with_two_classes_only():
    X, y = trees(3)
    K = np.exp(-np.square((X[:, None] - X) / X.std(axis=0)).sum(axis=2))
    svm = SVC(kernel="precomputed")
    small = sparsify_classifier(svm.fit(K, y == "ash"), K, y == "ash", refine=True).model
    assert np.mean(small.predict(K) == svm.predict(K)) > 0.9
    with pytest.raises(so.InvalidProblem, match="only two classes"):
        sparsify_classifier(svm.fit(K, y), K, y)


def test_each_wrong_turn_is_pointed_to_the_right_one():
    X, y = trees(2)
    estimator = pipeline(X, y)
    one_sided = so.Classifier([so.Model.linear([0, 0], -1)] * 3, ["ash", "elm", "fir"])
    for call, message in [
        (lambda: so.NormConstrained(X, y, estimator[-1]), r"from_sklearn\(teacher\)"),
        (lambda: so.BiasOptimized(X, y, "full.model"), r"load\(teacher\)"),
        (lambda: so.NormConstrained(X, y, so.from_sklearn(estimator)), "sparsify_classifier"),
        (lambda: so.sparsify(estimator), "sparsify_classifier"),
        (lambda: sparsify_classifier(3, X, y), "not int"),
        (lambda: sparsify_classifier(SVC(), X, y), "not fitted"),
        (lambda: sparsify_classifier(estimator, X, y == "ash"), "labels other than"),
        (lambda: sparsify_classifier(estimator, X, y[1:]), "one label for each"),
        (lambda: sparsify_classifier(one_sided, *trees(3), fit_bias=True), "'ash' and 'elm': D.1"),
    ]:
        with pytest.raises(so.InvalidProblem, match=message):
            call()
