"""The rows that a Pipeline's last step was trained on.

Training calls each step's `fit_transform`, and afterwards there is only `transform`. For some steps
they differ: TargetEncoder, for one, encodes each training row from the other folds.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from sklearn.base import TransformerMixin, clone

from svmopt.errors import InvalidProblem
from svmopt.support import arrays

SAME = 1e-9  # of the largest entry


class Replay(NamedTuple):
    """The rows; the steps whose training output they reproduce; and those whose is lost."""

    X: Any
    repeated: list[str]
    lost: list[str]


def transformed(steps: list[Any], X: Any) -> Any:
    for step in steps:
        try:
            X = step.transform(_own(X))
        except ValueError as error:
            raise InvalidProblem(f"{type(step).__name__} cannot transform X: {error}") from error
    return X


def replayed(steps: list[Any], X: Any, y: Any) -> Replay:
    """Fit copies of the steps that have a `fit_transform` of their own, to see what it gives."""
    repeated, lost = list[str](), list[str]()
    for step in steps:
        given, X = X, transformed([step], X)
        if getattr(type(step), "fit_transform", None) in (None, TransformerMixin.fit_transform):
            continue
        try:
            seen = (copy := clone(step)).fit_transform(_own(given), y)
            if _same(seen, later := copy.transform(_own(given))):
                continue
            repeats = _same(later, X) and _same(seen, clone(step).fit_transform(_own(given), y))
        except (TypeError, ValueError):  # it cannot be copied, or needs more than X and y
            continue
        (repeated if repeats else lost).append(type(step).__name__)
        X = seen if repeats else X
    return Replay(X, repeated, lost)


def _own(X: Any) -> Any:
    """A step with copy=False would write on the caller's rows."""
    return X.copy() if hasattr(X, "copy") else X


def _same(A: Any, B: Any) -> bool:
    if np.shape(A) != np.shape(B):
        return False
    if sparse.issparse(A) and sparse.issparse(B):
        return bool(abs(A - B).max() <= SAME * abs(A).max())
    A, B = (np.asarray(arrays.dense(part)) for part in (A, B))
    if A.dtype == object:  # a later step will encode the columns of text
        return bool(((A == B) | ((A != A) & (B != B))).all())
    reach = SAME * np.abs(np.nan_to_num(A)).max(initial=0.0)
    return bool(np.allclose(A, B, rtol=0, atol=reach, equal_nan=True))
