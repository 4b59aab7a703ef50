"""Many small tasks on the same data, through joblib and whichever back end is active."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

from joblib import Parallel, delayed
from joblib.parallel import get_active_backend

from svmopt.support.threads import blas_on_one_thread

Task = TypeVar("Task")
Result = TypeVar("Result")
Progress = Callable[[int, int], object]  # the tasks done, and all of them

SHARED_FROM = "32K"  # local processes map arrays of this size from one file, and get no copy


class Parcel(Protocol):
    """What a task carries in order to find the data."""

    def open(self) -> Any: ...


@dataclass(frozen=True)
class _InHand:
    data: Any

    def open(self) -> Any:
        return self.data


@dataclass(frozen=True)
class Spread:
    """`spread(work, tasks)` is `[work(data, task) for task in tasks]`, wherever they run."""

    parallel: Any
    parcel: Parcel

    def __call__(
        self,
        work: Callable[[Any, Task], Result],
        tasks: Sequence[Task],
        progress: Progress | None = None,
    ) -> list[Result]:
        answers: Iterable[Result]
        if self.parallel is None:
            answers = (_run(work, self.parcel, task) for task in tasks)
        else:
            answers = self.parallel(delayed(_run)(work, self.parcel, task) for task in tasks)
        results = []
        for answer in answers:
            results.append(answer)
            if progress is not None:
                progress(len(results), len(tasks))
        return results


@contextmanager
def spreading(data: Any, n_jobs: int | None) -> Iterator[Spread]:
    """`n_jobs` is joblib's: None defers to `parallel_config`, and 1 keeps the work here."""
    backend, _ = get_active_backend()
    parcel: Parcel = _InHand(data)
    with ExitStack() as stack:
        settings: dict[str, Any] = {"n_jobs": n_jobs, "max_nbytes": SHARED_FROM}
        if n_jobs != 1 and type(backend).__name__ == "DaskDistributedBackend":
            from svmopt.estimators.training import cluster

            if cluster.inside_a_worker():  # an outer loop, such as a grid search, fills the cluster
                n_jobs = 1
            else:
                parcel = stack.enter_context(cluster.delivered(backend.client, data))
                settings = {"n_jobs": -1, "backend": cluster.Backend.like(backend)}
        settings["return_as"] = "generator" if backend.supports_return_generator else "list"
        yield Spread(None if n_jobs == 1 else Parallel(**settings), parcel)


def _run(work: Callable[[Any, Task], Result], parcel: Parcel, task: Task) -> Result:
    # BLAS rounds differently on each number of threads. Our own tiles do not, and still use all.
    with blas_on_one_thread():
        return work(parcel.open(), task)
