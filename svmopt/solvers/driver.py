"""The driver: run a method, and let the checker say when it is done."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, nullcontext
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from svmopt.certificate import Checked, check
from svmopt.certificate.checking import with_prices
from svmopt.certificate.scope import require_general, require_quotas
from svmopt.errors import ConvergenceWarning, InvalidProblem, Unbounded
from svmopt.models.classifier import Classifier, as_model
from svmopt.models.model import Model, rescaled
from svmopt.problems import Problem, as_problem, form_of, require_fit, restated
from svmopt.results import Certificate, History, Solution, Status, Step
from svmopt.results.provenance import recorded
from svmopt.solvers.common.budget import Budget
from svmopt.solvers.common.incumbent import Incumbent
from svmopt.solvers.common.space import Space
from svmopt.solvers.following import MOST_REJECTIONS, Record, follow_general
from svmopt.solvers.methods import Method, Reference, Tuned, as_method
from svmopt.solvers.narrowing import Narrowed
from svmopt.solvers.stopping import StoppingRule
from svmopt.solvers.tightening import tightened
from svmopt.solvers.vanishing import Vanishing
from svmopt.support.arrays import Indices
from svmopt.support.threads import blas_on_one_thread, limit_threads
from svmopt.support.validation import as_count, as_positive, as_vector
from svmopt.terms import Ball

if TYPE_CHECKING:
    from svmopt.formulations import Formulation

GUESS_TOL = 1e-7
SIGN_TOL = 0.5  # a gap that tells an optimum from 0
THREADED_FROM = 10_000  # entries, at which BLAS spreads even a dot product over its threads


def solve(
    problem: Problem | Formulation,
    method: Method | None = None,
    *,
    tol: float | None = None,
    max_iter: int | None = None,
    time_limit: float | None = None,
    start: Solution | Model | None = None,
    callback: Callable[[Step], object] | None = None,
) -> Solution:
    """Solve `problem` until the checker certifies a gap of at most `tol`.

    Any status but `optimal` comes with a ConvergenceWarning, and still carries the best model and
    true bounds.

    Parameters
    ----------
    problem : Problem or Formulation
        What to solve. A primal formulation may have added constraints that are affine in w and b.
        The solution's `problem` then has a term for each of them, after its own constraints.
    method : Tuned, Subgradient, PrimalDual or Reference, optional
        By default, `Tuned()`.
    tol : float, optional
        The gap to certify. Each method has its own default.
    max_iter : int, optional
        The most iterations to take.
    time_limit : float, optional
        The most seconds to take.
    start : Solution or Model, optional
        Where to begin. A Solution must be on the same rows.
    callback : callable, optional
        It receives a Step after each iteration.

    Returns
    -------
    Solution
        The model, its multipliers and their certificate.

    Examples
    --------
    >>> import svmopt as so
    >>> solution = so.solve(so.HardMargin([[0], [2]], ["no", "yes"]))
    >>> solution.status, solution.model.predict([[3]]).tolist()
    ('optimal', ['yes'])
    """
    stated = problem._as_problem() if hasattr(problem, "_as_problem") else problem
    solution = solve_quietly(stated, method, tol, max_iter, time_limit, start, callback)
    if solution.status != Status.OPTIMAL:
        tol = float(tol or as_method(method).tol)
        warnings.warn(shortfall(solution.status, solution.certificate, tol), ConvergenceWarning, 2)
    return recorded(solution)


def solve_quietly(
    problem: Problem,
    method: Method | None = None,
    tol: float | None = None,
    max_iter: int | None = None,
    time_limit: float | None = None,
    start: Solution | Model | None = None,
    callback: Callable[[Step], object] | None = None,
) -> Solution:
    """`solve` without the warning. A filter would silence it in every other thread too."""
    problem, method = as_problem(problem), as_method(method)
    tol = method.tol if tol is None else as_positive(tol, "tol")
    budget = Budget(
        method._max_iter if max_iter is None else as_count(max_iter, "max_iter"),
        None if time_limit is None else as_positive(time_limit, "time_limit"),
    )
    if callback is not None and not callable(callback):
        raise InvalidProblem(f"callback must be a function of one Step, not {callback!r}.")
    if form_of(problem).is_unconfined:
        raise without_a_ball(problem)
    with limit_threads(method.threads if isinstance(method, Tuned) else None):
        return drive(problem, method, tol, budget, _checked_start(problem, start), callback)


def drive(
    problem: Problem,
    method: Method,
    tol: float,
    budget: Budget,
    start: Checked | None = None,
    callback: Callable[[Step], object] | None = None,
) -> Solution:
    """`solve_quietly`, for arguments that are known to be good."""
    find = _find_centred if problem._centred else _find
    if narrow := Narrowed.of(problem):
        shown = callback and (lambda step: callback(narrow.step(step)))
        guess = start and narrow.start(start)
        checked, record = find(narrow.problem, method, tol, budget, guess, shown)
        checked = narrow.answer(checked)
    else:
        checked, record = find(problem, method, tol, budget, start, callback)
    if not (checked.is_optimal(tol) or budget.limit_reached()):
        checked = tightened(problem, checked, tol, partial(_by_tuned, tol=tol / 2, budget=budget))
    if start and not checked.is_optimal(tol) and start.certificate.gap < checked.certificate.gap:
        checked = start
    status = Status.OPTIMAL if checked.is_optimal(tol) else budget.limit_reached() or Status.STALLED
    history = history_of(record, budget.iterations, budget.seconds, checked.certificate)
    return solution_of(problem, checked, status, history)


def _find(
    problem: Problem,
    method: Method,
    tol: float,
    budget: Budget,
    start: Checked | None,
    callback: Callable[[Step], object] | None,
) -> tuple[Checked, Record]:
    """The best answer that the checker has seen."""

    by_tuned = partial(_by_tuned, problem, tol=SIGN_TOL, budget=budget)
    vanishing = Vanishing(problem, None if isinstance(method, Tuned) else by_tuned)
    form = form_of(problem)
    # The reference's own shortcuts restate the problem on fewer rows.
    if form.is_general or (isinstance(method, Reference) and not problem._can_be_restated):
        (require_quotas if form.has_quotas else require_general)(form)
        iterates, patience = method._run_general(problem, tol, budget, start), method._patience
        checked, record = follow_general(
            problem, iterates, tol, budget, patience, callback, vanishing
        )
    else:
        checked, record = _follow(problem, method, tol, budget, start, callback, vanishing)
    if not (checked.is_optimal(tol) or budget.limit_reached()):
        bounds = checked.certificate.lower, checked.certificate.upper
        return vanishing.answer(*bounds, lambda: checked.dual, last=True) or checked, record
    return checked, record


def _by_tuned(problem: Problem, *, tol: float, budget: Budget) -> Checked:
    """A solve on the side, whose time counts and whose iterations do not."""
    find = _find_centred if problem._centred else _find
    return find(problem, Tuned(), tol, Budget(None, budget.seconds_left), None, None)[0]


def _find_centred(
    problem: Problem,
    method: Method,
    tol: float,
    budget: Budget,
    start: Checked | None,
    callback: Callable[[Step], object] | None,
) -> tuple[Checked, Record]:
    """Solve for targets that are near 0. Half of `tol` is kept for the rounding of the bias."""
    assert problem._centred is not None
    centred, centre = problem._centred

    def moved(model: Model, by: float = centre) -> Model:
        return rescaled(model, 1.0, model.bias + by)

    def show(step: Step) -> None:
        assert callback is not None
        callback(
            replace(step, _model=lambda: moved(step.model), _current=lambda: moved(step.current))
        )

    start = start and replace(start, model=moved(start.model, -centre))
    found, record = _find(centred, method, tol / 2, budget, start, callback and show)
    checked = check(problem, moved(found.model), found.multipliers or found.dual, tol)
    bounds = checked.certificate
    if bounds.rounding < (lost := bounds.gap - found.certificate.gap):  # to that rounding
        checked = replace(checked, certificate=replace(bounds, rounding=lost))
    return checked, record


def _follow(
    problem: Problem,
    method: Method,
    tol: float,
    budget: Budget,
    start: Checked | None,
    callback: Callable[[Step], object] | None,
    vanishing: Vanishing,
) -> tuple[Checked, Record]:
    with vector_work(problem):
        best = Incumbent(Space(problem), tol)
    iterations = method._run(best, budget, start, lambda: _guess(best.space, budget, start))
    record = Record()
    checks: list[Checked] = []
    unchecked = True

    def ask_the_checker() -> Checked:
        with vector_work(problem):
            step = best.step(budget.iterations, best.space.everyone)
            checks.append(check(problem, step.model, step.dual, tol, nudge=True))
        return checks[-1]

    if best.gap == 0 and ask_the_checker().is_optimal(tol):  # w = 0 pays nothing
        return checks[0], record
    rule = StoppingRule(best, budget, method._patience, method._collapse)
    with closing(rule.over(iterations)) as steps:
        for rows in steps:
            record.append((budget.iterations, budget.seconds, best.dual.lower, best.primal.upper))
            if callback is not None:
                callback(best.step(budget.iterations, rows))
            if zero := vanishing.answer(best.dual.lower, best.primal.upper, best.dual_by_row):
                return zero, record
            unchecked = not best.is_due
            if unchecked:
                continue
            checked = ask_the_checker()
            if checked.is_optimal(tol) or checked.is_hopeless(tol) or len(checks) > MOST_REJECTIONS:
                break
            best.adopt(checked)
            best.caution /= 2
    if unchecked:
        ask_the_checker()
    checked = min(checks, key=lambda checked: checked.certificate.gap)
    if len(checks) > MOST_REJECTIONS:
        rule.seek_witness(best.dual.alpha)
    return checked, record


def vector_work(problem: Problem) -> AbstractContextManager[Any]:
    """Setting up and checking is a few passes over vectors, and tiles that have their own threads.

    Waking BLAS's threads for a pass costs more than it saves, and they then spin beside the tiles'.
    """
    return blas_on_one_thread() if len(problem.y) >= THREADED_FROM else nullcontext()


def solution_of(problem: Problem, checked: Checked, status: Status, history: History) -> Solution:
    answer = checked.model, checked.objective, checked.dual, checked.certificate
    iterations = int(history.iteration[-1])
    return Solution(problem, *answer, status, iterations, history, checked.prices, checked.level)


def _guess(space: Space, budget: Budget, start: Checked | None) -> Incumbent:
    """The tuned engine's opinion of each row's role, unchecked, for the reference to start from."""
    method, best, own = Tuned(), Incumbent(space, GUESS_TOL), Budget(None, budget.seconds_left)
    run_unchecked(best, method, own, method._run(best, own, start, None))
    return best


def run_unchecked(
    best: Incumbent, method: Method, budget: Budget, iterations: Iterator[Indices]
) -> Record:
    """Iterate until the method's own estimate of the gap is within `best.tol`, or it ends."""
    record, rule = Record(), StoppingRule(best, budget, method._patience, method._collapse)
    with closing(rule.over(iterations)) as steps:
        for _ in steps:
            record.append((budget.iterations, budget.seconds, best.dual.lower, best.primal.upper))
            if best.is_due:
                break
    return record


