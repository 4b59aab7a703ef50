"""RBF training to a certified gap of 1e-4, beside scikit-learn's SVC."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import svmopt as so
from benchmarks.datasets import RBF_SETTINGS, arguments, rbf_problem, training
from benchmarks.measuring import print_table, race
from svmopt.arrays import dense

TOL = 1e-4
WARM_UP_ROWS = 1500


def ours(folder: Path, name: str) -> Callable[[], Any]:
    def fit(X: Any, y: Any) -> tuple[so.Model, Any]:
        solution = so.solve(rbf_problem(name, X, y), tol=TOL)
        return solution.model, solution.dual

    return _warmed(fit, *training(folder, name))


def scikit_learn(folder: Path, name: str) -> Callable[[], Any]:
    from sklearn.svm import SVC

    C, gamma = RBF_SETTINGS[name]

    def fit(X: Any, y: Any) -> tuple[so.Model, Any]:
        svc, alpha = SVC(C=C, gamma=gamma, cache_size=2000).fit(X, y), np.zeros(len(y))
        coef = svc.dual_coef_[0]
        alpha[svc.support_] = np.abs(coef)
        return so.Model(so.RBF(gamma), svc.support_vectors_, coef, svc.intercept_[0]), alpha

    X, y = training(folder, name)
    return _warmed(fit, dense(X), y)


def _warmed(fit: Callable[[Any, Any], Any], X: Any, y: Any) -> Callable[[], Any]:
    some = np.random.default_rng(0).permutation(len(y))[:WARM_UP_ROWS]
    fit(X[some], y[some])
    return partial(fit, X, y)


def rows(folder: Path, name: str, runs: int) -> Iterator[list[object]]:
    contestants = {"scikit-learn": scikit_learn, "svmopt": ours}
    results = race({who: partial(it, folder, name) for who, it in contestants.items()}, runs)
    problem = rbf_problem(name, *training(folder, name))
    for who, run in results.items():
        certificate = so.certify(problem, *run.answer)
        yield [
            name,
            who,
            f"{run.seconds:.1f}",
            f"{results['scikit-learn'].seconds / run.seconds:.1f}×",
            f"{certificate.lower:.10g} to {certificate.upper:.10g}",
            f"{certificate.gap:.0e}",
            f"{run.answer[0].size:,}",
            f"{run.peak_mib:,.0f}",
        ]


if __name__ == "__main__":
    options = arguments(__doc__, list(RBF_SETTINGS)).parse_args()
    print_table(
        ["Set", "Solver", "Seconds", "Speed", "Certified bounds", "Gap", "Vectors", "Peak MiB"],
        (row for name in options.sets for row in rows(options.folder, name, options.runs)),
    )
