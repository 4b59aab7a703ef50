"""Each of the verifier's checks can fail, and the file keeps what was proved."""

import json
import re
import subprocess
import sys
from dataclasses import replace
from fractions import Fraction as F

import numpy as np
import pytest
from scipy import sparse

import svmopt as so
from svmopt.io.proof_file import _checksum
from svmopt.problems import altered
from svmopt.proofs import Statement, hash_of

X, Y = np.array([[0, 1], [2, 0], [3, 1], [5, 0], [9, 2.0]]), np.array([-1, 1, -1, 1, 1])
TEACHER = so.Model.linear([0.5, 0], -1.25)
HAIR = F(1, 10**30)
PROBLEMS = {
    "soft": so.SoftMargin(X, Y, C=0.1),
    "squared": so.SoftMargin(X, Y, loss="squared_hinge", sample_weight=[1, 2, 1, 0, 0.3]),
    "hard": so.HardMargin(X, Y),
    "unbiased": so.SoftMargin(X, Y, fit_bias=False, kernel=so.Polynomial(2, 0.1, 1)),
    "rbf": so.SoftMargin(X, Y, kernel=so.RBF(0.1)),
    "norm": so.SoftMargin(X, Y, penalty="norm"),
    "precomputed": so.SoftMargin(X @ X.T, Y, kernel=so.Precomputed()),
    "C.1": so.NormConstrained(X, Y, TEACHER),
    "D.1": so.BiasOptimized(X, Y, TEACHER),
}


@pytest.fixture(scope="module")
def proofs():
    return {name: so.prove(problem) for name, problem in PROBLEMS.items()}


@pytest.mark.parametrize("name", PROBLEMS)
def test_a_tighter_bound_fails(proofs, name):
    proof = proofs[name]
    with pytest.raises(so.InvalidProof, match="below its lower bound"):
        so.verify(replace(proof, lower=proof.upper + HAIR), PROBLEMS[name])
    with pytest.raises(so.InvalidProof, match="above its upper bound"):
        so.verify(replace(proof, upper=proof.lower - HAIR), PROBLEMS[name])


@pytest.mark.parametrize(
    ("name", "change", "cause"),
    [
        ("soft", {"dual": (0, 0, 0, 0)}, "one multiplier a row"),
        ("soft", {"dual": (-HAIR, -HAIR, 0, 0, 0)}, "negative"),
        ("soft", {"dual": (HAIR, 0, 0, 0, 0)}, "balance"),
        ("soft", {"dual": (0, F(0.1) + HAIR, F(0.1) + HAIR, 0, 0)}, "above its row's cost"),
        ("squared", {"dual": (1, 0, 0, 1, 0)}, "weight 0"),
        ("C.1", {"dual": (1, 0, 0, HAIR, 0)}, "distribution"),
        ("C.1", {"dual": (0, 1, 0, 0, 0)}, "distribution"),
        ("C.1", {"bias": F(-1)}, "not free"),
        ("unbiased", {"bias": HAIR}, "not free"),
        ("norm", {"scale": F(-1)}, "scale is negative"),
        ("hard", {"bias": F(100)}, "does not separate"),
        ("soft", {"w": (F(1), F(0))}, "w is not"),
        ("rbf", {"w": (F(0), F(0))}, "w is not"),
        ("soft", {"roles": ("on",) * 5}, "role"),
        ("soft", {"roles": None}, "role"),
        ("soft", {"bias_interval": (F(-9), F(9))}, "biases"),
        ("soft", {"upper": F(100)}, "claims to be exact"),
        ("rbf", {"roles": ("on",) * 5}, "claims to be exact"),
    ],
)
def test_a_false_claim_fails(proofs, name, change, cause):
    with pytest.raises(so.InvalidProof, match=cause):
        so.verify(replace(proofs[name], **change), PROBLEMS[name])


def test_a_multiple_of_the_optimal_model_is_not_exact(proofs):
    proof = proofs["hard"]
    doubled = replace(proof, scale=F(2), bias=2 * proof.bias, w=tuple(2 * w for w in proof.w))
    with pytest.raises(so.InvalidProof, match="claims to be exact"):
        so.verify(doubled, PROBLEMS["hard"])


def test_leaving_a_ball_gains_nothing(proofs):
    outside = replace(proofs["D.1"], scale=10 * proofs["D.1"].scale, w=None)
    assert so.verify(outside, PROBLEMS["D.1"])
    with pytest.raises(so.InvalidProof, match="above its upper bound"):
        so.verify(replace(outside, upper=outside.lower), PROBLEMS["D.1"])
    norm = so.HardMargin(X, Y, penalty="norm")
    proof = so.prove(norm)
    doubled = replace(proof, dual=tuple(2 * alpha for alpha in proof.dual), lower=proof.upper)
    with pytest.raises(so.InvalidProof, match="below its lower bound"):
        so.verify(doubled, norm)


def test_an_indefinite_kernel_proves_nothing(proofs):
    problem = PROBLEMS["precomputed"]
    bent = altered(problem, X=problem.X - np.diag([0, 0, 0, 0, 2.0**-40]))
    with pytest.raises(so.InvalidProof, match="semidefinite"):
        so.verify(replace(proofs["precomputed"], data_hash=hash_of(bent.X, bent.y)), bent)


