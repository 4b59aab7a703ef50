"""What a fairness constraint adds to an RBF solve: two groups' mean scores must be within 0.1."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import svmopt as so
from benchmarks.datasets import RBF_SETTINGS, arguments, training
from benchmarks.kernel_training import WARM_UP_ROWS
from benchmarks.measuring import interleaved, print_table
from benchmarks.variant_peers import group_contrast


def fit(name: str, X: Any, y: Any, *, fair: bool) -> so.Solution:
    C, gamma = RBF_SETTINGS[name]
    constraints = [so.terms.ScoreConstraint(X, -0.1, 0.1, group_contrast(X, y))] if fair else []
    return so.solve(so.SoftMargin(X, y, C=C, kernel=so.RBF(gamma), constraints=constraints))


def rows(folder: Path, names: list[str], runs: int) -> Iterator[list[object]]:
    for name in names:
        X, y = training(folder, name)
        y = np.where(y > 0, 1.0, -1.0)
        fit(name, X[:WARM_UP_ROWS], y[:WARM_UP_ROWS], fair=True)
        plain, fair = interleaved([partial(fit, name, X, y, fair=f) for f in (False, True)], runs)
        cells = [f"{run.seconds:.1f} ({run.answer.certificate.gap:.0e})" for run in (plain, fair)]
        yield [
            name,
            *cells,
            f"{fair.seconds / plain.seconds:.2f}",
            f"{fair.answer.prices[0][0]:.5g}",
        ]


if __name__ == "__main__":
    options = arguments(__doc__, ["a9a"]).parse_args()
    header = ["Set", "Plain", "With the constraint", "Ratio", "Its price"]
    print_table(header, rows(options.folder, options.sets, options.runs))
