"""Keep long calls of compiled code within a time limit, and within reach of Ctrl-C.

LAPACK, CVXPY's compiler and a solver's set-up heed neither, so a long call goes to another process,
which can be killed. That takes a second or so to start, and is kept a while for the next call.
"""

from __future__ import annotations

import atexit
import math
import os
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import Any, TypeVar

from svmopt.errors import SolverFailed
from svmopt.support.processes import Died, Process, TimeUp
from svmopt.support.threads import limit_threads, thread_count

Result = TypeVar("Result")

QUICK = 0.5  # seconds: a call that should take less is made in this process
KEPT_FOR = 30.0  # seconds
FLOPS = 1e10  # about what LAPACK does in a second

_deadline = ContextVar("deadline", default=math.inf)
# By the id of their owner, since a fork must not share them. Each has a timer, which closes it.
_idle = defaultdict[int, dict[Process, threading.Timer]](dict)


@contextmanager
def time_limit(seconds: float) -> Iterator[None]:
    """Inside, `stoppable` raises TimeUp once the seconds have passed."""
    token = _deadline.set(time.monotonic() + seconds)
    try:
        yield
    finally:
        _deadline.reset(token)


def stoppable(expected_seconds: float, function: Callable[..., Result], *arguments: Any) -> Result:
    """`function(*arguments)`, which must not count on changing its arguments."""
    if expected_seconds < QUICK:
        return function(*arguments)
    if (seconds := _deadline.get() - time.monotonic()) <= 0:
        raise TimeUp
    process = _take()
    try:
        return process.call(_on_threads, thread_count(), function, arguments, seconds=seconds)
    except Died as death:
        raise SolverFailed(
            f"The process that runs CVXPY ended ({death}), perhaps for lack of memory. "
            "Try the tuned engine, solve(problem)."
        ) from None
    finally:
        _give_back(process)


def factoring_seconds(rows: int, *, rounded: bool) -> float:
    """About how long `gram_factor` takes. A rounded matrix needs its eigenvalues first."""
    return (10 if rounded else 0.5) * rows**3 / FLOPS


def _on_threads(count: int, function: Callable[..., Result], arguments: tuple[Any, ...]) -> Result:
    with limit_threads(count):
        return function(*arguments)


def _take() -> Process:
    with suppress(KeyError):
        while True:
            process, timer = _idle[os.getpid()].popitem()
            timer.cancel()
            if process.is_free:
                return process
            process.close()
    return Process("svmopt.formulations")


def _give_back(process: Process) -> None:
    if not process.is_free:
        process.close()
        return
    timer = _idle[os.getpid()][process] = threading.Timer(KEPT_FOR, _retire, [process])
    timer.daemon = True
    timer.start()


def _retire(process: Process) -> None:
    if timer := _idle[os.getpid()].pop(process, None):
        timer.cancel()
        process.close()


@atexit.register
def retire_all() -> None:
    for process in list(_idle[os.getpid()]):
        _retire(process)
