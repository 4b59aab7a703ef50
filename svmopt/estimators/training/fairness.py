"""Keep the mean scores of groups of rows close together."""

from __future__ import annotations

import math
from fractions import Fraction
from itertools import combinations

import numpy as np

from svmopt.support.arrays import Floats, Indices, Mask, Rows
from svmopt.terms import ScoreConstraint


def compared(groups: Indices) -> list[tuple[int, int]]:
    """Each two of the groups that these rows have, in the order of the constraint's limits."""
    return list(combinations(np.unique(groups).tolist(), 2))


def fairness(X: Rows, groups: Indices, gap: float) -> tuple[ScoreConstraint, ...]:
    """Each two groups' mean scores are at most `gap` apart. With one group there is no limit."""
    weights = [contrast(groups == a, groups == b) for a, b in compared(groups)]
    return (ScoreConstraint(X, 0.0 - gap, gap, weights),) if weights else ()


def contrast(first: Mask, second: Mask) -> Floats:
    """Weights for the mean of the first rows less that of the second, whose sum is exactly 0.

    With m and n rows, 1/m and −1/n would not cancel once rounded, and a vast bias could then meet
    any limit. So they are n·u and −m·u, where u is 1/(mn) cut to so few bits that both products are
    exact. It is rounded up, which tightens the limit by a share of under max(m, n)·2⁻⁵⁰.
    """
    m, n = int(first.sum()), int(second.sum())
    shift = (m * n).bit_length() + 52 - max(m, n).bit_length()
    unit = math.ldexp(math.ceil(Fraction(2**shift, m * n)), -shift)
    return first * (n * unit) - second * (m * unit)
