"""SolverSuite, run as a user's own pytest would run it."""

import subprocess
import sys

USER_S_TESTS = """
import svmopt as so
from svmopt.testing import SolverSuite

def without_a_bias(problem):
    return so.solve(problem).model.w, 0

class TestRight(SolverSuite):
    max_examples = 3
    def solver(self, problem):
        return so.solve(problem)

class TestWrong(SolverSuite):
    solver, max_examples, properties = without_a_bias, 10, "optimality"
"""


def test_a_subclass_has_one_test_for_each_property(tmp_path):
    (tmp_path / "test_mine.py").write_text(USER_S_TESTS)
    command = [
        sys.executable,
        "-m",
        "pytest",
        "-v",
        "--no-header",
        "-W",
        "error",
        "-p",
        "no:cacheprovider",
    ]
    out = subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="utf-8").stdout
    for line in (
        "TestRight::test_property[optimality] PASSED",
        "TestRight::test_property[dense_and_sparse] SKIPPED",
        "TestWrong::test_property[no_crash] PASSED",
        "TestWrong::test_property[optimality] FAILED",
        "from test_mine import without_a_bias",
        "1 failed",
    ):
        assert line in out
