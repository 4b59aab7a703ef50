"""Time limits and Ctrl-C reach the solvers, and an answer is the same from either process."""

import math
import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import psutil
import pytest

import svmopt as so
from svmopt.formulations import solvers, stoppable, unknowns
from svmopt.solvers.reference import asking
from svmopt.support.processes import TimeUp
from tests import datasets, oracle
from tests.marks import SOLVERS, needs_ecos, posix

PROBLEM = so.SoftMargin(*datasets.blobs(40, apart=2), kernel=so.RBF(0.5))


def apart(function, *arguments):
    return stoppable.stoppable(math.inf, function, *arguments)


def for_ever(*_):
    threading.Event().wait()


@pytest.fixture
def nothing_is_quick(monkeypatch):
    for module in (stoppable, solvers):
        monkeypatch.setattr(module, "QUICK", 0.0)


def test_a_process_serves_many_calls_and_passes_errors_on():
    assert stoppable.stoppable(0.0, os.getpid) == os.getpid() != (pid := apart(os.getpid))
    with pytest.raises(ZeroDivisionError):
        apart(lambda: 1 / 0)
    assert apart(os.getpid) == pid


def test_a_call_that_overruns_is_killed():
    pid = apart(os.getpid)
    with stoppable.time_limit(0.1), pytest.raises(TimeUp):
        apart(for_ever)
    assert not psutil.pid_exists(pid)


def test_a_death_is_an_error_and_the_next_call_starts_afresh():
    with pytest.raises(so.SolverFailed, match=r"ended \(exit code 3\)"):
        apart(os._exit, 3)
    assert apart(abs, -1) == 1


def test_an_idle_process_ends(monkeypatch):
    process = psutil.Process(apart(os.getpid))
    monkeypatch.setattr(stoppable, "KEPT_FOR", 0.0)
    apart(abs, 0)
    process.wait(120)
    assert not process.is_running()


@pytest.mark.parametrize("solver", SOLVERS)
def test_the_other_process_gives_the_same_answer(solver, request):
    f = so.formulate(PROBLEM)
    f = f.subject_to(f.variables["b"] >= 1)
    here, solved = f.solve(solver), so.solve(PROBLEM, so.Reference(solver))
    request.getfixturevalue("nothing_is_quick")
    assert np.array_equal(f.solve(solver).dual, here.dual)
    assert f.cvxpy.solver_stats.solver_name == solver
    assert so.solve(PROBLEM, so.Reference(solver)).dual == pytest.approx(solved.dual)


def test_solvers_that_take_over_ctrl_c_stay_out_of_other_threads():
    program = so.formulate(PROBLEM).cvxpy
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(solvers._expected_seconds, program, "OSQP").result() == math.inf
        assert pool.submit(so.solve, PROBLEM, so.Reference("OSQP")).result().status == "optimal"
    assert solvers._expected_seconds(program, "OSQP") < stoppable.QUICK


@pytest.mark.parametrize(
    ("module", "stage", "plain"),
    [(unknowns, "_factor", True), (solvers, "_solve", True), (solvers, "_solve", False)],
)
def test_a_stage_that_never_ends_meets_the_limit(
    module, stage, plain, monkeypatch, nothing_is_quick
):
    monkeypatch.setattr(module, stage, lambda *_: threading.Event().wait())
    with pytest.warns(so.ConvergenceWarning, match="time_limit"):
        solution = so.solve(PROBLEM, so.Reference(plain=plain), time_limit=0.3)
    oracle.assert_true_bounds(solution)


def test_the_engines_guess_is_the_answer_when_time_runs_out(monkeypatch):
    def killed(*_):
        raise TimeUp

    monkeypatch.setattr(asking, "run_solver", killed)
    problem = so.SoftMargin(*datasets.blobs(500, apart=2), kernel=so.RBF(0.5))
    with pytest.warns(so.ConvergenceWarning, match="time_limit"):
        solution = so.solve(problem, so.Reference(), tol=1e-16, time_limit=600)
    assert solution.certificate.gap < 1e-6


# It has no __main__ guard. Its child asks for the signal, so that comes in the middle of the call.
INTERRUPTED = """
import os, signal, threading
import psutil
from svmopt.formulations.stoppable import stoppable

def work(parent):
    os.kill(parent, signal.SIGINT)
    threading.Event().wait()

try:
    stoppable(1e9, work, os.getpid())
except KeyboardInterrupt:
    print("interrupted", psutil.Process().children())
"""


@posix
def test_ctrl_c_ends_the_other_process(tmp_path):
    (tmp_path / "script.py").write_text(INTERRUPTED)
    said = subprocess.check_output([sys.executable, tmp_path / "script.py"], text=True, timeout=300)
    assert said == "interrupted []\n"


@posix
def test_a_ctrl_c_that_osqp_caught_is_raised_again(monkeypatch):
    """The signal is sent over and over, and Python's own handler lets all by but the solver's."""
    problem, done = so.SoftMargin(*datasets.blobs(20_000, apart=0.1)), threading.Event()
    formulation = so.formulate(problem)

    def insist():
        while not done.wait(0.005):
            os.kill(os.getpid(), signal.SIGINT)

    def passed_on(number):
        raise KeyboardInterrupt

    monkeypatch.setattr(solvers, "_expected_seconds", lambda *_: 0.0)
    monkeypatch.setattr(signal, "raise_signal", passed_on)
    before, sender = signal.signal(signal.SIGINT, lambda *_: None), threading.Thread(target=insist)
    sender.start()
    try:
        with pytest.raises(KeyboardInterrupt):
            formulation.solve("OSQP")
    finally:
        done.set()
        sender.join()
        signal.signal(signal.SIGINT, before)


@needs_ecos
@pytest.mark.parametrize("flag", [-4, 10, 11])
def test_a_ctrl_c_that_ecos_caught_is_raised_again(flag, monkeypatch):
    import ecos

    def stopped_once(*arguments, **options):
        monkeypatch.undo()
        raw = ecos.solve(*arguments, **options | {"max_iters": 2})
        raw["info"]["exitFlag"] = flag
        return raw

    monkeypatch.setattr(ecos, "solve", stopped_once)
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            so.formulate(PROBLEM).solve("ECOS")
    finally:
        signal.signal(signal.SIGINT, before)
