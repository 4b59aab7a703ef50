"""Bound the optimum of every problem in a Batch at once. See docs/evidence/error-analysis.md.

It takes one quick pass, and repairs nothing but the box. Where that leaves a gap too wide, `check`
can do better.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from svmopt.certificate.arithmetic import ROUNDOFF, SLACK, UNDERFLOW, longest, product
from svmopt.certificate.conclusion import Checked
from svmopt.certificate.kernel_entries import entries_of, lengths
from svmopt.errors import InvalidProblem
from svmopt.kernels import RBF, Linear, Polynomial
from svmopt.models.model import Model, unvalidated
from svmopt.problems.batch import Answers, Batch
from svmopt.results import Certificate
from svmopt.support.arrays import Floats, take_rows
from svmopt.support.threads import for_each

TILE_ENTRIES, THREADED_FROM = 2**17, 2**19  # of the kernel
SPARE = 16  # roundoffs, for the operations that combine measured values into a bound


class _Measured(NamedTuple):
    """A piece's sign·⟨w, Φ⟩ is within `errors` of `scores`. A norm is (as seen, at most)."""

    scores: Floats
    errors: Floats
    w_norm: tuple[Floats, Floats]
    v_norm: tuple[Floats, Floats]
    longest_row: float  # in feature space


@np.errstate(all="ignore")  # what overflows ends as an infinite bound
def check_batch(batch: Batch, answers: Answers) -> Iterator[Checked]:
    """For each pair, the model and the multipliers that were judged, and what they prove."""
    pieces, bias = batch.pieces, answers.bias
    cost = batch.cost[pieces.row]
    alpha = np.minimum(np.maximum(answers.alpha, 0.0), cost)
    lost = SLACK * ROUNDOFF * (batch.sizes[batch.pairs].sum(axis=1) + SPARE)  # by a pair's sums
    if isinstance(batch.kernel, Linear) and answers.w is not None:
        measured = _measure_linear(batch, alpha, answers.w)
        models = _linear_models(batch, answers.w, bias)
    elif isinstance(batch.kernel, RBF | Polynomial):
        measured = _measure_with_kernel(batch, alpha, lost)
        models = _kernel_models(batch, alpha, bias)
    else:
        raise InvalidProblem(f"The checker does not know a batch with the kernel {batch.kernel}.")

    margins = measured.scores + pieces.sign * bias[pieces.pair]
    least = margins - (measured.errors + SLACK * 3 * ROUNDOFF * np.abs(margins) + UNDERFLOW)
    primal, upper = (
        norm * norm / 2 + np.add.reduceat(cost * np.maximum(1 - z, 0.0), pieces.starts)
        for norm, z in zip(measured.w_norm, (margins, least), strict=True)
    )
    upper = upper * (1 + lost) + UNDERFLOW

    # Scaling down the heavier class would balance α exactly, and move at most `excess` of it.
    negative, positive = np.add.reduceat(alpha, pieces.runs[:-1]).reshape(-1, 2).T
    gain, (v, v_at_most) = negative + positive, measured.v_norm
    excess = np.abs(positive - negative) + lost * gain + UNDERFLOW
    v_at_most = v_at_most + excess * measured.longest_row
    lower = gain * (1 - lost) - excess - v_at_most * v_at_most / 2 * (1 + lost)

    upper = np.where(upper < np.inf, upper, np.inf)
    lower = np.where((lower > 0) & (lower <= upper), lower, 0.0)  # α = 0 is always feasible
    gap = np.where(upper < np.inf, (upper - lower) / upper * (1 + 4 * ROUNDOFF), np.inf)
    rounding = np.fmin(np.fmax(gap - (1 - np.maximum(gain - v * v / 2, 0.0) / primal), 0.0), gap)
    facts = zip(*(each.tolist() for each in (primal, lower, upper, gap, rounding)), strict=True)
    spans = pairwise(pieces.runs[::2].tolist())
    return (
        Checked(model, objective, alpha[start:end], Certificate(*bounds))
        for model, (objective, *bounds), (start, end) in zip(models, facts, spans, strict=True)
    )


