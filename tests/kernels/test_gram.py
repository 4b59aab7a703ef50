"""The ways in which a Gram matrix saves work or memory on a product."""

import tracemalloc

import numpy as np
import pytest
from threadpoolctl import threadpool_limits

import svmopt as so
from svmopt.kernels import gram as gram_module
from svmopt.kernels.gram import Gram
from svmopt.solvers.common.space import Space
from svmopt.solvers.tuned.general.priced_space import _Adjusted
from svmopt.solvers.tuned.scores import Scores
from tests.solvers.tuned.test_fast_paths import rows, spy

X, EVERYONE = rows(700, 130, 1)[0], np.arange(700)
U = np.cos(np.outer(EVERYONE, [1, 2]))


@pytest.fixture
def small_tiles(monkeypatch):
    monkeypatch.setattr(gram_module, "TILE_COLUMNS", 16)
    monkeypatch.setattr(gram_module, "MIRRORED_ROWS", 100)


@pytest.mark.parametrize(("down", "across"), [(700, 700), (700, 333), (333, 700), (500, 450)])
@pytest.mark.parametrize(
    "make",
    [
        lambda: Gram(so.RBF(0.004), X, compiled=True),
        lambda: Gram(so.RBF(0.004), X * np.append(1e3, np.ones(129)), compiled=True),
        lambda: Gram(so.Polynomial(2, 0.01, 1), X, compiled=True),
        lambda: _Adjusted(Gram(so.RBF(0.004), X, compiled=True), U, U / 9),
    ],
)
def test_a_symmetric_product_is_the_same_product(make, down, across, small_tiles, monkeypatch):
    gram, rng = make(), np.random.default_rng(0)
    left, right = rng.permutation(700)[:down], rng.permutation(700)[:across]
    weights, squares = rng.normal(size=across), spy(monkeypatch, Gram, "_square_times")
    found = gram.symmetric_times(left, right, weights)
    assert squares
    assert found == pytest.approx(gram.block(left, right) @ weights, abs=1e-11)
    with threadpool_limits(1):
        assert np.array_equal(found, gram.symmetric_times(left, right, weights))


def test_a_symmetric_product_takes_about_half_of_the_entries(small_tiles, monkeypatch):
    gram = Gram(so.RBF(0.004), X, compiled=True)
    tiles = spy(monkeypatch, type(gram.evaluator), "products")
    gram.symmetric_times(EVERYONE, EVERYONE, np.ones(700))
    assert sum(len(a.heights) * len(b.heights) for _, a, b in tiles) < 0.52 * 700**2


def test_many_functions_on_few_rows_keep_no_result_for_each_tile(small_tiles):
    gram, weights = Gram(so.RBF(0.004), X[:, :3]), np.ones((700, 200))
    tracemalloc.start()
    result = gram.times(EVERYONE[:200], EVERYONE, weights)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * result.nbytes  # there are 44 tiles


def test_a_refresh_of_the_support_is_symmetric(small_tiles, monkeypatch):
    problem = so.SoftMargin(X, X[:, 0] > 0, kernel=so.RBF(0.004))
    scores = Scores(Space(problem), 2**20, allow_single=False)
    squares = spy(monkeypatch, Gram, "_square_times")
    scores.refresh(EVERYONE, np.cos(EVERYONE))
    assert squares
    assert scores.values == pytest.approx(scores.gram.block(EVERYONE, EVERYONE) @ np.cos(EVERYONE))
