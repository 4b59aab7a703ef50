"""RBF training, with our time for certification counted, beside scikit-learn and intelex."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import numpy as np

import svmopt as so
from benchmarks import peers
from benchmarks.datasets import RBF_SETTINGS, arguments, rbf_problem, training
from benchmarks.measuring import Run, print_table, race
from svmopt.support.arrays import dense

OURS = {"svmopt, 1e-4": 1e-4, "svmopt, 1e-6": 1e-6}
WARM_UP_ROWS = 6000


def contestant(who: str, folder: Path, name: str) -> Callable[[], peers.Answer]:
    def fit(X: Any, y: Any) -> peers.Answer:
        if who not in OURS:
            return peers.svc(who, X, y, *RBF_SETTINGS[name])
        solution = so.solve(rbf_problem(name, X, y), tol=OURS[who])
        return solution.model, solution.dual

    X, y = training(folder, name)
    X, some = X if who in OURS else dense(X), np.random.default_rng(0).permutation(len(y))
    fit(X[some[:WARM_UP_ROWS]], y[some[:WARM_UP_ROWS]])
    return partial(fit, X, y)


def rows(folder: Path, names: list[str], runs: int) -> Iterator[list[object]]:
    everyone, races = [*peers.KERNEL_PEERS, *OURS], list[dict[str, Run]]()
    for name in names:
        races.append(race({who: partial(contestant, who, folder, name) for who in everyone}, runs))
        problem = rbf_problem(name, *training(folder, name))
        for who, run in races[-1].items():
            certificate = so.certify(problem, *run.answer)
            yield [
                name,
                who,
                f"{run.seconds:.1f}",
                _ratio(who, races[-1:]),
                f"{certificate.gap:.0e}",
                f"{certificate.lower:.10g} to {certificate.upper:.10g}",
                f"{run.answer[0].size:,}",
                f"{run.peak_mib:,.0f}",
            ]
    for who in everyone:
        yield ["geometric mean", who, "", _ratio(who, races), "", "", "", ""]


def _ratio(who: str, races: list[dict[str, Run]]) -> str:
    ratios = [results[who].seconds / results["svmopt, 1e-4"].seconds for results in races]
    return f"{geometric_mean(ratios):.2f}"


if __name__ == "__main__":
    options = arguments(__doc__, list(RBF_SETTINGS)).parse_args()
    header = ["Set", "Solver", "Seconds", "Ratio", "Gap", "Bounds", "Vectors", "Peak MiB"]
    print_table(header, rows(options.folder, options.sets, options.runs))
