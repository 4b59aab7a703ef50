"""Each of the verifier's checks can fail, and the file keeps what was proved."""

import json
import re
import subprocess
import sys
from dataclasses import replace
from fractions import Fraction as F
from functools import cache

import numpy as np
import pytest
from flint import arb, ctx, fmpq
from scipy import sparse

import svmopt as so
from svmopt.certificate import exact_kernel
from svmopt.certificate.exact_kernel import bound_above
from svmopt.certificate.verification import DualPoint, check_proof
from svmopt.io.models.proof_file import _checksum
from svmopt.kernels.rational import exact
from svmopt.problems import form_of, with_rows
from svmopt.results.proof import Statement, hash_of, quiet
from tests import cases, oracle

X, Y = np.array([[0, 1], [2, 0], [3, 1], [5, 0], [9, 2.0]]), np.array([-1, 1, -1, 1, 1])
TEACHER = so.Model.linear([0.5, 0], -1.25)
HAIR = F(1, 10**30)
PROBLEMS = {
    "soft": so.SoftMargin(X, Y, C=0.1),
    "squared": so.SoftMargin(X, Y, loss="squared_hinge", sample_weight=[1, 2, 1, 0, 0.3]),
    "hard": so.HardMargin(X, Y),
    "hard-norm": so.HardMargin(X, Y, penalty="norm"),
    "unbiased": so.SoftMargin(X, Y, fit_bias=False, kernel=so.Polynomial(2, 0.1, 1)),
    "rbf": so.SoftMargin(X, Y, kernel=so.RBF(0.1)),
    "norm": so.SoftMargin(X, Y, penalty="norm"),
    "precomputed": so.SoftMargin(X @ X.T, Y, kernel=so.Precomputed()),
    "C.1": so.NormConstrained(X, Y, TEACHER),
    "D.1": so.BiasOptimized(X, Y, TEACHER),
}


prove = cache(so.prove)  # once a process, so that a mutant of the verifier meets true proofs


@pytest.fixture
def proofs():
    return {name: prove(problem) for name, problem in PROBLEMS.items()}


@pytest.mark.parametrize("name", PROBLEMS)
def test_a_tighter_bound_fails(proofs, name):
    proof = proofs[name]
    assert so.verify(proof, PROBLEMS[name])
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
        ("C.1", {"dual": (0.5, 0.5, 0, 0, 0)}, "distribution"),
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


def by_hand(problem, dual, scale, bias, lower, upper, precision=64, **claims):
    numbers = F(lower), F(upper), tuple(map(F, dual)), F(scale), F(bias), precision
    return so.Proof(Statement.of(problem), hash_of(problem.X, problem.y), *numbers, **claims)


LINE, SHIFTED = ([[-1], [1], [3]], [-1, 1, 1]), so.Model.linear([1], -0.25)
ROW_2_WRONG = LINE[0], [-1, 1, -1]


