"""Problems C.1 and D.1: imitate a teacher's margins. They differ only in the bias."""

from __future__ import annotations

import math
import os
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse

from svmopt.errors import InvalidProblem
from svmopt.kernels import Kernel
from svmopt.models.classifier import Classifier, as_model, features_in, prepared
from svmopt.models.model import Model, rescaled, scores_and_norm
from svmopt.problems import notation
from svmopt.problems.base import LARGEST, Problem, require_fit
from svmopt.problems.form import StandardForm
from svmopt.support.arrays import Floats, Mask, Rows, widen
from svmopt.support.typesetting import Formula, number, scripted
from svmopt.support.unrounded import lost_number
from svmopt.support.validation import as_positive, read_only
from svmopt.terms import Ball, Piece

WHOLE_TEACHERS = "svmopt.sparsify_classifier(teacher, X, y) takes it as it is."
SLIGHT_SCORE = 1e-6  # beside margins of 1: a teacher with no greater score may count as w = 0


@dataclass(frozen=True, eq=False, init=False, repr=False)
class SparseProblem(Problem):
    """What C.1 and D.1 share.

    The optimum jumps when a row enters A, so `active` (A, the rows that the teacher gets right),
    `targets` (h_i = min(1, z_i)) and `radius` (R) are computed once, and define the problem.
    """

    teacher: Model
    teacher_norm: float
    active: Mask
    targets: Floats
    radius: float

    _options = ("radius",)

    def __init__(
        self, X: Any, y: Any, teacher: Model | Classifier, *, radius: float | None = None
    ) -> None:
        X, teacher = _as_teacher(X, teacher)
        self._set_data(X, y, teacher.kernel)
        require_fit(self, teacher, "teacher")
        with np.errstate(over="ignore", invalid="ignore"):
            scores, norm = scores_and_norm(teacher, self.X)
            if not self.kernel.is_linear and np.abs(scores).max() > SLIGHT_SCORE:
                norm = max(norm, _blur_of_norm(teacher, self.X))
        vars(self).update(teacher=teacher, teacher_norm=norm)
        self._set_options(radius)
        margins = self.y * (scores + teacher.bias)
        vars(self).update(
            active=read_only(margins > 0), targets=read_only(np.minimum(1.0, margins))
        )
        if not self.active.any():
            raise InvalidProblem("The teacher gets no row right, so there is nothing to imitate.")
        if self.fit_bias and len(np.unique(self.y[self.active])) < 2:
            raise InvalidProblem(
                "D.1 needs a teacher that gets a row of each class right; otherwise the bias "
                "runs off to infinity. Use a better teacher, or C.1."
            )

    def _set_options(self, radius: Any) -> None:
        lost = None
        if radius is not None and not (isinstance(radius, float) and radius == math.inf):
            given, radius = radius, as_positive(radius, "radius")
            lost = lost_number(given, radius)
        self._keep(radius=lost)
        if not self.teacher_norm <= LARGEST or LARGEST < (radius or 0) < math.inf:
            raise InvalidProblem(f"The teacher's norm and the radius must be at most {LARGEST:g}.")
        vars(self)["radius"] = self.teacher_norm if radius is None else radius

    def _stated(self) -> dict[str, Any]:
        bias = {
            "fit_bias": self.fit_bias,
            "fixed_bias": 0.0 if self.fit_bias else self.teacher.bias,
        }
        return bias | {"targets": self.targets, "radius": self.radius}

    @staticmethod
    def _lower(
        X: Rows,
        y: Floats,
        kernel: Kernel,
        targets: Any,
        radius: float,
        fit_bias: bool,
        fixed_bias: float = 0.0,
    ) -> StandardForm:
        h, ball = np.asarray(targets), Ball(radius)
        vars(ball)["radius"] = radius  # a proof's may be a Fraction, which a term would round
        form = StandardForm.of(X, kernel, ball, [Piece(y, h)], h > 0, fit_bias=fit_bias)
        return replace(form, fixed_bias=fixed_bias, level_price=1, absolute_gap=True)

    @property
    def _can_be_restated(self) -> bool:
        return True

    def _fields_from(self, form: StandardForm) -> dict[str, Any]:
        teacher = self.teacher if self.fit_bias else rescaled(self.teacher, 1.0, form.fixed_bias)
        rows = {"active": form.counts, "targets": form.target}
        return rows | {"teacher": teacher, "radius": form.radius}

    def _known_separator(self) -> Model | None:
        return self.teacher if self.fit_bias or self.teacher.bias == 0 else None

    def _outline(self) -> notation.Outline:
        definitions: list[Formula | str] = [
            "hᵢ = min(1, yᵢg(xᵢ)) for the teacher g",
            f"A = the rows with hᵢ > 0, of which there are {self.active.sum()}",
            "R = " + number(self.radius),
        ]
        if not self.fit_bias:
            definitions.append("b = " + number(self.teacher.bias) + ", the bias of g")
        return notation.Outline(
            [Piece(target=0.0)],
            legend=tuple(definitions),
            level=notation.Level("s", -1.0, {}),
            target="hᵢ",
            w="u",
            b="β" if self.fit_bias else "b",
            alpha="p",
        )

    def _parts(self, form: str) -> notation.Parts:
        """The "problem" has a maximum where its "primal" has one more variable."""
        free, ball, definitions = self.fit_bias, Ball(self.radius), list(self._outline().legend)
        if form == "dual":
            constraints = {"nonnegative": "pᵢ ≥ 0 for all i", "total": "Σᵢ pᵢ = 1"}
            if free:
                constraints["balance"] = "Σᵢ pᵢyᵢ = 0"
            constraints["expansion"] = f"v = Σᵢ pᵢyᵢ{notation.row(self)}"
            if not self.active.all():
                constraints["dropped"] = "pᵢ = 0 for i ∉ A"
            objective = f"Σᵢ pᵢ{'hᵢ' if free else '(hᵢ − yᵢb)'} − {ball.conjugate_symbols().value}"
            return notation.Parts("maximise", objective, {"p": "p"}, constraints, definitions)
        z = notation.margin(self, "u", "β" if free else "b")
        unknowns, inside = notation.unknowns(self, "u", "β"), dict(ball.symbols("u").constraints)
        if form == "problem":
            worst = scripted("max", "_", "i ∈ A") + f" [hᵢ − {z}]"
            return notation.Parts("minimise", worst, unknowns, inside, definitions)
        constraints = {"margin": f"{z} ≥ hᵢ − s for i ∈ A"} | inside
        return notation.Parts("minimise", "s", unknowns | {"slack": "s"}, constraints, definitions)


