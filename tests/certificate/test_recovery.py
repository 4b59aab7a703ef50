"""Without a dual point, the checker guesses one. Here the best guess is known."""

from functools import cache

import numpy as np
import pytest

import svmopt as so
from svmopt.certificate import check
from tests import datasets

TEXTBOOK = [[0], [2], [3], [5]], [-1, 1, -1, 1]  # w = 2/5, b = −1, α = (7/25, 1, 1, 7/25)
PAIR = [[-1], [1]], [-1, 1]


@cache
def solved(name, kernel):
    """With repeated rows, a column of zeros, and features of unlike scales."""
    X, y = datasets.blobs(rows=14, apart=8 if "hard" in name else 2.5, seed=1)
    X, y = np.vstack([X, X[:6]]) @ np.diag([1, 0, 3]), np.append(y, y[:6])
    if name == "weighted":
        problem = so.SoftMargin(X, y, C=0.7, kernel=kernel, sample_weight=np.arange(20) % 5)
    elif name == "soft-norm":
        problem = so.SoftMargin(X, y, C=3, kernel=kernel, penalty="norm")
    else:
        problem = datasets.variant(name, X, y, kernel)
    return problem, so.solve(problem, tol=1e-11).model


@pytest.mark.parametrize("kernel", [so.Linear(), so.RBF(0.5)], ids=str)
@pytest.mark.parametrize("name", [*datasets.VARIANTS, "weighted"])
def test_an_optimal_model_is_recognised_on_awkward_rows(name, kernel):
    certificate = so.certify(*solved(name, kernel))
    assert certificate.gap <= 1e-6
    assert not any("dual" in repair for repair in certificate.repairs)


@pytest.mark.parametrize("off", [0, 1e-8, -1e-6, 1e-4, -3e-3, 3e-2])
def test_the_guess_degrades_gently_with_the_model(off):
    checked = check(so.SoftMargin(*TEXTBOOK), so.Model.linear([0.4], -1 + off), None)
    assert checked.dual == pytest.approx([7 / 25, 1, 1, 7 / 25])


@pytest.mark.parametrize("scale", [1e-12, 1e12, -1])
def test_a_hard_margin_model_may_have_any_scale(scale):
    problem = so.HardMargin(
        np.sign(scale) * np.array([[1, 0], [0, 2], [-3e4, -3e4]]), [1, 1, -1], fit_bias=False
    )
    model = so.Model.linear([scale, scale / 2 * (1 + 1e-4)])
    assert check(problem, model, None).dual == pytest.approx([1, 1 / 4, 0], rel=1e-3)


@pytest.mark.parametrize(
    ("options", "lower"),
    [
        ({"C": 3}, 1 / 2),  # α = (3, 3) is cut to a sixth
        ({"C": 0.1}, 0.18),  # α = C is right as it is
        ({"C": 3, "loss": "squared_hinge"}, 6 / 13),
        ({"C": 0.4, "penalty": "norm"}, 0.8),
        ({"C": 3, "penalty": "norm"}, 1),
    ],
)
@pytest.mark.parametrize("kernel", [so.Linear(), so.Polynomial(1, 1, 0)], ids=str)
def test_the_best_multiple_of_the_slopes_of_a_poor_model(options, lower, kernel):
    problem = so.SoftMargin(*PAIR, kernel=kernel, **options)
    checked = check(problem, so.Model(kernel, [[0]], [1]), None)
    assert checked.certificate.lower == pytest.approx(lower)
    assert checked.certificate.rounding < 1e-12
    assert so.certify(problem, checked.model, checked.dual).lower == pytest.approx(lower)


def test_the_worst_row_bounds_a_model_that_does_not_separate():
    problem = so.HardMargin([[2], [1], [-5]], [1, 1, -1], fit_bias=False)
    assert so.certify(problem, so.Model.linear([-1])).lower == pytest.approx(1 / 50)


def test_a_multiplier_goes_to_the_copies_with_its_sign_in_proportion_to_their_costs():
    """The two copies of 0 with label 1 share what the one with label −1 leaves."""
    X, y, kernel = [[0], [0], [0], [99]], [1, 1, -1, -1], so.RBF(1)
    problem = so.SoftMargin(X, y, kernel=kernel, fit_bias=False, sample_weight=[1, 3, 0.5, 2])
    model = so.Model(kernel, [[0], [0], [99]], [1.5, -0.5, -1])
    assert check(problem, model, None).dual == pytest.approx([0.375, 1.125, 0.5, 1])


@pytest.mark.parametrize("kernel", [so.Linear(), so.Polynomial(1, 1, 0)], ids=str)
@pytest.mark.parametrize("w", [0, 1 / 4])
def test_the_norm_penalty_with_a_short_w(kernel, w):
    problem = so.SoftMargin([[-4], [4]], [-1, 1], C=3, kernel=kernel, penalty="norm")
    assert so.certify(problem, so.Model(kernel, [[-4]], [-w / 4])).lower == pytest.approx(1 / 4)


def test_the_slopes_of_a_weighted_squared_hinge():
    problem = so.SoftMargin(*PAIR, loss="squared_hinge", fit_bias=False, sample_weight=[0.5, 3])
    assert check(problem, so.Model.linear([7 / 8]), None).dual == pytest.approx([1 / 8, 3 / 4])


def test_an_imitation_that_does_not_need_all_of_its_ball():
    """Then v(p) = 0, which is no multiple of w but the zeroth. The last row is outside A."""
    teacher = so.Model.linear([-2, 1], 1.5)
    problem = so.NormConstrained([[1, 1], [2, 2], [3, 3]], [1, -1, 1], teacher, radius=5)
    assert check(problem, teacher, None).dual == pytest.approx([2 / 3, 1 / 3, 0])


@pytest.mark.parametrize(
    ("problem", "w", "lower"),
    [
        (so.HardMargin([[0], [1], [2]], [-1, 1, 1]), 1, 0),  # a least margin of 0
        (so.HardMargin(*PAIR), 0, 1 / 2),
        (so.SoftMargin([[1], [-2]], [1, -1], C=0.5, fit_bias=False), 0.5, 3 / 8),  # α = (C, 0)
        (so.NormConstrained(*PAIR, so.Model.linear([0], 0.5)), 0, 0),  # a radius of 0
        (so.NormConstrained(*PAIR, so.Model.linear([1])), 0, 0),
    ],
)
def test_a_model_that_leaves_nothing_to_divide_by(problem, w, lower):
    assert so.certify(problem, so.Model.linear([w])).lower == pytest.approx(lower, abs=1e-12)
