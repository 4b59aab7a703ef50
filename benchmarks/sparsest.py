"""How far above the true minimum each method lands at ε = ½, on small problems."""

from __future__ import annotations

import argparse
import statistics
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from sklearn.datasets import load_breast_cancer, make_moons

import svmopt as so
from benchmarks.measuring import print_table, timed
from benchmarks.sparsifying import KINDS
from svmopt.theory import OrthonormalDistribution

METHODS: dict[str, dict[str, bool]] = {
    "Plain": {"prefer_support": False},
    "Prefer the support": {},
    "Refined": {"refine": True},
}

Instance = tuple[Any, Any, so.Model]


def taught(X: Any, y: Any, kernel: Any) -> Instance:
    return X, y, so.solve(so.SoftMargin(X, y, C=10, kernel=kernel)).model


def moons(rows: int, seed: int) -> Instance:
    return taught(*make_moons(rows, noise=0.2, random_state=seed), so.RBF(1.0))


def tumours(kernel: Any, rows: int, seed: int) -> Instance:
    """Standardised rows of WDBC, half from each class."""
    (X, y), rng = load_breast_cancer(return_X_y=True), np.random.default_rng(seed)
    sides = [rng.choice(np.flatnonzero(y == label), rows // 2, replace=False) for label in (0, 1)]
    chosen = np.concatenate(sides)
    return taught(((X - X.mean(axis=0)) / X.std(axis=0))[chosen], y[chosen], kernel)


def orthonormal(d: int, seed: int) -> Instance:
    """Lemma 3.1's distribution, with rows enough that every point is all but sure to be drawn."""
    world = OrthonormalDistribution(d, hinge_loss=0.25)
    return *world.sample(25 * d, seed=seed), world.reference


def row(name: str, kind: str, draw: Callable[[int], Instance], count: int) -> list[object]:
    problems = [KINDS[kind](*draw(seed)) for seed in range(count)]
    results, seconds = zip(*(timed(partial(so.sparsest, p)) for p in problems), strict=True)
    fewest = np.array([result.lower for result in results])
    cells = [f"{sum(result.exact for result in results)} of {count}", f"{fewest.mean():.1f}"]
    for options in METHODS.values():
        sizes = np.array([so.sparsify(problem, **options).model.size for problem in problems])
        cells.append(f"{sizes.mean():.1f} (+{(sizes - fewest).max()}; {(sizes == fewest).sum()})")
    return [name, kind, *cells, f"{statistics.median(seconds):.1f}"]


def rows(size: int, count: int) -> Iterator[list[object]]:
    families = {
        "moons, RBF": partial(moons, size),
        "WDBC, RBF": partial(tumours, so.RBF(0.03), size),
        "WDBC, linear": partial(tumours, so.Linear(), size),
    }
    for name, draw in families.items():
        yield from (row(name, kind, draw, count) for kind in KINDS)
    # The teacher gets rows of only one class right, so there is no D.1.
    yield row("Lemma 3.1, d = 16", "C.1", partial(orthonormal, 16), count)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=16, help="in each problem")
    parser.add_argument("--problems", type=int, default=10, help="of each family")
    options = parser.parse_args()
    print("Mean vectors (the most above the minimum; how many problems are at the minimum)")
    print_table(
        ["Data", "Problem", "Proved", "Minimum", *METHODS, "Seconds to prove"],
        rows(options.rows, options.problems),
    )
