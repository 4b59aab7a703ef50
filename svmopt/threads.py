"""Spread tiles of work over the cores, with BLAS held to one thread inside each."""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from functools import cache
from typing import Any

import numpy as np


@cache
def _blas() -> Any:
    import scipy.linalg  # noqa: F401  SciPy loads a BLAS of its own, which must be found too
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


def thread_count() -> int:
    """As many threads as BLAS may use, so that threadpoolctl and OMP_NUM_THREADS rule us too."""
    return min((library.num_threads for library in _blas().lib_controllers), default=1)


def limit_threads(count: int | None) -> AbstractContextManager[Any]:
    return _blas().limit(limits=count)


def tiles(length: int, size: int) -> list[slice]:
    return [slice(start, min(start + size, length)) for start in range(0, length, size)]


def for_each(work: Callable[[slice], None], parts: list[slice]) -> None:
    """Call `work` on every part. Parts must write to places of their own."""
    count = min(thread_count(), len(parts)) if len(parts) > 1 else 1
    if count == 1:
        for part in parts:
            work(part)
        return
    settings: Any = np.geterr()

    def work_as_the_caller_would(part: slice) -> None:
        with np.errstate(**settings):
            work(part)

    with limit_threads(1):
        pool = ThreadPoolExecutor(count)
        try:
            list(pool.map(work_as_the_caller_would, parts))
        finally:
            pool.shutdown(cancel_futures=True)  # Ctrl-C waits only for the running tiles
