import math

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import svmopt as so

SUM = so.Model.linear([1, 1])


def test_the_pairs_vote():
    thresholds = [so.Model.linear([1], -at) for at in (0.5, 1, 1.5)]
    classifier = so.Classifier(thresholds, "abc")
    assert classifier.predict([[0], [1], [2]]).tolist() == ["a", "b", "c"]
    assert classifier.decision_function([[1]]).tolist() == [[0.5, 0, -0.5]]
    assert classifier.size == 3


def test_a_tie_goes_to_the_least_label():
    circle = [so.Model.linear([0], bias) for bias in (1, -1, 1)]
    assert so.Classifier(circle, [5, 6, 7]).predict([[0]]).tolist() == [5]


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
@pytest.mark.parametrize(("offset", "expected"), [([0, 0], 8), ([1, -3], 6)])
def test_rows_are_scaled_before_the_models_see_them(form, offset, expected):
    classifier = so.Classifier([SUM], [0, 1], scaling=([2, 3], offset))
    assert classifier.decision_function(form([[1, 2]])).tolist() == [expected]


def test_rows_from_a_libsvm_file_may_be_narrower_or_wider():
    classifier = so.Classifier([so.Model(so.RBF(1), [[1, 1]], [1])], [0, 1], index_base=1)
    for row, distance in (([1], 1), ([1, 1, 2], 4)):
        value = classifier.decision_function(sparse.csr_array([row]))
        assert value == pytest.approx([math.exp(-distance)])
    with pytest.raises(so.InvalidProblem, match="3 features"):
        classifier.predict([[1, 1, 2]])


def test_a_data_frame_must_have_the_training_columns():
    classifier = so.Classifier([SUM], [0, 1], feature_names=["a", "b"])
    assert classifier.predict(pd.DataFrame({"a": [1], "b": [1]})).tolist() == [1]
    with pytest.raises(so.InvalidProblem, match="in that order"):
        classifier.predict(pd.DataFrame({"b": [1], "a": [1]}))


def test_only_a_bare_pair_can_stand_for_a_model():
    problem = so.HardMargin([[-1, -1], [1, 1]], [0, 1])
    assert so.certify(problem, so.Classifier([SUM], [0, 1])).gap < 1e-12
    with pytest.raises(so.InvalidProblem, match="scales its input"):
        so.certify(problem, so.Classifier([SUM], [0, 1], scaling=([2, 2], [0, 0])))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"classes": [1, 0]}, "rising order"),
        ({"classes": [0, 1, 2]}, "3 Models"),
        ({"pairs": SUM}, "list of 1 Models"),
        ({"pairs": [so.Model.linear([1], 0, "ab")]}, "has classes"),
        ({"pairs": [SUM, SUM, so.Model.linear([1])], "classes": "abc"}, "same features"),
        ({"scaling": [[1, 1]]}, "two vectors"),
        ({"scaling": ([1], [0])}, "2 numbers"),
        ({"feature_names": ["a"]}, "all 2 features"),
        ({"index_base": 2}, "0, 1 or None"),
        ({"pairs": [so.Model(so.Precomputed(), [0], [1])], "index_base": 1}, "no features"),
    ],
)
def test_a_malformed_classifier_is_refused(changes, message):
    with pytest.raises(so.InvalidProblem, match=message):
        so.Classifier(**{"pairs": [SUM], "classes": [0, 1]} | changes)
