"""Run tests on a mutant in a forked process. The mutant lives in that process's memory alone."""

import ast
import gc
import mmap
import os
import signal
import sys
import time
from collections import defaultdict
from pathlib import Path

import pytest

SURVIVED, KILLED, TIMED_OUT = "survived", "killed", "timed out"
_PASSED, _FAILED = 10, 11  # exit codes that nothing else uses


class Bench:
    """A pytest plugin. It runs each test to warm it up and see its lines, then calls `work`."""

    def __init__(self, modules, work):
        # A module joins sys.modules for good once it has run, so each follows those it imports.
        self.modules = [module for module in sys.modules.values() if module in modules]
        self.trees = {
            m: ast.parse(Path(m.__file__).read_text(encoding="utf-8")) for m in self.modules
        }
        self.code = {m: compile(tree, m.__file__, "exec") for m, tree in self.trees.items()}
        self.work, self.forked = work, False
        self.tests_of = defaultdict(set)  # by file and line
        self.seconds, self.kills = {}, defaultdict(lambda: defaultdict(int))
        self.running = mmap.mmap(-1, 4)  # where a child says which test it has reached

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session):
        # Hypothesis is too slow here, and a mutant that only chance finds is not reliably killed.
        self.tests = [t for t in session.items if not hasattr(t.obj, "hypothesis")]
        for test in self.tests:
            self._trace(test)
        if session.testsfailed:
            return True
        for test in self.tests:
            start = time.process_time()
            _run(test)
            self.seconds[test] = time.process_time() - start
        gc.freeze()  # or a child's collector would copy the whole heap
        # The control: were reloading alone to fail a test, every mutant would seem dead.
        for modules in (self.modules, *([module] for module in self.modules)):
            tests = self._tests_reaching(modules[0]) if len(modules) == 1 else self.tests
            fate, killer = self._fork(modules, list(tests))
            if fate != SURVIVED:
                pytest.exit(f"{killer} fails when {modules[0].__name__} is only reloaded.", 2)
        self.work(self)
        return True

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_makereport(self, call):
        if self.forked and call.excinfo:
            os._exit(_FAILED)

    def judge(self, module, mutant):
        """The mutant's fate under the tests that reach it, the likeliest killers first."""
        tests = self._tests_reaching(module, mutant.lines) if mutant.lines else self.tests
        kills = self.kills[mutant.name.partition(":")[0]]
        tests = sorted(tests, key=lambda test: self.seconds[test] / (1 + 20 * kills[test]))
        # Other modules' constants may be worked out from this one's.
        later = [] if mutant.lines else self.modules[self.modules.index(module) + 1 :]
        fate, killer = self._fork([module, *later], tests, mutant)
        kills[killer] += 1
        return fate

    def _tests_reaching(self, module, lines=None):
        by_line = {line: t for (file, line), t in self.tests_of.items() if file == module.__file__}
        return set().union(*(by_line.get(line, ()) for line in lines or by_line))

    def _trace(self, test):
        files = {module.__file__ for module in self.modules}

        def note(frame, event, _):
            if frame.f_code.co_filename not in files:
                return None
            self.tests_of[frame.f_code.co_filename, frame.f_lineno].add(test)
            return note

        sys.settrace(note)
        _run(test)
        sys.settrace(None)

    def _fork(self, modules, tests, mutant=None):
        self.running[:] = bytes(4)
        if child := os.fork():
            code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
            fate = {_PASSED: SURVIVED, -signal.SIGPROF: TIMED_OUT}.get(code, KILLED)
            reached = int.from_bytes(self.running[:])
            return fate, tests[reached] if tests and fate == KILLED else None
        try:
            self.forked = True
            for stream in (1, 2):
                os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
            # Processor time, so that a busy machine kills no mutant.
            signal.setitimer(signal.ITIMER_PROF, 3 + 5 * sum(map(self.seconds.get, tests)))
            if mutant:
                with mutant.applied():
                    tree = ast.fix_missing_locations(self.trees[modules[0]])
                    self.code[modules[0]] = compile(tree, modules[0].__file__, "exec")
            for module in modules:
                _reload(module, self.code[module])
            for index, test in enumerate(tests):
                self.running[:] = index.to_bytes(4)
                _run(test)
            os._exit(_PASSED)
        finally:
            os._exit(_FAILED)


def _run(test):
    test.ihook.pytest_runtest_protocol(item=test, nextitem=None)


def _reload(module, code):
    """Run the module again, and hand its new definitions to those that imported the old."""
    old = dict(vars(module))
    exec(code, vars(module))
    changed = {name for name, value in old.items() if vars(module)[name] is not value}
    for title, other in list(sys.modules.items()):
        if title.startswith(("svmopt", "tests")):
            for name in changed & vars(other).keys():
                if vars(other)[name] is old[name]:
                    vars(other)[name] = vars(module)[name]
