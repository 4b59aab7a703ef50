"""The paper's method at ε = ½, on the teachers of the kernel training benchmark."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import svmopt as so
from benchmarks.datasets import RBF_SETTINGS, arguments, rbf_problem, training_and_test
from benchmarks.measuring import interleaved, print_table, timed


def rows(folder: Path, name: str, runs: int) -> Iterator[list[object]]:
    (X, y), (Xt, yt) = training_and_test(folder, name)
    solution, seconds = timed(lambda: so.solve(rbf_problem(name, X, y), tol=1e-4))

    def row(what: str, model: so.Model, steps: str, seconds: float) -> list[object]:
        error = 100 * np.mean(model.predict(Xt) != yt)
        return [name, what, f"{model.size:,}", steps, f"{error:.2f}", f"{seconds:.1f}"]

    def sparsified(kind: Any) -> Any:  # building the problem counts too
        return so.sparsify(kind(X, y, solution.model), eps=0.5)

    yield row("teacher", solution.model, "", seconds)
    for what, kind in {"C.1": so.NormConstrained, "D.1": so.BiasOptimized}.items():
        (run,) = interleaved([partial(sparsified, kind)], runs)
        result = run.answer
        yield row(what, result.model, f"{result.steps:,} ({result.step_bound:,})", run.seconds)


if __name__ == "__main__":
    options = arguments(__doc__, list(RBF_SETTINGS)).parse_args()
    print_table(
        ["Set", "Model", "Vectors", "Steps (bound)", "Test error, %", "Seconds"],
        (row for name in options.sets for row in rows(options.folder, name, options.runs)),
    )
