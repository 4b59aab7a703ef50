"""Many small tasks on the same data, through joblib and whichever back end is active."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from joblib import Parallel, delayed, effective_n_jobs
from joblib.parallel import get_active_backend

from svmopt.support.threads import blas_on_one_thread

Task = TypeVar("Task")
Result = TypeVar("Result")
Progress = Callable[[int, int], object]  # the tasks done, and all of them

SHARED_FROM = "32K"  # local processes map arrays of this size from one file, and get no copy


@dataclass(frozen=True)
class Spread:
    """`spread(work, tasks)` is `[work(data, task) for task in tasks]`, wherever they run."""

    answers: Callable[[Any, Any], Iterable[Any]]

    def __call__(
        self,
        work: Callable[[Any, Task], Result],
        tasks: Sequence[Task],
        progress: Progress | None = None,
    ) -> list[Result]:
        results = []
        for answer in self.answers(partial(_run, work), tasks):
            results.append(answer)
            if progress is not None:
                progress(len(results), len(tasks))
        return results


@contextmanager
def spreading(data: Any, n_jobs: int | None) -> Iterator[Spread]:
    """`n_jobs` is joblib's: None defers to `parallel_config`, and 1 keeps the work here."""
    backend, _ = get_active_backend()
    here = Spread(lambda work, tasks: (work(data, task) for task in tasks))
    if n_jobs == 1:
        yield here
    elif hasattr(getattr(backend, "client", None), "register_plugin"):  # it is Dask's
        from svmopt.estimators.training import cluster

        if cluster.inside_a_worker():  # an outer loop, such as a grid search, fills the cluster
            yield here
        else:
            effective_n_jobs()  # joblib waits a while for a first worker, and says if none comes
            with cluster.delivered(backend.client, data) as name:
                yield Spread(partial(cluster.answers, backend, name))
    else:
        return_as = "generator" if backend.supports_return_generator else "list"
        parallel = Parallel(n_jobs, max_nbytes=SHARED_FROM, return_as=return_as)
        yield Spread(lambda work, tasks: parallel(delayed(work)(data, task) for task in tasks))


def _run(work: Callable[[Any, Task], Result], data: Any, task: Task) -> Result:
    # BLAS rounds differently on each number of threads. Our own tiles do not, and still use all.
    with blas_on_one_thread():
        return work(data, task)
