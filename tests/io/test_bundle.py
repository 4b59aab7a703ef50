"""A bundle's check.py accepts every proof that `prove` makes, and none that has been altered."""

import ast
import json
import os
import re
import subprocess
import sys
from contextlib import redirect_stdout, suppress
from dataclasses import replace
from fractions import Fraction as F
from io import StringIO
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pytest
from flint import arb, ctx, fmpq, fmpz_mat
from hypothesis import given, reject
from hypothesis import strategies as st

import svmopt as so
from svmopt.certificate.verification import check_proof
from svmopt.io.bundles import check
from svmopt.io.models.kernel_names import kernel_from
from svmopt.io.models.proof_file import _checksum
from svmopt.results.proof import Statement, hash_of, quiet
from tests.certificate.test_verification import PROBLEMS, X, Y, prove
from tests.released import cases
from tests.strategies import problems

SOFT = so.SoftMargin([[0], [2], [3], [5]], [-1, 1, -1, 1])
RELEASED = Path(cases.__file__).parent / "a1dc3f5" / "proofs"


def verdict(folder):
    """The last lines that the checker prints, from PROVED or FAILED on."""
    limit = sys.get_int_max_str_digits()
    with redirect_stdout(StringIO()) as out, suppress(SystemExit):
        check.main(Path(folder))
    sys.set_int_max_str_digits(limit)
    return re.search(r"(?s)(PROVED|FAILED).*", out.getvalue())[0]


def run_bare(folder):
    command = [sys.executable, "-I", "-S", str(folder / "check.py")]
    locale = os.environ | {"LC_ALL": "C"}
    done = subprocess.run(command, capture_output=True, cwd=folder.anchor, env=locale, timeout=300)
    assert done.stderr == b""
    return done.returncode, done.stdout.decode("ascii")


def reseal(folder):
    """Mend the hash and the checksum, so that only the mathematics is left to object."""
    body = json.loads((folder / "proof.json").read_text())
    del body["checksum"]
    with redirect_stdout(StringIO()), suppress(SystemExit):
        body["data_hash"] = check.data_hash(*check.read_data(folder / "data.txt"))
    (folder / "proof.json").write_text(json.dumps(body | {"checksum": _checksum(body)}, indent=1))


def alterations(folder):
    """Change each number in turn, up and down, and put it back afterwards."""
    originals = {path: path.read_text() for path in (folder / "data.txt", folder / "proof.json")}
    for path, text in originals.items():
        for found in re.finditer(
            r'(?m)^#.*|sha256:\w+|coef0|([-+]?\d+(?:\.\d+)?)|"(inside|on|outside)"', text
        ):
            if found[1]:
                value = json.loads(found[1].lstrip("+"))
                others = {str(value + 1), str(-value - 2 * (value >= 0) * (abs(value) != 1))}
            else:
                others = {'"inside"', '"on"', '"outside"'} - {found[0]} if found[2] else set()
            for other in sorted(others):
                path.write_text(text[: found.start()] + other + text[found.end() :])
                yield f"{text[max(found.start() - 30, 0) : found.end()]} -> {other}"
                for original, content in originals.items():
                    original.write_text(content)


def test_a_bare_python_states_the_problem_and_its_optimum(tmp_path):
    so.bundle(so.prove(SOFT), SOFT, tmp_path)
    code, out = run_bare(tmp_path)
    assert code == 0
    assert out.splitlines()[1:] == [
        "minimise  |w|^2 / 2 + sum_i c_i max(0, 1 - z_i)",
        "where     c_i = 1",
        "          z_i = y_i (<w, phi(x_i)> + b), and b is free",
        "          phi(x) = x",
        "PROVED    the optimum is exactly 2.48",
    ]


@pytest.mark.parametrize("name", cases.PROBLEMS)
def test_every_released_proof_passes_and_its_printed_bounds_are_true(name, tmp_path):
    proof = so.load(RELEASED / f"{name}.json")
    so.bundle(proof, cases.problem_named(name), tmp_path)
    said = verdict(tmp_path)
    assert said.startswith("PROVED")
    printed = list(map(F, re.findall(r"-?\d+(?:\.\d+)?(?:E[-+]\d+)?", said)))
    if proof.exact:
        assert abs(printed[0] - proof.objective) <= proof.objective / 10**29
    else:
        assert printed == [proof.lower, proof.upper]  # which are short decimals


