"""Spread tiles of work over the cores, with BLAS held to one thread inside each."""

from __future__ import annotations

import threading
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cache
from typing import Any, TypeVar

import numpy as np

Item = TypeVar("Item")


@cache
def _blas() -> Any:
    import scipy.linalg  # noqa: F401  SciPy loads a BLAS of its own, which must be found too
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


class _Hold:
    """BLAS's thread count is one setting for the process, so holds from any thread are counted."""

    lock = threading.Lock()
    depth, threads = 0, 1
    limiter: Any = None


def thread_count() -> int:
    """As many threads as BLAS may use, so that threadpoolctl and OMP_NUM_THREADS rule us too."""
    if _Hold.depth:
        return _Hold.threads
    # CVXPY's SCS brings a BLAS that was built without threads, which says nothing of any limit.
    threaded = [lib for lib in _blas().info() if lib.get("threading_layer") != "disabled"]
    return min((library["num_threads"] for library in threaded), default=1)


def limit_threads(count: int | None) -> AbstractContextManager[Any]:
    return nullcontext() if count is None else _blas().limit(limits=count)


@contextmanager
def blas_on_one_thread() -> Iterator[None]:
    """BLAS's idle threads spin after each call, and would take the cores from `for_each`."""
    with _Hold.lock:
        if not _Hold.depth:
            _Hold.threads, _Hold.limiter = thread_count(), limit_threads(1)
        _Hold.depth += 1
    try:
        yield
    finally:
        with _Hold.lock:
            _Hold.depth -= 1
            if not _Hold.depth:
                _Hold.limiter.restore_original_limits()


def stepwise(
    steps: Iterator[Item], setting: Callable[[], AbstractContextManager[Any]]
) -> Iterator[Item]:
    """Work out each step under `setting`, and lift it while the caller has the step."""
    while True:
        with setting():
            try:
                step = next(steps)
            except StopIteration:
                return
        yield step


def tiles(length: int, size: int) -> list[slice]:
    return [slice(start, min(start + size, length)) for start in range(0, length, size)]


def for_each(work: Callable[[Item], object], parts: list[Item]) -> None:
    """Call `work` on every part. Parts must write to places of their own."""
    count = min(thread_count(), len(parts)) if len(parts) > 1 else 1
    if count == 1:
        for part in parts:
            work(part)
        return
    settings: Any = np.geterr()
    waiting, errors = deque(parts), list[BaseException]()

    def take_parts() -> None:
        try:
            with np.errstate(**settings):
                while (part := _next(waiting)) is not None:
                    work(part)
        except BaseException as error:
            waiting.clear()  # so Ctrl-C waits only for the running tiles
            errors.append(error)

    helpers = [threading.Thread(target=take_parts) for _ in range(count - 1)]
    with blas_on_one_thread():
        for helper in helpers:
            helper.start()
        take_parts()
        for helper in helpers:
            helper.join()
    if errors:
        raise errors[0]


def _next(waiting: deque[Item]) -> Item | None:
    try:
        return waiting.popleft()
    except IndexError:
        return None