@pytest.mark.parametrize(
    ("problem", "dual", "scale", "bias", "lower", "upper"),
    [  # Neither point is optimal. In the first six, v = 3/2.
        (so.HardMargin(*LINE), "1/2 1/4 1/4", 2, 1, "-1/8", "9/8"),
        (so.HardMargin(*LINE, penalty="norm"), "1/2 1/4 1/4", "1/3", "1/4", "2/3", 2),
        (so.SoftMargin(*LINE, C=3), "1/2 1/4 1/4", "1/3", "1/4", "-1/8", "25/8"),
        (so.SoftMargin(*LINE, penalty="norm"), "1/2 1/4 1/4", 2, 0, "2/3", 3),
        (
            so.SoftMargin(*LINE, C=2, loss="squared_hinge"),
            "1/2 1/4 1/4",
            0,
            "1/2",
            "-11/64",
            "11/2",
        ),
        (so.BiasOptimized(*LINE, SHIFTED, radius=2), "1/2 1/4 1/4", 4, 1, "-33/16", 0),
        (so.SoftMargin(*LINE, penalty="norm", fit_bias=False), "1/4 0 0", 2, 0, "1/4", "3/2"),
        (so.SoftMargin(*LINE, C=0.5, sample_weight=[3, 1, 0]), "1/2 1/2 0", 0, -2, "1/2", "3/2"),
        (so.NormConstrained(*ROW_2_WRONG, SHIFTED, radius=3), "1/4 3/4 0", 2, "-1/4", "-33/16", -1),
    ],
)
def test_the_objectives_of_points_worked_by_hand(problem, dual, scale, bias, lower, upper):
    def holds(lower, upper):
        return so.verify(by_hand(problem, dual.split(), scale, bias, lower, upper, 128), problem)

    lower, upper = F(lower), F(upper)
    assert holds(lower - HAIR, upper + HAIR)
    with pytest.raises(so.InvalidProof, match="below its lower bound"):
        holds(lower + HAIR**2, upper + HAIR)
    with pytest.raises(so.InvalidProof, match="above its upper bound"):
        holds(lower - HAIR, upper - HAIR**2)


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
@pytest.mark.parametrize("kernel", [so.Linear(), so.RBF(0.1), so.Polynomial(3, 0.1, 0.7)], ids=str)
@pytest.mark.parametrize("bits", [12, 100])
def test_every_rounding_goes_against_the_proof(kernel, bits, form, monkeypatch):
    monkeypatch.setattr(exact_kernel, "TILE", 3)
    rows, alpha, heard = np.column_stack([X, [0, 0, 0, 0, 3]]), np.array([4, 1, 1, 4, 0]) / 4, []
    problem = so.SoftMargin(form(rows), Y, kernel=kernel, penalty="norm")
    model = so.Model(kernel, rows, alpha * Y / 8, 0.25)
    lower, upper = oracle.dual_objective(problem, alpha), oracle.objective(problem, model)
    with ctx.workprec(bits):
        numbers = form_of(problem), list(map(exact, alpha))
        point = DualPoint.on(*numbers, lambda *report: heard.append(report[1:]))
        bounds = point.lower(), point.upper(fmpq(1, 8), fmpq(1, 4))
    with ctx.workprec(200):
        assert 0 < lower - bounds[0] < 2.0 ** (8 - bits)
        assert 0 < bounds[1] - upper < 2.0 ** (8 - bits)
    assert heard == [(0, 5), (3, 5)]


@pytest.mark.parametrize("case", [c for c in cases.EXACT if "penalty" not in c.options], ids=str)
def test_the_known_optima_verify_with_their_intervals_of_biases(case):
    problem, proof = solved(case.name)
    assert list(map(float, proof.bias_interval)) == pytest.approx(list(map(float, case.bias)))
    assert so.verify(proof, problem)


@cache
def solved(name):
    problem = next(case for case in cases.EXACT if case.name == name).problem()
    return problem, so.prove(problem)


def test_either_end_of_the_interval_is_an_optimal_bias():
    problem = so.SoftMargin(*LINE, C=0.125, sample_weight=[1, 1, 0])
    for bias, roles in (("-3/4", ("on", "inside", "inside")), ("3/4", ("inside", "on", "outside"))):
        claims = {"bias_interval": (F(-3, 4), F(3, 4)), "roles": roles}
        proof = by_hand(problem, ["1/8", "1/8", 0], 1, bias, "7/32", "7/32", **claims)
        assert so.verify(proof, problem)


@pytest.mark.parametrize(
    ("problem", "scale", "bias", "claims", "cause"),
    [
        (so.HardMargin(*LINE), 1, 0, {}, "biases"),
        (so.HardMargin(*LINE), 1, 1, {}, "does not separate"),
        (so.HardMargin(*LINE), 0, 0, {}, "does not separate"),
        (so.SoftMargin(*LINE, penalty="norm"), 1, 0, {"roles": ("on", "on", "outside")}, "exact"),
        (so.SoftMargin(*LINE), 1, 0, {"upper": 1, "bias_interval": (0, 0)}, "exact"),
    ],
)
def test_a_false_claim_about_the_optimal_dual_point_fails(problem, scale, bias, claims, cause):
    bounds = {"lower": "1/2", "upper": 2 if problem.penalty == "norm" else "1/2"}
    with pytest.raises(so.InvalidProof, match=cause):
        so.verify(by_hand(problem, [0.5, 0.5, 0], scale, bias, **bounds | claims), problem)


