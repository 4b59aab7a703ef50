"""Which problems a solver claims to solve."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from hypothesis import strategies as st

from svmopt.errors import InvalidProblem
from svmopt.problems import (
    LOSSES,
    PENALTIES,
    BiasOptimized,
    HardMargin,
    NormConstrained,
    Problem,
    SoftMargin,
)
from svmopt.support.validation import as_flag, as_positive
from svmopt.testing.data import DATA, WELL_SCALED, WITHOUT_A_SEPARATOR
from svmopt.testing.drawing import problems_on

KINDS = (SoftMargin, HardMargin, NormConstrained, BiasOptimized)
KERNELS = ("linear", "rbf", "polynomial", "precomputed")


@dataclass(frozen=True, init=False)
class Problems:
    """The problems that a solver claims. By default: well-scaled soft margins, with the linear
    kernel, the hinge loss, the squared penalty and a free bias.

    `kind`, `kernel`, `fit_bias`, `penalty`, `loss` and `data` each take one value, a list, or
    "all". With `weights`, `sparse` or `radius`, some of the problems have sample weights, sparse
    rows or a radius of their own. `margin` is the least margin of the data "separable".
    """

    kind: tuple[type, ...]
    kernel: tuple[str, ...]
    fit_bias: tuple[bool, ...]
    penalty: tuple[str, ...]
    loss: tuple[str, ...]
    weights: bool
    sparse: bool
    radius: bool
    data: tuple[str, ...]
    margin: float
    _hard_without_separator: bool

    def __init__(
        self,
        kind: Any = SoftMargin,
        *,
        kernel: Any = "linear",
        fit_bias: Any = None,
        penalty: Any = None,
        loss: Any = None,
        weights: bool = False,
        sparse: bool = False,
        radius: bool = False,
        data: Any = None,
        margin: float | None = None,
    ) -> None:
        kinds = some_of(kind, "kind", KINDS)
        for name, given, owners in (
            ("fit_bias", fit_bias is not None, KINDS[:2]),
            ("penalty", penalty is not None, KINDS[:2]),
            ("loss", loss is not None, KINDS[:1]),
            ("weights", as_flag(weights, "weights"), KINDS[:1]),
            ("radius", as_flag(radius, "radius"), KINDS[2:]),
        ):
            if given and not set(owners) & set(kinds):
                raise InvalidProblem(f"{name} applies only to {_listed(owners, ' and ')}.")
        self.__dict__.update(
            kind=kinds,
            kernel=some_of(kernel, "kernel", KERNELS),
            fit_bias=some_of(True if fit_bias is None else fit_bias, "fit_bias", (True, False)),
            penalty=some_of("squared" if penalty is None else penalty, "penalty", PENALTIES),
            loss=some_of("hinge" if loss is None else loss, "loss", LOSSES),
            weights=weights,
            sparse=as_flag(sparse, "sparse"),
            radius=radius,
            margin=0.5 if margin is None else as_positive(margin, "margin"),
            _hard_without_separator=data is not None,
        )
        named = tuple(WELL_SCALED) if data is None else some_of(data, "data", tuple(DATA))
        self.__dict__["data"] = tuple(name for name in named if self._kinds_on(name))
        if data not in (None, "all") and self.data != named:
            raise InvalidProblem('The data "extreme_C" applies only to SoftMargin.')
        if margin is not None and "separable" not in self.data:
            raise InvalidProblem('margin applies only to the data "separable".')
        if self.margin > 1e6:
            raise InvalidProblem(f"margin must be at most 1e6, not {margin!r}.")
        if self.penalty == ("norm",) and "squared_hinge" in self.loss:
            raise InvalidProblem('The squared hinge is offered only with penalty="squared".')
        if self.loss == ("squared_hinge",) and "norm" in self.penalty and HardMargin not in kinds:
            raise InvalidProblem('The norm penalty is offered only with loss="hinge".')

    def strategy(self) -> st.SearchStrategy[Problem]:
        """These problems, for `hypothesis.given`."""
        return st.one_of([problems_on(self, name) for name in self.data])

    def _kinds_on(self, data: str) -> tuple[type, ...]:
        """A hard-margin solver meets data with no separator only if it asks for that data."""
        if data == "extreme_C":
            return tuple(kind for kind in self.kind if kind is SoftMargin)
        if data in WITHOUT_A_SEPARATOR and not self._hard_without_separator:
            return tuple(kind for kind in self.kind if kind is not HardMargin)
        return self.kind


def some_of(given: Any, name: str, choices: tuple[Any, ...]) -> tuple[Any, ...]:
    """One of `choices`, a list of them, or "all". The result is in the order of `choices`."""
    if isinstance(given, str) and given == "all":
        return choices
    values = list(given) if isinstance(given, list | tuple | set) else [given]
    for value in values or [given]:
        if not (isinstance(value, type(choices[0])) and value in choices):
            raise InvalidProblem(
                f'{name} must be "all", or one or more of {_listed(choices)}, not {value!r}.'
            )
    return tuple(choice for choice in choices if choice in values)


def _listed(choices: tuple[Any, ...], between: str = ", ") -> str:
    return between.join(getattr(choice, "__name__", repr(choice)) for choice in choices)
