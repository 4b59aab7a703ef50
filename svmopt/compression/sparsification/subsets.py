"""Whether a model on a given few centres can have f ≤ ε: yes, no, or too close to call."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import cvxpy as cp
import numpy as np

from svmopt.certificate import Checked
from svmopt.compression.sparsification.refinement import ROUNDING, checked_within
from svmopt.compression.sparsification.subset_proofs import Refuter, Witness
from svmopt.formulations.solvers import run_solver
from svmopt.kernels.gram import Gram
from svmopt.problems import SparseProblem, form_of
from svmopt.support.arrays import Floats, Indices

KEPT = 1024  # distributions, since one that refutes a subset often refutes its neighbours
CUTOFFS = (1e-8, 1e-15)  # for eigenvalues of K_SS. Faint directions need huge coefficients


def statement(rows: int, size: int, y: Floats | None, targets: Floats) -> Any:
    """C.1, or given `y` D.1, in an orthonormal basis of the centres' span, with u = R·z."""
    margins = cp.Parameter((rows, size), name="margins")  # R y_i ⟨basis vector, Φ_i⟩
    z, f, bias = cp.Variable(size, name="z"), cp.Variable(), cp.Variable(name="bias")
    reached = margins @ z if y is None else margins @ z + y * bias
    return cp.Problem(cp.Minimize(f), [targets - reached <= f, cp.norm(z) <= 1])


class Subsets:
    """Subsets count within `points`, which are rows of the problem."""

    def __init__(self, problem: SparseProblem, points: Indices, eps: float) -> None:
        self.problem, self.points, self.eps = problem, points, eps
        form = form_of(problem)
        self.K = Gram(form.kernel, form.X).block(points, points)
        self.refuter = Refuter(problem, points, eps + ROUNDING)
        self.rows, self.y = self.refuter.rows, self.refuter.y
        self.targets = form.target[points][self.rows] - self.y * form.fixed_bias
        self.lengths = np.sqrt(np.where(self.K.diagonal() > 0, self.K.diagonal(), 1.0))
        self._programs: dict[int, Any] = {}
        # The witnesses so far, and in doubles what tells which of them is worth trying.
        self._witnesses: dict[int, Witness] = {}
        self._c, self._rooms = np.zeros((len(points), KEPT)), np.full(KEPT, -np.inf)
        self._found = 0

    def decide(self, subset: Sequence[int]) -> tuple[Checked, Floats] | bool:
        """A checked model and its coefficients; or else whether it is proved that there is none."""
        S = np.array(subset, dtype=np.intp)
        lengths = self.lengths[S]
        values, vectors = np.linalg.eigh(self.K[S[:, None], S] / lengths / lengths[:, None])
        for cutoff in CUTOFFS:
            scales = np.where(values > cutoff, np.maximum(values, cutoff) ** -0.5, 0.0)
            basis = vectors * scales / lengths[:, None]
            spare = self._rooms - np.square(basis.T @ self._c[S]).sum(axis=0)
            best = int(spare.argmax())
            if spare[best] > 0 and self.refuter.refutes(self._witnesses[best], subset):
                return True
            if outcome := self._solve(S, self.problem.radius * basis):
                return outcome
        return False

    def _solve(self, S: Indices, basis: Floats) -> tuple[Checked, Floats] | bool:
        size, free = max(len(S), 1), self.problem.fit_bias  # CVXPY has no empty variables
        if size not in self._programs:
            self._programs[size] = statement(
                len(self.y), size, self.y if free else None, self.targets
            )
        program, basis = self._programs[size], np.pad(basis, ((0, 0), (0, size - len(S))))
        program.param_dict["margins"].value = self.y[:, None] * self.K[self.rows][:, S] @ basis
        if not run_solver(program, "CLARABEL").answered:
            return False
        if program.value <= self.eps + 1e-6:
            coef = np.zeros(len(self.problem.y))
            coef[self.points[S]] = basis @ program.var_dict["z"].value
            bias = float(program.var_dict["bias"].value) if free else 0.0
            if checked := checked_within(self.problem, coef, bias, self.eps):
                return checked, coef
        witness = self.refuter.witness(program.constraints[0].dual_value)
        if witness is None:
            return False
        place, self._found = self._found % KEPT, self._found + 1
        self._witnesses[place], self._c[:, place] = witness, list(map(float, witness.c))
        self._rooms[place] = float(min(witness.room, 10**300))
        return self.refuter.refutes(witness, S.tolist())
