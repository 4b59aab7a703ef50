"""Each problem's primal and dual in symbols, under the names that its formulation uses."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from svmopt.kernels import RBF, Linear, Polynomial
from svmopt.support.typesetting import (
    Formula,
    Mathematics,
    formula,
    number,
    scripted,
    under,
    verbatim,
)

if TYPE_CHECKING:
    from svmopt.problems import HardMargin, SoftMargin, _Data, _Imitation


@dataclass(frozen=True)
class Parts:
    """`symbols` and `constraints` have the keys of a formulation's variables and constraints."""

    sense: str
    objective: Formula | str
    symbols: dict[str, str]
    constraints: dict[str, str]
    definitions: list[Formula | str] = field(default_factory=list)


def hard_margin(problem: HardMargin, form: str) -> Parts:
    if form == "dual":
        return _margin_dual(problem)
    margin = {"margin": f"{_z(problem, 'w', 'b' * problem.fit_bias)} ≥ 1 for all i"}
    return Parts("minimise", _penalty(problem), _unknowns(problem, "w", "b"), margin)


def soft_margin(problem: SoftMargin, form: str) -> Parts:
    weighted, squared = problem.sample_weight is not None, problem.loss == "squared_hinge"
    costs: list[Formula | str] = ["C = " + number(problem.C)]
    if weighted:
        costs.insert(0, "cᵢ = C × the weight of row i")
    c = "cᵢ" if weighted else "C"
    if form == "dual":
        dual = _margin_dual(problem)
        box = {} if squared else {"box": f"αᵢ ≤ {c} for all i"}
        dropped = {} if problem.costs.all() else {"dropped": "αᵢ = 0 where cᵢ = 0"}
        objective = formula(dual.objective) + (f" − Σᵢ αᵢ²/(4{c})" if squared else "")
        return Parts("maximise", objective, dual.symbols, dual.constraints | box | dropped, costs)
    loss = ("Σᵢ cᵢsᵢ" if weighted else "C Σᵢ sᵢ") + "²" * squared
    constraints = {
        "margin": f"{_z(problem, 'w', 'b' * problem.fit_bias)} ≥ 1 − sᵢ for all i",
        "nonnegative": "sᵢ ≥ 0 for all i",
    }
    symbols = _unknowns(problem, "w", "b") | {"slack": "s"}
    return Parts("minimise", f"{_penalty(problem)} + {loss}", symbols, constraints, costs)


def imitation(problem: _Imitation, form: str) -> Parts:
    """C.1 and D.1. The "problem" has a maximum where its "primal" has one more variable."""
    free, count = problem.fit_bias, int(problem.active.sum())
    definitions: list[Formula | str] = [
        "hᵢ = min(1, yᵢg(xᵢ)) for the teacher g",
        f"A = the rows with hᵢ > 0, of which there are {count}",
        "R = " + number(problem.radius),
    ]
    if not free:
        definitions.append("b = " + number(problem.teacher.bias) + ", the bias of g")
    if form == "dual":
        constraints = {"nonnegative": "pᵢ ≥ 0 for all i", "total": "Σᵢ pᵢ = 1"}
        if free:
            constraints["balance"] = "Σᵢ pᵢyᵢ = 0"
        constraints["expansion"] = f"v = Σᵢ pᵢyᵢ{row(problem)}"
        if not problem.active.all():
            constraints["dropped"] = "pᵢ = 0 for i ∉ A"
        objective = f"Σᵢ pᵢ{'hᵢ' if free else '(hᵢ − yᵢb)'} − R‖v‖"
        return Parts("maximise", objective, {"p": "p"}, constraints, definitions)
    z, symbols = _z(problem, "u", "β" if free else "b"), _unknowns(problem, "u", "β")
    ball = {"ball": "‖u‖ ≤ R"}
    if form == "problem":
        worst = scripted("max", "_", "i ∈ A") + f" [hᵢ − {z}]"
        return Parts("minimise", worst, symbols, ball, definitions)
    constraints = {"margin": f"{z} ≥ hᵢ − s for i ∈ A"} | ball
    return Parts("minimise", "s", symbols | {"slack": "s"}, constraints, definitions)


def of_problem(problem: _Data) -> Mathematics:
    parts = problem._parts("problem")
    constraints = under("subject to", [(body, "") for body in parts.constraints.values()])
    head = (parts.sense, parts.objective, "over " + ", ".join(parts.symbols.values()))
    return Mathematics(title(problem), [head, *constraints, *legend(problem, parts)])


def title(problem: _Data) -> str:
    return f"{type(problem).__name__} on {problem.X.shape[0]} rows"


def legend(problem: _Data, parts: Parts) -> list[tuple[str, Formula | str, Formula | str]]:
    negative, positive = (verbatim(repr(label)) for label in problem.classes)
    labels = "yᵢ = +1 for " + positive + ", and −1 for " + negative
    return under("where", [(line, "") for line in [*parts.definitions, *_kernel(problem), labels]])


def _margin_dual(problem: HardMargin | SoftMargin) -> Parts:
    constraints = {"nonnegative": "αᵢ ≥ 0 for all i", "expansion": f"v = Σᵢ αᵢyᵢ{row(problem)}"}
    if problem.fit_bias:
        constraints["balance"] = "Σᵢ αᵢyᵢ = 0"
    if problem.penalty == "norm":
        return Parts("maximise", "Σᵢ αᵢ", {"alpha": "α"}, constraints | {"ball": "‖v‖ ≤ 1"})
    return Parts("maximise", "Σᵢ αᵢ − ½‖v‖²", {"alpha": "α"}, constraints)


def _penalty(problem: HardMargin | SoftMargin) -> str:
    return "‖w‖" if problem.penalty == "norm" else "½‖w‖²"


def _unknowns(problem: HardMargin | SoftMargin | _Imitation, w: str, b: str) -> dict[str, str]:
    return {"w": w, "b": b} if problem.fit_bias else {"w": w}


def row(problem: _Data) -> str:
    """Row i, as the kernel sees it."""
    return "xᵢ" if isinstance(problem.kernel, Linear) else "Φ(xᵢ)"


def _z(problem: _Data, w: str, b: str) -> str:
    product = f"⟨{w}, {row(problem)}⟩"
    return f"yᵢ({product} + {b})" if b else f"yᵢ{product}"


def _kernel(problem: _Data) -> list[Formula]:
    kernel, product = problem.kernel, formula("⟨Φ(x), Φ(x′)⟩ = ")
    if isinstance(kernel, Linear):
        return []
    if isinstance(kernel, RBF):
        return [product + "exp(−" + number(kernel.gamma) + "‖x − x′‖²)"]
    if isinstance(kernel, Polynomial):
        base = "(" + number(kernel.gamma) + "⟨x, x′⟩ + " + number(kernel.coef0) + ")"
        return [product + scripted(base, "^", str(kernel.degree))]
    return [product + "K(x, x′), which is precomputed"]
