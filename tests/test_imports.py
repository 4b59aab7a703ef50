"""Heavy libraries load only when they are needed. Each check needs a fresh interpreter."""

import subprocess
import sys

import pytest

import svmopt as so


def modules_after(code):
    script = f"import sys, svmopt as so\n{code}\nprint(*sys.modules)"
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    return set(done.stdout.split())


PROBLEM = "so.SoftMargin([[0], [2], [3], [5]], [0, 1, 0, 1], kernel=kernel)"


def test_importing_svmopt_loads_nothing_heavy():
    heavy = {"cvxpy", "numba", "sklearn", "matplotlib", "flint", "rich", "typer"}
    assert not heavy & modules_after("")


def test_the_checker_runs_without_cvxpy_or_numba():
    code = f"""
for kernel in so.Linear(), so.RBF(1), so.Polynomial(2, 1, 1):
    so.certify({PROBLEM}, so.Model(kernel, [[0], [5]], [-1, 1]))
"""
    assert not {"cvxpy", "numba"} & modules_after(code)


def test_the_engines_run_without_cvxpy():
    code = f"""
for kernel in so.Linear(), so.RBF(1):
    so.solve({PROBLEM}), so.solve({PROBLEM}, so.Subgradient())
"""
    assert "cvxpy" not in modules_after(code)


def test_every_public_name_is_a_class_or_a_function():
    assert [name for name in dir(so) if not callable(getattr(so, name))] == []


def test_an_unknown_name_is_an_attribute_error():
    with pytest.raises(AttributeError, match="nothing"):
        _ = so.nothing
