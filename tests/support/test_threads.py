"""BLAS's thread count belongs to the process, and must come back whichever call ends last."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import cache
from types import SimpleNamespace

import pytest
import threadpoolctl

import svmopt as so
from svmopt.support import threads

LINE = so.SoftMargin([[0], [2], [3], [5]], [-1, 1, -1, 1], kernel=so.RBF(1))


class Library:
    """Stands in for one of threadpoolctl's controllers."""

    user_api, prefix, filepath = "blas", "blas", "blas"

    def __init__(self, internal_api, store):
        self.internal_api, self.store = internal_api, store

    num_threads = property(lambda self: getattr(self.store, "count", 8))

    def set_num_threads(self, count):
        self.store.count = count

    def info(self, **_):
        return {"num_threads": self.num_threads, "filepath": self.filepath, **vars(self)}


@pytest.fixture
def install(monkeypatch):
    def libraries(*found):
        controller = threadpoolctl.ThreadpoolController
        monkeypatch.setattr(controller, "__init__", lambda c: vars(c).update(lib_controllers=found))
        monkeypatch.setattr(threads, "_blas", cache(threads._blas.__wrapped__))

    return libraries


def overlapping(first, second, look):
    """What each of two living threads sees once both are inside, the first is out, and both are."""
    with ThreadPoolExecutor(1) as a, ThreadPoolExecutor(1) as b:
        stacks, seen = {a: ExitStack(), b: ExitStack()}, []
        a.submit(stacks[a].enter_context, first).result()
        b.submit(stacks[b].enter_context, second).result()
        for pool in (a, b):
            seen.append([each.submit(look).result() for each in (a, b)])
            pool.submit(stacks[pool].close).result()
        return [*seen, [each.submit(look).result() for each in (a, b)]]


def test_the_real_blas_gets_its_threads_back():
    def look():
        return {library["num_threads"] for library in threads._blas().of_process.info()}

    if not (usual := look()):
        pytest.skip("This BLAS has no limit for the whole process.")
    seen = overlapping(threads.limit_threads(3), threads.limit_threads(5), look)
    assert seen == [[{3}, {3}], [{5}, {5}], [usual, usual]]


@pytest.mark.parametrize(
    ("library", "expected"),
    [
        (Library("blis", SimpleNamespace()), [[1, 1], [3, 3], [8, 8]]),
        (Library("mkl", threading.local()), [[1, 3], [8, 3], [8, 8]]),
    ],
    ids=["for the process", "for each thread"],
)
def test_either_kind_of_limit_is_lifted(library, expected, install):
    install(library)
    holds = threads.blas_on_one_thread(), threads.limit_threads(3)
    assert overlapping(*holds, lambda: library.num_threads) == expected


def test_one_calls_thread_count_is_not_anothers(install):
    install(Library("blis", SimpleNamespace()))
    holds = threads.limit_threads(2), threads.blas_on_one_thread()
    assert overlapping(*holds, threads.thread_count) == [[2, 8], [8, 8], [8, 8]]


@pytest.mark.parametrize(
    ("openmp", "veclib", "count"),
    [("", "", 6), ("4", "", 4), ("", "2", 2), ("3,2", "5", 3), ("0", "many", 6), ("64", "", 6)],
)
def test_a_blas_that_says_nothing_leaves_us_the_cores(openmp, veclib, count, install, monkeypatch):
    install()
    monkeypatch.setattr("joblib.cpu_count", lambda: 6)
    monkeypatch.setenv("OMP_NUM_THREADS", openmp)
    monkeypatch.setenv("VECLIB_MAXIMUM_THREADS", veclib)
    for method, expected in ((so.Tuned(), count), (so.Tuned(threads=7), 7)):
        seen = set()
        so.solve(LINE, method, callback=lambda _, seen=seen: seen.add(threads.thread_count()))
        assert seen == {expected}
    together = threading.Barrier(count)
    threads.for_each(lambda _: together.wait(60), list(range(count)))
