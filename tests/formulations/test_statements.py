"""Each primal and each dual has the optimum, the model and the multipliers worked out by hand."""

import numpy as np
import pytest

import svmopt as so
from svmopt.formulations import unknowns

LINE = [[1], [4], [9]], [-1, 1, 1]
ORIGIN = [[-2], [4], [9]], [-1, 1, 1]
WEIGHTED = {"C": 0.25, "sample_weight": [1, 2, 0]}
TAUGHT = (
    [[0], [2], [5]],
    [-1, 1, -1],
    so.Model.linear([0.5], -0.25),
)  # h = (¼, ¾), and row 2 is wrong

# The problem, and its optimum, w, b and multipliers.
KNOWN = {
    "hard": (so.HardMargin(*LINE), 2 / 9, 2 / 3, -5 / 3, [2 / 9, 2 / 9, 0]),
    "hard-norm": (so.HardMargin(*ORIGIN, penalty="norm", fit_bias=False), 0.5, 0.5, 0, [0.5, 0, 0]),
    "hinge": (
        so.SoftMargin(*LINE, C=0.1, sample_weight=[1, 2, 1]),
        0.155,
        0.3,
        -0.2,
        [0.1, 0.1, 0],
    ),
    "squared": (
        so.SoftMargin(*LINE, loss="squared_hinge", **WEIGHTED),
        *(1 / 6, 1 / 2, -7 / 6, [1 / 6, 1 / 6, 0]),
    ),
    "soft-norm": (
        so.SoftMargin(*ORIGIN, C=0.25, penalty="norm", fit_bias=False),
        *(3 / 8, 1 / 4, 0, [1 / 4, 1 / 8, 0]),
    ),
    "C.1": (so.NormConstrained(*TAUGHT, radius=0.25), 1 / 2, 1 / 4, -1 / 4, [0, 1, 0]),
    "D.1": (so.BiasOptimized(*TAUGHT, radius=3), -5 / 2, 3, -11 / 4, [1 / 2, 1 / 2, 0]),
}


def with_kernel(problem, kernel):
    """The same problem, by way of a Gram matrix."""
    X = problem.X @ problem.X.T if kernel == so.Precomputed() else problem.X
    return problem._with_fields(kernel=kernel, X=X)


@pytest.mark.parametrize("form", ["primal", "dual"])
@pytest.mark.parametrize(
    ("name", "kernel"),
    [(name, so.Linear()) for name in KNOWN]
    + [("hinge", so.Precomputed())]
    + [(name, so.Polynomial(1, 1, 0)) for name in ("hard-norm", "D.1")],
    ids=str,
)
def test_the_known_answer(name, kernel, form):
    problem, optimum, w, b, dual = KNOWN[name]
    rows, problem = problem.X[:, 0], with_kernel(problem, kernel)
    answer = so.formulate(problem, form).solve()
    assert answer.objective == pytest.approx(optimum, abs=1e-8)
    assert answer.model.decision_function(problem.X) == pytest.approx(w * rows + b, abs=1e-5)
    assert answer.dual == pytest.approx(dual, abs=1e-5)


@pytest.mark.parametrize("form", ["primal", "dual"])
@pytest.mark.parametrize(
    ("problem", "optimum"),
    [  # In two dimensions, where the Euclidean norm differs from any other.
        (so.HardMargin([[0, 0], [3, 4]], [-1, 1], penalty="norm"), 2 / 5),
        (so.SoftMargin([[0, 0], [3, 4]], [-1, 1], penalty="norm"), 2 / 5),
        (so.NormConstrained([[-3, -4], [3, 4]], [-1, 1], so.Model.linear([1, 1]), radius=2), -9),
    ],
)
def test_the_norm_is_not_squared(problem, optimum, form):
    assert so.formulate(problem, form).solve().objective == pytest.approx(optimum)


def test_under_the_squared_penalty_the_duals_coefficients_are_its_multipliers():
    problem = so.SoftMargin([[0], [2], [3], [5]], [-1, 1, -1, 1], kernel=so.Polynomial(1, 1, 0))
    answer = so.formulate(problem, "dual").solve()
    assert answer.model.coef.tolist() == (answer.dual * problem.y).tolist()


def test_only_a_dual_with_rows_to_drop_says_so():
    assert "dropped" in so.formulate(KNOWN["squared"][0], "dual").constraints
    assert "dropped" not in so.formulate(KNOWN["hinge"][0], "dual").constraints


def test_a_gram_matrix_rounded_to_single_precision():
    x = np.linspace(0, 1, 30)
    K = np.exp(-50 * (x[:, None] - x) ** 2).astype(np.float32)
    problem = so.SoftMargin(K, x > 0.5, kernel=so.Precomputed())
    assert so.formulate(problem).solve().objective == pytest.approx(4.9264164, rel=1e-6)


def test_there_is_no_formulation_without_a_ball():
    with pytest.raises(so.InvalidProblem, match="finite radius"):
        so.formulate(so.NormConstrained(*TAUGHT, radius=np.inf))


def test_the_limit_on_rows_is_for_kernels_alone(monkeypatch):
    problem = so.HardMargin(*LINE, kernel=so.RBF(1))
    monkeypatch.setattr(unknowns, "MOST_KERNEL_ROWS", 3)
    assert so.formulate(problem).variables["coef"].size == 3
    monkeypatch.setattr(unknowns, "MOST_KERNEL_ROWS", 2)
    assert so.formulate(so.HardMargin(*LINE)).variables["w"].size == 1
    with pytest.raises(so.InvalidProblem, match="at most 2 rows"):
        so.formulate(problem)
