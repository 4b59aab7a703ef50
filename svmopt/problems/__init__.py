"""The four problems, as frozen data that is validated once.

Notation: y_i = ±1, g(x) = ⟨w, Φ(x)⟩ + b, and z_i = y_i g(x_i) is the margin of row i.
"""

from __future__ import annotations

import copy
import math
import os
from dataclasses import dataclass
from typing import Any, TypeAlias, TypeVar

import numpy as np

from svmopt.errors import InvalidProblem
from svmopt.kernels import Kernel, Linear, as_kernel
from svmopt.models.classifier import Classifier, as_model, prepared
from svmopt.models.model import Model, require_width, scores_and_norm
from svmopt.problems import notation as statements
from svmopt.support.arrays import Floats, Mask, Rows
from svmopt.support.typesetting import Mathematics, PrintsAsMathematics
from svmopt.support.validation import (
    as_choice,
    as_flag,
    as_labels,
    as_positive,
    as_rows,
    as_vector,
    read_only,
)

LINEAR = Linear()
PENALTIES = ("squared", "norm")
LOSSES = ("hinge", "squared_hinge")

# Solvers and the checker square their inputs and multiply the squares, which must stay finite.
LARGEST = 1e100

WHOLE_TEACHERS = "svmopt.sparsify_classifier(teacher, X, y) takes it as it is."


@dataclass(frozen=True, eq=False, init=False, repr=False)
class _Data(PrintsAsMathematics):
    X: Rows
    y: Floats
    classes: tuple[Any, Any]
    kernel: Kernel

    def _set_data(self, X: Any, y: Any, kernel: Any) -> None:
        X, kernel = as_rows(X), as_kernel(kernel)
        if 0 in X.shape:
            raise InvalidProblem(f"X needs rows and features, but its shape is {X.shape}.")
        labels, classes = as_labels(y, X.shape[0])
        if len(classes) != 2:
            shown = ", ".join(map(repr, classes[:5])) + (" and more" if len(classes) > 5 else "")
            raise InvalidProblem(
                f"The labels must have exactly two classes, but they have {len(classes)}: {shown}."
            )
        X = kernel.training_data(X)
        with np.errstate(over="ignore"):
            largest = kernel.largest_product(X)
        if largest > LARGEST:
            raise InvalidProblem("X is too large for this kernel in double precision. Scale it.")
        y = read_only(np.where(labels == classes[1], 1.0, -1.0))
        self.__dict__.update(X=X, y=y, classes=classes, kernel=kernel)

    @property
    def statement(self) -> Mathematics:
        """The problem as mathematics: print it, or take its `text` or `latex`."""
        return statements.of_problem(self)

    def _parts(self, form: str) -> statements.Parts:
        raise NotImplementedError

    def _describe(self, *options: str) -> str:
        settings = "".join(f", {name}={getattr(self, name)!r}" for name in ("kernel", *options))
        return f"{type(self).__name__}({self.X.shape[0]} × {self.X.shape[1]}{settings})"


@dataclass(frozen=True, eq=False, init=False, repr=False)
class HardMargin(_Data):
    """Minimise ½‖w‖², or ‖w‖ with `penalty="norm"`, subject to z_i ≥ 1 for every row."""

    fit_bias: bool
    penalty: str

    def __init__(
        self,
        X: Any,
        y: Any,
        *,
        kernel: Kernel = LINEAR,
        fit_bias: bool = True,
        penalty: str = "squared",
    ) -> None:
        self._set_data(X, y, kernel)
        self.__dict__.update(
            fit_bias=as_flag(fit_bias, "fit_bias"), penalty=as_choice(penalty, "penalty", PENALTIES)
        )

    def __repr__(self) -> str:
        return self._describe("fit_bias", "penalty")

    _parts = statements.hard_margin


