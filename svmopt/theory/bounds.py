"""The two results of Cotter, Shalev-Shwartz and Srebro that come with all their constants."""

from __future__ import annotations

import math
from dataclasses import dataclass

from svmopt.errors import InvalidProblem
from svmopt.results import Report
from svmopt.support.validation import as_count, as_flag, as_positive
from svmopt.theory.arguments import as_delta, as_nonnegative


@dataclass(frozen=True, repr=False)
class CompressionBound(Report):
    """The expected loss is at most `value`, but for a chance of `delta`."""

    value: float
    delta: float

    @property
    def vacuous(self) -> bool:
        """Whether it says nothing, as the loss is at most 1 anyway."""
        return self.value >= 1

    def _facts(self) -> dict[str, object]:
        remark = " (vacuous: the loss is at most 1 anyway)" if self.vacuous else ""
        return {"loss at most": f"{self.value:.4g}{remark}", "probability": f"1 − {self.delta:g}"}


def compression_bound(
    training_loss: float, *, k: int | None, n: int, delta: float, observed: bool = False
) -> CompressionBound:
    """Theorem B.1: the expected loss is at most L̂ + √(32 L̂ t) + 8t, for t = (k ln n + ln(1/δ))/n.

    Parameters
    ----------
    training_loss : float
        L̂, the mean of a loss whose values are in [0, 1].
    k : int
        The length of a list of rows that determines the model: `sparsify`'s `compression_size`.
    n : int
        The number of rows, which must be independent.
    delta : float
        The chance that the bound fails.
    observed : bool
        Whether k was seen and not fixed beforehand. Then δ is shared out over every k.

    Returns
    -------
    CompressionBound
        Its `value`, and whether that is `vacuous`.

    Examples
    --------
    >>> import svmopt as so
    >>> from svmopt import theory
    >>> round(theory.compression_bound(0, k=10, n=10_000, delta=0.05).value, 3)
    0.076
    """
    if k is None:
        raise InvalidProblem(
            "k is None: Theorem B.1 does not cover a model that was refined or projected, or that "
            "has a bias. Measure its loss on held-out rows."
        )
    k, n, delta = as_count(k, "k"), as_count(n, "n"), as_delta(delta)
    if as_nonnegative(training_loss, "training_loss") > 1:
        raise InvalidProblem(
            f"Theorem B.1 is for a loss in [0, 1], such as the slant, but this is {training_loss}."
        )
    if n < 2 * k:
        raise InvalidProblem(f"Theorem B.1 needs n ≥ 2k, but n is {n:,} and k is {k:,}.")
    shares = k * (k + 1) if as_flag(observed, "observed") else 1  # Σ 1/(k(k + 1)) = 1
    t = (k * math.log(n) + math.log(shares) - math.log(delta)) / n
    return CompressionBound(training_loss + math.sqrt(32 * training_loss * t) + 8 * t, delta)


def hinge_sample_size(
    hinge_loss: float, *, norm: float, eps: float, delta: float, reach: float = 1.0
) -> int:
    """Lemma E.3: rows enough that one fixed u has a training hinge of at most L + ε.

    That is 2(L + ε)M ln(1/δ)/ε², where M = 1 + r‖u‖ is the most that the hinge can be. The paper's
    M = ‖u‖ is too small.

    Parameters
    ----------
    hinge_loss, norm : float
        L, the expected hinge loss of u, and ‖u‖.
    eps, delta : float
        The excess ε that is allowed, and the chance δ of exceeding it.
    reach : float
        r, which must bound ‖Φ(x)‖ over the whole distribution.

    Returns
    -------
    int

    Examples
    --------
    >>> import svmopt as so
    >>> from svmopt import theory
    >>> theory.hinge_sample_size(0.1, norm=1, eps=0.1, delta=0.05)
    240
    """
    L, eps = as_nonnegative(hinge_loss, "hinge_loss"), as_positive(eps, "eps")
    M = 1 + as_nonnegative(reach, "reach") * as_nonnegative(norm, "norm")
    if L > M:
        raise InvalidProblem(f"hinge_loss cannot be {L:g}: it is at most 1 + reach · norm = {M:g}.")
    n = 2 * (L + eps) * M * -math.log(as_delta(delta)) / eps / eps
    if not math.isfinite(n):
        raise InvalidProblem("That sample size is beyond double precision. Raise eps.")
    return math.ceil(n)
