"""The clock by which time limits run. It stands still while Numba compiles for us."""

from __future__ import annotations

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager


class Clock:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._pauses, self._paused_at, self._lost = 0, 0.0, 0.0

    def now(self) -> float:
        with self._lock:
            return (self._paused_at if self._pauses else time.perf_counter()) - self._lost

    @contextmanager
    def paused(self) -> Iterator[None]:
        with self._lock:
            if not self._pauses:
                self._paused_at = time.perf_counter()
            self._pauses += 1
        try:
            yield
        finally:
            with self._lock:
                self._pauses -= 1
                if not self._pauses:
                    self._lost += time.perf_counter() - self._paused_at


CLOCK = Clock()  # one for the process, since Numba compiles for one thread while the others wait
