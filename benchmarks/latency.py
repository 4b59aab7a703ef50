"""What small work costs: starting up, and a warm solve of 100 rows."""

from __future__ import annotations

import argparse
import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from sklearn.svm import SVC

import svmopt as so
from benchmarks.measuring import interleaved, print_table


def python(*words: str) -> None:
    subprocess.run([sys.executable, *words], check=True, capture_output=True)


def comparisons() -> Iterator[tuple[str, Any, str, Any]]:
    bare = "`import numpy, scipy.sparse`", partial(python, "-c", "import numpy, scipy.sparse")
    yield "`import svmopt`", partial(python, "-c", "import svmopt"), *bare
    yield "`svmopt --help`", partial(python, "-m", "svmopt", "--help"), *bare
    rng = np.random.default_rng(0)
    X = rng.normal(size=(100, 5))
    y = X[:, 0] + rng.normal(size=100) > 0
    for name, kernel in {"linear": so.Linear(), "rbf": so.RBF(0.2)}.items():
        ours = partial(lambda kernel: so.solve(so.SoftMargin(X, y, kernel=kernel)), kernel)
        yield f"100 rows, {name}", ours, "SVC", partial(SVC(kernel=name, gamma=0.2).fit, X, y)


def rows(runs: int) -> Iterator[list[object]]:
    for what, work, peer, its_work in comparisons():
        interleaved([work, its_work], 1)
        ours, theirs = (run.seconds for run in interleaved([work, its_work], runs))
        yield [what, f"{1e3 * ours:.1f}", peer, f"{1e3 * theirs:.1f}", f"{ours / theirs:.2f}"]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=15)
    print_table(["Work", "ms", "Beside", "ms", "Ratio"], rows(parser.parse_args().runs))
