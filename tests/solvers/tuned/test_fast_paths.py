"""The parts of the tuned engine that only large data reaches."""

import os
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from threadpoolctl import threadpool_limits

import svmopt as so
from svmopt.kernels import compiled_rbf
from svmopt.kernels.compiled_rbf import CompiledRBF, SparseCompiledRBF
from svmopt.kernels.gram import Gram
from svmopt.kernels.rbf_evaluators import PartlyByDifferences
from svmopt.models import model
from svmopt.solvers import driver, paths
from svmopt.solvers.common.space import Space
from svmopt.solvers.tuned import decomposition, engine, newton_rounds, shrinking
from svmopt.solvers.tuned.decomposition import Decomposition
from svmopt.solvers.tuned.scores import Scores
from svmopt.solvers.tuned.shrinking import StaleScores
from svmopt.support import arrays, threads


def rows(count, width, density, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(count, width)) * (rng.random((count, width)) < density)
    y = np.where(X.sum(axis=1) + rng.normal(size=count) / 2 > 0, 1, -1)
    return X if density == 1 else sparse.csr_array(X), y


def spy(monkeypatch, owner, name):
    calls, real = [], getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *a, **k: calls.append(a) or real(*a, **k))
    return calls


@pytest.mark.parametrize("form", [sparse.csr_array, arrays.dense])
@pytest.mark.parametrize(("width", "density"), [(5, 1), (60, 0.1), (40, 0.2), (600, 0.01)])
def test_the_compiled_kernel_in_both_precisions(width, density, form):
    X, everyone = form(rows(700, width, density)[0]), np.arange(700)
    K = np.exp(-0.3 * cdist(arrays.dense(X), arrays.dense(X), "sqeuclidean"))
    double = Gram(so.RBF(0.3), X, compiled=True)
    assert isinstance(double.evaluator, SparseCompiledRBF) == (
        density < 1 and (density > 0.01 or form is arrays.dense)
    )
    assert double.row(3) == pytest.approx(K[3], rel=1e-13)
    assert double.times(everyone, everyone, K[:, :2]) == pytest.approx(K @ K[:, :2], rel=1e-12)
    single, weights = double.in_single_precision(), np.cos(everyone)
    assert np.abs(double.block(everyone, everyone) / K - 1).max() < 1e-13
    assert np.abs(double.times(everyone, everyone, weights) - K @ weights).max() < 1e-13
    error = np.abs(single.times(everyone, everyone, weights) - K @ weights).max()
    assert 1e-9 < error < single.error * np.linalg.norm(weights)


def test_single_precision_is_refused_where_it_would_lose_the_exponent():
    X = np.outer([0, 10], np.ones(10))
    assert Gram(so.RBF(1), X, compiled=True).in_single_precision() is None
    outlier = X[(np.arange(400) == 0).astype(int)] / 2
    assert Gram(so.RBF(1), outlier, compiled=True).in_single_precision() is not None


@pytest.mark.parametrize("compiled", [False, True])
@pytest.mark.parametrize(("width", "density"), [(0, 1), (5, 1), (60, 0.1), (600, 0.005)])
def test_a_large_column_leaves_the_others_their_product(width, density, compiled):
    X, everyone = arrays.dense(rows(150, width, density)[0]), np.arange(150)
    X = np.column_stack([1e9 * (everyone % 2) + everyone / 7, X])
    K, weights = np.exp(-0.3 * cdist(X, X, "sqeuclidean")), np.cos(everyone)
    gram = Gram(so.RBF(0.3), X if density == 1 else sparse.csr_array(X), compiled=compiled)
    assert isinstance(gram.evaluator, PartlyByDifferences)
    assert gram.row(3) == pytest.approx(K[3], abs=1e-14)
    for each in filter(None, (gram, gram.in_single_precision())):
        error = 2 * each.error + 1e-14  # that is a usual entry's, and this is for the worst
        assert np.abs(each.block(everyone, everyone) - K).max() < error
        assert np.abs(each.times(everyone, everyone, weights) - K @ weights).max() < 9 * error
        assert np.abs(each.times(everyone, everyone, K[:, :2]) - K @ K[:, :2]).max() < 9 * error


