"""The losses, the inequalities between them, and the classifier whose error is one of them."""

import numpy as np
import pytest

import svmopt as so
from svmopt import theory
from svmopt.losses import hinge, logistic, phi, slant, smooth, zero_one
from tests import datasets

z = np.arange(-3600, 3601) / 1200


def test_the_losses_are_as_the_paper_prints_them():
    wave = (1 + np.cos(np.pi / 2 * (1 + (12 * z - 1) / 7))) / 2
    assert smooth(z) == pytest.approx(np.select([z < -1 / 2, z > 2 / 3], [1, 0], wave))
    pieces = [5 / 4, 1 - z - z**2, 1 - z - z**2 + z**3]
    assert phi(z) == pytest.approx(np.select([z < -1 / 2, z < 0, z < 1], pieces, 0))
    assert zero_one(np.array([-1, 0, 1e-300])).tolist() == [1, 1, 0]
    assert logistic(np.array([-1000, 0, 1000])) == pytest.approx([1000, np.log(2), 0])


@pytest.mark.parametrize(
    ("below", "above"),
    [
        (slant(z), smooth(z)),
        (smooth(z), slant(z - 1 / 6)),
        (smooth(z - 1 / 3), hinge(z)),
        (slant(z - 1 / 2), hinge(z)),
        (zero_one(z), phi(z)),
        (phi(z), hinge(z)),
        (zero_one(z), 2 * slant(z)),
    ],
)
def test_one_loss_lies_under_another(below, above):
    assert (below <= above + 1e-15).all()


@pytest.mark.parametrize("loss", [smooth, phi])
def test_the_slope_is_4_lipschitz(loss):
    assert 3.5 < np.abs(np.diff(loss(z), 2)).max() * 1200**2 <= 4


@pytest.mark.parametrize("kind", [so.NormConstrained, so.BiasOptimized])
@pytest.mark.parametrize(("eps", "loss"), [(1 / 2, slant), (1 / 3, smooth)])
def test_lemma_4_1_row_by_row(kind, eps, loss):
    X, y = datasets.blobs(200)
    teacher = so.solve(so.SoftMargin(X, y, kernel=so.RBF(0.3))).model
    sparse = so.sparsify(kind(X, y, teacher), eps).model
    paid, allowed = loss(theory.heights(sparse, X, y)), hinge(theory.heights(teacher, X, y))
    assert (paid <= allowed + 1e-12).all()


def test_the_randomised_classifier_errs_as_often_as_the_slant_says():
    rule = theory.RandomizedClassifier(so.Model.linear([1], classes=("a", "b")))
    X, y = np.array([[-2], [-0.3], [0], [0.1], [0.5]]), np.array(["a", "b", "a", "b", "b"])
    assert rule.probability(X) == pytest.approx([0, 0.2, 0.5, 0.6, 1])
    assert rule.error(X, y) == pytest.approx((0 + 0.8 + 0.5 + 0.4 + 0) / 5)
    draws = rule.predict(np.tile(X, (10_000, 1)), seed=0)
    assert (draws != np.tile(y, 10_000)).mean() == pytest.approx(0.34, abs=0.006)
    assert (rule.predict(np.tile(X, (20, 1)), seed=0) == draws[:100]).all()
    with pytest.raises(so.InvalidProblem, match="seed"):
        rule.predict(X, seed="lucky")