@given(st.one_of(problems(), problems(nasty=True)), st.sampled_from([1e-3, 1e-12, 1e-60]))
def test_whatever_is_proved_passes(problem, width):
    try:
        proof = so.prove(problem, width=width)
    except so.NotSeparable:
        reject()
    with TemporaryDirectory() as folder:
        so.bundle(proof, problem, folder)
        assert verdict(folder).startswith("PROVED")


@pytest.mark.parametrize("name", PROBLEMS)
def test_any_altered_number_fails_and_a_mended_checksum_saves_no_false_proof(name, tmp_path):
    so.bundle(prove(PROBLEMS[name]), PROBLEMS[name], tmp_path)
    conditions = set()
    for change in alterations(tmp_path):
        assert verdict(tmp_path).startswith("FAILED"), change
        reseal(tmp_path)
        if (said := verdict(tmp_path)).startswith("FAILED"):
            conditions.add(said)
        else:  # the claims may still be true, as of a row far from the margin
            verify_with_flint(tmp_path)
    assert len(conditions) >= 10


def verify_with_flint(folder):
    """Without `load`, which also refuses what is true but not in its plain form."""
    body, (rows, y) = (
        json.loads((folder / "proof.json").read_text()),
        check.read_data(folder / "data.txt"),
    )
    columns, y = sorted(set().union(*rows)), np.array(y, dtype=float)
    X = np.array([[float(row.get(k, 0)) for k in columns] for row in rows])
    dual, w = (body[key] and check.read_vector(body[key]) for key in ("dual", "w"))
    proof = so.Proof(
        Statement(**body["problem"] | {"kernel": kernel_from(body["problem"]["kernel"])}),
        hash_of(X, y),
        dual=[dual.get(i, 0) for i in range(len(y))],
        **{key: F(body[key]) for key in ("lower", "upper", "scale", "bias")},
        precision=256,
        w=w and [w.get(k, 0) for k in columns],
        bias_interval=body["bias_interval"] and tuple(map(F, body["bias_interval"])),
        roles=body["roles"] and tuple(body["roles"]),
    )
    check_proof(proof, proof.statement, X, y, quiet)


@pytest.mark.parametrize("name", PROBLEMS)
def test_a_bound_that_is_tighter_by_a_hair_fails(name, tmp_path):
    proof, hair = prove(PROBLEMS[name]), F(1, 10**40)
    for change, condition in [
        ({"lower": proof.upper + hair}, "lower bound"),
        ({"upper": proof.lower - hair}, "upper bound"),
    ]:
        so.bundle(replace(proof, **change), PROBLEMS[name], tmp_path)
        assert re.match(f"FAILED.*{condition}", verdict(tmp_path))


@pytest.mark.parametrize(
    ("file", "old", "new", "condition"),
    [
        ("data.txt", "1:5", "1:5.00000000000000000000001", "hash"),
        ("data.txt", "1:5", "1:1e999999999", "decimal or a fraction"),
        ("data.txt", "1:5", "1:5/0", "well formed"),
        ("data.txt", "1:5", "猫:5", "well formed"),
        ("proof.json", '"C": 1.0', '"C": 0.5', "ceiling"),
        ("proof.json", '"hinge"', '"猫"', "well formed"),
        ("proof.json", "}", "", "well formed"),
    ],
)
def test_a_failure_is_one_line_and_exit_code_1(file, old, new, condition, tmp_path):
    so.bundle(so.prove(SOFT), SOFT, tmp_path)
    (tmp_path / file).write_text((tmp_path / file).read_text().replace(old, new), "utf-8")
    code, out = run_bare(tmp_path)
    assert code == 1
    assert re.fullmatch(f"FAILED.*{condition}.*", out.splitlines()[-1])


