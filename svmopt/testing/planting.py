"""Problems that are built around their answer, so that no solver has a say in it.

Rows come in pairs m ± t·u, labelled ±1, whose midpoints m lie on one boundary across u. Under
w = u/‖u‖² both rows of a pair have the margin t, and a pair that shares a multiplier α adds 2αt·u
to v(α). Give α = C to the pairs with t < 1, and 0 to those with t > 1. Then v(α) = w if the pairs
with t = 1 share 1/(2‖u‖²), plus C for each pair with t = −1. So there is one more pair with t = 1
than with t = −1, and C ≥ 1.
"""

from __future__ import annotations

from fractions import Fraction
from typing import NamedTuple

import numpy as np
from hypothesis import strategies as st

from svmopt.errors import InvalidProblem
from svmopt.problems import HardMargin, MarginProblem, SoftMargin
from svmopt.support.validation import as_flag
from svmopt.testing.editing import takes


class Planted(NamedTuple):
    problem: MarginProblem
    w: tuple[Fraction, ...]
    bias: Fraction
    objective: Fraction


def planted(
    kind: type[MarginProblem] = SoftMargin, *, fit_bias: bool = True
) -> st.SearchStrategy[Planted]:
    """A Hypothesis strategy for linear problems whose exact answers are known.

    Parameters
    ----------
    kind : {SoftMargin, HardMargin}
    fit_bias : bool
        Whether the bias is free. If it is not, it is 0.

    Returns
    -------
    SearchStrategy of Planted
        Each has a `problem`, and its `w`, `bias` and `objective` as fractions.

    Examples
    --------
    >>> import svmopt as so
    >>> from svmopt import testing
    >>> from hypothesis import find, settings
    >>> case = find(testing.planted(), lambda _: True, settings=settings(database=None))
    >>> so.prove(case.problem).objective == case.objective
    True
    """
    if kind not in (SoftMargin, HardMargin):
        raise InvalidProblem(f"kind must be SoftMargin or HardMargin, not {kind!r}.")
    return _planted(takes(kind, "C"), as_flag(fit_bias, "fit_bias"))


@st.composite
def _planted(draw: st.DrawFn, soft: bool, fit_bias: bool) -> Planted:
    small = st.integers(-2, 2)
    u = np.array([draw(st.integers(1, 2)), draw(small)])
    along = np.array([-u[1], u[0]])
    center = np.array([draw(small), draw(small)]) if fit_bias else np.zeros(2, dtype=int)
    margins = draw(st.lists(st.sampled_from([2, 1, 3, 0, -1] if soft else [2, 1, 3]), max_size=4))
    margins += [1] * (1 + margins.count(-1))
    middles = [center + draw(small) * along for _ in margins]
    X = [m + sign * t * u for m, t in zip(middles, margins, strict=True) for sign in (-1, 1)]
    y, C = [-1, 1] * len(margins), draw(st.sampled_from([1, 2, 10])) if soft else 0
    square = int(u @ u)
    return Planted(
        SoftMargin(X, y, C=C, fit_bias=fit_bias) if soft else HardMargin(X, y, fit_bias=fit_bias),
        tuple(Fraction(int(entry), square) for entry in u),
        Fraction(-int(u @ center), square),
        Fraction(1, 2 * square) + 2 * C * sum(max(0, 1 - t) for t in margins),
    )
