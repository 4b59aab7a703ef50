"""The method that all the benchmarks share."""

from __future__ import annotations

import math
import multiprocessing
import resource
import signal
import statistics
import sys
import time
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

# A contestant loads its data and warms up, then returns the work that is to be timed.
Contestant = Callable[[], Callable[[], Any]]


@dataclass(frozen=True)
class Run:
    answer: Any
    seconds: float
    peak_mib: float = math.nan


def timed(work: Callable[[], Any]) -> tuple[Any, float]:
    started = time.perf_counter()
    return work(), time.perf_counter() - started


def race(contestants: dict[str, Contestant], runs: int) -> dict[str, Run]:
    """Interleaved runs, each in a fresh process so that its peak memory is its own."""
    done = [{name: _run_apart(each) for name, each in contestants.items()} for _ in range(runs)]
    return {name: _median([results[name] for results in done]) for name in contestants}


def race_with_slow_peers(
    peers: dict[str, Contestant], ours: dict[str, Contestant], options: Namespace
) -> dict[str, Run]:
    """A peer that passes `options.limit` counts as that long, has no answer, and runs no more."""
    done: dict[str, list[Run]] = {name: [] for name in peers | ours}
    for _ in range(options.runs):
        for name, contestant in peers.items():
            if all(run.answer is not None for run in done[name]):
                try:
                    done[name].append(_run_apart(partial(_limited, contestant, options.limit)))
                except BrokenProcessPool:
                    done[name] = [Run(None, options.limit)]
        for name, contestant in ours.items():
            done[name].append(_run_apart(contestant))
    return {name: _median(runs) for name, runs in done.items()}


def _run_apart(contestant: Contestant) -> Run:
    with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver")) as pool:
        return pool.submit(_run, contestant).result()


def _median(runs: list[Run]) -> Run:
    seconds = statistics.median(run.seconds for run in runs)
    return replace(runs[0], seconds=seconds, peak_mib=max(run.peak_mib for run in runs))


def add_peer_options(parser: ArgumentParser) -> None:
    parser.add_argument("--limit", type=int, default=60, help="seconds, at which a peer is stopped")


def _limited(contestant: Contestant, seconds: int) -> Callable[[], Any]:
    work = contestant()

    def limited() -> Any:
        signal.alarm(seconds)  # which ends the process, even inside compiled code
        return work()

    return limited


def interleaved(works: Sequence[Callable[[], Any]], runs: int) -> list[Run]:
    """In this process, where memory is not the question."""
    done = [[timed(work) for work in works] for _ in range(runs)]
    return [
        Run(its[0][0], statistics.median(seconds for _, seconds in its))
        for its in zip(*done, strict=True)
    ]


def print_processor() -> None:
    from llvmlite import binding

    from svmopt.support.threads import thread_count

    has_512 = "with" if binding.get_host_cpu_features().get("avx512f") else "without"
    print(f"Processor: {binding.get_host_cpu_name()}, {has_512} AVX-512; {thread_count()} threads.")


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """In Markdown, each row as soon as it is known."""
    print("\n| " + " | ".join(header) + " |\n|" + "---|" * len(header), flush=True)
    for row in rows:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)


def _run(contestant: Contestant) -> Run:
    answer, seconds = timed(contestant())
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return Run(answer, seconds, peak / 2 ** (20 if sys.platform == "darwin" else 10))
