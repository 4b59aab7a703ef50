"""Test error against size for `compress`, the paper's method, and Nystroem with a linear SVM.

The test rows are used for the errors and the prediction times, and for nothing else.
"""

from __future__ import annotations

import json
from argparse import Namespace
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.kernel_approximation import Nystroem
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC, LinearSVC

import svmopt as so
from benchmarks.compression_figure import NYSTROEM, OURS, PAPER, TEACHER, draw
from benchmarks.datasets import RBF_SETTINGS, arguments, rbf_problem, training_and_test
from benchmarks.measuring import interleaved, print_table, timed
from svmopt.support.arrays import dense

LETTER, LETTER_C, LETTER_GAMMA = "letter.scale", 16, 4
EPSILONS = (1.0, 0.5)
NYSTROEM_FACTORS = (1, 4)  # of each size that `compress` is given, since it needs more


@dataclass(frozen=True)
class Point:
    """Errors and disagreements are percentages. `gain` is a ratio of prediction times."""

    name: str
    method: str
    size: int
    error: float
    excess: float
    gain: float
    seconds: float
    disagreement: float
    bound: float | None

    def row(self) -> list[object]:
        numbers = f"{self.size:,} {self.error:.2f} {self.excess:+.2f} {self.disagreement:.2f}"
        bound = "" if self.bound is None else f"{self.bound:.2f}"
        times = f"{self.seconds:.1f}", f"{self.gain:.1f}"
        return [self.name, self.method, *numbers.split(), bound, *times]


def points(name: str, options: Namespace) -> Iterator[Point]:
    (X, y), (Xt, yt) = training_and_test(options.folder, name)
    sizes, runs, rivals = options.sizes, options.runs, not options.no_rivals
    if name == LETTER:
        svc, seconds = timed(lambda: SVC(C=LETTER_C, gamma=LETTER_GAMMA).fit(dense(X), y))
        teacher: Any = so.from_sklearn(svc)
        teacher_size, sizes, rivals = teacher.distinct_size, [teacher.distinct_size // 10], False
    else:
        teacher, seconds = timed(lambda: so.solve(rbf_problem(name, X, y), tol=1e-4).model)
        teacher_size = teacher.size
    taught = teacher.predict(Xt)
    (slow,) = interleaved([partial(teacher.predict, Xt)], runs)

    def point(method: str, model: Any, size: int, seconds: float, bound: Any = None) -> Point:
        run = slow if model is teacher else interleaved([partial(model.predict, Xt)], runs)[0]
        error, own = 100 * np.mean(run.answer != yt), 100 * np.mean(taught != yt)
        gain, changed = slow.seconds / run.seconds, 100 * np.mean(run.answer != taught)
        return Point(name, method, size, error, error - own, gain, seconds, changed, bound)

    yield point(TEACHER, teacher, teacher_size, seconds)
    for size, seed in product(sizes, options.seeds):
        result, seconds = timed(partial(so.compress, teacher, X, y, size=size, seed=seed))
        yield point(OURS, result.model, result.size, seconds, 100 * result.disagreement_bound)
    if not rivals:
        return
    problem, building = timed(lambda: so.NormConstrained(X, y, teacher))
    for eps in EPSILONS:
        sparse, seconds = timed(partial(so.sparsify, problem, eps))
        yield point(f"{PAPER}, ε = {eps:g}", sparse.model, sparse.model.size, building + seconds)
    C, gamma = RBF_SETTINGS[name]
    for size in sorted({min(size * k, len(y)) for size in sizes for k in NYSTROEM_FACTORS}):
        features = Nystroem(gamma=gamma, n_components=size, random_state=0)
        pipeline, seconds = timed(partial(make_pipeline(features, LinearSVC(C=C)).fit, X, y))
        yield point(NYSTROEM, _folded(pipeline, gamma), size, seconds)


def _folded(pipeline: Any, gamma: float) -> so.Model:
    """The same function as one Model, so that every method predicts by the same code."""
    features, svm = pipeline[0], pipeline[1]
    coef = features.normalization_.T @ svm.coef_[0]
    return so.Model(so.RBF(gamma), features.components_, coef, svm.intercept_[0], svm.classes_)


def main() -> None:
    parser = arguments(__doc__, [*RBF_SETTINGS, LETTER])
    parser.add_argument("--sizes", nargs="+", type=int, default=[16, 32, 64])
    parser.add_argument("--seeds", nargs="+", type=int, default=[0], help="a row for each")
    parser.add_argument("--no-rivals", action="store_true", help="measure compress alone")
    parser.add_argument("--figure", type=Path, help="draw the two-class sets into this file")
    parser.add_argument("--json", type=Path, help="keep the measurements in this file")
    options, measured = parser.parse_args(), list[dict[str, Any]]()

    def rows() -> Iterator[list[object]]:
        for name in options.sets:
            for point in points(name, options):
                measured.append(asdict(point))
                yield point.row()

    header = ["Set", "Model", "Size", "Test error, %", "Above the teacher", "Test disagreement, %"]
    print_table([*header, "Its bound, %", "Seconds", "Gain in prediction"], rows())
    if options.json:
        options.json.write_text(json.dumps(measured))
    if options.figure:
        draw([point for point in measured if point["name"] != LETTER], options.figure)


if __name__ == "__main__":
    main()
