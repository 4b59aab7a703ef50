"""The constraints that a user adds print as mathematics too."""

import cvxpy as cp
import numpy as np
import pytest
from scipy import sparse

import svmopt as so

PROBLEM = so.SoftMargin([[0, 0], [0, 1], [2, 0], [3, 1]], [0, 0, 1, 1])
f = so.formulate(PROBLEM)
w, b, s = f.variables.values()

CASES = [
    (w >= 0, "w ≥ 0"),
    (w[0] - (w[1] + b) == 2 * b, "w[0] − (w[1] + b) = 2 · b"),
    (-(w[0] + b) / 2 <= w[-1], "(−(w[0] + b))/2 ≤ w[−1]"),
    (3 * (b - 1) <= -2, "3 · (b − 1) ≤ −2"),
    (cp.norm(w) <= 2, "‖w‖ ≤ 2"),
    (cp.norm(w, 1) + cp.norm(w, "inf") <= 2, "‖w‖_1 + ‖w‖_∞ ≤ 2"),
    (cp.sum_squares(w - np.array([1, 2])) <= 1, "‖w − (1, 2)‖² ≤ 1"),
    (cp.quad_over_lin(w, 2) <= 1, "‖w‖²/2 ≤ 1"),
    (cp.square(b + 1) <= 4, "(b + 1)^2 ≤ 4"),
    (cp.abs(b) <= cp.sum(s[1:3]), "|b| ≤ Σ s[1:3]"),
    (s[np.array([True, False, True, False])] == 0, "s[(0, 2)] = 0"),
    (cp.multiply([1, -1], w) >= 0, "(1, −1) ∘ w ≥ 0"),
    (sparse.eye_array(9, 2) @ w <= np.arange(9), "[matrix, 9 × 2] · w ≤ [vector of 9]"),
    (cp.max(s) <= 1, "max(s) ≤ 1"),
    (cp.huber(b, 2) <= 1, "huber(b, 2.0) ≤ 1"),
    (cp.geo_mean(-cp.huber(w)) >= 0, "geo_mean(-(huber(w, 1.0)), (1/2, 1/2)) ≥ 0"),
    (cp.geo_mean(w) >= 1, "geo_mean(w, (1/2, 1/2)) ≥ 1"),
    (cp.SOC(b, w), "‖w‖ ≤ b"),
    (cp.NonNeg(w), "w ≥ 0"),
    (cp.ExpCone(w[0], w[1], b), "ExpCone(w[0], w[1], b)"),
    (b <= cp.Parameter(name="cap"), "b ≤ cap"),
]


def added(formulation):
    (line,) = (line for line in str(formulation).splitlines() if line.endswith("extra_1"))
    return line.removesuffix("extra_1").strip()


@pytest.mark.parametrize(("constraint", "text"), CASES, ids=[text for _, text in CASES])
def test_a_constraint(constraint, text):
    assert added(f.subject_to(constraint)) == text
    assert f.subject_to(constraint).statement.latex.isascii()


def test_variables_go_by_their_symbols():
    dual = so.formulate(PROBLEM, "dual")
    assert added(dual.subject_to(dual.variables["alpha"] <= 0.5)) == "α ≤ 0.5"
    kernel = so.formulate(so.HardMargin([[0], [1]], [0, 1], kernel=so.RBF(1)))
    assert added(kernel.subject_to(cp.norm1(kernel.variables["coef"]) <= 9)) == "‖a‖_1 ≤ 9"


def test_a_users_own_variable_stays_text():
    latex = f.subject_to(b <= cp.Variable(name=r"\alpha_$")).statement.latex
    assert r"b \le  \backslash{}\text{alpha}\_\$" in latex