def test_under_a_smooth_kernel_a_round_moves_many_rows():
    rng = np.random.default_rng(0)
    X = rng.lognormal(sigma=0.5, size=(6000, 3))
    y = X[:, 0] * rng.lognormal(sigma=0.5, size=6000)
    solution = so.solve(so.Regression(X, y, kernel=so.RBF(0.3)), tol=1e-3)
    assert solution.iterations < 110  # the worst violators alone take 160


def test_single_precision_gives_way_to_double_for_the_finish(monkeypatch):
    refreshes = spy(monkeypatch, Scores, "refresh")
    solution = so.solve(so.SoftMargin(*rows(5000, 8, 1), kernel=so.RBF(0.2)), tol=1e-9)
    assert refreshes
    assert solution.status == "optimal"


def test_small_changes_to_fresh_scores_stay_in_single_precision(monkeypatch):
    X, y = rows(5000, 8, 1)
    scores = Scores(Space(so.SoftMargin(X, y, kernel=so.RBF(0.2))), 2**20, allow_single=True)
    everyone, change = np.arange(5000), 1e-4 * np.cos(np.arange(5000))
    scores.add(everyone, everyone, 1.0 * y, roughly=True)
    scores.refresh(everyone[:100], 1.0 * y)
    scores.add(everyone, everyone, change, roughly=True)
    errors = np.abs(scores.values - scores.gram.times(everyone, everyone, y + change))
    assert (errors < scores.errors).all()
    assert scores.errors[:100].max() < scores.errors[100:].min() / 1000

    refreshes, rounds = spy(monkeypatch, Scores, "refresh"), []
    real = Scores.block

    def block(self, working, *, roughly):
        rounds.append(bool(refreshes) and roughly)
        return real(self, working, roughly=roughly)

    monkeypatch.setattr(Scores, "block", block)
    assert so.solve(so.SoftMargin(X, y, kernel=so.RBF(0.2)), tol=1e-9).status == "optimal"
    assert any(rounds)


def test_the_loops_run_as_plain_python_for_a_debugger():
    code = (
        "import numpy as np, svmopt as so; X = np.random.default_rng(0).normal(size=(30, 2));"
        "print(so.solve(so.SoftMargin(X, X[:, 0] > 0, kernel=so.RBF(1))).status)"
    )
    options = {"env": os.environ | {"NUMBA_DISABLE_JIT": "1"}, "capture_output": True, "text": True}
    assert subprocess.run([sys.executable, "-c", code], check=True, **options).stdout == "optimal\n"


def all_on_the_margin():
    X, y = rows(2400, 150, 1)
    return so.SoftMargin(X, y, kernel=so.RBF(0.003), C=10)


@pytest.fixture
def in_singles(monkeypatch):
    """Their error is a guess, which measuring can lower. That of integers is measured already."""
    monkeypatch.setattr(compiled_rbf, "IS_QUICK", False)


def test_measured_errors_are_smaller_and_still_cover_the_true_ones(in_singles):
    problem, everyone = all_on_the_margin(), np.arange(2400)
    scores, coef = Scores(Space(problem), 2**20, allow_single=True), np.cos(everyone)
    scores.add(everyone, everyone, coef, roughly=True)
    guessed = scores.errors.max()
    scores.measure_errors(everyone, coef)
    errors = np.abs(scores.values - scores.gram.times(everyone, everyone, coef))
    assert scores.errors.max() < guessed / 2
    assert (errors < scores.errors).mean() > 0.98


def test_measuring_the_errors_spares_a_refresh_and_costs_no_second_check(monkeypatch, in_singles):
    refreshes, checks = spy(monkeypatch, Scores, "refresh"), spy(monkeypatch, driver, "check")
    assert so.solve(all_on_the_margin(), tol=1e-4).status == "optimal"
    assert (len(refreshes), len(checks)) == (0, 1)
    monkeypatch.setattr(decomposition, "WORTH_MEASURING", np.inf)
    so.solve(all_on_the_margin(), tol=1e-4)
    assert refreshes


def mostly_far_from_the_margin():
    X = rows(9000, 6, 1)[0]
    return so.SoftMargin(X, X[:, 0] * X[:, 1] > 0.8, kernel=so.RBF(0.2), C=10)


