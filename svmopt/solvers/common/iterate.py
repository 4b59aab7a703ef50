"""Taking a method's next iteration, and what one for any mix of terms shows after it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import NamedTuple, TypeAlias, TypeVar

import numpy as np

from svmopt.models.model import Model
from svmopt.problems import Multipliers

Item = TypeVar("Item")


class Iterate(NamedTuple):
    """The method's best answer so far, with its two objectives by the method's own arithmetic.

    The checker is asked once those are close. Most answers are never looked at, so they are built
    on demand, from values that later iterations must not change.
    """

    lower: float
    upper: float
    model: Callable[[], Model]
    multipliers: Callable[[], Multipliers]


Iterates: TypeAlias = Iterator[Iterate]


@np.errstate(all="ignore")  # a trial step may overflow: the method then turns it down
def advance(iterations: Iterator[Item]) -> Item | None:
    return next(iterations, None)