def _checked_start(problem: Problem, start: Any) -> Checked | None:
    if start is None:
        return None
    if not isinstance(start, Solution | Model | Classifier):
        raise InvalidProblem(f"start must be a Solution or a Model, not {type(start).__name__}.")
    model = start.model if isinstance(start, Solution) else as_model(start, "start")
    require_fit(problem, model, "start")
    if not isinstance(start, Solution):
        return check(problem, model, None)
    form, dual = form_of(problem), as_vector(start.dual, "start.dual", len(problem.y))
    if form.constraints and start.problem.constraints == problem.constraints:
        return check(problem, model, with_prices(form, dual, start.prices))
    return check(problem, model, dual)


def history_of(record: Record, iterations: int, took: float, certificate: Certificate) -> History:
    """The last entry is the certificate, and no earlier estimate may claim more than it does."""
    final = (iterations, took, certificate.lower, certificate.upper)
    iteration, seconds, lower, upper = np.array([*record[:-1], final]).T
    lower = np.minimum.accumulate(lower[::-1])[::-1]
    upper = np.maximum.accumulate(upper[::-1])[::-1]
    return History(iteration.astype(np.intp), seconds, lower, upper)


def shortfall(status: Status, certificate: Certificate, tol: float) -> str:
    advice = {
        Status.ITERATION_LIMIT: "Raise max_iter or tol.",
        Status.TIME_LIMIT: "Raise time_limit or tol.",
        Status.STALLED: "The bounds stopped closing: raise tol, scale the data or change method.",
    }[status]
    if status == Status.STALLED and certificate.rounding >= tol:
        advice = "Rounding in double precision could be that large: raise tol or scale the data."
    return (
        f"The solve ended {status} with a certified gap of {certificate.gap:.2g}, "
        f"above tol = {tol:g}. {advice}"
    )


def without_a_ball(problem: Problem) -> Exception:
    """A direction that raises every margin that counts makes the problem unbounded."""
    if (ray := problem._known_separator()) is None:
        form = form_of(problem)
        widest = replace(form, target=np.zeros(len(form.row)), fixed_bias=0.0, penalty=Ball(1.0))
        found = drive(restated(problem, widest), Tuned(), 1e-9, Budget())
        ray = found.model if found.certificate.upper < 0 else None
    advice = "Give a finite radius, or call sparsify, which needs none."
    if ray is None:
        return InvalidProblem(f"With radius=inf no lower bound can be certified. {advice}")
    return Unbounded(
        f"With radius=inf the objective has no minimum: it falls for ever along `ray`. {advice}",
        ray,
    )
