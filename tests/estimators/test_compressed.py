import numpy as np
import pandas as pd
import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import svmopt as so
from tests.estimators.training.samples import clouds


def test_it_passes_every_estimator_check():
    check_estimator(so.CompressedSVC(), on_skip=None)


@pytest.mark.parametrize("classes", [2, 3])
def test_it_is_small_and_near_its_teacher(classes):
    X, y = clouds(classes, rows=900, apart=1.0)
    model, full = so.CompressedSVC(size=6).fit(X[:400], y[:400]), so.SVC().fit(X[:400], y[:400])
    assert model.classifier_.distinct_size <= 6 < model.teacher_.distinct_size / 5
    assert (model.predict(X[400:]) == full.predict(X[400:])).mean() > 0.95
    assert (model.predict(X) == model.compression_.model.predict(X)).all()
    assert model.teacher_certificate_.gap <= 1e-4
    np.testing.assert_allclose(
        model.teacher_.decision_function(X), full.classifier_.decision_function(X), atol=0.05
    )


def test_neither_the_order_of_rows_nor_writing_out_copies_changes_it():
    (X, y), copies = clouds(2), np.arange(90) % 3
    weighted = so.CompressedSVC(size=3).fit(X, y, copies)
    written_out = so.CompressedSVC(size=3).fit(X.repeat(copies, 0)[::-1], y.repeat(copies)[::-1])
    assert (weighted.decision_function(X) == written_out.decision_function(X)).all()


def test_other_weights_reach_the_teacher():
    (X, y), weights = clouds(2), np.arange(90) % 3 / 7
    teacher = so.CompressedSVC(size=3, class_weight={0: 4}).fit(X, y, weights).teacher_
    expected = so.SVC(class_weight={0: 4}).fit(X, y, weights).decision_function(X)
    np.testing.assert_allclose(teacher.decision_function(X), expected, atol=1e-6)


def test_among_scikit_learns_tools():
    X, y = clouds(2, apart=3)
    X = pd.DataFrame(X, columns=list("abcd"))
    pipeline = make_pipeline(StandardScaler(), so.CompressedSVC())
    search = GridSearchCV(pipeline, {"compressedsvc__size": [2]}, cv=2).fit(X, y)
    assert (so.from_sklearn(search.best_estimator_).predict(X) == search.predict(X)).all()
    assert CalibratedClassifierCV(so.CompressedSVC(2), cv=2).fit(X, y).score(X, y) > 0.95


def test_a_disagreement_in_place_of_a_size():
    model = so.CompressedSVC(max_disagreement=0.2).fit(*clouds(2, rows=400))
    assert model.compression_.disagreement_bound <= 0.2
    assert model.classifier_.size < model.teacher_.size


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"size": 0}, "size"),
        ({"size": 4, "max_disagreement": 0.1}, "not both"),
        ({"kernel": "precomputed"}, "Use SVC"),
        ({"kernel": "sigmoid"}, "not convex"),
    ],
)
def test_a_bad_setting_is_refused(settings, message):
    with pytest.raises(so.InvalidProblem, match=message):
        so.CompressedSVC(**settings).fit(*clouds())
