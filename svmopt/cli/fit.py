"""`svmopt fit`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

import svmopt as so
from svmopt.cli.errors import ExitCode
from svmopt.cli.options import AsJson, DataPath, ModelOutput, check_output, positive, refuse
from svmopt.cli.output import print_facts, print_json, rounded_down, rounded_up
from svmopt.cli.problem_options import ProblemOptions, describe, takes_problem_options
from svmopt.cli.progress import closing_gap

MethodName = Annotated[
    Literal["tuned", "subgradient", "reference"], typer.Option("--method", help="How to solve it.")
]
SolverName = Annotated[
    Literal["clarabel", "ecos", "osqp"] | None,
    typer.Option(case_sensitive=False, help="For reference. By default, each in turn."),
]
Tolerance = Annotated[
    float | None,
    typer.Option(
        callback=positive,
        help="The certified gap to reach. By default 1e-6 for tuned, 1e-2 for subgradient and "
        "1e-8 for reference.",
    ),
]
MaxIter = Annotated[int | None, typer.Option(min=1, metavar="N", help="Stop after N iterations.")]
TimeLimit = Annotated[
    float | None,
    typer.Option(callback=positive, metavar="SECONDS", help="Stop solving after this long."),
]


@takes_problem_options
def fit(
    data: DataPath,
    options: ProblemOptions,
    method_name: MethodName = "tuned",
    solver: SolverName = None,
    tol: Tolerance = None,
    max_iter: MaxIter = None,
    time_limit: TimeLimit = None,
    output: ModelOutput = None,
    as_json: AsJson = False,
) -> None:
    """Train on two classes, and certify the gap to the optimum."""
    method = _method(method_name, solver)
    check_output(output, data)
    problem, index_base = options.read_problem(data)
    tol = tol or method.tol
    with closing_gap("Solving", tol) as callback:
        solution = so.solve(
            problem, method, tol=tol, max_iter=max_iter, time_limit=time_limit, callback=callback
        )
    if output is not None:
        so.save(so.Classifier([solution.model], problem.classes, index_base=index_base), output)
    if as_json:
        settings = {"index_base": index_base, "method": method_name, "tol": tol}
        print_json(_report(solution) | describe(problem) | settings)
    else:
        print_facts(_facts(solution, method_name, tol, output))
    if solution.status != so.Status.OPTIMAL:
        raise typer.Exit(ExitCode.NOT_OPTIMAL)


def _method(name: str, solver: str | None) -> "so.Tuned | so.Subgradient | so.Reference":
    if name == "reference":
        return so.Reference(solver)
    refuse({"--solver": solver}, "needs --method reference")
    return so.Tuned() if name == "tuned" else so.Subgradient()


def _report(solution: so.Solution) -> dict[str, object]:
    return {
        "status": solution.status,
        "objective": solution.objective,
        "lower": solution.certificate.lower,
        "upper": solution.certificate.upper,
        "gap": solution.certificate.gap,
        "support": len(solution.support),
        "iterations": solution.iterations,
        "seconds": solution.history.seconds[-1],
    }


def _facts(
    solution: so.Solution, method: str, tol: float, output: Path | None
) -> dict[str, object]:
    certificate = solution.certificate
    return {
        "problem": repr(solution.problem),
        "method": method,
        "status": solution.status,
        "lower": rounded_down(certificate.lower),
        "upper": rounded_up(certificate.upper),
        "gap": f"{rounded_up(certificate.gap, 2)} (tol {tol:g})",
        "support": f"{len(solution.support):,} of {len(solution.dual):,} rows",
        "iterations": f"{solution.iterations:,} in {solution.history.seconds[-1]:.2f} s",
        "saved": output,
    }
