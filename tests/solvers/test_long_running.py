"""A solve leaves nothing behind: no memory for the cycle collector, and no change of settings."""

import gc
import sys
import tracemalloc
import warnings
from contextlib import suppress

import numpy as np
import pytest

import svmopt as so
from svmopt.estimators.training.folding import folded
from svmopt.estimators.training.recipes import Recipe, sample_of
from svmopt.estimators.training.tuning import tune
from svmopt.support import threads
from svmopt.testing.ground_truth import truth_of
from tests import datasets

X, Y = datasets.blobs(700, apart=2)
PROBLEM = so.SoftMargin(X, Y, kernel=so.RBF(0.5))
FEW = so.SoftMargin(X[:150], Y[:150], kernel=so.RBF(0.5))
METHODS = so.Tuned(), so.Subgradient(), so.Reference()


def give_up(step):
    if step.iteration > 1:
        raise KeyError


def failing_tile():
    held = np.ones(10**6)
    with threads.limit_threads(2):
        threads.for_each(lambda k: held.sum() + {}[k], [0, 1, 2])


WORK = {
    **{f"{method}": lambda m=method: so.solve(PROBLEM, m) for method in METHODS},
    **{
        f"{method} fails": lambda m=method: so.solve(PROBLEM, m, callback=give_up)
        for method in METHODS
    },
    "plain": lambda: so.solve(FEW, so.Reference(plain=True), tol=1e-6),
    "path": lambda: so.solve_path(PROBLEM, [1, 2]),
    "SVC": lambda: so.SVC(probability=True).fit(X, np.arange(700) % 3),
    "tile fails": failing_tile,
}


@pytest.mark.parametrize("name", WORK)
def test_memory_comes_back_without_the_cycle_collector(name):
    def left_by_a_run():
        tracemalloc.start()
        try:
            with suppress(KeyError):
                WORK[name]()
            return tracemalloc.get_traced_memory()[0]
        finally:
            tracemalloc.stop()

    with suppress(KeyError):
        WORK[name]()  # which imports and compiles
    gc.disable()
    try:
        assert left_by_a_run() < 8 * 150**2  # the least of the Gram matrices
    finally:
        gc.enable()


@pytest.mark.parametrize(
    "work",
    [
        lambda: so.solve(FEW, so.Reference(plain=True), tol=1e-6),
        lambda: tune(
            folded(sample_of(X[:40], Y[:40]), 2), Recipe(so.Linear()), vary_C=True, vary_gamma=False
        ),
        lambda: truth_of.__wrapped__(FEW),
    ],
    ids=["reference", "tuning", "testing kit"],
)
def test_we_leave_the_warning_filters_alone(work, monkeypatch):
    callers, real = set(), warnings.catch_warnings.__enter__

    def enter(self):
        callers.add(sys._getframe(1).f_globals["__name__"].partition(".")[0])
        return real(self)

    monkeypatch.setattr(warnings.catch_warnings, "__enter__", enter)
    work()
    assert "svmopt" not in callers
