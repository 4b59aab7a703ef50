"""The three checks. Each raises a Counterexample, or returns a table of what it judged."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeAlias

from svmopt.errors import InvalidProblem
from svmopt.problems import NormConstrained, Problem, as_imitation, form_of
from svmopt.support.validation import as_positive
from svmopt.testing import sparsifiers
from svmopt.testing.claims import Problems
from svmopt.testing.data import ILL_SCALED
from svmopt.testing.editing import takes
from svmopt.testing.invariances import INVARIANCES
from svmopt.testing.kkt import CONDITIONS
from svmopt.testing.outcomes import Solver
from svmopt.testing.properties import CONVERGENCE, FEASIBILITY, HONEST_STATUS, OPTIMALITY
from svmopt.testing.reports import Tally
from svmopt.testing.search import Search, Subject

Claim: TypeAlias = Problems | Sequence[Problem] | None
Names: TypeAlias = str | Sequence[str] | None

SOLVER_PROPERTIES = (FEASIBILITY, OPTIMALITY, CONVERGENCE, HONEST_STATUS, *CONDITIONS, *INVARIANCES)


def check_solver(
    solver: Solver,
    *,
    problems: Claim = None,
    properties: Names = None,
    tol: float = 1e-3,
    max_examples: int = 100,
    seed: int = 0,
    timeout: float | None = None,
) -> Tally:
    """Look for a problem on which `solver(problem)` is wrong, and raise the smallest one found.

    The solver returns a Model, a Solution, a fitted SVC, (w, b) or an Answer. `problems` is what it
    claims, as Problems(...), or a list of problems to check as they are. `properties` names those
    to check. `tol` is the gap that it may leave. With `timeout`, in seconds a call, it runs in
    another process, so that a hang or a segmentation fault is a finding too.
    """
    __tracebackhide__ = True
    return solver_search(solver, problems, properties, tol, max_examples, seed, timeout).verdict()


def solver_search(solver: Solver, problems: Claim, *settings: Any) -> Search:
    subject = Subject("check_solver", solver, solver, SOLVER_PROPERTIES)
    return Search(subject, Problems() if problems is None else problems, *settings)


def check_formulation(
    formulation: Callable[[Any], Any],
    *,
    problems: Claim = None,
    properties: Names = None,
    tol: float = 1e-4,
    max_examples: int = 100,
    seed: int = 0,
    timeout: float | None = None,
) -> Tally:
    """Look for a problem on which the CVXPY model `formulation(problem)` differs from ours.

    If it returns (cvxpy_problem, w, b), its minimiser is judged, and its objective may be on any
    scale. With a kernel, w is one coefficient a row. If it returns only a cvxpy.Problem, as suits a
    dual, its optimal value is judged. A Formulation is judged on both.
    """
    __tracebackhide__ = True
    from svmopt.testing import formulations  # CVXPY loads only if it is needed

    problems = Problems() if problems is None else problems
    if isinstance(problems, Problems) and (ill := [d for d in problems.data if d in ILL_SCALED]):
        raise InvalidProblem(
            f"The data {', '.join(ill)} would test CVXPY's solvers, and not the formulation. "
            "Leave it out, or solve the model yourself and use check_solver."
        )
    solver = partial(formulations.solve_formulation, formulation, tol)
    subject = Subject(
        "check_formulation", formulation, solver, formulations.PROPERTIES, {}, formulations.is_tame
    )
    return Search(subject, problems, properties, tol, max_examples, seed, timeout).verdict()


def check_sparsifier(
    sparsifier: Callable[[Any, float], Any],
    *,
    eps: float = 0.5,
    problems: Claim = None,
    properties: Names = None,
    tol: float = 1e-6,
    max_examples: int = 100,
    seed: int = 0,
    timeout: float | None = None,
) -> Tally:
    """Look for a problem on which `sparsifier(problem, eps)` breaks the paper's guarantees.

    By default the problems are NormConstrained, with the linear and RBF kernels.
    """
    __tracebackhide__ = True
    eps = as_positive(eps, "eps")
    if problems is None:
        problems = Problems(NormConstrained, kernel=["linear", "rbf"])
    subject = Subject(
        "check_sparsifier",
        sparsifier,
        partial(sparsifiers.run_sparsifier, sparsifier, eps),
        sparsifiers.properties(eps),
        {"eps": eps},
        partial(sparsifiers.is_quick, eps),
    )
    search = Search(subject, problems, properties, tol, max_examples, seed, timeout)
    if not _the_teacher_is_feasible(search.problems):
        raise InvalidProblem(
            "A sparsifier's guarantees need NormConstrained or BiasOptimized problems, with a "
            "radius of at least the teacher's norm, as it is by default."
        )
    return search.verdict()


def _the_teacher_is_feasible(problems: Problems | list[Problem]) -> bool:
    if isinstance(problems, Problems):
        return all(takes(kind, "teacher") for kind in problems.kind) and not problems.radius
    imitations = [as_imitation(p, "check_sparsifier") for p in problems if form_of(p).is_minimax]
    return len(imitations) == len(problems) and all(p.radius >= p.teacher_norm for p in imitations)