@dataclass(frozen=True, eq=False, init=False, repr=False)
class SoftMargin(_Data):
    """Minimise ½‖w‖², or ‖w‖, plus Σ c_i loss(z_i), where `costs` c = C · sample_weight."""

    C: float
    fit_bias: bool
    penalty: str
    loss: str
    sample_weight: Floats | None
    costs: Floats

    def __init__(
        self,
        X: Any,
        y: Any,
        *,
        C: float = 1.0,
        kernel: Kernel = LINEAR,
        fit_bias: bool = True,
        penalty: str = "squared",
        loss: str = "hinge",
        sample_weight: Any = None,
    ) -> None:
        self._set_data(X, y, kernel)
        penalty, loss = as_choice(penalty, "penalty", PENALTIES), as_choice(loss, "loss", LOSSES)
        if (penalty, loss) == ("norm", "squared_hinge"):
            raise InvalidProblem('The squared hinge is offered only with penalty="squared".')
        weights = None if sample_weight is None else _as_weights(sample_weight, self.y)
        self.__dict__.update(
            _costs(C, weights, self.y),
            fit_bias=as_flag(fit_bias, "fit_bias"),
            penalty=penalty,
            loss=loss,
            sample_weight=weights,
        )

    def __repr__(self) -> str:
        return self._describe("C", "fit_bias", "penalty", "loss")

    _parts = statements.soft_margin


@dataclass(frozen=True, eq=False, init=False, repr=False)
class _Imitation(_Data):
    """What C.1 and D.1 share.

    The optimum jumps when a row enters A, so `active` (A, the rows that the teacher gets right),
    `targets` (h_i = min(1, z_i)) and `radius` (R) are computed once, and define the problem.
    """

    teacher: Model
    teacher_norm: float
    active: Mask
    targets: Floats
    radius: float

    def __init__(
        self, X: Any, y: Any, teacher: Model | Classifier, *, radius: float | None = None
    ) -> None:
        X, teacher = _as_teacher(X, teacher)
        self._set_data(X, y, teacher.kernel)
        require_fit(self, teacher, "teacher")
        if radius is not None and not (isinstance(radius, float) and radius == math.inf):
            radius = as_positive(radius, "radius")
        with np.errstate(over="ignore", invalid="ignore"):
            scores, norm = scores_and_norm(teacher, self.X)
        if not norm <= LARGEST or LARGEST < (radius or 0) < math.inf:
            raise InvalidProblem(f"The teacher's norm and the radius must be at most {LARGEST:g}.")
        margins = self.y * (scores + teacher.bias)
        self.__dict__.update(
            teacher=teacher,
            teacher_norm=norm,
            active=read_only(margins > 0),
            targets=read_only(np.minimum(1.0, margins)),
            radius=norm if radius is None else radius,
        )
        if not self.active.any():
            raise InvalidProblem("The teacher gets no row right, so there is nothing to imitate.")
        if self.fit_bias and len(np.unique(self.y[self.active])) < 2:
            raise InvalidProblem(
                "D.1 needs a teacher that gets a row of each class right; otherwise the bias "
                "runs off to infinity. Use a better teacher, or C.1."
            )

    @property
    def fit_bias(self) -> bool:
        return isinstance(self, BiasOptimized)

    def __repr__(self) -> str:
        return self._describe("radius")

    _parts = statements.imitation


class NormConstrained(_Imitation):
    """Problem C.1: minimise max_A h_i − y_i(⟨u, Φ_i⟩ + b) over ‖u‖ ≤ R, with the teacher's b."""


class BiasOptimized(_Imitation):
    """Problem D.1: minimise max_A h_i − y_i(⟨u, Φ_i⟩ + β) over ‖u‖ ≤ R and a free β."""


MarginProblem: TypeAlias = HardMargin | SoftMargin
SparseProblem: TypeAlias = NormConstrained | BiasOptimized
Problem: TypeAlias = MarginProblem | SparseProblem
SomeProblem = TypeVar("SomeProblem", bound=Problem)


def as_problem(problem: Any) -> Problem:
    if not isinstance(problem, Problem):
        raise InvalidProblem(
            "problem must be a HardMargin, SoftMargin, NormConstrained or BiasOptimized, "
            f"not {type(problem).__name__}."
        )
    return problem