def test_a_class_without_weight_has_no_interval_of_biases():
    """No problem has such weights, but a file can state them."""
    problem = so.SoftMargin(*LINE)
    for weights, bias in (((0.0, 1.0, 1.0), 1), ((1.0, 0.0, 0.0), -1)):
        statement = replace(Statement.of(problem), sample_weight=weights)
        proof = replace(by_hand(problem, [0, 0, 0], 1, bias, 0, 0), statement=statement)
        with pytest.raises(so.InvalidProof, match="no weight"):
            check_proof(proof, statement, problem.X, problem.y, quiet)


def test_a_row_with_a_margin_of_zero_is_outside_A():
    problem = so.NormConstrained([[-1], [0], [1]], [-1, 1, 1], so.Model.linear([1]), radius=3)
    assert so.verify(by_hand(problem, [1, 0, 0], 2, 0, -3, -1), problem)
    with pytest.raises(so.InvalidProof, match="distribution"):
        so.verify(by_hand(problem, [0, 1, 0], 0, 0, -9, 9), problem)


@pytest.mark.parametrize("change", [{"radius": 100.0}, {"targets": (1.0,) * 5}])
def test_the_statement_that_a_proof_shows_must_be_true_too(proofs, change):
    proof = proofs["C.1"]
    with pytest.raises(so.InvalidProof):
        so.verify(replace(proof, statement=replace(proof.statement, **change)), PROBLEMS["C.1"])


def test_a_ball_too_wide_to_mean_anything_proves_nothing():
    problem = so.HardMargin([[0], [1e-9]], [-1, 1], kernel=so.RBF(1), penalty="norm")
    assert so.verify(by_hand(problem, [1, 1], 1, 0, 1, 1e10, precision=128), problem)
    with pytest.raises(so.InvalidProof, match="does not separate"):
        so.verify(by_hand(problem, [1, 1], 1, 0, 1, 1e10, precision=53), problem)


@pytest.mark.parametrize(
    ("K", "small", "large"),
    [
        ([[4, -1.9, 1], [-1.9, 1, 0], [1, 0, 9]], True, True),
        ([[1, 1, 0], [1, 1, 0], [0, 0, 0]], True, False),  # only the exact test can tell
        ([[1, 2, 0], [2, 1, 0], [0, 0, 1]], False, False),
        ([[-0.25, 0, 0], [0, 0, 0], [0, 0, 0]], False, False),
    ],
)
def test_semidefiniteness(K, small, large, monkeypatch):
    for most, expected in ((3, small), (2, large)):
        monkeypatch.setattr(exact_kernel, "MOST_SINGULAR_ROWS", most)
        assert exact_kernel.is_semidefinite(np.array(K, dtype=float)) == expected


@pytest.mark.parametrize(
    "K",
    [[[0.4, -0.5], [-0.5, 0.4]], [[1, -1.25], [-1.25, 1]], [[1, 0], [0, -1]], [[1, 0], [0, -0.0]]],
)
def test_a_factor_that_doubles_find_is_not_believed(K, monkeypatch):
    monkeypatch.setattr(np.linalg, "cholesky", lambda K: np.eye(2))
    monkeypatch.setattr(exact_kernel, "MOST_SINGULAR_ROWS", 0)
    assert not exact_kernel.is_semidefinite(np.array(K, dtype=float))


