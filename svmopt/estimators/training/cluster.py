"""joblib's Dask back end, made to send the data once and to outlive its workers.

Scattered data dies with its worker, and Dask drops spare copies whenever a worker is idle. So the
data goes as a worker plugin: the scheduler keeps it, and hands it to each worker, present or to
come, exactly once.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any
from uuid import uuid4

from distributed import WorkerPlugin, get_worker
from joblib._dask import DaskDistributedBackend

from svmopt.errors import SolverFailed

SAME_SVMOPT = "The scheduler and every worker need the same svmopt as this machine."


class _Stock(WorkerPlugin):  # type: ignore[misc]
    def __init__(self, data: Any) -> None:
        self.data = data


@dataclass(frozen=True)
class _Receipt:
    name: str

    def open(self) -> Any:
        return get_worker().plugins[self.name].data


@contextmanager
def delivered(client: Any, data: Any) -> Iterator[_Receipt]:
    """While this lasts, a task on any worker can `open` the receipt."""
    receipt = _Receipt(f"svmopt-{uuid4().hex}")
    try:
        try:
            client.register_plugin(_Stock(data), name=receipt.name)
        except OSError:  # a worker died as it was being told, and by now it has been struck off
            client.register_plugin(_Stock(data), name=receipt.name)
        except ImportError as error:
            raise SolverFailed(f"A worker cannot load the data: {error}. {SAME_SVMOPT}") from error
        yield receipt
    finally:
        if client.status == "running":
            with suppress(Exception):  # a worker that has gone needs no tidying
                client.unregister_worker_plugin(receipt.name)


def inside_a_worker() -> bool:
    with suppress(ValueError):
        return get_worker() is not None
    return False


class Backend(DaskDistributedBackend):  # type: ignore[misc]
    """joblib's own would wait for ever on a task that the scheduler has given up."""

    @classmethod
    def like(cls, backend: Any) -> Backend:
        wait = backend.wait_for_workers_timeout
        return cls(client=backend.client, wait_for_workers_timeout=wait, **backend.submit_kwargs)

    def effective_n_jobs(self, n_jobs: int) -> int:
        """At 1, joblib would do the work here and leave the cluster idle."""
        return max(2, super().effective_n_jobs(n_jobs))

    def submit(self, func: Any, callback: Callable[[Any], object]) -> Any:
        def report_failure(future: Any) -> None:
            if error := future.exception():  # the scheduler's: a task's own comes as its result
                callback(_given_up(error))

        future = super().submit(func, callback)
        future.add_done_callback(report_failure)
        return future

    def retrieve_result_callback(self, out: Any) -> Any:
        lost = isinstance(out, CancelledError)
        return super().retrieve_result_callback(_given_up(out) if lost else out)


def _given_up(error: BaseException) -> SolverFailed:
    return SolverFailed(
        f"The cluster gave up a task ({type(error).__name__}). Check that its scheduler is "
        f"running, and that its workers have enough memory. {SAME_SVMOPT}"
    )