def as_imitation(problem: Any, verb: str) -> SparseProblem:
    if not isinstance(problem, SparseProblem):
        hint = f" {WHOLE_TEACHERS}" if verb == "sparsify" and _is_whole(problem) else ""
        raise InvalidProblem(
            f"{verb} takes NormConstrained(X, y, teacher) or BiasOptimized(X, y, teacher), "
            f"not {type(problem).__name__}.{hint}"
        )
    return problem


def require_fit(problem: _Data, model: Model, name: str) -> None:
    """Refuse a model that was made for another kernel, other features or other labels."""
    if model.kernel != problem.kernel:
        raise InvalidProblem(f"The {name} has {model.kernel}, but the problem {problem.kernel}.")
    require_width(model, problem.X.shape[1])
    if model.classes not in (problem.classes, (-1, 1)):
        raise InvalidProblem(
            f"The {name} has the classes {model.classes}, but the data has {problem.classes}."
        )


def altered(problem: SomeProblem, **fields: Any) -> SomeProblem:
    """A copy with some fields replaced and nothing validated, for the solvers' own subproblems."""
    result = copy.copy(problem)
    result.__dict__.update(fields)
    return result


def with_C(problem: SoftMargin, C: float) -> SoftMargin:
    """The same problem, on the same rows in memory, at another C."""
    return altered(problem, **_costs(C, problem.sample_weight, problem.y))


def fixed_bias(problem: Problem) -> float:
    """The bias of a problem in which it is not free."""
    return problem.teacher.bias if isinstance(problem, NormConstrained) else 0.0


def relevant_rows(problem: Problem) -> Mask:
    """The rows that have a part in the objective or the constraints."""
    if isinstance(problem, SoftMargin):
        return problem.costs > 0
    if isinstance(problem, HardMargin):
        return np.ones(len(problem.y), dtype=bool)
    return problem.active


def _is_whole(teacher: Any) -> bool:
    return isinstance(teacher, Classifier | str | os.PathLike) or hasattr(teacher, "fit")


def _as_teacher(X: Any, teacher: Any) -> tuple[Any, Model]:
    """A Classifier's only pair, and X with its columns as that pair takes them."""
    if isinstance(teacher, Classifier):
        if len(teacher.pairs) > 1 or teacher.scaling is not None:
            raise InvalidProblem(
                f"teacher has several classes or scales its input. {WHOLE_TEACHERS} Or pass one "
                "of its pairs, with rows as that pair sees them."
            )
        X, (teacher,) = prepared(teacher, X)
    elif _is_whole(teacher):
        reader = "from_sklearn" if hasattr(teacher, "fit") else "load"
        raise InvalidProblem(
            f"teacher must be a Model, not {type(teacher).__name__}: pass "
            f"svmopt.{reader}(teacher). {WHOLE_TEACHERS}"
        )
    return X, as_model(teacher, "teacher")


def _costs(C: Any, weights: Floats | None, y: Floats) -> dict[str, Any]:
    if isinstance(C, float) and math.inf == C:
        raise InvalidProblem("C must be finite. For no slack at all, use the hard margin.")
    C = as_positive(C, "C")
    with np.errstate(over="ignore"):
        costs = np.full(len(y), C) if weights is None else C * weights
    if not min(costs[y > 0].max(), costs[y < 0].max()) >= 1 / LARGEST:
        raise InvalidProblem(f"C · sample_weight must reach {1 / LARGEST:g} in each class.")
    if costs.max() > LARGEST:
        raise InvalidProblem(f"C · sample_weight must be at most {LARGEST:g}.")
    return {"C": C, "costs": read_only(costs)}


def _as_weights(sample_weight: Any, y: Floats) -> Floats:
    weights = as_vector(sample_weight, "sample_weight", len(y))
    if (weights < 0).any():
        first = np.flatnonzero(weights < 0)[0]
        raise InvalidProblem(
            f"sample_weight[{first}] is {weights[first]}. A negative weight makes the problem "
            "non-convex; use 0 to drop a row."
        )
    if len(np.unique(y[weights > 0])) < 2:
        raise InvalidProblem("sample_weight must be positive on some row of each class.")
    return weights
