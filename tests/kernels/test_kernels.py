"""Every way in which a kernel evaluates itself, against the oracle's matrix."""

import numpy as np
import pytest
from flint import ctx
from scipy import sparse

import svmopt as so
from svmopt.kernels.gram import Gram
from svmopt.kernels.rational import ExactKernel
from tests import oracle

RNG = np.random.default_rng(0)
X = RNG.normal(size=(12, 20)) * (RNG.random((12, 20)) < 0.12)  # sparse enough to be kept so
ROWS, COLUMNS = np.arange(12), np.array([1, 4, 7])
MOVABLE = [so.RBF(0.3), so.Polynomial(3, 0.5, 1)]


def expected(kernel, rows, centers):
    return np.array(oracle.kernel_matrix(kernel, rows, centers).tolist(), dtype=float)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("kernel", [so.Linear(), *MOVABLE, so.Precomputed()], ids=repr)
def test_the_matrix_is_the_same_in_every_precision(kernel, form):
    data = kernel.training_data(form(X @ X.T if kernel.is_precomputed else X))
    K = expected(kernel, data, ROWS if kernel.is_precomputed else data)
    assert kernel.diagonal(data) == pytest.approx(K.diagonal(), rel=1e-13)
    for gram in (Gram(kernel, data), Gram(kernel, data, compiled=True)):
        assert gram.block(ROWS, COLUMNS) == pytest.approx(K[:, COLUMNS], rel=1e-13)
        assert gram.row(4) == pytest.approx(K[4], rel=1e-13)
        if single := gram.in_single_precision():
            assert single.block(ROWS, COLUMNS) == pytest.approx(K[:, COLUMNS], abs=single.error)
    with ctx.workprec(128):
        exact = ExactKernel(kernel, data).block(ROWS.tolist(), COLUMNS.tolist())
    assert [float(entry) for entry in exact.entries()] == pytest.approx(
        K[:, COLUMNS].ravel(), rel=1e-15
    )


@pytest.mark.parametrize("kernel", MOVABLE, ids=repr)
def test_the_features_that_compress_moves_are_the_kernel(kernel):
    shape, amplitudes = kernel.differentiable(), np.array([0.5, 1, 3])
    rows = np.sqrt(shape.gamma) * X
    squares = np.square(rows).sum(axis=1)
    values, _ = shape.features(
        rows @ rows[COLUMNS].T, squares, shape.decay * squares[COLUMNS], np.log(amplitudes)
    )
    assert values == pytest.approx(amplitudes * expected(kernel, X, X[COLUMNS]), rel=1e-13)


@pytest.mark.parametrize("compiled", [False, True])
def test_rows_may_be_counted_from_the_end(compiled):
    gram = Gram(so.RBF(0.3), X + 1, compiled=compiled)
    for rows in (np.array([-2, -1]), np.array([-1, 0])):
        assert gram.block(rows, COLUMNS) == pytest.approx(gram.block(ROWS, COLUMNS)[rows])
