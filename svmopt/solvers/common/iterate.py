"""What a method for any mix of terms shows the driver after each iteration."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import NamedTuple, TypeAlias

from svmopt.models.model import Model
from svmopt.problems import Multipliers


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
