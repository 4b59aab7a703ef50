"""How many iterations and how much time a solve has left."""

from __future__ import annotations

import math

from svmopt.results import Status
from svmopt.support.clock import CLOCK


class Budget:
    def __init__(self, max_iter: int | None = None, time_limit: float | None = None) -> None:
        self.iterations = 0
        self._max_iter = math.inf if max_iter is None else max_iter
        self._time_limit = math.inf if time_limit is None else time_limit
        self._started = CLOCK.now()

    @property
    def seconds(self) -> float:
        return CLOCK.now() - self._started

    @property
    def seconds_left(self) -> float:
        return self._time_limit - self.seconds

    @property
    def iterations_left(self) -> float:
        return self._max_iter - self.iterations

    def run_out(self) -> None:
        """Work was stopped for lack of time, by another clock than ours."""
        self._time_limit = 0.0

    def limit_reached(self) -> Status | None:
        if self.iterations_left <= 0:
            return Status.ITERATION_LIMIT
        return Status.TIME_LIMIT if self.seconds_left <= 0 else None