def _measure_with_kernel(batch: Batch, alpha: Floats, lost: Floats) -> _Measured:
    """A score is a sum over the row's own class, less one over the other class of its pair.

    The kernel between a run of classes and one class's support vectors serves several pairs. So
    does one bound on the errors, for which each vector has its greatest multiplier in those pairs.
    """
    pieces, count, classes = batch.pieces, batch.X.shape[0], len(batch.sizes)
    class_of, everyone = np.arange(classes).repeat(batch.sizes), np.arange(count)
    rival = batch.pairs[:, ::-1].ravel().repeat(pieces.runs[1:] - pieces.runs[:-1])
    weights, own, other, roundoffs = np.zeros((4, classes, count))  # a class, and then a row
    weights[rival, pieces.row] = alpha
    greatest, entries = weights.max(axis=0), entries_of(batch.kernel, batch.X, careful=False)
    vectors = int(np.count_nonzero(greatest))
    height = TILE_ENTRIES * classes // (vectors + 1)
    lefts = [(run, rows, entries.left(everyone[rows])) for run, rows in _runs(batch, height)]

    def add_class(k: int) -> None:
        members = batch.members[k]
        for run, rows, left in lefts:
            is_among = run.start <= k < run.stop
            sizes = greatest[members] if is_among else weights[run, members].max(axis=0)
            if not len(used := sizes.nonzero()[0]):
                continue
            support = members.start + used
            tile = entries.tile(left, entries.right(support), sizes[used, None])
            by_row = weights[run].take(support, axis=1).repeat(batch.sizes[run], axis=0)
            other[k, rows] = np.vecdot(tile.values, by_row)
            roundoffs[k, rows] = (tile.roundoffs + len(support) * tile.reach)[:, 0]
            if is_among:
                among = tile.values[members.start - rows.start : members.stop - rows.start]
                own[:, members] = weights.take(support, axis=1) @ among.T

    for_each(add_class, list(range(classes)), worthwhile=count * vectors > THREADED_FROM)
    roundoffs += roundoffs[class_of, everyone]
    scores = (own - other)[rival, pieces.row]
    errors = SLACK * ROUNDOFF * (roundoffs[rival, pieces.row] + np.abs(scores))
    errors += 2 * UNDERFLOW * (1 + greatest.sum())
    square, size, error = (
        np.add.reduceat(alpha * terms, pieces.starts) for terms in (scores, np.abs(scores), errors)
    )
    at_most = np.sqrt(np.abs(square) + lost * size + SLACK * error + UNDERFLOW)
    norm = np.sqrt(np.maximum(square, 0.0)), at_most
    return _Measured(scores, errors, norm, norm, float(lengths(batch.kernel, batch.X).max()))


def _runs(batch: Batch, height: int) -> Iterator[tuple[slice, slice]]:
    """Runs of classes, and their rows. All but the last have at least `height` rows."""
    first, members = 0, batch.members
    for k, own in enumerate(members, 1):
        if own.stop - members[first].start >= height or k == len(members):
            yield slice(first, k), slice(members[first].start, own.stop)
            first = k


def _measure_linear(batch: Batch, alpha: Floats, w: Floats) -> _Measured:
    """v(α) is written out, a class at a time. αᵀQα would square the cancellation."""
    scores, errors = np.empty((2, len(alpha)))
    halves, half_errors = np.empty((2, 2 * len(w), w.shape[1]))  # of v: one for each run
    for k, rows in enumerate(batch.members):
        runs, at = batch.pieces_of(k)
        scores[at], _, errors[at], _ = product(batch.X[rows], w[runs // 2].T, careful=False)
        halves[runs], _, half_errors[runs], _ = product(alpha[at].T, batch.X[rows], careful=False)
    v = np.abs(halves[1::2] - halves[::2])
    v_at_most = v + SLACK * (half_errors[1::2] + half_errors[::2]) + 2 * UNDERFLOW
    norms = _norms(w, w), _norms(v, v_at_most)
    return _Measured(batch.pieces.sign * scores, errors, *norms, float(longest(batch.X).max()))


def _norms(vectors: Floats, at_most: Floats) -> tuple[Floats, Floats]:
    grown = np.vecdot(at_most, at_most) * (1 + SLACK * ROUNDOFF * (vectors.shape[1] + SPARE))
    return np.sqrt(np.vecdot(vectors, vectors)), np.sqrt(grown + UNDERFLOW)


def _kernel_models(batch: Batch, alpha: Floats, bias: Floats) -> Iterator[Model]:
    pieces, support = batch.pieces, np.flatnonzero(alpha != 0)
    rows, coef = pieces.row[support], (alpha * pieces.sign)[support]
    spans = pairwise(support.searchsorted(pieces.runs[::2]).tolist())
    for (start, end), b, classes in zip(spans, bias.tolist(), _labels(batch), strict=True):
        centers = take_rows(batch.X, rows[start:end])
        yield unvalidated(batch.kernel, centers, coef[start:end], b, classes)


def _linear_models(batch: Batch, w: Floats, bias: Floats) -> Iterator[Model]:
    one = np.ones(1)
    for center, b, classes in zip(w[:, None], bias.tolist(), _labels(batch), strict=True):
        yield unvalidated(batch.kernel, center, one, b, classes)


def _labels(batch: Batch) -> Iterator[tuple[object, object]]:
    return (
        (batch.classes[a], batch.classes[b]) for a, b in zip(*batch.pairs.T.tolist(), strict=True)
    )