def test_far_rows_are_left_stale_at_no_cost_to_the_answer(monkeypatch):
    calls, checks = spy(monkeypatch, StaleScores, "update_near"), spy(monkeypatch, driver, "check")
    assert so.solve(mostly_far_from_the_margin()).status == "optimal"
    assert calls[-1][0].mask().mean() > 0.5
    assert len(checks) == 1


def test_the_checker_wakes_rows_that_were_wrongly_left_stale(monkeypatch):
    monkeypatch.setattr(shrinking, "CLEARANCE", 0.0)
    monkeypatch.setattr(shrinking, "FEW_ENTRIES", 0)
    monkeypatch.setattr(
        Decomposition, "_in_play", lambda _, rows, violations, worst: violations > -1e-3
    )
    checks, drops = spy(monkeypatch, driver, "check"), spy(monkeypatch, engine.Engine, "drop_cache")
    assert so.solve(mostly_far_from_the_margin()).status == "optimal"
    assert 1 < len(checks) < 4
    assert len(drops) == len(checks)  # the cache gives way only when the checker is next


def test_a_path_keeps_its_scores_right_from_one_C_to_the_next(monkeypatch):
    second_tries = spy(monkeypatch, paths, "drive")
    Cs = [1, 2, 4, 4 + 1e-9, 8, 100]
    path = so.solve_path(mostly_far_from_the_margin(), Cs, tol=1e-4)
    assert [solution.status for solution in path] == ["optimal"] * 6
    assert not second_tries


def test_a_path_settles_the_near_rows_before_it_looks_at_the_far_ones(monkeypatch):
    problem, current = mostly_far_from_the_margin(), []
    real = Decomposition._settle

    def settle(self, rows, target):
        if target == decomposition.RESUME_TARGET:
            current.append((len(rows), np.count_nonzero(~self.stale.mask())))
        return real(self, rows, target)

    monkeypatch.setattr(Decomposition, "_settle", settle)
    so.solve_path(problem, [10, 13, 17], tol=1e-4)
    assert len(current) >= 2
    assert current[0][0] == current[0][1] < len(problem.y) / 4


@pytest.mark.parametrize("loss", ["hinge", "squared_hinge"])
def test_repeated_rows_are_weights(loss):
    (X, y), rng = rows(150, 3, 1), np.random.default_rng(0)
    again, weights = rng.integers(150, size=900), rng.choice([0, 0.5, 1, 3], size=900)
    options = {"kernel": so.RBF(0.5), "loss": loss}
    repeated = so.solve(so.SoftMargin(X[again], y[again], sample_weight=weights, **options))
    merged = so.SoftMargin(X, y, sample_weight=np.bincount(again, weights, 150), **options)
    assert repeated.objective == pytest.approx(so.solve(merged).objective, rel=2e-6)
    assert not repeated.certificate.repairs


def test_equal_hashes_do_not_make_rows_equal(monkeypatch):
    X = np.array([[1, 0], [2, 0], [1, -0.0], [3, 1], [2, 0]])
    for hashes in (arrays.hashes_of, lambda X: np.zeros(X.shape[0], dtype=np.uint64)):
        monkeypatch.setattr(arrays, "hashes_of", hashes)
        for form in (X, sparse.csr_array(X)):
            assert arrays.first_copies(form).tolist() == [0, 1, 0, 3, 1]


def test_a_smooth_kernel_at_a_large_C_is_sketched(monkeypatch):
    sketches = spy(monkeypatch, newton_rounds, "_sketches")
    assert so.solve(so.SoftMargin(*rows(1500, 2, 1), C=1e5, kernel=so.RBF(0.1))).status == "optimal"
    assert sketches


def test_sketches_finish_more_rows_than_one_block_holds(monkeypatch):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(2500, 2))
    y = (X[:, 0] * X[:, 1] > 0) ^ (rng.random(2500) < 0.1)
    rounds, problem = (
        spy(monkeypatch, newton_rounds, "_round"),
        so.SoftMargin(X, y, C=1e4, kernel=so.RBF(0.5)),
    )
    sketches = spy(monkeypatch, newton_rounds, "_best")
    assert so.solve(problem, so.Tuned(cache_mb=40), tol=1e-4).status == "optimal"
    assert {len(rows) for _, _, _, rows, *_ in sketches} == {2500}
    assert not rounds


