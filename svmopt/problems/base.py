"""What every problem is: rows, labels, a kernel and options, validated once and then frozen."""

from __future__ import annotations

import copy
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Self, TypeVar

import numpy as np
from scipy import sparse

from svmopt.errors import InvalidProblem
from svmopt.kernels import Kernel, as_kernel
from svmopt.models.model import Model, require_width, task_of
from svmopt.problems import notation
from svmopt.problems.form import StandardForm
from svmopt.problems.options import LARGEST as LARGEST
from svmopt.problems.options import on_columns
from svmopt.support.arrays import Floats, Rows
from svmopt.support.caching import CachesStayBehind
from svmopt.support.encoding import for_stdout
from svmopt.support.sums import lost_in_sum
from svmopt.support.typesetting import Mathematics, PrintsAsMathematics
from svmopt.support.unrounded import KeepsUnrounded, Lost, lost_entries
from svmopt.support.validation import as_array, as_labels, as_rows, read_only
from svmopt.terms import Constraint

KINDS: dict[str, type[Problem]] = {}  # by the name that a proof gives
FAR = 100  # how many times their spread targets must be from 0 to be worth centring


@dataclass(frozen=True, eq=False, init=False, repr=False)
class Problem(CachesStayBehind, KeepsUnrounded, PrintsAsMathematics):
    """A kind of problem fills in the methods that raise NotImplementedError here."""

    X: Rows
    y: Floats
    classes: tuple[Any, ...]  # as a Model has them
    kernel: Kernel
    fit_bias: bool

    # An instance has its own values of these two only if it needs them.
    constraints: ClassVar[tuple[Constraint, ...]] = ()
    _names: ClassVar[tuple[str, ...] | None] = None  # of the columns of X

    _kind: ClassVar[str]
    _options: ClassVar[tuple[str, ...]]  # the arguments of `_set_options`
    _lower: ClassVar[Any]  # a static method (X, y, kernel, **self._stated()) -> StandardForm

    def __init_subclass__(cls) -> None:
        if "_kind" in vars(cls):
            KINDS[cls._kind] = cls

    def _set_options(self, *args: Any, **options: Any) -> None:
        """Validate the options, and store them."""
        raise NotImplementedError

    def _stated(self) -> dict[str, Any]:
        """All that defines the problem besides its rows and kernel, as a proof states it."""
        stated = {name: getattr(self, name) for name in self._options if name != "constraints"}
        if (weights := stated.get("sample_weight")) is not None and (weights == 1).all():
            stated["sample_weight"] = None
        if self.constraints:
            stated["constraints"] = on_columns(self.constraints, self.X.shape[1], self._names)
        return stated

    def _parts(self, form: str) -> notation.Parts:
        """The "problem", its "primal" or its "dual", in symbols."""
        raise NotImplementedError

    def _outline(self) -> notation.Outline:
        """What its dual is composed from."""
        raise NotImplementedError

    def _fields_from(self, form: StandardForm) -> dict[str, Any]:
        """Lowering in reverse: the fields that follow from a form's weights and targets."""
        raise InvalidProblem(
            f"A {self._kind} cannot be restated on fewer rows. Use Reference(plain=True)."
        )

    @property
    def _can_be_restated(self) -> bool:
        """Whether `_fields_from` can tell the whole of a variant of its form."""
        return False

    @property
    def _signs(self) -> Floats:
        """What multiplies α_i Φ_i in v: the label, or 1 where y holds targets."""
        return self.y if self.classes else np.ones(len(self.y))

    def _known_separator(self) -> Model | None:
        """A model, if one is known, whose multiples raise every margin that counts."""
        return None

    @cached_property
    def _form(self) -> StandardForm:
        return self._lower(self.X, self.y, self.kernel, **self._stated())

    @cached_property
    def _centred(self) -> tuple[Self, float] | None:
        """For targets that are far from 0: the problem with a centre taken off, and that centre.

        A free bias takes up the centre, so the optimum is the same. The differences must be exact,
        as they are within a factor of 2 of the centre, by Sterbenz's lemma.
        """
        if self.classes or not (form := self._form).balances or form.limits.has_bias.any():
            return None
        y = self.y[form.weight[: len(self.y)] > 0]
        centre = float(np.quantile(y, 0.5, method="lower"))
        if abs(centre) <= FAR * np.median(np.abs(y - centre)) or lost_in_sum(y, -centre).any():
            return None
        return self._with_fields(y=read_only(self.y - centre)), centre

    def _set_data(self, X: Any, y: Any, kernel: Any) -> None:
        if hasattr(X, "columns"):
            vars(self)["_names"] = tuple(map(str, X.columns))
        given, array = X, X if sparse.issparse(X) else as_array(X, "X")
        X, kernel = as_rows(array), as_kernel(kernel)
        if 0 in X.shape:
            raise InvalidProblem(f"X needs rows and features, but its shape is {X.shape}.")
        targets, (y, classes) = y, self._as_y(y, X.shape[0])
        self._keep(X=lost_entries(given, array, X))
        self._keep(y=None if classes else lost_entries(targets, as_array(targets, "y"), y))
        X = kernel.training_data(X)
        with np.errstate(over="ignore"):
            largest = kernel.largest_product(X)
        if largest > LARGEST:
            raise InvalidProblem("X is too large for this kernel in double precision. Scale it.")
        vars(self).update(X=X, y=y, classes=classes, kernel=kernel)

    @staticmethod
    def _as_y(y: Any, rows: int) -> tuple[Floats, tuple[Any, ...]]:
        """−1 for the lesser of two labels and +1 for the greater; and those labels."""
        labels, classes = as_labels(y, rows)
        if len(classes) != 2:
            shown = ", ".join(map(repr, classes[:5])) + (" and more" if len(classes) > 5 else "")
            raise InvalidProblem(
                f"The labels must have exactly two classes, but they have {len(classes)}: {shown}."
            )
        return read_only(np.where(labels == classes[1], 1.0, -1.0)), classes

    def _with_fields(self, **fields: Any) -> Self:
        other = copy.copy(self)  # which shares the rows, and leaves the standard form behind
        vars(other).update(fields)
        other._keep(**dict.fromkeys(fields))
        return other

    @cached_property
    def _exact(self) -> Self:
        return self._as_given()._with_fields(kernel=self.kernel._as_given())

    @property
    def statement(self) -> Mathematics:
        """The problem as mathematics: print it, or take its `text` or `latex`."""
        return notation.of_problem(self)

    def __repr__(self) -> str:
        shown = [name for name in ("kernel", *self._options) if name != "sample_weight"]
        shown = [name for name in shown if name != "constraints" or self.constraints]
        settings = "".join(f", {name}={getattr(self, name)!r}" for name in shown)
        size = f"{self.X.shape[0]} × {self.X.shape[1]}"
        return for_stdout(f"{type(self).__name__}({size}{settings})")


