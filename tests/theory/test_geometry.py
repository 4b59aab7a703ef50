import numpy as np
import pytest
from scipy import sparse

import svmopt as so
from svmopt import theory
from tests import datasets

PLANE = so.Model.linear([3, 4], -5)


def test_the_slope_is_the_steepest_rise_over_run():
    turns = np.linspace(0, 2 * np.pi, 3600)
    rises = PLANE.decision_function(np.column_stack([np.cos(turns), np.sin(turns)])) + 5
    assert theory.slope(PLANE) == 5 == pytest.approx(rises.max(), rel=1e-5)


@pytest.mark.parametrize("w", [[3, 4], [2, 0], [1, -2, 0, 5], [-4]])
def test_a_contour_is_level_and_square_to_w(w):
    model = so.Model.linear(w, 0.5)
    line = theory.contour(model, 7)
    points = line.point + np.random.default_rng(0).normal(size=(5, len(w) - 1)) @ line.along
    assert model.decision_function(points) == pytest.approx(np.full(5, 7))
    assert line.along @ line.along.T == pytest.approx(np.eye(len(w) - 1))
    assert np.linalg.norm(line.point) == pytest.approx(6.5 / np.linalg.norm(w))


@pytest.mark.parametrize("rows", [np.array, sparse.csr_array])
def test_distance_is_height_over_slope(rows):
    X, y = rows(np.array([[3, 4], [0, 0], [3, 0]])), ["yes", "no", "no"]
    assert theory.heights(PLANE, X, y) == pytest.approx([20, 5, -4])
    assert theory.distances(PLANE, X, y) == pytest.approx([4, 1, -0.8])
    assert theory.margin(PLANE, X, y) == pytest.approx(-0.8)


def test_one_class_is_enough_if_the_model_knows_it():
    model = so.Model.linear([1], classes=("a", "b"))
    assert theory.heights(model, [[2]], ["a"]) == [-2]


@pytest.mark.parametrize("kernel", [so.Linear(), so.RBF(0.5)])
def test_the_hard_margin_is_one_over_the_slope(kernel):
    X, y = datasets.blobs(apart=7)
    model = so.solve(so.HardMargin(X, y, kernel=kernel)).model
    assert theory.margin(model, X, y) == pytest.approx(1 / theory.slope(model))


@pytest.mark.parametrize(
    ("w", "degrees"), [([0, 2], 90), ([-3, 0], 180), ([1, 1e-12], 5.72958e-11)]
)
def test_angles(w, degrees):
    angle = theory.angle(so.Model.linear([1, 0]), so.Model.linear(w))
    assert angle == pytest.approx(degrees, rel=1e-5, abs=0)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: theory.margin(so.Model.linear([0]), [[1]], [1]), "flat"),
        (lambda: theory.contour(so.Model(so.RBF(1), [[0]], [1])), "linear model"),
        (lambda: theory.angle(PLANE, so.Model.linear([1])), "features"),
        (lambda: theory.heights(PLANE, [[1, 1]], ["a"]), "classes"),
        (lambda: theory.slope([3, 4]), "Model"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(so.InvalidProblem, match=message):
        call()
