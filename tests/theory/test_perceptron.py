import numpy as np
import pytest
from scipy import sparse

import svmopt as so
from svmopt import theory


@pytest.mark.parametrize("rows", [np.array, sparse.csr_array])
def test_a_run_by_hand(rows):
    run = theory.perceptron(rows(np.array([[2, 0], [1, 1]])), ["yes", "no"])
    assert run.rows.tolist() == [0, 1, 1, 0, 1]
    assert run.path.tolist() == [[2, 0], [1, -1], [0, -2], [2, -2], [1, -3]]
    assert run.model.predict([[2, 0], [1, 1]]).tolist() == ["yes", "no"]
    assert run.bound == 10  # r² = 4, and the least w is (½, −3/2)
    assert run.widest_margin == pytest.approx(0.4**0.5)
    assert "5 (at most 10)" in repr(run)


def test_orthogonal_rows_attain_the_bound():
    run = theory.perceptron(3 * np.eye(7), np.arange(7) % 2)
    assert run.mistakes == run.bound == 7


@pytest.mark.parametrize("seed", range(10))
def test_the_bound_holds_and_the_margin_is_no_wider_than_the_widest(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(30, 3))
    y = X @ rng.normal(size=3) > 0
    run = theory.perceptron(X, y)
    assert run.mistakes <= run.bound
    assert 0 < theory.margin(run.model, X, y) < run.widest_margin


def test_it_does_not_start_what_cannot_end():
    with pytest.raises(so.NotSeparable, match="column of ones") as raised:
        theory.perceptron([[1], [2]], [0, 1])
    assert [float(share) for share in raised.value.witness] == [2 / 3, 1 / 3]


def test_the_limit_on_mistakes():
    assert theory.perceptron([[2, 0], [1, 1]], [1, 0], max_mistakes=5).mistakes == 5
    with pytest.raises(so.SolverFailed, match="may make 10"):
        theory.perceptron([[2, 0], [1, 1]], [1, 0], max_mistakes=4)
