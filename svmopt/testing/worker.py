"""Run a solver in a process of its own, where it can be stopped, and may die.

The process is a fresh interpreter. A fork could deadlock in the threads of OpenMP, which would look
like the solver's own hang, and `multiprocessing` would run the user's script a second time.
"""

from __future__ import annotations

import faulthandler
import os
import pickle
import signal
import subprocess
import sys
import time
from contextlib import suppress
from typing import IO, Any

from svmopt.errors import InvalidProblem
from svmopt.problems import Problem
from svmopt.support.extras import require
from svmopt.testing.outcomes import Ending, Outcome, Solver, call

WARM_UP = 15.0  # more seconds for a first call, which may import and compile
LAST_CHANCE = 1.0  # from the alarm, which stops Python code, to the exit, which stops any

_SERVE = (
    "import pickle, sys; sys.path[:] = pickle.load(sys.stdin.buffer); "
    "from svmopt.testing.worker import serve; serve()"
)


class Worker:
    def __init__(self, solver: Solver, timeout: float, home: str | None) -> None:
        self.solver, self.timeout, self.home = solver, timeout, home
        self.process: Any = None
        self.last_answered: Problem | None = None
        self.has_hung = False

    def __call__(self, problem: Problem) -> Outcome:
        outcome = self._ask(problem, self.timeout)
        if outcome.ending is Ending.HUNG and not self.has_hung:
            self.close()  # the alarm may have cut an import short
            if self._ask(problem, self.timeout + WARM_UP).ending is not Ending.HUNG:
                outcome = self._ask(problem, self.timeout)
            self.has_hung = outcome.ending is Ending.HUNG
        if outcome.ending is Ending.ANSWERED:
            self.last_answered = problem
        return outcome

    def close(self) -> None:
        process, self.process = self.process, None
        if process is not None:
            process.kill()
            with suppress(BrokenPipeError), process:  # which closes the pipes, and waits
                pass

    def _ask(self, problem: Problem, seconds: float) -> Outcome:
        if self.process is None:
            self._start()
            if self.last_answered is not None:
                self._exchange(self.last_answered, self.timeout + WARM_UP)
        if self.process is None:
            self._start()
        outcome = self._exchange(problem, seconds)
        if outcome.ending is Ending.HUNG:
            return Outcome(Ending.HUNG, message=f"It was still running after {self.timeout:g} s.")
        return outcome

    def _exchange(self, problem: Problem, seconds: float) -> Outcome:
        started = time.monotonic()
        try:
            _send(self.process.stdin, (problem, seconds))
            return pickle.load(self.process.stdout)
        except (EOFError, BrokenPipeError, pickle.UnpicklingError):
            code = self.process.wait()
            self.close()
        if time.monotonic() - started >= seconds:
            return Outcome(Ending.HUNG)
        cause = signal.strsignal(-code) if code < 0 else f"exit code {code}"
        return Outcome(Ending.CRASHED, message=f"It ended its process: {cause}.")

    def _start(self) -> None:
        require("cloudpickle", "A timeout", "testing")
        command, pipe = [sys.executable, "-c", _SERVE], subprocess.PIPE
        self.process = subprocess.Popen(command, stdin=pipe, stdout=pipe)
        _send(self.process.stdin, sys.path)
        # A module that pytest loaded may not be importable there. Then it travels whole.
        for whole in (None, self.home):
            try:
                _send(self.process.stdin, _pickled(self.solver, whole))
                if (error := pickle.load(self.process.stdout)) is None:
                    return
            except Exception as failure:  # pickling runs the user's code, which may raise anything
                error = repr(failure)
        self.close()
        raise InvalidProblem(
            f"timeout runs the solver in another process, but it cannot be sent there: {error}. "
            "Create what it needs inside the function, or leave timeout out."
        )


def _pickled(solver: Solver, whole: str | None) -> bytes:
    import cloudpickle

    if whole not in sys.modules or whole in cloudpickle.list_registry_pickle_by_value():
        return cloudpickle.dumps(solver)
    cloudpickle.register_pickle_by_value(sys.modules[whole])
    try:
        return cloudpickle.dumps(solver)
    finally:
        cloudpickle.unregister_pickle_by_value(sys.modules[whole])


def _send(stream: IO[bytes], message: object) -> None:
    stream.write(pickle.dumps(message, protocol=5))  # which keeps arrays read-only
    stream.flush()


class _Alarm(BaseException):
    """Not an Exception, which the solver might catch."""


def serve() -> None:
    """The other process. What the solver prints goes to stderr, clear of the replies."""
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    if hasattr(os, "register_at_fork"):  # or a solver's own forks would hide this process's death
        os.register_at_fork(after_in_child=replies.close)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    with suppress(EOFError, BrokenPipeError), open(os.devnull, "w") as nowhere:
        solver = _receive_solver(replies)
        while True:
            problem, seconds = pickle.load(sys.stdin.buffer)
            faulthandler.dump_traceback_later(seconds + LAST_CHANCE, exit=True, file=nowhere)
            outcome = _call_within(solver, problem, seconds)
            faulthandler.cancel_dump_traceback_later()
            sys.stdout.flush()
            _send(replies, outcome)


def _receive_solver(replies: IO[bytes]) -> Solver:
    while True:
        pickled = pickle.load(sys.stdin.buffer)
        try:
            solver = pickle.loads(pickled)
        except Exception as error:
            _send(replies, repr(error))
        else:
            _send(replies, None)
            return solver


def _call_within(solver: Solver, problem: Problem, seconds: float) -> Outcome:
    def ring(*_: object) -> None:
        raise _Alarm

    started, can_ring = time.monotonic(), hasattr(signal, "setitimer")
    with suppress(_Alarm):
        if can_ring:
            signal.signal(signal.SIGALRM, ring)
            signal.setitimer(signal.ITIMER_REAL, seconds)
        outcome = call(solver, problem)
        if can_ring:
            signal.setitimer(signal.ITIMER_REAL, 0)
        if time.monotonic() - started < seconds:  # compiled code may have swallowed the alarm
            return outcome
    return Outcome(Ending.HUNG)