class NormConstrained(SparseProblem):
    """Problem C.1: come as close as possible to a teacher's margins, with its bias b, in a ball.

    It minimises the largest h_i − y_i(⟨u, Φ(x_i)⟩ + b) over ‖u‖ ≤ R. The target h_i is the
    teacher's margin on row i, capped at 1, and only the rows that the teacher gets right count.

    Parameters
    ----------
    X : array or sparse matrix
        One row an example. With a precomputed kernel, the Gram matrix.
    y : array
        One label a row, of two kinds.
    teacher : Model or Classifier
        The two-class model to imitate. Its kernel is the problem's.
    radius : float, optional
        R. By default, it is the teacher's norm.

    Examples
    --------
    >>> import svmopt as so
    >>> teacher = so.Model.linear([1.0], bias=-2.0)
    >>> problem = so.NormConstrained([[0], [1], [3], [4]], [-1, -1, 1, 1], teacher, radius=0.5)
    >>> round(so.solve(problem).objective, 4)
    1.5
    """

    fit_bias = False
    _kind = "NormConstrained"


class BiasOptimized(SparseProblem):
    """Problem D.1: come as close as possible to a teacher's margins, with any bias, in a ball.

    It minimises the largest h_i − y_i(⟨u, Φ(x_i)⟩ + β) over ‖u‖ ≤ R and β. The target h_i is the
    teacher's margin on row i, capped at 1, and only the rows that the teacher gets right count.

    Parameters
    ----------
    X : array or sparse matrix
        One row an example. With a precomputed kernel, the Gram matrix.
    y : array
        One label a row, of two kinds.
    teacher : Model or Classifier
        The two-class model to imitate. It must get a row of each class right.
    radius : float, optional
        R. By default, it is the teacher's norm.

    Examples
    --------
    >>> import svmopt as so
    >>> teacher = so.Model.linear([1.0], bias=-2.0)
    >>> problem = so.BiasOptimized([[0], [1], [3], [4]], [-1, -1, 1, 1], teacher, radius=0.5)
    >>> round(so.solve(problem).objective, 4)
    0.5
    """

    fit_bias = True
    _kind = "BiasOptimized"


def as_imitation(problem: Any, verb: str) -> SparseProblem:
    if not isinstance(problem, SparseProblem):
        hint = f" {WHOLE_TEACHERS}" if verb == "sparsify" and _is_whole(problem) else ""
        raise InvalidProblem(
            f"{verb} takes NormConstrained(X, y, teacher) or BiasOptimized(X, y, teacher), "
            f"not {type(problem).__name__}.{hint}"
        )
    return problem


def require_margins(teacher: Model | Classifier) -> None:
    if len(teacher.classes) < 2:
        raise InvalidProblem(
            f"The teacher is for {teacher.task}, but C.1, D.1 and sparsify keep the margins "
            "between classes. To make it smaller, use compress."
        )


def _is_whole(teacher: Any) -> bool:
    return isinstance(teacher, Classifier | str | os.PathLike) or hasattr(teacher, "fit")


def _blur_of_norm(teacher: Model, X: Rows) -> float:
    """‖w‖² is a sum that cancels, so its rounding can hide a norm of about this size.

    The guarantees need a radius of at least ‖w‖, so this stands in for any smaller one.
    """
    kernel, centers = teacher.kernel, teacher.centers
    squares = kernel.diagonal(X)[centers] if kernel.is_precomputed else kernel.diagonal(centers)
    return 2.0**-26 * float(np.abs(teacher.coef) @ np.sqrt(np.abs(squares)))


def _as_teacher(X: Any, teacher: Any) -> tuple[Any, Model]:
    """A Classifier's only pair, and X with its columns as that pair takes them."""
    if isinstance(teacher, Model | Classifier):
        require_margins(teacher)
    if isinstance(teacher, Classifier):
        if len(teacher.pairs) > 1 or teacher.scaling is not None:
            raise InvalidProblem(
                f"teacher has several classes or scales its input. {WHOLE_TEACHERS} Or pass one "
                "of its pairs, with rows as that pair sees them."
            )
        given = features_in(teacher, X)
        X, (teacher,) = prepared(teacher, given)
        X = widen(given, X.shape[1]) if sparse.issparse(given) else given  # not yet rounded
    elif _is_whole(teacher):
        reader = "from_sklearn" if hasattr(teacher, "fit") else "load"
        raise InvalidProblem(
            f"teacher must be a Model, not {type(teacher).__name__}: pass "
            f"svmopt.{reader}(teacher). {WHOLE_TEACHERS}"
        )
    return X, as_model(teacher, "teacher")
