"""`solve_path` over 20 values of C, from a tenth to ten times the usual, beside 20 cold solves."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

import numpy as np

import svmopt as so
from benchmarks.datasets import RBF_SETTINGS, arguments, training
from benchmarks.measuring import interleaved, print_table

FACTORS = np.logspace(-1, 1, 20)


def row(folder: Path, name: str, linear: bool, most_rows: int, runs: int) -> list[object]:
    X, y = training(folder, name)
    X, y, (C, gamma) = X[:most_rows], y[:most_rows], RBF_SETTINGS[name]
    kernel, Cs, tol = (so.Linear(), FACTORS, 1e-6) if linear else (so.RBF(gamma), C * FACTORS, 1e-4)

    def cold() -> list[so.Solution]:
        return [so.solve(so.SoftMargin(X, y, C=C, kernel=kernel), tol=tol) for C in Cs]

    def warm() -> list[so.Solution]:
        return so.solve_path(so.SoftMargin(X, y, kernel=kernel), Cs, tol=tol)

    so.solve_path(so.SoftMargin(X, y, kernel=kernel), Cs[:2], tol=tol)
    apart, together = interleaved([cold, warm], runs)
    return [
        f"{name}, {len(y):,} rows",
        "linear" if linear else "RBF",
        f"{apart.seconds:.1f}",
        f"{together.seconds:.1f}",
        f"{apart.seconds / together.seconds:.1f}",
        f"{max(solution.certificate.gap for solution in together.answer):.1e}",
    ]


def rows(folder: Path, names: list[str], most_rows: int, runs: int) -> Iterator[list[object]]:
    yield from (row(folder, name, False, most_rows, runs) for name in names)
    yield from (row(folder, name, True, most_rows, runs) for name in names if name != "mnist8")


if __name__ == "__main__":
    parser = arguments(__doc__, list(RBF_SETTINGS))
    parser.add_argument("--rows", type=int, default=50_000, help="use only the first so many")
    options = parser.parse_args()
    print_table(
        ["Set", "Kernel", "Cold solves", "Path", "Speed", "Worst gap"],
        rows(options.folder, options.sets, options.rows, options.runs),
    )
