import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

import svmopt as so
from svmopt.models.model import scores_and_norm
from tests import datasets, oracle
from tests.strategies import models, problems


@given(data=st.data(), nasty=st.booleans())
def test_the_decision_function_is_the_kernel_expansion(data, nasty):
    problem = data.draw(problems(["HardMargin"], nasty=nasty))
    model = data.draw(models(problem))
    K = oracle.kernel_matrix(model.kernel, problem.X, model.centers)
    expected = np.array(oracle.times(K, model.coef.tolist()), dtype=float) + model.bias
    size = np.abs(np.array(K.tolist(), dtype=float)).max() * np.abs(model.coef).sum()
    for X in (oracle.dense(problem.X), sparse.csr_array(problem.X)):
        assert model.decision_function(X) == pytest.approx(expected, abs=1e-11 * size)


def test_a_linear_model_has_w():
    model = so.Model(so.Linear(), [[1, 0], [1, 2]], [1, 2], bias=-3, classes=("no", "yes"))
    assert (model.w.tolist(), model.norm, model.size) == ([3, 4], 5, 2)
    assert model.predict([[0, 0], [1, 0], [1, 1]]).tolist() == ["no", "no", "yes"]


def test_a_kernel_model_has_a_norm_but_no_w():
    model = so.Model(so.RBF(math.log(2)), [[0], [1]], [1, -1], bias=100)
    assert model.norm == pytest.approx(1)
    with pytest.raises(AttributeError, match="use coef"):
        _ = model.w


@pytest.mark.parametrize("kernel", [so.Linear(), so.RBF(1), so.Polynomial(2, 1, 1)], ids=str)
def test_no_centres_and_no_rows_are_allowed(kernel):
    constant = so.Model(kernel, np.empty((0, 2)), [], bias=0.5)
    assert constant.norm == 0
    assert constant.decision_function([[1, 2]]).tolist() == [0.5]
    assert so.Model(kernel, [[1, 2]], [1]).predict(np.empty((0, 2))).shape == (0,)


def test_a_precomputed_model_takes_the_kernel_between_new_and_training_rows():
    (X, y), new = datasets.blobs(), datasets.blobs(rows=5, seed=1)[0]
    linear = so.solve(so.SoftMargin(X, y), tol=1e-10).model
    model = so.solve(so.SoftMargin(X @ X.T, y, kernel=so.Precomputed()), tol=1e-10).model
    assert model.decision_function(new @ X.T) == pytest.approx(linear.decision_function(new))
    assert model.norm == pytest.approx(linear.norm)
    with pytest.raises(so.InvalidProblem, match="one column for each training row"):
        model.predict(new @ X[1:].T)
    with pytest.raises(so.InvalidProblem, match="does not hold its Gram matrix"):
        _ = so.Model(so.Precomputed(), [0], [1]).norm


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((so.RBF(1), [[0], [1]], [1]), "2 numbers"),
        ((so.RBF(1), [[0]], [math.inf]), "finite"),
        ((so.RBF(1), [[0]], [1], math.nan), "bias"),
        ((so.RBF(1), [[0]], [1], 0, (1, 0)), "lesser"),
        ((so.RBF(1), [[0]], [1], 0, (0, 1, 2)), "two labels"),
        ((so.Precomputed(), [0.5], [1]), "row indices"),
        ((so.Precomputed(), [-1], [1]), "row indices"),
    ],
)
def test_a_malformed_model_is_refused(arguments, message):
    with pytest.raises(so.InvalidProblem, match=message):
        so.Model(*arguments)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_the_largest_gamma_gives_no_nan(form):
    model = so.Model(so.RBF(1e308), form(np.eye(600, 100) * 1e-154), np.eye(600)[0])
    assert model.decision_function(form(np.zeros((1, 100)))) == pytest.approx([math.exp(-1)])


def test_unused_sparse_columns_cost_no_memory():
    X = sparse.csr_array(([1.0, 2.0], [0, 2**50], [0, 1, 2]), shape=(2, 2**51))
    model = so.solve(so.HardMargin(X, [0, 1], kernel=so.RBF(1))).model
    assert model.decision_function(X) == pytest.approx([-1, 1])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("size", [1e-200, 0.0, 1e200])
def test_a_kernel_norm_whose_square_leaves_the_doubles(size):
    model = so.Model(so.RBF(1), [[0], [100]], [3 * size, -4 * size], 0)
    assert model.norm == pytest.approx(5 * size, rel=1e-12, abs=0)
    assert scores_and_norm(model, np.zeros((1, 1)))[1] == model.norm
