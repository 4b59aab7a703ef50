"""A formulation as mathematics, with the names of its parts in the margin."""

from __future__ import annotations

from typing import TYPE_CHECKING

from svmopt.formulations.expressions import Transcriber
from svmopt.problems import notation as statements
from svmopt.support.typesetting import Formula, Mathematics, joined, under, verbatim

if TYPE_CHECKING:
    from svmopt.formulations.formulation import Formulation


def of_formulation(formulation: Formulation) -> Mathematics:
    """The parts that are still ours are in the problem's symbols, and the rest is transcribed."""
    problem, variables, written = formulation.problem, formulation.variables, formulation._written
    if written is not None:
        problem = written.unknowns.problem
    parts = problem._parts(written.form if written else formulation.form)
    known, transcriber = dict(parts.constraints), transcriber_for(formulation)
    if "coef" in variables:
        extra = " + Σⱼ aⱼΦ(x′ⱼ), for the new rows in Z"
        known["expansion"] = f"{parts.symbols['w']} = Σᵢ aᵢ{statements.row(problem)}" + extra * (
            variables["coef"].size > len(problem.y)
        )
    ours = written.constraints if written else {}
    constraints: list[tuple[Formula | str, Formula | str]] = [
        (known[name] if ours.get(name) is each else transcriber.constraint(each), verbatim(name))
        for name, each in formulation.constraints.items()
    ]
    objective = parts.objective
    if not (written and formulation.objective is written.objective):
        objective = transcriber.term(formulation.objective.args[0])
    over = joined(", ", [transcriber.term(variable) for variable in variables.values()])
    return Mathematics(
        f"{statements.title(problem)}: the {formulation.form}",
        [
            ("maximise" if formulation.objective.NAME == "maximize" else "minimise", objective, ""),
            ("over", over, verbatim(", ".join(variables))),
            *under("subject to", constraints),
            *statements.legend(problem, parts),
        ],
    )


def transcriber_for(formulation: Formulation) -> Transcriber:
    symbols = formulation.problem._parts(formulation.form).symbols | {"coef": "a"}
    by_id = {id(each): symbols.get(name) for name, each in formulation.variables.items()}
    if (written := formulation._written) and written.form == "primal":
        by_id[id(formulation.scores)] = "g(X)"
    return Transcriber({key: symbol for key, symbol in by_id.items() if symbol})