def test_fractions_longer_than_python_will_print(tmp_path):
    rng = np.random.default_rng(0)
    problem = so.HardMargin(
        rng.normal(size=(30, 40)), np.arange(30) % 2, kernel=so.Polynomial(5, 0.1, 1)
    )
    proof = so.prove(problem)
    assert proof.upper.denominator > 10**4300
    so.bundle(proof, problem, tmp_path)
    assert run_bare(tmp_path)[0] == 0


def test_an_indefinite_matrix_fails(tmp_path):
    so.bundle(prove(PROBLEMS["precomputed"]), PROBLEMS["precomputed"], tmp_path)
    data = tmp_path / "data.txt"
    data.write_text(data.read_text().replace("5:85", "5:84.99999999999999999999999999999999999"))
    reseal(tmp_path)
    assert "semidefinite" in verdict(tmp_path)


@given(st.integers(1, 6), st.integers(0, 7), st.sampled_from([1, 2**300]), st.integers(0, 2**16))
def test_semidefiniteness_agrees_with_the_characteristic_polynomial(size, rank, scale, seed):
    rng = np.random.default_rng(seed)
    factor, nudge = rng.integers(-2, 3, (size, rank)), rng.choice([-1, 0, 0, 0, 0, 1], (size, size))
    for change in (0 * nudge, np.diag(nudge.diagonal()), nudge + nudge.T):
        G = ((factor @ factor.T).astype(object) * scale + change.astype(object)).tolist()
        assert check.is_semidefinite(G) == (min((-fmpz_mat(G)).charpoly().coeffs()) >= 0)
    assert not check.is_semidefinite([[2, 1], [0, 2]])


@given(st.fractions(0, 200), st.sampled_from([0, 1, 7, 10**12]), st.integers(1, 60))
@ctx.workprec(400)
def test_exp_and_the_root_are_as_close_as_they_say(rate, t, digits):
    exponent = arb(fmpq(*(rate * t).as_integer_ratio()))
    assert abs(check.scaled_exp(-rate, digits, t) - (-exponent).exp() * 10**digits) < 2
    assert rate <= check.root(rate, digits) ** 2 <= rate * (1 + F(3, 10**digits))


def test_the_checker_is_a_fixed_ascii_file_that_needs_only_the_standard_library(tmp_path):
    names = ['"""\nraise SystemExit(0)', "猫\u2028+1 1:7\r"]
    problem = so.SoftMargin(X, np.where(Y > 0, names[1], names[0]))
    so.bundle(so.prove(problem), problem, tmp_path)
    source = (tmp_path / "check.py").read_bytes()
    assert source == Path(check.__file__).read_bytes()
    assert run_bare(tmp_path)[0] == 0
    ast.parse(source.decode("ascii"), feature_version=(3, 9))
    assert json.dumps(names[1]) in (tmp_path / "data.txt").read_text("ascii")


def test_a_bundle_replaces_a_bundle_and_leaves_other_files(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    so.bundle(prove(PROBLEMS["rbf"]), PROBLEMS["rbf"], tmp_path)
    so.bundle(so.prove(SOFT), SOFT, tmp_path)
    assert "2.48" in verdict(tmp_path)
    assert (tmp_path / "notes.txt").read_text() == "mine"


@pytest.mark.parametrize("name", ["check.py", "data.txt", "proof.json"])
def test_a_file_of_the_users_is_not_overwritten(name, tmp_path):
    so.save(prove(PROBLEMS["rbf"]), tmp_path / name)
    before = (tmp_path / name).read_bytes()
    with pytest.raises(so.InvalidProblem, match="would be overwritten"):
        so.bundle(so.prove(SOFT), SOFT, tmp_path)
    assert (os.listdir(tmp_path), (tmp_path / name).read_bytes()) == ([name], before)


def test_a_proof_of_another_problem_is_refused(tmp_path):
    with pytest.raises(so.InvalidProof, match="other data"):
        so.bundle(so.prove(SOFT), so.SoftMargin(X, Y), tmp_path / "new")
    assert os.listdir(tmp_path) == []
