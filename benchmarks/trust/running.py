"""Run each attempt in a process of its own, on one thread, under a limit on processor time."""

from __future__ import annotations

import json
import multiprocessing
import signal
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import svmopt as so
from benchmarks.trust.cases import Case
from benchmarks.trust.solvers import FAILURE, SOLVERS

Record = dict[str, Any]


class Journal:
    """Results so far, one JSON line each, so that a long run can be stopped and taken up again."""

    def __init__(self, path: Path | None) -> None:
        self.path = path
        lines = path.read_text().splitlines() if path and path.exists() else []
        self.records = dict(map(json.loads, lines))

    def result(self, key: str, work: Callable[[], Record], limit: float) -> Record:
        key = f"{key}; {limit:g} s"
        if key not in self.records:
            self.records[key] = _limited(work, limit)
            if self.path:
                with self.path.open("a") as file:
                    print(json.dumps([key, self.records[key]]), file=file)
        return self.records[key]


def attempt(solver: str, case: Case) -> Record:
    """The solver's claim, and the bounds that the checker finds for its answer."""
    answer = SOLVERS[solver](case)
    signal.setitimer(signal.ITIMER_PROF, 0)
    record = {"claim": answer.claim, "seconds": time.process_time()}
    if answer.model is not None:
        problem = case.problem(penalised_intercept=solver == "LinearSVC")
        dual = [0.0] * len(case.y) if answer.dual is None else answer.dual
        certificate = so.certify(problem, answer.model, dual)
        record |= {"lower": certificate.lower, "upper": certificate.upper, "mass": sum(dual)}
    return record


def _limited(work: Callable[[], Record], limit: float) -> Record:
    context = multiprocessing.get_context("fork")  # the child starts warm
    receiver, sender = context.Pipe(duplex=False)

    def child() -> None:
        warnings.simplefilter("ignore")
        signal.setitimer(signal.ITIMER_PROF, limit)  # which ends the process
        try:
            sender.send(work())
        except Exception as error:  # an error is an honest failure
            sender.send({"claim": FAILURE, "why": f"{type(error).__name__}: {error}"})

    process = context.Process(target=child)
    process.start()
    sender.close()
    try:
        return receiver.recv()
    except EOFError:
        return {"claim": FAILURE, "why": "out of time"}
    finally:
        process.join()
