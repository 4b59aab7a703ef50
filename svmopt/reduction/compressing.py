"""A model of a chosen size, whose centres are free to leave the rows."""

from __future__ import annotations

from typing import Any

from svmopt.errors import InvalidProblem
from svmopt.reduction.compressed import Compressed
from svmopt.reduction.compression import Compression
from svmopt.threads import blas_on_one_thread
from svmopt.validation import as_count


@blas_on_one_thread()
def compress(
    teacher: Any,
    X: Any,
    y: Any = None,
    *,
    size: int | None = None,
    max_disagreement: float | None = None,
    seed: int = 0,
) -> Compressed:
    """A small model that labels rows like X as `teacher` does."""
    if (size is None) == (max_disagreement is None):
        raise InvalidProblem("Give either size or max_disagreement.")
    job = Compression(teacher, X, y, None, 0.1, seed)
    if size is not None:
        return job.report(job.small(as_count(size, "size")), 1)
    tries, size = job.size.bit_length(), 1
    while (result := job.report(job.small(size), tries)).disagreement_bound > max_disagreement:
        size *= 2
    return result


def compress_path(
    teacher: Any, X: Any, y: Any = None, *, sizes: Any, seed: int = 0
) -> list[Compressed]:
    """`compress` at each of `sizes`."""
    job = Compression(teacher, X, y, None, 0.1, seed)
    return [job.report(job.small(as_count(size, "size")), 1) for size in sizes]
