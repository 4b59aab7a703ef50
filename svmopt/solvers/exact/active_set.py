"""The active-set method: the simplex method's kin for a quadratic objective.

The rows of the *basis* are solved for, while every other multiplier is held: on a bound, or, where
more rows lie on the margin than their rank, at a value inside. α stays feasible throughout, the
objective never rises, and the basis's linear system is never singular.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from flint import fmpq

from svmopt.errors import SolverFailed
from svmopt.solvers.exact.program import Numbers, Program
from svmopt.solvers.exact.systems import Solve, System

PIVOTS_A_ROW, SPARE_PIVOTS = 20, 1000


class EndlessDescent(Exception):
    """The objective falls for ever along `ray`, so no separator exists."""

    def __init__(self, ray: dict[int, Any]) -> None:
        self.ray = ray


class Pivoting:
    """After `run`, `alpha` is optimal, and `levels` are the multipliers of the equalities."""

    def __init__(self, program: Program, system: System, alpha: Numbers) -> None:
        self.program, self.system, self.alpha = program, system, list(alpha)
        self.levels: Numbers = []
        self.stuck = False  # the last step had length zero, so Bland's rule must prevent a cycle
        free = [i for i, value in enumerate(alpha) if program.is_free(i, value)]
        self.basis = system.independent(program, sorted(free, key=lambda i: -self._room(i)))
        for group in range(len(program.totals)):  # an equality needs a row to solve for
            if all(program.group[i] != group for i in self.basis):
                self.basis.append(program.group.index(group))

    def run(self, after_pivot: Callable[[], object]) -> None:
        for _ in range(SPARE_PIVOTS + PIVOTS_A_ROW * len(self.alpha)):
            solve = self.system.solver(self.program, self.basis)
            if self._settle(solve) and not self._admit(solve):
                return
            after_pivot()
        raise SolverFailed("The search for an exact answer did not end. Scale the data.")

    def _settle(self, solve: Solve) -> bool:
        """Move the basis to its best values. If a bound is in the way, drop that row instead."""
        program, basis, alpha = self.program, set(self.basis), self.alpha
        held = [fmpq(0) if i in basis else value for i, value in enumerate(alpha)]
        pushes = self.system.times(held)
        best, self.levels = solve(
            [program.gain[i] - pushes[i] for i in self.basis],
            program.shortfalls(held, range(len(held))),
        )
        move = {i: value - alpha[i] for i, value in zip(self.basis, best, strict=True)}
        blocker = self._advance(move, fmpq(1), self.system.noise * max(alpha))
        if blocker is not None:
            self.basis.remove(blocker)
        return blocker is None

    def _admit(self, solve: Solve) -> bool:
        """Move a held multiplier that pulls away from its value, if there is one."""
        program, slopes = self.program, self._slopes()
        if not slopes:
            return False
        j = min(slopes) if self.stuck else max(slopes, key=lambda i: abs(slopes[i]))
        way = fmpq(1 if slopes[j] < 0 else -1)
        column = self.system.times([way if i == j else fmpq(0) for i in range(len(self.alpha))])
        shifts = [
            -way * program.sign[j] * int(program.group[j] == k) for k in range(len(self.levels))
        ]
        follow, levels = solve([-column[i] for i in self.basis], shifts)
        move = dict(zip([*self.basis, j], [*follow, way], strict=True))
        curvature = program.ridge[j] + sum(column[i] * d for i, d in move.items())
        curvature += way * program.sign[j] * levels[program.group[j]] if levels else 0
        length = abs(slopes[j]) / curvature if curvature > 0 else None
        blocker = self._advance(move, length, self.system.noise * max(map(abs, move.values())))
        self.basis.append(j)
        if blocker is not None:
            self.basis.remove(blocker)
        return True

    def _slopes(self) -> dict[int, Any]:
        """The reduced gradient, on the held rows that could lower the objective by moving."""
        program, alpha, basis = self.program, self.alpha, set(self.basis)
        noise = self.system.noise * (sum(alpha) + max(map(abs, program.gain)))
        slopes = {}
        for i, push in enumerate(self.system.times(alpha)):
            if i not in basis:
                slope = push + program.ridge[i] * alpha[i] - program.gain[i]
                slope += program.sign[i] * self.levels[program.group[i]] if self.levels else 0
                if abs(slope) > noise and alpha[i] != (0 if slope > 0 else program.ceiling[i]):
                    slopes[i] = slope
        return slopes

    def _advance(self, move: dict[int, Any], length: Any, noise: Any) -> int | None:
        """Go `length` along `move`, or less if a row meets its bound first: then return it."""
        program, alpha, blocker = self.program, self.alpha, None
        for i, change in sorted(move.items()):
            bound = fmpq(0) if change < 0 else program.ceiling[i]
            if abs(change) > noise and bound is not None:
                room = (bound - alpha[i]) / change
                if (length is None or room < length) and self._can_leave(i, move):
                    length, blocker = room, (i, bound)
        if length is None:
            raise EndlessDescent(move)
        for i, change in move.items():
            alpha[i] = program.clipped(i, self.system.rounded(alpha[i] + length * change))
        if len(move) > len(self.basis) or blocker is not None:
            self.stuck = length == 0
        if blocker is None:
            return None
        alpha[blocker[0]] = blocker[1]
        return blocker[0]

    def _can_leave(self, row: int, move: dict[int, Any]) -> bool:
        """The last row of an equality moves by rounding alone."""
        group = self.program.group
        return not self.levels or any(i != row and group[i] == group[row] for i in move)

    def _room(self, i: int) -> Any:
        ceiling = self.program.ceiling[i]
        return self.alpha[i] if ceiling is None else min(self.alpha[i], ceiling - self.alpha[i])
