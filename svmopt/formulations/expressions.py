"""CVXPY's constraints as formulas. Whatever has no usual symbol keeps CVXPY's own name."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from svmopt.support.typesetting import Formula, formula, joined, number, numbers, scripted, verbatim

# How tightly a formula holds together, which decides where brackets go.
SUM, PRODUCT, ATOM = range(3)

_TO_ZERO = {"NonNeg": " ≥ 0", "NonPos": " ≤ 0", "Zero": " = 0"}


class Transcriber:
    """`symbols` maps the `id` of each of our own variables and expressions to its symbol."""

    def __init__(self, symbols: Mapping[int, str]) -> None:
        self.symbols = symbols

    def constraint(self, constraint: Any) -> Formula:
        kind, sides = type(constraint).__name__, constraint.args
        if kind in _TO_ZERO:
            return self.term(sides[0]) + _TO_ZERO[kind]
        if kind == "SOC" and sides[0].size == 1:
            return "‖" + self.term(sides[1]) + "‖ ≤ " + self.term(sides[0])
        if kind not in ("Inequality", "Equality"):
            return self._call(kind, sides)
        left, right = map(self.term, sides)
        if kind == "Equality":
            return left + " = " + right
        # CVXPY stores w ≥ 0 as 0 ≤ w.
        return right + " ≥ " + left if sides[0].is_constant() else left + " ≤ " + right

    def term(self, expression: Any, at_least: int = SUM) -> Formula:
        result, tightness = self._transcribe(expression)
        return result if tightness >= at_least else "(" + result + ")"

    def _transcribe(self, expression: Any) -> tuple[Formula, int]:
        kind, args = type(expression).__name__.removesuffix("Approx"), expression.args
        whole = getattr(expression, "axis", None) is None
        match kind:
            case _ if id(expression) in self.symbols:
                return formula(self.symbols[id(expression)]), ATOM
            case "Variable" | "Parameter":
                return verbatim(expression.name()), ATOM
            case "Constant":
                result = numbers(expression.value)
                return result, SUM if result.text.startswith("−") else ATOM
            case "Promote" | "broadcast_to":
                return self._transcribe(args[0])
            case "reshape" if expression.size == 1:
                return self._transcribe(args[0])
            case "AddExpression":
                return self._sum(args), SUM
            case "NegExpression":
                return "−" + self.term(args[0], PRODUCT), SUM
            case "MulExpression" | "multiply" | "DivExpression":
                left, right = self.term(args[0], PRODUCT), self.term(args[1], ATOM)
                return left + _times(kind, args) + right, PRODUCT
            case "index" | "special_index":
                key = expression.get_data()[-1] if kind == "index" else expression.key
                return self.term(args[0], ATOM) + "[" + _key(key) + "]", ATOM
            case "Sum" if whole:
                return formula("Σ ") + self.term(args[0], ATOM), PRODUCT
            case "abs":
                return "|" + self.term(args[0]) + "|", ATOM
            case "norm1" | "norm_inf" | "Pnorm" if whole:
                order = {"norm1": 1, "norm_inf": np.inf}.get(kind) or float(expression.p)
                norm = "‖" + self.term(args[0]) + "‖"
                return (norm, ATOM) if order == 2 else (scripted(norm, "_", number(order)), PRODUCT)
            case "quad_over_lin" if whole:
                square, divisor = "‖" + self.term(args[0]) + "‖²", self.term(args[1], ATOM)
                return square if divisor.text == "1" else square + "/" + divisor, PRODUCT
            case "power" | "Power":
                return scripted(self.term(args[0], ATOM), "^", self.term(expression.p)), PRODUCT
        # Only CVXPY can spell an atom's own settings, such as the k of sum_largest.
        if any(item is not None and item is not False for item in expression.get_data() or ()):
            return verbatim(_as_called(" ".join(str(expression).split()))), ATOM
        return self._call(kind, args), ATOM

    def _sum(self, args: list[Any]) -> Formula:
        result = self.term(args[0])
        for arg in args[1:]:
            if type(arg).__name__ == "NegExpression":
                result += " − " + self.term(arg.args[0], PRODUCT)
            else:
                result += " + " + self.term(arg, PRODUCT)
        return result

    def _call(self, name: str, args: list[Any]) -> Formula:
        return verbatim(name) + "(" + joined(", ", [self.term(arg) for arg in args]) + ")"


def substituted(expression: Any, replacement: Callable[[Any], Any]) -> Any:
    """A copy in which each part gives way to its `replacement`, unless that is None."""
    if (new := replacement(expression)) is not None:
        return new
    parts = [substituted(part, replacement) for part in expression.args]
    return expression.copy(parts) if parts else expression


def _as_called(text: str) -> str:
    """CVXPY may print a class, as HuberAtom or GeoMeanApprox, where users called a function."""
    return re.sub(
        r"\b([A-Z][A-Za-z]*)(?:Atom|Approx)(?=\()",
        lambda found: re.sub(r"\B(?=[A-Z])", "_", found[1]).lower(),
        text,
    )


def _times(kind: str, args: list[Any]) -> str:
    if kind == "DivExpression":
        return "/"
    scalar = any(arg.size == 1 or type(arg).__name__ == "Promote" for arg in args)
    return " ∘ " if kind == "multiply" and not scalar else " · "


def _key(key: Any) -> Formula:
    """An index as the user wrote it, so that it counts from 0."""
    if isinstance(key, tuple):
        return joined(", ", [_key(part) for part in key])
    if isinstance(key, slice):
        ends = (key.start, key.stop) if key.step is None else (key.start, key.stop, key.step)
        return verbatim(":".join("" if end is None else str(end) for end in ends))
    if key is None or key is Ellipsis:
        return verbatim(repr(key))
    key = np.asarray(key)
    return numbers(np.flatnonzero(key) if key.dtype == bool else key)
