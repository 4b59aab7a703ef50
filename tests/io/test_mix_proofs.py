"""Proofs about mixes of terms, in files and in bundles."""

import json
import runpy
import subprocess
import sys
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest

import svmopt as so
from svmopt import terms
from svmopt.io.models.proof_file import _checksum
from tests.mixes import degenerate_mix, random_mix
from tests.solvers.exact.test_mixes import ALTERED, DeadZone, X, Y, alterations, soft

FRAME = pd.DataFrame(X, columns=["age", "debt"])
PROBLEMS = [
    soft(loss=terms.Pinball(0.5)),
    soft(loss=terms.Pinball(0.5), penalty="norm", kernel=so.RBF(0.3)),
    soft(loss=terms.SquaredHinge(2), kernel=so.Polynomial(2, 1, 1)),
    soft(loss=terms.Hinge(0.5), penalty="norm", C=3),
    soft(loss="squared_hinge", penalty="norm"),
    soft(loss=0.5 * DeadZone() + terms.Logistic()),
    soft(penalty=terms.Ball(100), kernel=so.RBF(1)),
    so.SoftMargin(X @ X.T, Y, kernel=so.Precomputed(), loss=terms.HuberHinge(1)),
    so.SoftMargin(
        FRAME, Y, constraints=[terms.Bounds({"debt": 0}), terms.ScoreConstraint(FRAME, -1)]
    ),
    *map(random_mix, range(30, 42)),
    *map(degenerate_mix, (100, 101, 103, 104, 105, 106)),
]


def run_checker(folder, capsys):
    """In this process, which is quicker."""
    checker = runpy.run_path(str(folder / "check.py"))
    limit = sys.get_int_max_str_digits()
    with suppress(SystemExit):
        checker["main"](folder)
    sys.set_int_max_str_digits(limit)
    return capsys.readouterr().out


def edited(path, edit):
    """With its checksum mended."""
    body = json.loads(path.read_text())
    del body["checksum"]
    edit(body)
    path.write_text(json.dumps(body | {"checksum": _checksum(body)}))


@pytest.mark.parametrize("problem", PROBLEMS)
def test_a_proof_loads_whole_and_its_bundle_holds(problem, tmp_path, capsys):
    so.bundle(proof := so.prove(problem), problem, tmp_path)
    loaded = so.load(tmp_path / "proof.json")
    assert loaded == proof
    assert so.verify(loaded, problem)
    assert "PROVED" in run_checker(tmp_path, capsys)


def test_a_bundle_states_its_problem_and_needs_no_package(tmp_path):
    problem = soft(loss=terms.Pinball(0.5), penalty=terms.L1(), constraints=[terms.Bounds(0)])
    so.bundle(so.prove(problem), problem, tmp_path)
    command = [sys.executable, "-I", "-S", tmp_path / "check.py"]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    assert lines[1:5] == [
        "minimise  sum_k |w_k| + sum_i c_i loss(z_i)",
        "where     c_i = 1",
        "          loss(z) = max(1 - z, 0.5 (z - 1))",
        "          0 <= w <= infinity: proof.json's constraints[0]",
    ]
    assert lines[-1].startswith("PROVED    the optimum is exactly")
    assert json.loads((tmp_path / "proof.json").read_text())["version"] == 2


@pytest.mark.parametrize(("problem", "step"), ALTERED)
def test_no_altered_proof_passes_in_a_bundle(problem, step, tmp_path, capsys):
    so.bundle(proof := so.prove(problem), problem, tmp_path)
    checker = runpy.run_path(str(tmp_path / "check.py"))
    for altered in alterations(proof, step):
        so.save(altered, tmp_path / "proof.json")
        with pytest.raises(SystemExit):
            checker["check"](tmp_path)
        assert "FAILED" in capsys.readouterr().out


@pytest.mark.parametrize(
    "edit",
    [
        lambda p: p.update(C=1.5),
        lambda p: p["penalty"].update(l1_ratio=0.25),
        lambda p: p["loss"][0].update(delta=0.75),
        lambda p: p["loss"][0].update(multiple=2.0),
        lambda p: p["loss"][1]["pieces"][0].update(target=0.5),
        lambda p: p["constraints"][0].update(lower=[0.125, -0.5]),
        lambda p: p["constraints"][0].update(lower=[0.125, 0.5]),
        lambda p: p.update(kernel={"name": "rbf", "gamma": 1.0}),
    ],
)
def test_a_proof_does_not_pass_for_an_altered_problem(edit, tmp_path, capsys):
    problem = ALTERED[0][0]
    so.bundle(so.prove(problem), problem, tmp_path)
    edited(tmp_path / "proof.json", lambda body: edit(body["problem"]))
    assert "FAILED" in run_checker(tmp_path, capsys)


@pytest.mark.parametrize(
    "edit",
    [
        lambda b: b.update(version=1),
        lambda b: b.pop("alpha"),
        lambda b: b["prices"][0].update(length=10**9),
        lambda b: b["problem"]["penalty"].update(name="os.system"),
        lambda b: b["problem"]["loss"][0].update(delta=-1.0),
        lambda b: b["problem"]["loss"][1]["pieces"][0].update(curvature=-1.0),
        lambda b: b["problem"]["loss"].clear(),
        lambda b: b["problem"]["constraints"][0].update(lower=0.0),
        lambda b: b["problem"]["constraints"][0].update(note="more"),
    ],
)
def test_a_damaged_file_is_refused(edit, tmp_path):
    so.save(so.prove(ALTERED[0][0]), path := tmp_path / "proof.json")
    edited(path, edit)
    with pytest.raises(so.FormatError):
        so.load(path)


def test_the_command_verifies_a_proof_whose_data_leaves_out_an_empty_column(tmp_path):
    from typer.testing import CliRunner

    from svmopt.cli import app

    limits = [terms.Bounds({2: 1}), terms.LinearConstraint([1, 1, 1], upper=1)]
    problem = so.SoftMargin(np.c_[X, 0 * Y], Y, constraints=limits)
    so.bundle(so.prove(problem), problem, tmp_path)
    files = [str(tmp_path / name) for name in ("proof.json", "data.txt")]
    assert "verified" in CliRunner().invoke(app, ["verify", *files]).output
