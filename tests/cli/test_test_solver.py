"""`svmopt test-solver`."""

import sys
from pathlib import Path

import pytest

SOLVERS = """
import svmopt as so
print("a banner")

def right(problem):
    print("solving")
    return so.solve(problem)

def free(problem):
    return so.solve(so.SoftMargin(problem.X, problem.y))

def no_bias(problem):
    return so.solve(problem).model.w, 0
"""


@pytest.fixture(autouse=True)
def _user_s_module(_folder, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    Path("mine.py").write_text(SOLVERS)
    yield
    sys.modules.pop("mine", None)


def test_a_right_solver_gets_a_table_by_property_and_data(run):
    done = run("test-solver mine:right --max-examples 4 --data wide,planted")
    rows = [line.split() for line in done.out.splitlines()]
    assert (done.code, rows[0], rows[1]) == (0, ["planted", "wide"], ["examples", "2", "2"])
    assert ["optimality", "ok", "ok"] in rows
    assert ["dense_and_sparse", "-", "-"] in rows
    assert done.out.endswith("No property failed.\n")


def test_a_wrong_solver_gets_a_counterexample_and_exit_code_3(run):
    done = run("test-solver mine.py:no_bias --max-examples 10 --property optimality")
    assert done.code == 3
    assert "1/1" in done.out
    assert "from mine import no_bias\n\ndef test_optimality():" in done.out


def test_json_holds_the_counts_and_the_test(run):
    line = "test-solver mine:no_bias --max-examples 10 --property optimality --data planted --json"
    report = run(line).json
    assert (report["passed"], report["examples"]) == (False, {"planted": 10})
    assert report["properties"]["no_crash"] == {"planted": {"judged": 10, "failed": 0}}
    assert "def test_optimality" in report["counterexample"]["test"]


def test_it_draws_mixes_of_terms(run):
    flags = "--loss any --penalty any --constraints bounds --property feasibility --data wide"
    report = run(f"test-solver mine:free {flags} --max-examples 5 --json").json
    assert "so.terms.Bounds(" in report["counterexample"]["test"]


def test_every_flag_reaches_the_kit(run):
    report = run(
        "test-solver svmopt:solve --problem soft,hard,bias-optimized --kernel all --bias free,none "
        "--penalty all --loss all --weights --sparse --radius --data separable --margin 2 "
        "--tol 1e-6 --max-examples 6 --seed 3 --timeout 300 --json"
    ).json
    assert (report["passed"], report["counterexample"]) == (True, None)
    assert report["properties"]["no_hang"]["separable"]["judged"] == 6


@pytest.mark.parametrize(
    ("line", "code", "message"),
    [
        ("mine", 2, "MODULE:FUNCTION"),
        ("absent:solve", 1, "No module named 'absent'"),
        ("absent.py:solve", 1, "No such file"),
        ("mine:solve", 1, "mine has no function solve"),
        ("mine:so", 2, "needs a function"),
        ("mine:right --problem easy", 2, "--problem takes"),
        ("mine:right --problem hard --loss hinge", 2, "loss applies only"),
        ("mine:right --property speed", 2, "properties must be"),
        ("mine:right --property dense_and_sparse --max-examples 1", 1, "nothing to judge"),
    ],
)
def test_a_slip_gets_one_line(run, line, code, message):
    Path("mine.py").write_text("import svmopt as so\nright = so.solve")
    assert message in run(f"test-solver {line}").refusal(code)


def test_a_file_that_is_named_like_a_loaded_module_is_refused(run):
    Path("json.py").write_text("def loads(problem): ...")
    assert "Rename json.py" in run("test-solver json.py:loads").refusal()
