"""The symbols that the problems' statements share, and their layout."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from svmopt.support.typesetting import Formula, Mathematics, under, verbatim
from svmopt.terms import Part

if TYPE_CHECKING:
    from svmopt.problems.base import Problem


@dataclass(frozen=True)
class Parts:
    """`symbols` and `constraints` have the keys of a formulation's variables and constraints."""

    sense: str
    objective: Formula | str
    symbols: dict[str, str]
    constraints: dict[str, str]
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


def margin_dual(problem: Problem, conjugates: list[Part]) -> Parts:
    """Maximise Σα, less the conjugates of the terms."""
    constraints = {"nonnegative": "αᵢ ≥ 0 for all i", "expansion": f"v = Σᵢ αᵢyᵢ{row(problem)}"}
    if problem.fit_bias:
        constraints["balance"] = "Σᵢ αᵢyᵢ = 0"
    for part in conjugates:
        constraints |= part.constraints
    objective = " − ".join(["Σᵢ αᵢ", *(part.value for part in conjugates if part.value)])
    return Parts("maximise", objective, {"alpha": "α"}, constraints)


def unknowns(problem: Problem, w: str, b: str) -> dict[str, str]:
    return {"w": w, "b": b} if problem.fit_bias else {"w": w}


def row(problem: Problem) -> str:
    """Row i, as the kernel sees it."""
    return "xᵢ" if problem.kernel.is_linear else "Φ(xᵢ)"


def margin(problem: Problem, w: str, b: str) -> str:
    product = f"⟨{w}, {row(problem)}⟩"
    return f"yᵢ({product} + {b})" if b else f"yᵢ{product}"
