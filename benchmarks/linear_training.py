"""Linear training at C = 1 to a certified 1e-6, beside LIBLINEAR.

LIBLINEAR gets the loosest tolerance, in half decades, at which its objective is within 1e-6.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import svmopt as so
from benchmarks import peers
from benchmarks.datasets import arguments, training
from benchmarks.measuring import print_table, race

SETS = ["a9a", "w8a", "ijcnn1", "reuters"]


def contestant(fit: Callable[[Any, Any], Any], folder: Path, name: str) -> Callable[[], Any]:
    work = partial(fit, *training(folder, name))
    work()
    return work


def ours(X: Any, y: Any, *, fit_bias: bool) -> float:
    return so.solve(so.SoftMargin(X, y, fit_bias=fit_bias)).certificate.gap


def loosest(X: Any, y: Any) -> tuple[float, float]:
    """LIBLINEAR's tolerance, and its gap to our dual point."""
    problem = so.SoftMargin(X, y, fit_bias=False)
    dual = so.solve(problem, tol=1e-9).dual
    for tol in (10 ** (-halves / 2) for halves in range(1, 17)):
        if (gap := so.certify(problem, peers.liblinear(X, y, tol), dual).gap) <= 1e-6:
            break
    return tol, gap


def rows(folder: Path, names: list[str], runs: int) -> Iterator[list[object]]:
    speeds = []
    for name in names:
        tol, gap = loosest(*training(folder, name))
        fits = {
            "peer": partial(peers.liblinear, tol=tol),
            "plain": partial(ours, fit_bias=False),
            "biased": partial(ours, fit_bias=True),
        }
        results = race({who: partial(contestant, f, folder, name) for who, f in fits.items()}, runs)
        peer, plain, biased = results.values()
        speeds.append(peer.seconds / plain.seconds)
        yield [
            name,
            f"{peer.seconds:.3f} ({gap:.0e})",
            f"{plain.seconds:.3f} ({plain.answer:.0e})",
            f"{speeds[-1]:.2f}",
            f"{biased.seconds:.3f} ({biased.answer:.0e})",
            f"{biased.seconds / plain.seconds:.2f}",
            f"{peer.peak_mib:.0f}, {plain.peak_mib:.0f}",
        ]
    yield ["geometric mean", "", "", f"{geometric_mean(speeds):.2f}", "", "", ""]


if __name__ == "__main__":
    options = arguments(__doc__, SETS).parse_args()
    header = ["Set", "LIBLINEAR", "svmopt", "Speed", "With a bias", "Its cost", "Peak MiB, both"]
    print_table(header, rows(options.folder, options.sets, options.runs))
