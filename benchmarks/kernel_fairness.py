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


def fit(name: str, X: Any, y: Any, contrast: Any) -> so.Solution:
    C, gamma = RBF_SETTINGS[name]
    constraints = [] if contrast is None else [so.terms.ScoreConstraint(X, -0.1, 0.1, contrast)]
    return so.solve(so.SoftMargin(X, y, C=C, kernel=so.RBF(gamma), constraints=constraints))


def rows(folder: Path, names: list[str], columns: list[int], runs: int) -> Iterator[list[object]]:
    for name in names:
        X, y = training(folder, name)
        y, few = np.where(y > 0, 1.0, -1.0), slice(WARM_UP_ROWS)
        fit(name, X[few], y[few], group_contrast(X[few], y[few]))
        groups = {"none": None, "the strongest feature": group_contrast(X, y)}
        groups |= {f"feature {k}": group_contrast(X[:, [k - 1]], y) for k in columns}
        done = interleaved([partial(fit, name, X, y, each) for each in groups.values()], runs)
        for label, run in zip(groups, done, strict=True):
            dual, gap = run.answer.dual, run.answer.certificate.gap
            free = np.count_nonzero((dual > 0) & (dual < 0.999 * RBF_SETTINGS[name][0]))
            price = "".join(f"{prices[0]:.5g}" for prices in run.answer.prices)
            ratio = f"{run.seconds / done[0].seconds:.2f}"
            yield [name, label, f"{run.seconds:.1f} ({gap:.0e})", ratio, price, f"{free:,}"]


if __name__ == "__main__":
    parser = arguments(__doc__, ["a9a"])
    parser.add_argument("--columns", type=int, nargs="*", default=[], help="more groups, from 1")
    options = parser.parse_args()
    header = ["Set", "Groups by", "Seconds (gap)", "Ratio", "Price", "Rows on the margin"]
    print_table(header, rows(options.folder, options.sets, options.columns, options.runs))