SomeProblem = TypeVar("SomeProblem", bound=Problem)


def as_problem(problem: Any) -> Problem:
    if not isinstance(problem, Problem):
        *others, last = KINDS
        raise InvalidProblem(
            f"problem must be a {', '.join(others)} or {last}, not {type(problem).__name__}."
        )
    return problem


def form_of(problem: Problem) -> StandardForm:
    return problem._form


def with_options(problem: SomeProblem, **changes: Any) -> SomeProblem:
    """The same rows in memory, under other options, which are validated."""
    other = problem._with_fields()
    other._set_options(**{name: getattr(problem, name) for name in problem._options} | changes)
    other._keep(**{name: lost for name, lost in problem._lost.items() if name not in changes})
    return other


def with_lost_digits(
    problem: SomeProblem, lost: Lost | None, of_targets: Lost | None = None
) -> SomeProblem:
    """The same problem, on rows whose doubles a reader has rounded from a file's decimals."""
    other = problem._with_fields()
    other._keep(X=lost, y=of_targets)
    return other


def as_given(problem: SomeProblem) -> SomeProblem:
    """The problem with no number rounded. Unless that is `problem`, only a proof can work on it."""
    return problem._exact if problem._lost or problem.kernel._lost else problem


def with_rows(problem: SomeProblem, X: Rows, classes: Any = None) -> SomeProblem:
    """The same problem on rows that are known to be valid, and are shared in place of copied."""
    return problem._with_fields(X=X, classes=classes or problem.classes)


def restated(problem: SomeProblem, form: StandardForm) -> SomeProblem:
    """A problem of the same kind whose standard form is `form`, a solver's variant of its own."""
    data = {"X": form.X, "y": form.sign, "kernel": form.kernel}
    return problem._with_fields(**data, **problem._fields_from(form), _form=form)


def require_fit(problem: Problem, model: Model, name: str) -> None:
    """Refuse a model that was made for another kernel, other features or other labels."""
    if model.kernel != problem.kernel:
        raise InvalidProblem(f"The {name} has {model.kernel}, but the problem {problem.kernel}.")
    require_width(model, problem.X.shape[1])
    if model.task != task_of(problem.classes) and model.classes != (-1, 1):
        raise InvalidProblem(f"The {name} is for {model.task}, but the problem is not.")
    if model.classes not in (problem.classes, (-1, 1)):
        raise InvalidProblem(
            f"The {name} has the classes {model.classes}, but the data has {problem.classes}."
        )