@pytest.mark.parametrize("fit_bias", [False, True])
@pytest.mark.parametrize(("scale", "rescued"), [(0.3, False), (1000, True)])
def test_coordinate_descent_hands_over_if_it_crawls(monkeypatch, fit_bias, scale, rescued):
    (X, y), rescues = rows(3000, 30, 0.2), spy(monkeypatch, engine.Engine, "_in_feature_space")
    assert so.solve(so.SoftMargin(scale * X, y, fit_bias=fit_bias)).status == "optimal"
    assert bool(rescues) == rescued


def test_the_answer_does_not_depend_on_the_threads():
    problem = so.SoftMargin(*rows(5000, 40, 0.1), kernel=so.RBF(0.2))
    one, *others = (so.solve(problem, so.Tuned(threads=n), tol=1e-4) for n in (1, 2, 2))
    assert all(np.array_equal(one.dual, other.dual) for other in others)


@pytest.mark.parametrize("count", [1, 2])
def test_the_thread_count_follows_threadpoolctl_and_the_option(count):
    seen, problem = set(), so.SoftMargin(*rows(50, 2, 1), kernel=so.RBF(1))
    with threadpool_limits(count):
        so.solve(problem, callback=lambda _: seen.add(threads.thread_count()))
        so.solve(problem, so.Tuned(threads=3), callback=lambda _: seen.add(threads.thread_count()))
        assert threads.thread_count() == count
        together = threading.Barrier(count)
        threads.for_each(lambda _: together.wait(60), [0, 1])
    assert seen == {count, 3}


def test_a_long_linear_problem_is_checked_without_waking_blas(monkeypatch):
    problem, held = so.SoftMargin(*rows(driver.THREADED_FROM, 2, 1)), []
    for owner, name in ((driver, "check"), (paths, "check_together")):
        real = getattr(owner, name)
        monkeypatch.setattr(
            owner,
            name,
            lambda *a, real=real, **k: held.append(threads._holds.in_force) or real(*a, **k),
        )
    so.solve(problem)
    so.solve_path(problem, [1])
    assert held == [1, 1]
    assert threads._holds.in_force is None


def test_importing_cvxpy_first_does_not_cost_the_threads():
    code = (
        "import cvxpy, threadpoolctl; from svmopt.support import threads\n"
        "with threadpoolctl.threadpool_limits(2): print(threads.thread_count())"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "2\n"


def test_an_error_in_any_thread_reaches_the_caller():
    with threadpool_limits(2), pytest.raises(ZeroDivisionError):
        threads.for_each(lambda k: 1 / (k - 5), list(range(9)))


def test_a_large_prediction_is_compiled(monkeypatch):
    X = rows(700, 40, 0.1)[0]
    fitted = so.Model(so.RBF(0.1), X[:600], np.cos(np.arange(600)))
    plain, tiles = fitted.decision_function(X), spy(monkeypatch, CompiledRBF, "tile_times")
    monkeypatch.setattr(model, "WORTH_COMPILING", 0)
    assert fitted.decision_function(X) == pytest.approx(plain, abs=1e-13)
    assert tiles


@pytest.mark.parametrize("writable", [True, False])
def test_only_a_run_without_a_cache_says_that_it_compiles(tmp_path, writable):
    ignored = shutil.ignore_patterns("__pycache__")
    shutil.copytree(Path(so.__file__).parent, tmp_path / "svmopt", ignore=ignored)
    if not writable:  # a file in a folder's place stops even root
        for folder in ("svmopt", "svmopt/solvers/tuned", "."):
            (tmp_path / folder / "__pycache__").touch()
    home = str(tmp_path / "__pycache__")
    settings = os.environ | {"HOME": home, "XDG_CACHE_HOME": home, "NUMBA_CACHE_DIR": ""}
    code = (
        "import numpy as np; from svmopt.solvers.tuned.inner_loops import single_steps; "
        "print(single_steps(np.eye(7), np.zeros(7), *np.outer([1.0, -2, 2], np.ones(7)), 0.0, 9))"
    )
    runs = [
        subprocess.run(
            [sys.executable, "-c", code], cwd=tmp_path, env=settings, capture_output=True, text=True
        )
        for _ in range(2)
    ]
    assert [run.stdout for run in runs] == ["7\n", "7\n"]
    assert [run.stderr.count("compiling") for run in runs] == [1, 0 if writable else 1]
