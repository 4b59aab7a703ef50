"""The three ways to solve a problem. Each is a small set of options; `solve` drives them all."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import KW_ONLY, dataclass
from typing import ClassVar, TypeAlias

from svmopt.certificate import Checked
from svmopt.errors import InvalidProblem
from svmopt.problems import Problem, SoftMargin, as_problem
from svmopt.results import Step
from svmopt.solvers.common.budget import Budget
from svmopt.solvers.common.incumbent import Incumbent
from svmopt.solvers.common.space import Space
from svmopt.solvers.stopping import Watch
from svmopt.solvers.subgradient import steps as subgradient
from svmopt.solvers.tuned import engine as tuned
from svmopt.support.arrays import Indices
from svmopt.support.validation import as_count, as_flag, as_positive, as_solver

Guess: TypeAlias = Callable[[], Incumbent]


@dataclass(frozen=True)
class Tuned:
    """The fast engine, and the default.

    `cache_mb` caps the memory for kernel blocks (384 by default). `threads` caps the threads;
    by default there are as many as BLAS may use.
    """

    _: KW_ONLY
    cache_mb: float | None = None
    threads: int | None = None

    tol: ClassVar[float] = 1e-6
    _max_iter: ClassVar[int] = 1_000_000
    _starts_warm: ClassVar[bool] = True
    _patience: ClassVar[int] = 3000
    _collapse: ClassVar[float] = 1e-6

    def __post_init__(self) -> None:
        if self.cache_mb is not None:
            as_positive(self.cache_mb, "cache_mb")
        if self.threads is not None:
            as_count(self.threads, "threads")

    def _run(
        self, best: Incumbent, budget: Budget, start: Checked | None, guess: Guess | None
    ) -> Iterator[Indices]:
        return tuned.run(best, self.cache_mb, start)


@dataclass(frozen=True)
class Subgradient:
    """The first-order methods of the paper. `step` replaces the η that theory suggests."""

    step: float | None = None

    tol: ClassVar[float] = 1e-2
    _max_iter: ClassVar[int] = 1_000_000
    _starts_warm: ClassVar[bool] = False
    _patience: ClassVar[int] = 50_000
    _collapse: ClassVar[float] = 3e-2

    def __post_init__(self) -> None:
        if self.step is not None:
            as_positive(self.step, "step")

    def iterate(self, problem: Problem) -> Iterator[Step]:
        """Yield the method's steps one by one, up to the first whose own gap is within 1e-2.

        Like `solve`, it raises NotSeparable, and it ends if the bounds stop closing.
        """
        problem = as_problem(problem)
        if getattr(problem, "radius", 0) == float("inf"):
            raise InvalidProblem("With radius=inf there is no optimum to approach. Use sparsify.")
        best, budget = Incumbent(Space(problem), self.tol), Budget(self._max_iter)
        watch = Watch(best, budget, self._patience, self._collapse)
        iterations = self._run(best, budget, None, None)

        def steps() -> Iterator[Step]:
            for rows in watch.over(iterations):
                yield best.step(budget.iterations, rows)
                if best.gap <= self.tol:
                    return

        return steps()

    def _run(
        self, best: Incumbent, budget: Budget, start: Checked | None, guess: Guess | None
    ) -> Iterator[Indices]:
        problem = best.problem
        if start is not None:
            raise InvalidProblem("Subgradient takes no start: its rates assume a start from zero.")
        if self.step is not None and isinstance(problem, SoftMargin):
            if problem.loss == "hinge":
                raise InvalidProblem(
                    "step does not apply to the hinge loss, whose step is 2/(t+1)."
                )
            if self.step > 1:
                raise InvalidProblem(
                    "For the squared hinge, step must be at most 1, or α turns negative."
                )
        return subgradient.run(best, self.step)


@dataclass(frozen=True)
class Reference:
    """The CVXPY formulation, by "CLARABEL", "ECOS" or "OSQP", or by each in turn.

    The data is rescaled, settled rows are held still, and the answer is polished. With `plain`,
    the solver gets the formulation as it is written, and no help.
    """

    solver: str | None = None
    _: KW_ONLY
    plain: bool = False

    tol: ClassVar[float] = 1e-8
    _max_iter: ClassVar[int] = 10_000_000
    _patience: ClassVar[int] = _max_iter  # its attempts are few, and end by themselves
    _collapse: ClassVar[float] = 1e-6

    def __post_init__(self) -> None:
        object.__setattr__(self, "solver", as_solver(self.solver))
        as_flag(self.plain, "plain")

    @property
    def _starts_warm(self) -> bool:
        return not self.plain

    def _run(
        self, best: Incumbent, budget: Budget, start: Checked | None, guess: Guess
    ) -> Iterator[Indices]:
        from svmopt.solvers.reference.attempts import Attempts  # CVXPY loads only if it is needed

        attempts = Attempts(best, budget, self.solver)
        if not self.plain:
            return attempts.helped(guess, guess_first=start is not None)
        if start is not None:
            raise InvalidProblem("Reference(plain=True) takes no start.")
        return attempts.plain()


Method: TypeAlias = Tuned | Subgradient | Reference


def as_method(method: object) -> Method:
    if not isinstance(method, Method | None):
        raise InvalidProblem(
            f"method must be Tuned(), Subgradient() or Reference(), not {method!r}."
        )
    return method or Tuned()
