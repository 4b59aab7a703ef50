"""Which solvers are tried, within which limits, and what counts as an answer."""

import math
import sys
from dataclasses import astuple
from types import SimpleNamespace

import cvxpy as cp
import numpy as np
import pytest

import svmopt as so
from svmopt.formulations import formulation
from svmopt.formulations.solvers import run_solver, solvers_for
from tests.marks import needs_ecos


class Program:
    """Stands in for CVXPY's and its chain of reductions, and keeps the options that it is given."""

    status = cp.OPTIMAL

    def __init__(self, value=(1.0, 2.0), multiplier=1.0, iterations=7, error=None):
        self.variables = lambda: [SimpleNamespace(value=value, size=2)]
        self.constraints = [
            SimpleNamespace(dual_variables=[SimpleNamespace(value=multiplier)], size=1)
        ]
        self.attr, self.error = {cp.settings.NUM_ITERS: iterations}, error
        self.get_problem_data = lambda *_, **__: ({}, self, None)
        self.invert = self.unpack = lambda *_: self
        self.constants = list

    def solve_via_data(self, program, data, warm_start, solver_opts):
        self.options = {"warm_start": warm_start, **solver_opts}
        if self.error:
            raise self.error
        return self

    info = SimpleNamespace(status="solved")  # as OSQP reports

    def __getitem__(self, key):  # and ECOS
        return {"exitFlag": 0, "iter": 7}

    solver_stats = property(lambda self: self._solver_stats)


def test_without_ecos_the_others_serve_and_asking_for_it_says_what_to_do(monkeypatch):
    monkeypatch.setitem(sys.modules, "ecos", None)
    problem = so.SoftMargin([[0], [2], [3], [5]], [-1, 1, -1, 1])
    assert solvers_for(None, cone=False) == ["CLARABEL", "OSQP"]
    assert so.solve(problem, so.Reference()).status == "optimal"
    for ask in (
        lambda: so.solve(problem, so.Reference("ECOS")),
        lambda: so.formulate(problem).solve("ECOS"),
    ):
        with pytest.raises(ModuleNotFoundError, match=r'pip install "\.\[ecos\]"'):
            ask()


@needs_ecos
def test_the_order_of_the_solvers():
    assert solvers_for(None, cone=False) == ["CLARABEL", "ECOS", "OSQP"]
    assert solvers_for(None, cone=True) == ["CLARABEL", "ECOS"]
    assert solvers_for("ecos", cone=True) == ["ECOS"]


@pytest.mark.parametrize(
    ("program", "outcome"),
    [
        (Program(), ("optimal", 7, True)),
        (Program(iterations=None), ("optimal", 0, True)),
        (Program(value=None), ("optimal", 7, False)),
        (Program(value=[1, math.nan]), ("optimal", 7, False)),
        (Program(multiplier=math.inf), ("optimal", 7, False)),
        (Program(error=cp.SolverError("No. Try more")), ("that it failed (No)", 0, False)),
    ],
)
def test_only_finite_values_are_an_answer(program, outcome):
    found = run_solver(program, "ECOS")
    assert astuple(found) == outcome
    assert found.converged == found.answered


@pytest.mark.parametrize(
    ("solver", "seconds", "limit"),
    [("OSQP", 3, 3), ("CLARABEL", 3, 3), ("ECOS", 3, None), ("OSQP", math.inf, None)],
)
def test_the_time_limit_goes_to_those_that_take_one(solver, seconds, limit, monkeypatch):
    monkeypatch.setattr("time.monotonic", lambda: 0.0)
    run_solver(program := Program(), solver, seconds=seconds)
    assert program.options.get("time_limit") == limit
    assert (
        program.options["warm_start"] is False
    )  # or one solver's answer would depend on another's
    assert program.options.get("accept_unknown", False) == (solver == "CLARABEL")


def test_a_deadline_that_has_passed_is_still_a_limit():
    run_solver(program := Program(), "OSQP", seconds=-1)  # to OSQP, 0 would be an error
    assert 0 < program.options["time_limit"] < 1e-3


@pytest.mark.filterwarnings("error")
def test_a_solver_stopped_early_has_answered_in_silence_but_not_converged():
    program = so.formulate(so.SoftMargin([[0], [2], [3], [5]], [-1, 1, -1, 1])).cvxpy
    outcome = run_solver(program, "CLARABEL", iterations=2)
    assert (outcome.iterations, outcome.answered, outcome.converged) == (2, True, False)


@pytest.mark.parametrize("by_entry", [False, True])
def test_the_violation_is_the_worst_entry_of_the_worst_constraint(by_entry, monkeypatch):
    if by_entry:  # as CVXPY reports it before 1.10
        monkeypatch.setattr(cp.constraints.Inequality, "violation", lambda c: abs(c.residual))
    f = so.formulate(so.SoftMargin([[-1], [1]], [-1, 1], fit_bias=False))

    def sloppy(program, solver):
        outcome = run_solver(program, solver)
        f.variables["w"].value, f.variables["slack"].value = np.array([0.5]), np.array([0.25, 1])
        return outcome

    monkeypatch.setattr(formulation, "run_solver", sloppy)
    assert f.solve().max_violation == 0.25
