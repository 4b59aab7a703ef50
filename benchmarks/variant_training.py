"""Other losses, penalties and constraints to a certified 1e-6, beside the solvers made for them.

Our time includes stating the problem and checking the answer. A peer gets the loosest tolerance,
in half decades, at which `certify` with our dual point shows its weights within 1e-6. A peer that
needs longer than the limit counts as the limit, so a speed with ">" is a lower bound.
"""

from __future__ import annotations

import math
import multiprocessing
import statistics
import warnings
from argparse import Namespace
from collections import defaultdict
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack
from importlib.util import find_spec
from typing import Any

import numpy as np

import svmopt as so
from benchmarks.datasets import arguments, training
from benchmarks.measuring import print_table, timed
from benchmarks.variant_peers import PEERS, VARIANTS, Fit, Variant, group_contrast

SETS = ["a9a", "w8a", "ijcnn1", "reuters"]
GAP, TIGHTEST = 1e-6, 24  # the second in half decades
ONE_RUN_ABOVE = 1.0  # seconds

_fit: Fit  # in a peer's own process


def _prepare(peer: str, variant: Variant, *data: Any) -> None:
    global _fit
    warnings.simplefilter("ignore")
    _fit = PEERS[peer].prepare(variant, *data)


def _timed_fit(tol: float) -> tuple[Any, float]:
    return timed(lambda: _fit(tol))


class Runner(AbstractContextManager["Runner"]):
    """A process that runs one peer, and that can be stopped at the limit."""

    def __init__(self, peer: str, limit: float) -> None:
        self.peer, self.limit, self._pool = peer, limit, None

    def __exit__(self, *_: object) -> None:
        if self._pool is not None:
            self._pool.terminate()
        self._pool = None

    def prepare(self, variant: Variant, *data: Any) -> None:
        self._pool = self._pool or multiprocessing.get_context("forkserver").Pool(1)
        self._pool.apply(_prepare, (self.peer, variant, *data))

    def fit(self, tol: float) -> tuple[Any, float]:
        """The weights and the seconds, which are infinite past the limit."""
        try:
            return self._pool.apply_async(_timed_fit, (tol,)).get(self.limit)
        except multiprocessing.TimeoutError:
            self.__exit__()
            return None, math.inf

    def loosest(self, best: so.Solution) -> tuple[float, float]:
        """The tolerance, and the seconds that it took. They are NaN if none will do."""
        for halves in range(PEERS[self.peer].loosest, TIGHTEST + 1):
            w, seconds = self.fit(tol := 10 ** (-halves / 2))
            if seconds == math.inf:
                return tol, seconds
            if so.certify(best.problem, so.Model.linear(w), best.dual, best.prices).gap <= GAP:
                return tol, seconds
        return math.nan, math.nan


def contest(variant: Variant, data: Any, runners: list[Runner], runs: int) -> dict[str, float]:
    """The median seconds of each peer, and ours without a bias and with one."""

    def ours(*, fit_bias: bool) -> float:
        solution, seconds = timed(lambda: so.solve(variant.problem(*data, fit_bias=fit_bias)))
        return seconds if solution.certificate.gap <= GAP else math.nan

    with warnings.catch_warnings(action="ignore"):  # a stall just short of this does no harm
        best = so.solve(variant.problem(*data), tol=GAP / 100)
    times, tolerances = defaultdict(list), {}
    for runner in runners:
        runner.prepare(variant, *data)
        tol, seconds = runner.loosest(best)
        if seconds <= ONE_RUN_ABOVE:
            tolerances[runner] = tol
        else:
            times[runner.peer].append(seconds)
    for _ in range(runs):
        times["svmopt"].append(ours(fit_bias=False))
        times["biased"].append(ours(fit_bias=True))
        for runner, tol in tolerances.items():
            times[runner.peer].append(runner.fit(tol)[1])
    return {who: float(np.median(seconds)) for who, seconds in times.items()}


def rows(options: Namespace, runners: dict[str, Runner]) -> Iterator[list[object]]:
    speeds: dict[str, list[tuple[float, bool]]] = defaultdict(list)
    for name in options.sets:
        X, y = training(options.folder, name)
        y = np.where(y > 0, 1.0, -1.0)
        for label in options.variants:
            variant = VARIANTS[label]
            peers = [peer for peer in (*variant.peers, "clarabel") if peer in runners]
            data = variant.rows(X), y, group_contrast(X, y)
            times = contest(variant, data, [runners[peer] for peer in peers], options.runs)
            fastest: dict[str, float] = {}
            for peer in (peer for peer in peers if not math.isnan(times[peer])):
                rival = PEERS[peer].rival
                fastest[rival] = min(times[peer], fastest.get(rival, math.inf))
            for rival, seconds in fastest.items():
                speed = min(seconds, options.limit) / times["svmopt"]
                speeds[rival].append((speed, seconds == math.inf))
            yield [
                name,
                label,
                *(_seconds(times[who], options.limit) for who in ("svmopt", "biased")),
                ", ".join(f"{peer} {_seconds(times[peer], options.limit)}" for peer in peers),
                ", ".join(_speed(speeds[rival][-1:]) for rival in fastest),
            ]
    for rival, each in speeds.items():
        yield ["geometric mean", f"of {len(each)}", "", "", rival, _speed(each)]


def _seconds(seconds: float, limit: float) -> str:
    if math.isnan(seconds):
        return "never within 1e-6"
    return f"over {limit:g}" if seconds == math.inf else f"{seconds:.3f}"


def _speed(each: list[tuple[float, bool]]) -> str:
    speeds, stopped = zip(*each, strict=True)
    return f"{'> ' * any(stopped)}{statistics.geometric_mean(speeds):.2f}"


if __name__ == "__main__":
    parser = arguments(__doc__, SETS)
    installed = [name for name, peer in PEERS.items() if find_spec(peer.package)]
    parser.add_argument("--variants", nargs="+", choices=VARIANTS, default=list(VARIANTS))
    parser.add_argument("--peers", nargs="*", choices=installed, default=installed)
    parser.add_argument("--limit", type=float, default=3.0, help="seconds for one fit by a peer")
    options = parser.parse_args()
    print("Peers:", ", ".join(options.peers))
    multiprocessing.set_forkserver_preload(["benchmarks.variant_peers", "cvxpy"])  # for restarts
    with ExitStack() as stack:
        runners = {peer: stack.enter_context(Runner(peer, options.limit)) for peer in options.peers}
        header = ["Set", "Variant", "svmopt", "With a bias", "Peers", "Speed"]
        print_table(header, rows(options, runners))
