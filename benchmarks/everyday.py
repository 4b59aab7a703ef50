"""Everyday work beside scikit-learn's SVC: small tables, many classes, and the first fit of all."""

from __future__ import annotations

import argparse
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from sklearn import datasets, svm
from sklearn.model_selection import GridSearchCV
from sklearn.preprocessing import scale

import svmopt as so
from benchmarks.measuring import interleaved, print_table

Work = Callable[[Any], Callable[[], Any]]  # from a class of estimator to what is timed

FIRST_FIT = """
import sys, time
from sklearn.datasets import make_classification
from svmopt import SVC
X, y = make_classification(*map(int, sys.argv[2:]), n_informative=10, random_state=0)
started = time.perf_counter()
SVC(kernel=sys.argv[1]).fit(X, y)
print(time.perf_counter() - started)
"""


def fitting(X: Any, y: Any, **settings: Any) -> Work:
    return lambda kind: partial(kind(**settings).fit, X, y)


def fitting_letter(folder: Path, kind: Any) -> Callable[[], Any]:
    X, y = so.read(folder / "letter.scale.bz2")
    return fitting(X.toarray(), y, C=16, gamma=4)(kind)


def searching(X: Any, y: Any) -> Work:
    grid = {"C": [0.1, 1, 10, 100], "gamma": [0.001, 0.01, 0.1]}
    return lambda kind: partial(GridSearchCV(kind(), grid).fit, X, y)


def predicting(X: Any, y: Any, **settings: Any) -> Work:
    return lambda kind: partial(kind(**settings).fit(X, y).predict, X[:1])


def overlapping(rows: int, classes: int) -> Any:
    shape = {"n_informative": 10, "n_classes": classes, "n_clusters_per_class": 1}
    return datasets.make_classification(rows, 20, **shape, random_state=0)


def apart(rows: int, classes: int) -> Any:
    return datasets.make_blobs(rows, 10, centers=classes, cluster_std=3, random_state=0)


def works(folder: Path) -> Iterator[tuple[str, Work, int]]:
    """Each with how many times as often as the slowest it is run."""
    iris, digits = datasets.load_iris(return_X_y=True), datasets.load_digits(return_X_y=True)
    X, y = datasets.load_breast_cancer(return_X_y=True)
    wdbc = scale(X), y
    for kernel in ("rbf", "linear"):
        yield f"iris, {kernel}", fitting(*iris, kernel=kernel), 30
        yield f"WDBC, standardised, {kernel}", fitting(*wdbc, kernel=kernel), 10
    yield "Grid search, iris", searching(*iris), 1
    yield "Grid search, WDBC", searching(*wdbc), 1
    for kernel in ("rbf", "linear"):
        yield f"One-row predict, iris, {kernel}", predicting(*iris, kernel=kernel), 100
        yield f"One-row predict, digits, {kernel}", predicting(*digits, kernel=kernel), 100
    yield "One-row predict, WDBC, rbf", predicting(*wdbc), 100
    yield "digits, rbf", fitting(*digits), 2
    for shape in (overlapping, apart):
        yield f"2,000 rows in 10 classes, {shape.__name__}, rbf", fitting(*shape(2000, 10)), 2
        for kernel in ("rbf", "linear"):
            name = f"60 classes of 50 rows, {shape.__name__}, {kernel}"
            yield name, fitting(*shape(3000, 60), kernel=kernel), 1
    yield "letter, rbf", partial(fitting_letter, folder), 1


def warm_rows(folder: Path, runs: int, only: str) -> Iterator[list[object]]:
    so.SVC().fit(*overlapping(200, 2))  # to load the compiled loops
    for name, work, repeats in works(folder):
        if only in name:
            ours, theirs = interleaved([work(so.SVC), work(svm.SVC)], runs * repeats)
            times = (f"{1e3 * run.seconds:,.{2 * (run.seconds < 0.1)}f}" for run in (ours, theirs))
            yield [name, *times, f"{ours.seconds / theirs.seconds:.2f}"]


def first_fit(rows: int, columns: int, kernel: str) -> float:
    """In a fresh process with no compiled code. Loading Numba counts."""
    with tempfile.TemporaryDirectory() as empty:
        command = [sys.executable, "-c", FIRST_FIT, kernel, str(rows), str(columns)]
        environment = os.environ | {"NUMBA_CACHE_DIR": empty}
        return float(
            subprocess.run(command, env=environment, capture_output=True, check=True).stdout
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds letter.scale.bz2")
    parser.add_argument("--runs", type=int, default=3, help="of the slowest work; more of the rest")
    parser.add_argument("--only", default="", metavar="TEXT", help="the work that has this text")
    options = parser.parse_args()
    header = ["Work", "svmopt, ms", "scikit-learn, ms", "Ratio"]
    print_table(header, warm_rows(options.folder, options.runs, options.only))
    if options.only in "First fit":
        kernels, shapes = ("rbf", "linear"), [(150, 40), (5000, 40), (5000, 200)]
        cold = (
            [f"{n:,} × {d}", *(f"{first_fit(n, d, k):.1f}" for k in kernels)] for n, d in shapes
        )
        print_table(["First fit", *(f"{kernel}, seconds" for kernel in kernels)], cold)
