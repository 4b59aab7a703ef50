"""RBF decision values on each test set, beside intelex, whose fitted model svmopt is given.

Where intelex is not installed, the peer is scikit-learn.
"""

from __future__ import annotations

from functools import partial
from pathlib import Path

import numpy as np

import svmopt as so
from benchmarks import peers
from benchmarks.datasets import RBF_SETTINGS, arguments, training_and_test
from benchmarks.measuring import interleaved, print_table
from svmopt.support.arrays import dense

PEER = peers.KERNEL_PEERS[-1]


def row(folder: Path, name: str, runs: int) -> list[object]:
    (X, y), (Xt, _) = training_and_test(folder, name)
    C, gamma = RBF_SETTINGS[name]
    fitted = peers.fitted_svc(PEER, dense(X), y, C, gamma)
    model = so.Model(so.RBF(gamma), X[fitted.support_], fitted.dual_coef_[0], fitted.intercept_[0])
    works = [partial(fitted.decision_function, dense(Xt)), partial(model.decision_function, Xt)]
    interleaved(works, 1)
    theirs, ours = interleaved(works, runs)
    return [
        name,
        f"{Xt.shape[0]:,} × {model.size:,}",
        f"{theirs.seconds:.2f}",
        f"{ours.seconds:.2f}",
        f"{theirs.seconds / ours.seconds:.2f}",
        f"{np.abs(theirs.answer - ours.answer).max():.0e}",
    ]


if __name__ == "__main__":
    options = arguments(__doc__, list(RBF_SETTINGS)).parse_args()
    print_table(
        ["Set", "Rows × vectors", PEER, "svmopt", "Speed", "Largest difference"],
        (row(options.folder, name, options.runs) for name in options.sets),
    )
