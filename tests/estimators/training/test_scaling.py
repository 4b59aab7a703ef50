import numpy as np
import pytest
from scipy import sparse
from sklearn.preprocessing import MinMaxScaler

import svmopt as so
from svmopt.estimators.training.scaling import scaling_for
from svmopt.models.classifier import scaled, seen_rows
from svmopt.support.arrays import dense
from svmopt.support.validation import as_rows
from tests.estimators.training.samples import clouds


@pytest.mark.parametrize("storage", [np.array, sparse.csr_array])
def test_each_range_becomes_minus_one_to_one(storage):
    X = clouds()[0].clip(0) * [1, 1e6, -1e-6, 1] + [0, 0, 0, 100]
    rows = as_rows(storage(X))
    found = scaled(rows, scaling_for(rows))
    np.testing.assert_allclose(found, MinMaxScaler((-1, 1)).fit_transform(X), atol=1e-12)
    model = so.Classifier([so.Model.linear(np.ones(4))], (0, 1), scaling=scaling_for(rows))
    assert (seen_rows(model, rows) == found).all()


def test_rows_that_are_mostly_zeros_stay_so_however_they_are_stored():
    X = as_rows(sparse.diags_array([3.0, -5, 0.1, 7, 2]))
    found = scaled(X, scaling_for(X))
    assert sparse.issparse(found)
    np.testing.assert_allclose(found.toarray(), np.diag([1, -1, 1, 1, 1]))
    assert (scaled(dense(X), scaling_for(dense(X))) == dense(found)).all()


def test_a_constant_column_never_counts_and_extremes_stay_finite():
    X = np.array([[7, 0, -1.5e308, 0], [7, 0, 1.5e308, 5e-324]])
    scaling = scaling_for(X)
    np.testing.assert_allclose(scaled(X, scaling), [[0, 0, -1, 0], [0, 0, 1, 0]])
    assert not scaled(np.array([[1e9, 1e9, 0, 0]]), scaling).any()
