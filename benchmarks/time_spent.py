"""Where the time of an RBF solve to 1e-4 goes, beside the least that its check could take."""

from __future__ import annotations

from functools import partial
from pathlib import Path

import numpy as np

import svmopt as so
from benchmarks.datasets import RBF_SETTINGS, arguments, rbf_problem, training
from benchmarks.measuring import print_table, timed
from svmopt.support import arrays
from svmopt.support.threads import blas_on_one_thread, thread_count


@blas_on_one_thread()
def entry_costs(X: arrays.Rows) -> list[float]:
    """The least seconds an entry for the bare product and NumPy's exp, on one core, in cache."""
    left, right = X[:256], np.ascontiguousarray(arrays.dense(X[:512]).T)
    if arrays.density(X) >= arrays.BOTH_SIDES_DENSE:
        left = arrays.dense(left)
    tile = -np.abs(left @ right) / 100
    works = [lambda: left @ right, partial(np.exp, tile, out=tile.copy())]
    return [min(timed(work)[1] for _ in range(200)) / tile.size for work in works]


def row(folder: Path, name: str, runs: int) -> list[object]:
    problem = rbf_problem(name, *training(folder, name))
    so.solve(rbf_problem(name, problem.X[::5], problem.y[::5]), tol=1e-4)
    solutions = [so.solve(problem, tol=1e-4) for _ in range(runs)]
    ends = np.median([solution.history.seconds[[0, -2, -1]] for solution in solutions], axis=0)
    first = arrays.first_copies(problem.X)
    entries = len(set(first)) * len(set(first[solutions[0].support]))
    product, exp = entry_costs(problem.X)
    return [
        name,
        *(f"{seconds:.2f}" for seconds in np.diff(ends, prepend=0)),
        f"{entries / 1e6:.0f}",
        f"{1e9 * product:.1f} + {1e9 * exp:.1f}",
        f"{entries * (product + exp) / thread_count():.2f}",
    ]


if __name__ == "__main__":
    options = arguments(__doc__, list(RBF_SETTINGS)).parse_args()
    print_table(
        ["Set", "Set-up", "Engine", "Checker", "Entries, millions", "Product + exp, ns", "Floor"],
        (row(options.folder, name, options.runs) for name in options.sets),
    )
