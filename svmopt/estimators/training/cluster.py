"""Run tasks on a Dask cluster, sending the data once and outliving its workers.

Scattered data dies with its worker, and Dask drops spare copies whenever a worker is idle. So the
data goes as a worker plugin: the scheduler keeps it, and hands it to each worker, present or to
come, exactly once. The tasks go straight to the client, because joblib's Dask back end would wait
for ever on one that the scheduler has given up.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any
from uuid import uuid4

from distributed import WorkerPlugin, get_worker

from svmopt.errors import SolverFailed
from svmopt.support.threads import tiles

SAME_SVMOPT = "The scheduler and every worker need the same svmopt as this machine."
MOST_BATCHES = 2000  # the scheduler spends about a millisecond on each


class _Stock(WorkerPlugin):  # type: ignore[misc]
    def __init__(self, data: Any) -> None:
        self.data = data


@contextmanager
def delivered(client: Any, data: Any) -> Iterator[str]:
    """While this lasts, every worker holds the data under the name that it gives."""
    name = f"svmopt-{uuid4().hex}"
    try:
        try:
            client.register_plugin(_Stock(data), name=name)
        except OSError:  # a worker died as it was being told, and by now it has been struck off
            client.register_plugin(_Stock(data), name=name)
        except ImportError as error:
            raise SolverFailed(f"A worker cannot load the data: {error}. {SAME_SVMOPT}") from error
        yield name
    finally:
        if client.status == "running":
            with suppress(Exception):  # a worker that has gone needs no tidying
                client.unregister_worker_plugin(name)


def inside_a_worker() -> bool:
    with suppress(ValueError):
        return get_worker() is not None
    return False


def answers(
    backend: Any, name: str, work: Callable[[Any, Any], Any], tasks: Sequence[Any]
) -> Iterator[Any]:
    """`work(data, task)` for each task in order, on the data that was delivered under `name`."""
    options, futures = {"pure": False} | backend.submit_kwargs, []
    try:
        with _blaming_the_cluster():
            for part in tiles(len(tasks), len(tasks) // MOST_BATCHES + 1):
                futures.append(
                    backend.client.submit(partial(_batch, name, work, tasks[part]), **options)
                )
        for future in futures:
            with _blaming_the_cluster():
                batch = future.result()
            if isinstance(batch, Exception):
                raise batch
            yield from batch
    finally:
        for future in futures:  # after an error, this drops the tasks that have not started
            future.release()


def _batch(
    name: str, work: Callable[[Any, Any], Any], tasks: Sequence[Any]
) -> list[Any] | Exception:
    """A task's own error comes home as its result, so that any other is the cluster's."""
    data = get_worker().plugins[name].data
    try:
        return [work(data, task) for task in tasks]
    except Exception as error:
        return error


@contextmanager
def _blaming_the_cluster() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        raise SolverFailed(
            f"The cluster gave up a task ({type(error).__name__}). Check that its scheduler is "
            f"running, and that its workers have enough memory. {SAME_SVMOPT}"
        ) from error
