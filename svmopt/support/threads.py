"""Spread tiles of work over the cores, with BLAS held to one thread inside each."""

from __future__ import annotations

import math
import os
import threading
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar, copy_context
from functools import cache
from typing import Any, NamedTuple, TypeVar

Item = TypeVar("Item")

_asked_for: ContextVar[int | None] = ContextVar("threads", default=None)


class _Blas(NamedTuple):
    """threadpoolctl's controllers, by what a limit applies to."""

    of_process: Any
    of_thread: Any
    of_nothing: Any


@cache
def _blas() -> _Blas:
    import scipy.linalg  # noqa: F401  SciPy loads a BLAS of its own, which must be found too
    from threadpoolctl import ThreadpoolController

    found = ThreadpoolController().select(user_api="blas")
    paths: dict[bool, list[str]] = {False: [], True: []}
    for library in found.info():
        kind, layer = library["internal_api"], library.get("threading_layer")
        # CVXPY's SCS brings a BLAS that was built without threads, which says nothing of any limit.
        if layer != "disabled":
            by_thread = kind == "mkl" or (kind, layer) == ("openblas", "openmp")
            paths[by_thread].append(library["filepath"])
    return _Blas(*(found.select(filepath=each) for each in (paths[False], paths[True], [])))


class _Holds:
    """Calls that overlap share one setting. The least limit rules, and the last out lifts it."""

    def __init__(self) -> None:
        self.lock = threading.RLock()
        self.limits: dict[object, int] = {}
        self.in_force: int | None = None
        self.original: Any = None  # the libraries' counts from before the first hold
        self.usual_count = 1

    def apply(self) -> None:
        with self.lock:
            blas, wanted = _blas().of_process, min(self.limits.copy().values(), default=None)
            if wanted == self.in_force:
                return
            if self.original is None:
                self.original = [library.num_threads for library in blas.lib_controllers]
                self.usual_count = _allowed()
            # threadpoolctl heeds only the thread that last set a limit, until that one leaves a
            # `with`. This one limits no library, and so only lets the next thread have its turn.
            with _blas().of_nothing.limit():
                self.in_force = 0  # unknown, should Ctrl-C come now
                for library, count in zip(blas.lib_controllers, self.original, strict=True):
                    library.set_num_threads(wanted or count)
            self.in_force, self.original = wanted, self.original if wanted else None


_holds = _Holds()


def thread_count() -> int:
    """As many threads as BLAS may use, so that threadpoolctl and OMP_NUM_THREADS rule us too."""
    with _holds.lock:
        return _asked_for.get() or (_allowed() if _holds.original is None else _holds.usual_count)


def _allowed() -> int:
    if counts := [library.num_threads for blas in _blas() for library in blas.lib_controllers]:
        return min(counts)
    from joblib import cpu_count  # Apple's Accelerate does not say how many threads it may use

    names = ("OMP_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
    given = [os.environ.get(name, "").split(",")[0].strip() for name in names]
    return min([cpu_count(), *(int(text) for text in given if text.isdecimal() and int(text))])


@contextmanager
def limit_threads(count: int | None) -> Iterator[None]:
    """Our tiles get `count` threads, whatever other calls ask for. BLAS gets at most as many."""
    if count is None:
        yield
        return
    token = _asked_for.set(count)
    try:
        with _hold_blas(count):
            yield
    finally:
        _asked_for.reset(token)


@contextmanager
def blas_on_one_thread() -> Iterator[None]:
    """BLAS's idle threads spin after each call, and would take the cores from `for_each`."""
    with _hold_blas(1):
        yield


@contextmanager
def _hold_blas(count: int) -> Iterator[None]:
    key, blas, own = object(), _blas().of_thread, None
    try:
        _holds.limits[key] = count
        _holds.apply()
        own = blas.limit(limits=count) if len(blas) else None
        yield
    finally:
        _holds.limits.pop(key, None)
        if own is not None:
            own.restore_original_limits()
        _holds.apply()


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


def even_tiles(length: int, most: int) -> list[slice]:
    """Equal tiles, an even number of them unless they would be small, so that no thread waits long.

    They do not depend on the number of threads, and so neither does any rounding.
    """
    count = 2 * math.ceil(length / (2 * most)) if 2 * length > most else 1
    return tiles(length, max(math.ceil(length / count), 1))


def for_each(work: Callable[[Item], object], parts: list[Item], worthwhile: bool = True) -> None:
    """Call `work` on every part, in threads if `worthwhile`. Each writes to places of its own."""
    count = min(thread_count(), len(parts)) if len(parts) > 1 and worthwhile else 1
    if count == 1:
        for part in parts:
            work(part)
        return
    waiting, errors = deque(parts), list[BaseException]()

    def take_parts() -> None:
        with blas_on_one_thread():
            while (part := _next(waiting)) is not None:
                work(part)

    def help_out() -> None:
        try:
            take_parts()
        except BaseException as error:
            waiting.clear()
            errors.append(error)

    # The context carries NumPy's error settings, and the thread count that was asked for.
    helpers = [
        threading.Thread(target=copy_context().run, args=[help_out]) for _ in range(1, count)
    ]
    try:
        with blas_on_one_thread():
            for helper in helpers:
                helper.start()
            take_parts()
            for helper in helpers:
                helper.join()
        if errors:
            raise errors[0]
    finally:
        waiting.clear()  # so Ctrl-C waits only for the running tiles
        for helper in filter(threading.Thread.is_alive, helpers):
            helper.join()
        errors.clear()  # or an error and the frames in its traceback would keep each other alive


def mapped(work: Callable[[Item], Any], parts: list[Item], worthwhile: bool = True) -> list[Any]:
    """`for_each`, with what `work` gives for each part, in order."""
    results: list[Any] = [None] * len(parts)

    def keep(k: int) -> None:
        results[k] = work(parts[k])

    for_each(keep, list(range(len(parts))), worthwhile)
    return results


def _next(waiting: deque[Item]) -> Item | None:
    try:
        return waiting.popleft()
    except IndexError:
        return None