def test_only_a_linear_kernel_has_a_w():
    problem = so.HardMargin(*LINE, kernel=so.Polynomial(1, 4, 0))
    with pytest.raises(so.InvalidProof, match="w is not"):
        so.verify(by_hand(problem, [0.5, 0.5, 0], 1, 0, -9, 9, w=(F(1),)), problem)


def test_only_the_squared_penalty_has_exact_proofs():
    problem = so.NormConstrained(*LINE, so.Model.linear([0], 0.5))  # its ball is a point
    with pytest.raises(so.InvalidProof, match="claims to be exact"):
        so.verify(by_hand(problem, [0, 1, 0], 1, 0.5, 0, 0), problem)


def test_a_row_of_weight_zero_has_no_say_in_the_bias():
    problem = so.SoftMargin(*ROW_2_WRONG, C=0.25, loss="squared_hinge", sample_weight=[1, 1, 0])
    claims = {"bias_interval": (0, 0), "roles": ("inside",) * 3}
    assert so.verify(by_hand(problem, [0.25, 0.25, 0], 1, 0, 0.25, 0.25, **claims), problem)


@ctx.workprec(64)
def test_the_end_of_a_ball_is_a_short_fraction_or_is_refused():
    tiny = arb(-(10**5)).exp()
    assert tiny < bound_above(tiny) < fmpq(1, 2**64)
    assert bound_above(tiny).q.bit_length() < 1000
    with pytest.raises(so.InvalidProof, match="precision"):
        bound_above(arb(-1).sqrt())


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
    norm, proof = PROBLEMS["hard-norm"], proofs["hard-norm"]
    doubled = replace(proof, dual=tuple(2 * alpha for alpha in proof.dual), lower=proof.upper)
    with pytest.raises(so.InvalidProof, match="below its lower bound"):
        so.verify(doubled, norm)


def test_an_indefinite_kernel_proves_nothing(proofs):
    problem = PROBLEMS["precomputed"]
    bent = with_rows(problem, problem.X - np.diag([0, 0, 0, 0, 2.0**-40]))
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
    rounded = problem._with_fields(
        targets=problem.targets * (1 - 1e-15), radius=problem.radius + 1e-16
    )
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
        {"theorem": "The optimum is 0."},
        {"bias_interval": ["0", "1", "2"]},
        {"bias_interval": "01"},
        {"dual": {"length": 5, "nonzero": {"0": "1", "00": "2"}}},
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


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("hard", {"C": 5.0}),
        ("soft", {"fixed_bias": 3.0}),
        ("soft", {"C": 2**53 + 1}),
        ("squared", {"penalty": "norm"}),
        ("C.1", {"targets": [2.0] * 5}),
    ],
)
def test_a_statement_that_is_not_what_it_seems_with_a_good_checksum(proofs, name, change, tmp_path):
    path = tmp_path / "proof.json"
    so.save(proofs[name], path)
    body = json.loads(path.read_text())
    body["problem"] |= change
    del body["checksum"]
    path.write_text(json.dumps(body | {"checksum": _checksum(body)}))
    with pytest.raises(so.FormatError):
        so.load(path)


def test_the_file_may_not_state_a_bound_twice(tmp_path):
    """JSON's parser keeps the last, and a reader sees the first."""
    (tmp_path / "proof.json").write_text(VERSION_1.replace('"lower"', '"lower": "9", "lower"'))
    with pytest.raises(so.FormatError, match="two entries"):
        so.load(tmp_path / "proof.json")


def test_a_file_of_version_1_still_verifies(tmp_path):
    (tmp_path / "proof.json").write_text(VERSION_1)
    proof, problem = so.load(tmp_path / "proof.json"), so.SoftMargin(X[:4, :1], Y[:4])
    assert (proof.statement, proof.objective) == (Statement.of(problem), F(62, 25))
    assert so.verify(proof, problem)


def test_the_verifier_loads_no_solver():
    code = "import sys, svmopt.certificate.verification; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "flint" in loaded
    assert not {"cvxpy", "numba", "svmopt.solvers", "svmopt.kernels.rational"} & set(loaded)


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
