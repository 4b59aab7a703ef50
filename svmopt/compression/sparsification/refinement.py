"""Fewer vectors with f ≤ ε: swap in better rows, drop the weakest, and refit the coefficients.

A round works on the rows near their target, and is then judged on all of them. Nothing here is
proved, so a model is returned only once the checker has measured it.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from svmopt.certificate import Checked, check
from svmopt.compression.sparsification.surrogate import Surrogate
from svmopt.errors import InvalidProblem
from svmopt.kernels.gram import WORTH_COMPILING, Gram
from svmopt.models.model import on_rows, scores_and_norm
from svmopt.problems import SparseProblem, form_of
from svmopt.solvers.common.bias import balancing_bias
from svmopt.support import arrays
from svmopt.support.arrays import Floats, Indices, Mask

MOST_VECTORS = 4000  # a round holds a few matrices of this order
BLOCK_ENTRIES = 2**25  # and a block of the kernel, of about this size
ROUNDING = 1e-9  # how far above ε the checker's bound on f may be, once it has measured f ≤ ε

STRIDE, FINEST_STRIDE = 0.16, 0.04  # the share of the vectors that a round tries to do without
ATTEMPTS, LAST_ATTEMPTS = 3, 8  # at one size; the second is for a stride of one vector
MOST_ROUNDS = 60
SWAPS, CANDIDATES = 0.12, 128  # the share that may be replaced, from so many rows of each kind
STIFFNESS, LOYALTY = 100.0, 0.1  # the surrogate's weights; the second is for each row
SHARED_PRICE = 0.1  # of a vector that another model already pays for


@dataclass(frozen=True)
class _Fit:
    """Σ coef_j Φ(row centers_j) + bias, and its violation on each distinct row of A."""

    centers: Indices
    coef: Floats
    bias: float
    violations: Floats
    ridge: float


def checked_within(problem: SparseProblem, coef: Floats, bias: float, eps: float) -> Checked | None:
    """The model with one coefficient a row, if it has f ≤ ε, and not by the luck of rounding."""
    form = form_of(problem)
    model = on_rows(form.kernel, form.X, coef, bias, problem.classes)
    p = np.zeros(len(coef))  # only the upper bound matters, and this dual point costs least
    p[[np.argmax(form.counts & (form.sign == sign)) for sign in (-1, 1)]] = 1.0
    checked = check(problem, model, p)
    return checked if max(checked.objective, checked.certificate.upper - ROUNDING) <= eps else None


def refined(
    problem: SparseProblem, coef: Floats, eps: float, shared: Mask
) -> tuple[Checked, Floats] | None:
    """A model on fewer rows than `coef` uses, and its coefficients. It favours `shared` rows."""
    size = int(np.count_nonzero(coef))
    if size > MOST_VECTORS:
        raise InvalidProblem(
            f"refine takes at most {MOST_VECTORS:,} vectors, but the paper's method needs "
            f"{size:,} at eps = {eps:g}. Raise eps, leave refine out, or use compress."
        )
    found = []
    # Where doubles cannot resolve the kernel, the search ends with what it has.
    with suppress(np.linalg.LinAlgError), np.errstate(all="ignore"):
        for fit in _Search(problem, eps, shared, size).descend(coef) if size > 1 else ():
            found.append((fit.centers, fit.coef, fit.bias))
    for centers, values, bias in reversed(found):
        coef = np.bincount(centers, values, len(coef)).astype(float)
        if checked := checked_within(problem, coef, bias, eps):
            return checked, coef
    return None


class _Search:
    def __init__(self, problem: SparseProblem, eps: float, shared: Mask, size: int) -> None:
        self.problem, self.eps, self.shared = problem, eps, shared
        form = form_of(problem)
        (active,) = np.nonzero(form.counts)
        self.rows = active[np.unique(arrays.first_copies(form.X[active]))]
        self.y = form.sign[self.rows]
        self.targets = form.target[self.rows] - self.y * form.fixed_bias
        self.free = int(form.fit_bias)  # then the first column of the surrogate is the bias
        self.rng = np.random.default_rng(0)
        compiled = len(self.rows) * size > WORTH_COMPILING / 4  # it is evaluated in every round
        self.gram = Gram(form.kernel, form.X, compiled=compiled)
        # The surrogate's unit of length is the teacher, shrunk if need be to fit in the ball.
        self.unit = min(problem.teacher_norm, problem.radius) or 1.0
        scores = scores_and_norm(problem.teacher, form.X, with_norm=False)[0]
        self.taught = scores / (problem.teacher_norm or 1.0) / self.unit
        self.loyalty = LOYALTY * len(self.rows)
        self.concern = np.full(len(self.rows), -math.inf)  # each row's worst recent violation

    def descend(self, coef: Floats) -> Iterator[_Fit]:
        """Ever smaller fits with f ≤ ε. A size that fails again and again halves the stride."""
        (centers,) = np.nonzero(coef)
        start = best = fit = self._judged(centers, coef[centers], None, self.loyalty)
        stride, failures = STRIDE, 0
        for _ in range(MOST_ROUNDS):
            fewer = max(1, int(stride * len(best.coef)))
            # Effort trades likeness to the teacher for size, so it is a last resort.
            effort = failures if fewer == 1 or best is start else 0
            fit = self._exchange(fit, len(best.coef) - fewer, effort)
            if fit.violations.max() <= self.eps:
                yield fit
                best, failures = fit, 0
            elif (failures := failures + 1) == (LAST_ATTEMPTS if fewer == 1 else ATTEMPTS):
                fit, stride, failures = best, stride / 2, 0
                if fewer == 1 or stride < FINEST_STRIDE:
                    return
            if len(best.coef) == 1:
                return

    def _exchange(self, fit: _Fit, size: int, effort: int) -> _Fit:
        """A few more centres, then down to `size`. `effort` adds swaps, and stiffens the wall."""
        near, free = self._near(fit), self.free
        pool = np.concatenate([fit.centers[:free], fit.centers, self._candidates(fit, near)])
        local = self._surrogate(fit, near, pool, STIFFNESS * 10 ** min(effort, 2))
        prices = np.where(self.shared[pool], SHARED_PRICE, 1.0)
        prices[:free] = 0.0
        local.admit(free + len(fit.coef), 2 + effort + int(SWAPS * size), prices)
        for batches in (3, 2, 1):
            if (surplus := len(local.x) - free - size) > 0:
                local.drop(math.ceil(surplus / batches), prices)
        pool = pool[local.columns]
        for passes in (2, 1, 0):
            bias = float(local.x[0]) if free else 0.0
            fit = self._judged(pool[free:], local.x[free:], bias, local.ridge)
            if not (passes and fit.violations[near].max() <= self.eps < fit.violations.max()):
                break
            missed = np.setdiff1d(_largest(fit.violations, len(near) // 4), near)
            near = np.append(near, missed)
            local.extend(*self._demands(missed, pool))
        return fit

    def _near(self, fit: _Fit) -> Indices:
        """The rows that gave concern of late, and those that a centre of their own may hold up."""
        size = len(fit.coef)
        self.concern = np.maximum(self.concern - self.eps / 10, fit.violations)
        worst = _largest(self.concern, min(2000 + 5 * size, BLOCK_ENTRIES // size))
        return np.union1d(worst, np.flatnonzero(np.isin(self.rows, fit.centers)))

    def _candidates(self, fit: _Fit, near: Indices) -> Indices:
        kinds = np.flatnonzero(self.shared), self.rows[near], np.arange(len(self.shared))
        drawn = [self.rng.choice(rows, min(CANDIDATES, len(rows)), replace=False) for rows in kinds]
        worst = self.rows[_largest(fit.violations, CANDIDATES)]
        return np.setdiff1d(np.concatenate([worst, *drawn]), fit.centers)

    def _surrogate(self, fit: _Fit, near: Indices, pool: Indices, stiffness: float) -> Surrogate:
        free, radius = self.free, self.problem.radius / self.unit
        G, taught = self.gram.block(pool, pool) / self.unit / self.unit, self.taught[pool]
        G[:free] = G[:, :free] = taught[:free] = 0.0
        x = np.zeros(len(pool))
        x[:free], x[free : free + len(fit.coef)] = fit.bias, fit.coef
        A, targets = self._demands(near, pool)
        return Surrogate(A, targets, G, taught, x, radius, self.loyalty, fit.ridge, stiffness)

    def _demands(self, rows: Indices, pool: Indices) -> tuple[Floats, Floats]:
        A = self.gram.block(self.rows[rows], pool)
        A[:, : self.free] = 1.0
        A *= self.y[rows, None] / self.eps
        return A, self.targets[rows] / self.eps

    def _judged(self, centers: Indices, coef: Floats, bias: float | None, ridge: float) -> _Fit:
        """Without a `bias`, D.1 gets its best. C.1's is in the targets, and the checker sets it."""
        violations = self.targets - self.y * self.gram.times(self.rows, centers, coef)
        if bias is None:
            bias = balancing_bias(violations, self.y)[0] if self.free else 0.0
        violations -= self.y * bias
        self.concern = np.maximum(self.concern, violations)
        return _Fit(centers, coef, bias, violations, ridge)


def _largest(values: Floats, count: int) -> Indices:
    return np.argsort(-values, kind="stable")[:count]
