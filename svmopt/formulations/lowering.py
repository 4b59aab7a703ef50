"""From a primal with added constraints back to a problem, which can be solved and certified.

Each addition becomes one term, so it has one array of prices. With the linear kernel it may be any
affine constraint on w and b. With another, it must be affine in the scores of the training rows.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import cvxpy as cp
import numpy as np
from scipy import sparse
from scipy.spatial import KDTree

from svmopt.errors import InvalidProblem
from svmopt.formulations.expressions import substituted
from svmopt.formulations.notation import transcriber_for
from svmopt.kernels.gram import Gram
from svmopt.problems import Problem, with_options
from svmopt.support import arrays
from svmopt.support.arrays import Floats, Indices, Rows
from svmopt.terms import Bounds, Constraint, LinearConstraint, ScoreConstraint

if TYPE_CHECKING:
    from svmopt.formulations.formulation import Formulation
    from svmopt.formulations.unknowns import Separator

ROUNDING = 1e-12  # of two evaluations of one kernel entry, relative to the rows' lengths
_INSTEAD = "formulation.solve() gives an answer that is not verified."
_ON_SCORES = "With this kernel, write it in formulation.scores, or in K @ coef + b"


def lowered(formulation: Formulation) -> Problem:
    written, transcriber = formulation._written, transcriber_for(formulation)

    def refusal(what: str, why: str) -> InvalidProblem:
        return InvalidProblem(f"solve cannot certify {what}: {why}. {_INSTEAD}")

    if written is None or formulation.problem is not written.unknowns.problem:
        raise refusal("this formulation", "it is not what formulate wrote for its problem")
    if written.form != "primal":
        raise refusal("a dual", "it takes the primal, formulate(problem)")
    if formulation.objective is not written.objective:
        objective = transcriber.term(formulation.objective.args[0]).text
        raise refusal(f"the objective {objective}", "give the problem a loss or a penalty instead")
    for name, constraint in written.constraints.items():
        if formulation.constraints.get(name) is not constraint:
            raise refusal("this formulation", f"its constraint {name!r} was changed or removed")
    problem, terms = formulation.problem, []
    for name, constraint in formulation.constraints.items():
        if name not in written.constraints:
            try:
                if "constraints" not in problem._options:
                    raise InvalidProblem(f"a {problem._kind} takes no constraints")
                terms.append(_as_term(constraint, written.unknowns))
            except InvalidProblem as error:
                text = transcriber.constraint(constraint).text
                raise refusal(f"{name}, {text}", str(error).removesuffix(".")) from None
    return with_options(problem, constraints=[*problem.constraints, *terms]) if terms else problem


def _as_term(constraint: Any, g: Separator) -> Constraint:
    expression, kind = _oriented(constraint)
    matrix, bias, limit = _coefficients(expression, g)
    sides = {side: limit for side in ("lower", "upper") if kind in (side, "equal")}
    if not g.linear:
        return _on_scores(matrix, bias, sides, g)
    if (bias == 1).all():
        return ScoreConstraint(matrix, **sides)
    if bias.any():  # ⟨w, a⟩ + βb = g(a) − g(0) + βg(0), which rounds nothing
        rows = sparse.vstack([matrix, sparse.csr_array((2, matrix.shape[1]))], format="csr")
        weights = sparse.hstack([sparse.eye_array(len(bias)), np.c_[-np.ones(len(bias)), bias]])
        return ScoreConstraint(rows, weights=weights, **sides)
    single = (np.diff(matrix.indptr) == 1).all() and len(set(matrix.indices)) == len(bias)
    if single and (matrix.data == 1).all():
        none = {"lower": -np.inf, "upper": np.inf}
        spread = {side: np.full(matrix.shape[1], none[side]) for side in sides}
        for limits in spread.values():
            limits[matrix.indices] = limit
        return Bounds(**spread)
    return LinearConstraint(matrix, **sides)


def _oriented(constraint: Any) -> tuple[Any, str]:
    """An expression, and whether 0 is its "lower" or "upper" limit, or is "equal" to it."""
    kind, sides = type(constraint).__name__, constraint.args
    if kind in (to_zero := {"NonNeg": "lower", "NonPos": "upper", "Zero": "equal"}):
        return sides[0], to_zero[kind]
    if kind not in ("Inequality", "Equality"):
        raise InvalidProblem("it is not affine")
    left, right = sides
    if left.is_constant():  # CVXPY stores w ≥ 0 as 0 ≤ w
        return right - left, "lower" if kind == "Inequality" else "equal"
    return left - right, "upper" if kind == "Inequality" else "equal"


def _coefficients(expression: Any, g: Separator) -> tuple[Rows, Floats, Floats]:
    """M, β and c, where the expression's entries, row by row, are Mx + βb − c.

    Here x is w. With a kernel it is the ⟨w, Φ_i⟩.
    """
    if not expression.is_affine() or expression.is_complex():
        raise InvalidProblem("it is not affine")
    unknowns = cp.Variable((g.w if g.linear else g.scores).size + 1)
    x, b = unknowns[:-1], unknowns[-1]

    def in_our_unknowns(node: Any) -> Any:
        if isinstance(node, cp.Parameter):
            if node.value is None:
                raise InvalidProblem(f"the parameter {node.name()!r} has no value")
            return cp.Constant(node.value)
        if not g.linear and node is g.scores:
            return x + b
        if not g.linear and (rows := _gram_rows(node, g)) is not None:
            return cp.reshape(x[rows], node.shape, order="C")
        if not isinstance(node, cp.Variable):
            return None
        if node is g.b:
            return b
        if node is g.w and g.linear:
            return x
        if node is g.named:
            raise InvalidProblem(f"coef is not multiplied by rows of the Gram matrix. {_ON_SCORES}")
        raise InvalidProblem(f"the variable {node.name()!r} is not its own w or b")

    entries = cp.vec(substituted(expression, in_our_unknowns), order="C")
    unknowns.value = np.zeros(unknowns.size)
    with np.errstate(all="ignore"):  # a term refuses numbers that are not finite
        slopes, limit = entries.grad.get(unknowns), 0.0 - entries.value
    if slopes is None:
        raise InvalidProblem("it does not depend on w or b")
    slopes = slopes if sparse.issparse(slopes) else np.reshape(slopes, (unknowns.size, -1))
    matrix = sparse.csr_array(slopes.T)
    matrix.eliminate_zeros()
    return matrix[:, :-1], matrix[:, [-1]].toarray().ravel(), limit


def _gram_rows(node: Any, g: Separator) -> Indices | None:
    """Which rows of the Gram matrix M has, if this is M @ coef and it has no others."""
    if type(node).__name__ != "MulExpression":
        return None
    M, vector = node.args if node.args[0].is_constant() else node.args[::-1]
    if vector is not g.named or M.value is None:
        return None
    M = np.atleast_2d(arrays.dense(M.value if M is node.args[0] else M.value.T))
    problem, everyone = g.problem, np.arange(g.named.size)
    K = Gram(problem.kernel, g.points).block(everyone[: len(problem.y)], everyone)
    # Each row's nearest is found by its products with a few fixed directions.
    directions = np.random.default_rng(0).normal(size=(K.shape[1], 4))
    if not np.isfinite(sketch := M @ directions).all():
        return None
    rows = KDTree(K @ directions).query(sketch)[1]
    lengths = np.linalg.norm(g.images, axis=1)
    allowed = ROUNDING * np.outer(lengths[rows], lengths)
    return rows if (np.abs(M - K[rows]) <= allowed).all() else None


def _on_scores(weights: Rows, bias: Floats, sides: dict[str, Floats], g: Separator) -> Constraint:
    """Scores hold b as often as they hold anything: its coefficient is the sum of their weights."""
    sizes = abs(weights).sum(axis=1)
    if g.problem.fit_bias and (np.abs(weights.sum(axis=1) - bias) > ROUNDING * sizes).any():
        raise InvalidProblem(f"b does not enter it as a part of each score. {_ON_SCORES}")
    used = np.unique(weights.indices) if weights.nnz else [0]
    return ScoreConstraint(g.problem.X[used], weights=weights[:, used], **sides)
