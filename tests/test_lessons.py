"""Each lesson runs, draws, and can tell a right answer to its exercise from a wrong one."""

import re
import runpy
from pathlib import Path

import cvxpy as cp
import jupytext
import nbclient
import numpy as np
import pytest
from matplotlib import pyplot

from svmopt.testing import Counterexample

FOLDER = Path(__file__).parent.parent / "examples" / "lessons"
LESSONS = sorted(FOLDER.glob("[0-9][0-9]_*.py"))
RIGHT = runpy.run_path(str(FOLDER / "answers" / "model_answers.py"))
UNANSWERED = "The exercise is not answered yet.\n"


def too_flat(p, q):
    w = RIGHT["flattest"](p, q)[0] / 2
    return w, -w @ (p + q) / 2


def bias_in_the_norm(X, y, w, b):
    constraints = RIGHT["hard_margin"](X, y, w, b).constraints
    return cp.Problem(cp.Minimize(cp.norm(cp.hstack([w, b]))), constraints)


def squared_penalty(X, y, C, w):
    loss = cp.sum(cp.pos(1 - cp.multiply(y, X @ w)))
    return cp.Problem(cp.Minimize(cp.sum_squares(w) / 2 + C * loss))


def without_balance(X, y, C, alpha):
    right = RIGHT["soft_dual"](X, y, C, alpha)
    return cp.Problem(right.objective, right.constraints[:2])


# Mistakes that a student might make.
WRONG = {
    "flattest": too_flat,
    "margin": lambda w, X, y: np.min(y * (X @ w)),
    "hard_margin": bias_in_the_norm,
    "soft_margin": squared_penalty,
    "squared_hinge": lambda z: cp.square(1 - z),
    "soft_dual": without_balance,
    "quadratic_features": lambda X, gamma, c: RIGHT["quadratic_features"](X, gamma**2, c),
    "pulls": lambda z, C: C * np.maximum(0, 1 - z),
    "best_bias": lambda positive, negative: (negative - positive) / 2,
    "rebuild": lambda rows, labels, eta, radius: eta * rows.sum(axis=0),
    "least_hinge": lambda X, y, radius, w: RIGHT["least_hinge"](X, y, radius**2, w),
    "my_solver": lambda problem: (RIGHT["my_solver"](problem)[0], 0.0),
}


def exercise_of(source):
    return re.search(r"^def check\((\w+)\):", source, re.MULTILINE)[1]


def test_every_exercise_has_a_lesson():
    assert [exercise_of(path.read_text(encoding="utf-8")) for path in LESSONS] == list(WRONG)


@pytest.mark.parametrize("path", LESSONS, ids=lambda path: path.stem)
def test_a_lesson(path, capsys, monkeypatch, tmp_path):
    figures = []

    def show():
        figures.append(pyplot.gcf())
        figures[-1].draw_without_rendering()  # bad mathematics in a label fails only here
        pyplot.close("all")

    pyplot.switch_backend("agg")
    monkeypatch.setattr(pyplot, "show", show)
    monkeypatch.chdir(tmp_path)
    source, lesson = path.read_text(encoding="utf-8"), {"__name__": "__main__"}
    exec(compile(source, path, "exec"), lesson)
    assert capsys.readouterr().out.endswith(UNANSWERED)
    assert figures
    assert all(ax.get_xlabel() and ax.get_ylabel() for figure in figures for ax in figure.axes)

    name, last_cell = exercise_of(source), jupytext.read(path).cells[-1].source
    exec(last_cell, lesson | {name: RIGHT[name]})
    assert capsys.readouterr().out == "Your answer passes.\n"
    with pytest.raises(Counterexample) as caught:
        exec(last_cell, lesson | {name: WRONG[name]})
    assert caught.value.property not in ("no_crash", "valid_answer")


@pytest.mark.parametrize("path", LESSONS, ids=lambda path: path.stem)
def test_a_lesson_opens_as_a_notebook(path):
    cells = jupytext.read(path).cells
    prose = [cell.source for cell in cells if cell.cell_type == "markdown"]
    code = [cell.source for cell in cells if cell.cell_type == "code"]
    assert prose[0].startswith("# ")
    assert "**Claim.**" in prose[0]
    assert prose[-1].startswith("## Exercise")
    assert all(text.count("$") % 2 == 0 for text in prose)
    assert any(re.search("^assert ", text, re.MULTILINE) for text in code)


def test_a_notebook_runs_in_a_real_kernel(monkeypatch, tmp_path):
    monkeypatch.delenv("MPLBACKEND", raising=False)
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    notebook = jupytext.read(FOLDER / "04_soft_margin.py")
    notebook.cells += jupytext.reads("# %%\nnotes\n# %%\nsquared.explain()", "py:percent").cells
    nbclient.execute(notebook, cwd=tmp_path, kernel_name="python3", timeout=120)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert any("image/png" in output.get("data", {}) for output in outputs)
    assert outputs[-3].text == UNANSWERED
    assert r"\text{minimise}" in outputs[-2].data["text/latex"]
    assert "<th>multiplier</th>" in outputs[-1].data["text/html"]
