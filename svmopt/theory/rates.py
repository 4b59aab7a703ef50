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

    Parameters
    ----------
    hinge_loss, norm : float
        The teacher's training hinge loss L̂, and its norm.
    n : int
        The number of rows.
    delta : float
        The chance of failure.

    Returns
    -------
    float

    Examples
    --------
    >>> import svmopt as so
    >>> from svmopt import theory
    >>> few, many = (theory.excess_error_rate(0, norm=1, n=n, delta=0.05) for n in (10**3, 10**6))
    >>> round(few / many)
    126
    """
    L, R = as_nonnegative(hinge_loss, "hinge_loss"), as_nonnegative(norm, "norm")
    capacity = R * R * math.log(as_count(n, "n")) ** 3 / n
    confidence = -math.log(as_delta(delta)) / n
    return math.sqrt(L * capacity) + math.sqrt(L * confidence) + capacity + confidence


def learner_sample_rate(hinge_loss: float, *, norm: float, eps: float, delta: float) -> float:
    """Lemma E.1: the rows with which `fit_in_ball` errs at most 2ε more than u's `hinge_loss`.

    Parameters
    ----------
    hinge_loss, norm : float
        The expected hinge loss of a reference u, and ‖u‖.
    eps, delta : float
        The accuracy ε, and the chance of failure.

    Returns
    -------
    float

    Examples
    --------
    >>> import svmopt as so
    >>> from svmopt import theory
    >>> fine, rough = (theory.learner_sample_rate(0, norm=1, eps=e, delta=0.05) for e in (0.1, 0.2))
    >>> round(fine / rough, 6)
    2.0
    """
    size = as_nonnegative(norm, "norm") - math.log(as_delta(delta))
    return _per_accuracy(hinge_loss, eps) * size * size


def uniform_sample_rate(hinge_loss: float, *, norm: float, eps: float, delta: float) -> float:
    """Lemma E.2: the rows with which no w in the ball with a training hinge ≤ L errs above L + ε.

    The paper prints L where this has L + ε, and so would ask for no rows at all when L = 0.

    Parameters
    ----------
    hinge_loss, norm : float
        L, and the radius of the ball.
    eps, delta : float
        The accuracy ε, and the chance of failure.

    Returns
    -------
    float

    Examples
    --------
    >>> import svmopt as so
    >>> from svmopt import theory
    >>> fine, rough = (theory.uniform_sample_rate(0, norm=1, eps=e, delta=0.05) for e in (0.1, 0.2))
    >>> round(fine / rough, 6)
    2.0
    """
    size = as_nonnegative(norm, "norm") + math.sqrt(-math.log(as_delta(delta)))
    return _per_accuracy(hinge_loss, eps) * size * size


def _per_accuracy(hinge_loss: float, eps: float) -> float:
    return (as_nonnegative(hinge_loss, "hinge_loss") + as_positive(eps, "eps")) / eps / eps