@pytest.mark.parametrize(
    ("other", "cause"),
    [
        (so.SoftMargin(X + np.eye(5, 2, -4) * 2.0**-49, Y, C=0.1), "other data"),
        (so.SoftMargin(X, -Y, C=0.1), "other data"),
        (so.SoftMargin(X[::-1], Y[::-1], C=0.1), "other data"),
        (so.SoftMargin(X, Y, C=np.nextafter(0.1, 1)), "differs in C"),
        (so.SoftMargin(X, Y, C=0.1, sample_weight=[1, 1, 1, 1, 2]), "differs in sample_weight"),
        (so.HardMargin(X, Y), "differs in kind"),
    ],
)
def test_another_problem_fails(proofs, other, cause):
    with pytest.raises(so.InvalidProof, match=cause):
        so.verify(proofs["soft"], other)


def test_the_same_problem_in_another_form_passes(proofs):
    wider = sparse.coo_array(np.hstack([X, np.zeros((5, 1))]))
    assert so.verify(proofs["soft"], so.SoftMargin(wider, np.where(Y > 0, "b", "a"), C=0.1))
    problem = PROBLEMS["C.1"]
    rounded = altered(problem, targets=problem.targets * (1 - 1e-15), radius=problem.radius + 1e-16)
    assert so.verify(proofs["C.1"], rounded)
    with pytest.raises(so.InvalidProof):
        so.verify(proofs["C.1"], so.NormConstrained(X, Y, TEACHER, radius=0.1))


@pytest.mark.parametrize("name", PROBLEMS)
def test_the_file_keeps_everything(proofs, name, tmp_path):
    so.save(proofs[name], tmp_path / "proof.json")
    assert so.load(tmp_path / "proof.json") == proofs[name]


def test_fractions_longer_than_python_will_print(proofs, tmp_path):
    long = replace(proofs["soft"], lower=F(1, 3**20000), upper=F(1, 3**20000))
    so.save(long, tmp_path / "proof.json")
    assert so.load(tmp_path / "proof.json") == long
    assert "9,543 digits" in repr(long)


@pytest.mark.parametrize("name", ["soft", "C.1"])
def test_any_one_digit_changed_fails(proofs, name, tmp_path):
    path = tmp_path / "proof.json"
    so.save(proofs[name], path)
    text = path.read_text()
    for digit in re.finditer(r"\d", text):
        path.write_text(f"{text[: digit.start()]}{(int(digit[0]) + 1) % 10}{text[digit.end() :]}")
        with pytest.raises(so.FormatError):
            so.load(path)


@pytest.mark.parametrize(
    "change",
    [
        {"lower": "1/0"},
        {"upper": 1},
        {"precision": 10**9},
        {"dual": {"length": 10**12, "nonzero": {}}},
        {"dual": {"length": 5, "nonzero": {"-1": "1"}}},
        {"roles": ["beside"]},
        {"problem": {"kind": "SoftMargin"}},
        {"version": 2},
    ],
)
def test_nonsense_with_a_good_checksum(proofs, change, tmp_path):
    path = tmp_path / "proof.json"
    so.save(proofs["soft"], path)
    body = json.loads(path.read_text()) | change
    del body["checksum"]
    path.write_text(json.dumps(body | {"checksum": _checksum(body)}))
    with pytest.raises(so.FormatError):
        so.load(path)


def test_a_file_of_version_1_still_verifies(tmp_path):
    (tmp_path / "proof.json").write_text(VERSION_1)
    proof, problem = so.load(tmp_path / "proof.json"), so.SoftMargin(X[:4, :1], Y[:4])
    assert (proof.statement, proof.objective) == (Statement.of(problem), F(62, 25))
    assert so.verify(proof, problem)


def test_the_verifier_loads_no_solver():
    code = "import sys, svmopt.certificate.verification; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "flint" in loaded
    assert not {"cvxpy", "numba", "svmopt.engine", "svmopt.exact", "svmopt.rational"} & set(loaded)


VERSION_1 = """
{"format": "svmopt-proof", "version": 1, "lower": "62/25", "upper": "62/25", "data_hash":
"sha256:798684a8f4070ce02e87bd41551b5b4a3e4108fc56347fd53f1090a9411af74d", "problem": {"kind":
"SoftMargin", "kernel": {"name": "linear"}, "fit_bias": true, "penalty": "squared", "loss":
"hinge", "C": 1.0, "sample_weight": null, "targets": null, "radius": null, "fixed_bias": 0.0},
"precision": 128, "scale": "1", "bias": "-1", "bias_interval": ["-1", "-1"], "w": {"length": 1,
"nonzero": {"0": "2/5"}}, "dual": {"length": 4, "nonzero": {"0": "7/25", "1": "1", "2": "1", "3":
"7/25"}}, "roles": ["on", "inside", "inside", "on"], "checksum":
"sha256:79d39f2cb25a3d98dbbf15dc97edfd335148517bb7773e88fb47ea1365c3aeb3"}
"""
