"""From the points and the controls to an answer and its certificate. It knows of no display."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from itertools import islice

import numpy as np

import svmopt as so
from svmopt.playground.points import Points
from svmopt.problems import Problem
from svmopt.results import History
from svmopt.solvers.driver import solve_quietly
from svmopt.support.arrays import Floats

HARD = "Hard margin"
PROBLEMS = (
    "Soft margin",
    "Soft margin, squared hinge",
    "Soft margin, norm penalty",
    HARD,
    "Imitation (C.1)",
    "Imitation, free bias (D.1)",
)
KERNELS = ("Linear", "RBF", "Cubic")
MOST_STEPS = 20_000
SECONDS = 5  # a page must answer, so a solve that takes longer shows its bounds so far


@dataclass(frozen=True)
class Settings:
    """With `steps`, the subgradient engine takes that many. Without, the tuned one solves."""

    problem: str = PROBLEMS[0]
    kernel: str = KERNELS[0]
    C: float = 1.0
    gamma: float = 1.0
    steps: int | None = None


@dataclass(frozen=True, eq=False)
class Answer:
    """`step` is the subgradient engine's last, if that engine ran."""

    problem: Problem
    model: so.Model
    dual: Floats
    certificate: so.Certificate
    history: History
    status: str
    step: so.Step | None = None


@dataclass(frozen=True, eq=False)
class Refusal:
    """Why there is no model. `witness` proves it, if the classes cannot be separated."""

    reason: str
    witness: tuple[Fraction, ...] = ()


def run(points: Points, settings: Settings) -> Answer | Refusal:
    if len({label for *_, label in points}) < 2:
        return Refusal("Place at least one point of each class.")
    table = np.array(points, dtype=float)
    try:
        problem = _problem(table[:, :2], table[:, 2].astype(int), settings)
        return _solved(problem) if settings.steps is None else _stepped(problem, settings.steps)
    except so.NotSeparable as refusal:
        return Refusal(str(refusal), refusal.witness)
    except so.SvmoptError as error:
        return Refusal(str(error))


def _problem(X: Floats, y: Floats, settings: Settings) -> Problem:
    kernels = (so.Linear(), so.RBF(settings.gamma), so.Polynomial(3, settings.gamma, 1.0))
    kernel = kernels[KERNELS.index(settings.kernel)]

    def soft(loss: str = "hinge", penalty: str = "squared") -> so.SoftMargin:
        return so.SoftMargin(X, y, C=settings.C, kernel=kernel, loss=loss, penalty=penalty)

    builders: tuple[Callable[[], Problem], ...] = (
        soft,
        lambda: soft(loss="squared_hinge"),
        lambda: soft(penalty="norm"),
        lambda: so.HardMargin(X, y, kernel=kernel),
        lambda: so.NormConstrained(X, y, _solved(soft()).model),
        lambda: so.BiasOptimized(X, y, _solved(soft()).model),
    )
    return dict(zip(PROBLEMS, builders, strict=True))[settings.problem]()


def _solved(problem: Problem) -> Answer:
    found = solve_quietly(problem, time_limit=SECONDS)
    return Answer(problem, found.model, found.dual, found.certificate, found.history, found.status)


def _stepped(problem: Problem, count: int) -> Answer:
    """The method is deterministic, so running it again from zero is the same as going on."""
    record = []
    for step in islice(so.Subgradient().iterate(problem), min(count, MOST_STEPS)):
        record.append((step.iteration, step.lower, step.upper))
    iteration, lower, upper = np.array(record).T
    history = History(iteration.astype(np.intp), np.zeros(len(record)), lower, upper)
    certificate = so.certify(problem, step.model, step.dual)
    status = f"step {step.iteration:,}"
    if certificate.gap <= so.Subgradient.tol:
        status += f", done: the gap is within {so.Subgradient.tol:g}"
    elif step.iteration < count:
        status += ", and it goes no further"
    return Answer(problem, step.model, step.dual, certificate, history, status, step)
