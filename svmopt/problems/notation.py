"""The symbols that the problems' statements share, and their layout."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from svmopt.problems import constraint_notation
from svmopt.support.typesetting import (
    Formula,
    Mathematics,
    added,
    factor,
    subscript,
    under,
    verbatim,
)
from svmopt.terms import Penalty, Piece

if TYPE_CHECKING:
    from svmopt.problems.base import Problem


@dataclass(frozen=True)
class Parts:
    """`symbols` and `constraints` have the keys of a formulation's variables and constraints."""

    sense: str
    objective: Formula | str
    symbols: dict[str, str]
    constraints: Mapping[str, Formula | str]
    definitions: list[Formula | str] = field(default_factory=list)


def of_problem(problem: Problem) -> Mathematics:
    parts = problem._parts("problem")
    constraints = under("subject to", [(body, "") for body in parts.constraints.values()])
    head = (parts.sense, parts.objective, "over " + ", ".join(parts.symbols.values()))
    return Mathematics(title(problem), [head, *constraints, *legend(problem, parts)])


def title(problem: Problem) -> str:
    return f"{type(problem).__name__} on {problem.X.shape[0]} rows"


def legend(problem: Problem, parts: Parts) -> list[tuple[str, Formula | str, Formula | str]]:
    negative, positive = (verbatim(repr(label)) for label in problem.classes)
    labels = "yᵢ = +1 for " + positive + ", and −1 for " + negative
    definition = problem.kernel.definition()
    kernel = [] if definition is None else ["⟨Φ(x), Φ(x′)⟩ = " + definition]
    return under("where", [(line, "") for line in [*parts.definitions, *kernel, labels]])


def margin_primal(
    problem: Problem, penalty: Penalty, loss: str, own: dict[str, str], margins: dict[str, str]
) -> Parts:
    """Minimise the penalty plus `loss`, which has its `own` unknowns, and constraints on them."""
    part, (limits, legend) = penalty.symbols("w"), constraint_notation.primal(problem)
    symbols, constraints = unknowns(problem, "w", "b") | own, {**margins, **part.constraints}
    objective, definitions = added([part.value, loss]), [*penalty.legend(), *legend]
    return Parts("minimise", objective, symbols, constraints | limits, definitions)


def margin_dual(problem: Problem, penalty: Penalty, pieces: list[Piece], c: str = "") -> Parts:
    """Maximise what the pieces and the constraints gain, less the penalty's conjugate."""
    symbols, constraints, gains, curves = {"alpha": "α"}, dict[str, Formula | str](), [], []
    for suffix, piece in numbered(pieces).items():
        k = suffix and subscript(int(suffix[1:]))
        symbols[f"alpha{suffix}"], alpha = f"α{k}", f"αᵢ{k}"
        gains.append(f"{factor(piece.target)}Σᵢ {alpha}" * (piece.target != 0))
        curves.append(_curve(piece, alpha, c))
        if piece.floor == 0:
            constraints[f"nonnegative{suffix}"] = f"{alpha} ≥ 0 for all i"
        for name, slope, relation in (("floor", piece.floor, "≥"), ("box", piece.ceiling, "≤")):
            if math.isfinite(slope) and (slope or name == "box"):
                limit = factor(slope * piece.multiple) + c if slope else "0"
                constraints[name + suffix] = f"{alpha} {relation} {limit} for all i"
        if not problem._form.counts.all():
            constraints[f"dropped{suffix}"] = f"{alpha} = 0 where cᵢ = 0"
    if len(symbols) > 1:
        parts = [f"{factor(piece.sign)}αᵢ{subscript(j)}" for j, piece in enumerate(pieces, 1)]
        constraints["pieces"] = f"αᵢ = {added(parts)} for all i"
        if "dropped_1" in constraints:
            constraints["dropped"] = "αᵢ = 0 where cᵢ = 0"
    conjugate, prices = penalty.conjugate_symbols(), constraint_notation.dual(problem)
    constraints["expansion"] = "v = " + added([f"Σᵢ αᵢyᵢ{row(problem)}", *prices.in_v])
    if problem.fit_bias:
        constraints["balance"] = added(["Σᵢ αᵢyᵢ", *prices.in_balance]) + " = 0"
    constraints |= {**conjugate.constraints, **prices.constraints}
    objective = added([*gains, *prices.gains, conjugate.value and "−" + conjugate.value, *curves])
    entropy = ["H(p) = −p ln p − (1 − p) ln(1 − p)"] * any(piece.logistic for piece in pieces)
    definitions = [*entropy, *penalty.legend(), *prices.legend]
    return Parts("maximise", objective, symbols | prices.symbols, constraints, definitions)


def numbered(pieces: list[Piece]) -> dict[str, Piece]:
    """By the suffix of their names in a dual. A lone piece whose multiplier is α has none."""
    if len(pieces) == 1 and pieces[0].sign == 1:
        return {"": pieces[0]}
    return {f"_{j}": piece for j, piece in enumerate(pieces, 1)}


def _curve(piece: Piece, alpha: str, c: str) -> str:
    def over(multiple: float) -> str:
        return c if multiple == 1 else f"({factor(multiple)}{c})"

    if piece.logistic:
        return f"Σᵢ {factor(piece.multiple)}{c}·H({alpha}/{over(piece.multiple)})"
    return f"−Σᵢ {alpha}²/{over(2 * piece.multiple / piece.curvature)}" if piece.curvature else ""


def unknowns(problem: Problem, w: str, b: str) -> dict[str, str]:
    return {"w": w, "b": b} if problem.fit_bias else {"w": w}


def row(problem: Problem) -> str:
    """Row i, as the kernel sees it."""
    return "xᵢ" if problem.kernel.is_linear else "Φ(xᵢ)"


def margin(problem: Problem, w: str, b: str) -> str:
    product = f"⟨{w}, {row(problem)}⟩"
    return f"yᵢ({product} + {b})" if b else f"yᵢ{product}"
