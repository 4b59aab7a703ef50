"""A formulation as mathematics, with the names of its parts in the margin."""

from __future__ import annotations

from typing import TYPE_CHECKING

from svmopt.formulations.expressions import Transcriber
from svmopt.problems import notation as statements
from svmopt.support.typesetting import Formula, Mathematics, under, verbatim

if TYPE_CHECKING:
    from svmopt.formulations.formulation import Formulation


def of_formulation(formulation: Formulation) -> Mathematics:
    problem, variables = formulation.problem, formulation.variables
    parts = problem._parts(formulation.form)
    symbols, known = dict(parts.symbols), dict(parts.constraints)
    if "coef" in variables:
        known["expansion"] = f"{symbols['w']} = Σᵢ aᵢ{statements.row(problem)}"
        symbols["coef"] = "a"
    transcriber = Transcriber({variable.id: symbols[name] for name, variable in variables.items()})
    constraints: list[tuple[Formula | str, Formula | str]] = [
        (known.get(name) or transcriber.constraint(constraint), verbatim(name))
        for name, constraint in formulation.constraints.items()
    ]
    return Mathematics(
        f"{statements.title(problem)}: the {formulation.form}",
        [
            (parts.sense, parts.objective, ""),
            (
                "over",
                ", ".join(symbols[name] for name in variables),
                verbatim(", ".join(variables)),
            ),
            *under("subject to", constraints),
            *statements.legend(problem, parts),
        ],
    )
