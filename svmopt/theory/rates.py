"""The results of Cotter, Shalev-Shwartz and Srebro that hide their constants.

These are rates and never guarantees: compare two values of one function, and trust no single one.
They assume ‖Φ(x)‖ ≤ 1. Otherwise, multiply each norm by the largest ‖Φ(x)‖.
"""

from __future__ import annotations

import math

from svmopt.support.validation import as_count, as_positive
from svmopt.theory.arguments import as_delta, as_nonnegative


def excess_error_rate(hinge_loss: float, *, norm: float, n: int, delta: float) -> float:
    """Theorem C.1: how far the randomised error can be above the teacher's training `hinge_loss`.

    It covers any u with f(u) ≤ ⅓ in C.1. Logarithms apart, it falls as 1/√n, or as 1/n if L̂ = 0.
    """
    L, R = as_nonnegative(hinge_loss, "hinge_loss"), as_nonnegative(norm, "norm")
    capacity = R * R * math.log(as_count(n, "n")) ** 3 / n
    confidence = -math.log(as_delta(delta)) / n
    return math.sqrt(L * capacity) + math.sqrt(L * confidence) + capacity + confidence


def learner_sample_rate(hinge_loss: float, *, norm: float, eps: float, delta: float) -> float:
    """Lemma E.1: the rows with which `fit_in_ball` errs at most 2ε more than u's `hinge_loss`."""
    size = as_nonnegative(norm, "norm") - math.log(as_delta(delta))
    return _per_accuracy(hinge_loss, eps) * size * size


def uniform_sample_rate(hinge_loss: float, *, norm: float, eps: float, delta: float) -> float:
    """Lemma E.2: the rows with which every w in the ball errs at most ε more than `hinge_loss`,
    if its training hinge is no more than that.

    The paper prints L where this has L + ε, and so would ask for no rows at all when L = 0.
    """
    size = as_nonnegative(norm, "norm") + math.sqrt(-math.log(as_delta(delta)))
    return _per_accuracy(hinge_loss, eps) * size * size


def _per_accuracy(hinge_loss: float, eps: float) -> float:
    return (as_nonnegative(hinge_loss, "hinge_loss") + as_positive(eps, "eps")) / eps / eps
