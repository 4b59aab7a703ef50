"""Each of the four problems by each of the three methods, at the method's own tolerance."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import svmopt as so
from benchmarks.datasets import arguments, training
from benchmarks.measuring import interleaved, print_table

METHODS = (so.Reference(), so.Subgradient(), so.Tuned())


def rows(folder: Path, name: str, runs: int) -> Iterator[list[object]]:
    X, y = training(folder, name)
    soft = so.SoftMargin(X, y, kernel=so.RBF(0.5))
    teacher = so.solve(soft, tol=1e-8).model
    problems = {
        "hard": so.HardMargin(X, y, kernel=so.RBF(0.5)),
        "soft": soft,
        "C.1": so.NormConstrained(X, y, teacher),
        "D.1": so.BiasOptimized(X, y, teacher),
    }
    for method in METHODS:
        so.solve(soft, method)
    for what, problem in problems.items():
        results = interleaved([partial(so.solve, problem, method) for method in METHODS], runs)
        for method, run in zip(METHODS, results, strict=True):
            solution = run.answer
            yield [
                name,
                what,
                type(method).__name__,
                solution.status,
                f"{solution.objective:.9g}",
                f"{solution.certificate.gap:.1e}",
                f"{solution.iterations:,}",
                f"{run.seconds:.2f}",
            ]


if __name__ == "__main__":
    options = arguments(__doc__, ["heart_scale"]).parse_args()
    print_table(
        ["Set", "Problem", "Method", "Status", "Objective", "Gap", "Iterations", "Seconds"],
        (row for name in options.sets for row in rows(options.folder, name, options.runs)),
    )
