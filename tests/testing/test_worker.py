"""With a timeout, the solver runs in another process."""

import os
import signal
import subprocess
import threading
import time
from contextlib import suppress

import psutil
import pytest

import svmopt as so
from svmopt.testing import Counterexample, check_solver
from svmopt.testing.outcomes import Ending
from svmopt.testing.worker import Worker

LINE = so.SoftMargin([[0], [2], [5]], [-1, 1, 1])
LONG = 300


def noisy(problem):
    os.write(1, b"a banner on stdout\n")
    return so.solve(problem)


def test_a_lambda_may_use_its_closure_and_its_module():
    solvers = [noisy]
    tally = check_solver(lambda p: solvers[0](p), timeout=LONG, max_examples=3)
    assert tally.judged["no_hang", "separable"] == tally.judged["optimality", "separable"] == 1


def test_a_process_that_dies_is_a_finding():
    with pytest.raises(Counterexample, match="It ended its process: Killed"):
        check_solver(lambda p: os.kill(os.getpid(), signal.SIGKILL), problems=[LINE], timeout=LONG)


def test_a_hang_that_is_deaf_to_signals_is_ended():
    def deaf(problem):
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGALRM])
        threading.Event().wait()

    worker = Worker(deaf, 0.01, None)
    worker.has_hung = True
    assert worker(LINE).ending is Ending.HUNG
    assert worker.process is None


def test_a_slow_first_call_is_no_hang():
    calls = []

    def slow_to_start(problem):
        time.sleep(0 if calls else 1.1)
        calls.append(problem)
        return [1], -1

    tally = check_solver(slow_to_start, problems=[LINE], properties="no_hang", timeout=1)
    assert tally.judged["no_hang", "given"] == 1


def test_a_solver_that_cannot_travel_is_refused():
    lock = threading.Lock()
    with pytest.raises(so.InvalidProblem, match="cannot be sent"):
        check_solver(lambda p: lock, problems=[LINE], timeout=LONG)


@pytest.mark.parametrize("deaf", [False, True])
@pytest.mark.parametrize("new_session", [False, True])
def test_a_timeout_ends_the_solvers_children(deaf, new_session, tmp_path):
    def solver(problem):
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGALRM] * deaf)
        child = subprocess.Popen(["sleep", "300"], start_new_session=new_session)
        (tmp_path / "pid").write_text(str(child.pid))
        child.wait()

    worker = Worker(solver, 0.5, None)
    worker.has_hung = True
    assert worker(LINE).ending is Ending.HUNG
    with suppress(psutil.NoSuchProcess):
        child, deadline = psutil.Process(int((tmp_path / "pid").read_text())), time.time() + 60
        while child.status() != psutil.STATUS_ZOMBIE:
            assert time.time() < deadline
            time.sleep(0.01)
