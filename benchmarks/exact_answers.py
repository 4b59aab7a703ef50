"""The reference, `prove` and its bundles: on the unscaled breast cancer data, and at size."""

from __future__ import annotations

import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from sklearn.datasets import load_breast_cancer

import svmopt as so
from benchmarks.datasets import arguments, rbf_problem, training
from benchmarks.measuring import interleaved, print_table
from benchmarks.trust.cases import Case
from benchmarks.trust.solvers import by_hand
from svmopt.results.proof import decimal
from svmopt.support.arrays import dense

WAYS = {"solve": so.solve, "Reference": partial(so.solve, method=so.Reference()), "prove": so.prove}


def shown(answer: Any) -> str:
    if isinstance(answer, so.Proof):
        width = float((answer.upper - answer.lower) / answer.upper)
        return f"{decimal(answer.upper, 16)} ({'exact' if answer.exact else f'{width:.0e}'})"
    return f"{answer.objective:.11g} ({answer.certificate.gap:.0e})"


def measured(name: str, problem: Any, ways: list[str], runs: int) -> Iterator[list[object]]:
    results = interleaved([partial(WAYS[way], problem) for way in ways], runs)
    for way, run in zip(ways, results, strict=True):
        yield [name, way, shown(run.answer), f"{run.seconds:.2f}"]


def rows(name: str, X: Any, y: Any, part: int, runs: int) -> Iterator[list[object]]:
    cancer = load_breast_cancer(return_X_y=True)
    for way in WAYS.values():
        way(so.SoftMargin(*cancer))
    for C in (1, 1000):
        yield from measured(f"WDBC, C = {C}", so.SoftMargin(*cancer, C=C), list(WAYS), runs)
    yield from measured("WDBC, hard", so.HardMargin(*cancer), list(WAYS), runs)
    yield from measured(f"{name}, linear", so.SoftMargin(X, y), ["prove"], runs)

    problem, label = rbf_problem(name, X[:part], y[:part]), f"{name}, {part:,} rows, RBF"
    case = Case(name, dense(problem.X), problem.y, problem.kernel.gamma, problem.C)
    so.solve(problem)
    works = [partial(by_hand, case, "CLARABEL"), partial(WAYS["Reference"], problem)]
    hand, ours = interleaved(works, runs)
    certificate = so.certify(problem, hand.answer.model)
    gap = f"{certificate.upper:.11g} ({certificate.gap:.0e})"
    yield [label, "CVXPY dual by hand", gap, f"{hand.seconds:.2f}"]
    speed = f"{ours.seconds:.2f} ({hand.seconds / ours.seconds:.1f} times as fast)"
    yield [label, "Reference", shown(ours.answer), speed]
    yield from measured(label, problem, ["prove"], 1)
    yield from measured(f"{name}, RBF", rbf_problem(name, X, y), ["Reference"], 1)


def bundles(name: str, X: Any, y: Any, part: int, runs: int) -> Iterator[list[object]]:
    cancer, labels = load_breast_cancer(return_X_y=True)
    scaled = (cancer - cancer.mean(axis=0)) / cancer.std(axis=0)
    problems = {
        "WDBC, C = 1": so.SoftMargin(cancer, labels),
        "WDBC, standardised, RBF": so.SoftMargin(scaled, labels, kernel=so.RBF(1 / 30)),
        f"{name}, linear": so.SoftMargin(X, y),
        f"{name}, {part:,} rows, RBF": rbf_problem(name, X[:part], y[:part]),
    }
    for label, problem in problems.items():
        proof, started = so.prove(problem), time.process_time()
        with tempfile.TemporaryDirectory() as folder:
            so.bundle(proof, problem, folder)
            writing, checker = time.process_time() - started, Path(folder, "check.py")
            size = sum(path.stat().st_size for path in Path(folder).iterdir()) / 1e6
            checking = statistics.median(bare_python(checker) for _ in range(runs))
            lines = len(checker.read_text().splitlines())
        yield [label, f"{size:.1f}", f"{writing:.2f}", f"{checking:.2f}", lines]


def bare_python(script: Path) -> float:
    """The processor's seconds for a run that succeeds."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([sys.executable, "-I", "-S", script], check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


if __name__ == "__main__":
    parser = arguments(__doc__, ["a9a"])
    parser.add_argument("--rows", type=int, default=4000, help="for RBF's dual by hand and proof")
    parser.add_argument("--bundles", action="store_true", help="measure those instead")
    options = parser.parse_args()
    for name in options.sets:
        given = name, *training(options.folder, name), options.rows, options.runs
        if options.bundles:
            print_table(["Problem", "MB", "Writing", "Checking", "Lines"], bundles(*given))
        else:
            print_table(["Problem", "Method", "Objective (gap)", "Seconds"], rows(*given))
