"""The cache of kernel columns gives the kernel's values, whatever it holds."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import svmopt as so
from svmopt.kernels.gram import Gram
from svmopt.solvers.tuned.column_cache import ColumnCache
from tests.solvers.tuned.test_fast_paths import rows, spy

GRAM = Gram(so.RBF(0.3), rows(100, 3, 1)[0])
EVERYONE = np.arange(100)


def held(cache):
    return set(cache._held.tolist())


@given(st.integers(0, 2**32), st.integers(0, 4000), st.booleans())
def test_any_run_of_moves_and_evictions_leaves_the_values_right(seed, entries, compiled):
    rng, gram = np.random.default_rng(seed), Gram(so.RBF(0.3), GRAM.evaluator.X, compiled=compiled)
    K, kept = GRAM.block(EVERYONE, EVERYONE), rng.permutation(100)[:50]
    cache = ColumnCache(gram, kept, np.full(entries, np.nan))
    for _ in range(12):
        kept = np.union1d(kept[rng.random(len(kept)) < 0.9], rng.choice(100, rng.integers(1, 12)))
        cache.move_to(kept, only=rng.random() < 0.3)
        cache.priority[:] = rng.normal(size=100)
        cache.admit(rng.choice(100, 15))
        columns, weights = rng.choice(100, 9), rng.normal(size=9)
        assert cache.times(kept, columns, weights) == pytest.approx(K[kept][:, columns] @ weights)
        working = rng.choice(kept, rng.integers(1, 40))
        assert cache.block(working) == pytest.approx(K[working][:, working])


def test_a_full_cache_lets_go_of_the_columns_of_least_priority():
    cache = ColumnCache(GRAM, EVERYONE, np.empty(100 * 4))
    cache.priority[:4] = 0.3, 0.0, 0.2, 0.1
    cache.admit(np.arange(4))
    cache.admit(np.array([1, 8]))
    assert held(cache) == {0, 1, 2, 8}
    assert not cache.has_room(np.array([9]))


def test_a_resting_column_gives_way_before_more_memory_is_used():
    cache = ColumnCache(GRAM, EVERYONE, np.empty(100 * 50))
    cache.priority[:3] = 1.0, -0.1, -0.9
    cache.admit(np.arange(3))
    cache.admit(np.array([7, 8]))
    assert held(cache) == {0, 1, 7, 8}


def test_a_move_to_other_rows_works_out_only_the_new_entries(monkeypatch):
    cache = ColumnCache(GRAM, np.arange(80), np.empty(100 * 50))
    cache.admit(np.array([3, 50, 70]))
    blocks = spy(monkeypatch, Gram, "block")
    cache.move_to(np.arange(45, 82), only=True)
    assert held(cache) == {50, 70}
    assert [(len(down), len(across)) for _, down, across in blocks] == [(2, 2)]
    assert not cache.spans(np.array([3, 50]))


def test_a_block_fills_no_tall_columns():
    cache = ColumnCache(GRAM, np.arange(90), np.empty(100 * 50))
    cache.admit(np.array([2, 9]))
    cache.block(np.array([7, 2, 50, 7, 9]))
    assert held(cache) == {2, 9}


@pytest.mark.parametrize("cache_mb", [None, 8])
def test_a_rows_two_pieces_share_a_column_that_outlasts_the_rounds(cache_mb, monkeypatch):
    X, layouts = rows(1300, 130, 1)[0], spy(monkeypatch, ColumnCache, "_lay_out")
    problem = so.Regression(X, np.sin(X[:, 0]), kernel=so.RBF(0.005))
    assert so.solve(problem, so.Tuned(cache_mb=cache_mb), tol=1e-4).status == "optimal"
    assert max(len(rows) for _, rows, _, _ in layouts) == 1300
    assert cache_mb or len(layouts) <= 2


def test_a_cache_too_small_for_the_support_still_saves_most_of_the_work(monkeypatch):
    X, y = rows(2400, 150, 1)
    problem, direct = (
        so.SoftMargin(X, y, kernel=so.RBF(0.003), C=10),
        spy(monkeypatch, Gram, "times"),
    )
    solution = so.solve(problem, so.Tuned(cache_mb=10), tol=1e-3)
    assert solution.status == "optimal"
    assert 4 * len(y) * len(solution.support) > 10 * 2**20
    uncached = sum(len(down) * len(across) for _, down, across, _ in direct)
    assert uncached < len(y) * len(solution.support)


def test_a_problem_that_is_one_working_set_has_its_matrix_worked_out_once(monkeypatch):
    fills = spy(monkeypatch, Gram, "filler")
    solution = so.solve(so.NuMargin(*rows(500, 200, 1), nu=0.3, kernel=so.RBF(0.005)))
    assert solution.iterations > 2
    assert len(fills) == 1
