"""Numbers that are not doubles are proved as they were given."""

import json
import pickle
from dataclasses import replace
from decimal import Decimal as D
from decimal import localcontext
from fractions import Fraction as F
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

import svmopt as so
from svmopt.io.models.proof_file import _checksum
from svmopt.problems import as_given, with_options, with_rows
from svmopt.support import unrounded
from tests.io.test_bundle import alterations, verdict
from tests.strategies import OBJECTIVES, tame_data

SIDES, ODD = [-1, 1], 2**53 + 1
THIRDS = [[F(0)], [F(1, 3)]]


def proved_every_way(problem, **options):
    proof = so.prove(problem, **options)
    with TemporaryDirectory() as folder:
        so.bundle(proof, problem, folder)
        assert verdict(folder).startswith("PROVED")
        assert so.load(f"{folder}/proof.json") == proof
    assert so.verify(pickle.loads(pickle.dumps(proof)), pickle.loads(pickle.dumps(problem)))
    return proof


@pytest.mark.parametrize(
    ("X", "apart"),
    [
        (THIRDS, F(1, 3)),
        ([[0.5], [D("0.6")]], F(1, 10)),
        (np.array([["0"], ["0.1"]], dtype=object), F(1, 10)),
        (np.array([[0], [ODD]]), ODD),
        (np.array([[0], [2**64 - 1]], dtype=np.uint64), 2**64 - 1),
        ([[0, 0.5], [ODD, 0.5]], ODD),
        ([np.array([0.0]), np.array([-ODD])], ODD),
        ([[0], [3**100]], 3**100),
        (sparse.csc_array(np.array([[0, 0], [0, ODD]])), ODD),
        (pd.DataFrame({"a": [0, ODD], "b": [0.5, 0.5]}), ODD),
        (pd.DataFrame({"a": [D(0), D("0.1")], "b": [True, True]}), F(1, 10)),
        (pl.DataFrame({"a": [0, ODD], "b": [0.5, 0.5]}), ODD),
        (pl.DataFrame({"a": [D("0.0"), D("0.1")], "b": [0.5, 0.5]}), F(1, 10)),
        (np.array([[0], [1]], np.longdouble) / 3, F(*(np.longdouble(1) / 3).as_integer_ratio())),
        ([[2**53], [ODD]], 1),  # which doubles cannot tell apart
        ([[1], [1 + F(1, 3**10000)]], F(1, 3**10000)),
    ],
    ids=lambda value: type(value).__name__,
)
def test_two_rows_cost_two_over_their_squared_distance(X, apart):
    assert proved_every_way(so.HardMargin(X, SIDES)).objective == 2 / F(apart) ** 2


@pytest.mark.parametrize(
    ("X", "options", "optimum"),
    [  # With both multipliers at c, it is 2c − c²‖Φ₁ − Φ₀‖²/2.
        ([[0], [1]], {"C": F(1, 3)}, F(11, 18)),
        ([[0], [1]], {"C": D("0.1")}, F(39, 200)),
        ([[0], [1]], {"C": 0.5, "sample_weight": [F(2, 3), D("1.1")]}, F(11, 18)),
        ([[0], [1]], {"C": F(1, 3), "loss": "squared_hinge"}, F(1, 2)),
        ([[0], [1]], {"kernel": so.Polynomial(2, F(1, 3), D("0.1"))}, 2 - F(4, 45)),
        ([[F(1, 3), 0], [0, F(1, 3)]], {"kernel": so.Precomputed()}, F(5, 3)),
        ([[F(1, 9), F(1, 3)], [F(1, 3), 1]], {"kernel": so.Precomputed()}, F(16, 9)),
    ],
)
def test_options_are_exact_too(X, options, optimum):
    assert proved_every_way(so.SoftMargin(X, SIDES, **options)).objective == optimum


def test_intervals_enclose_the_optimum_of_what_was_given():
    with localcontext(prec=80):
        rbf = F(1 / (1 - (-1 / D(90)).exp()))
        close = F(1 / (1 - (-D(1)).exp()))
    teacher = so.Model.linear([8.0], -1.0)  # its margins are at least 1
    for problem, optimum in [
        (so.HardMargin(THIRDS, SIDES, kernel=so.RBF(D("0.1"))), rbf),
        (so.HardMargin([[2**53], [ODD]], SIDES, kernel=so.RBF(1)), close),
        (so.HardMargin(THIRDS, SIDES, penalty="norm"), 6),
        (so.BiasOptimized(THIRDS, SIDES, teacher, radius=F(1, 7)), 1 - F(1, 42)),
        (so.BiasOptimized(THIRDS, SIDES, so.Classifier([teacher], (-1, 1)), radius=1), F(5, 6)),
        (so.NormConstrained(THIRDS, SIDES, teacher, radius=D("0.3")), 2 - F(1, 10)),
    ]:
        proof = proved_every_way(problem, width=1e-40)
        assert proof.lower < optimum < proof.upper < proof.lower + F(1, 10**37)
    assert "rounded to doubles" in repr(proof)


@given(tame_data(most_rows=60), st.sampled_from(OBJECTIVES[:2]), st.sampled_from([0, 10**17]))
def test_dividing_the_rows_by_three_is_a_change_of_C(data, objective, shift):
    X, y = data
    rows = (X.astype(int).astype(object) + shift) * F(1, 3)
    whole = so.prove(so.SoftMargin(X, y, C=1, loss=objective[1]))
    assert proved_every_way(so.SoftMargin(rows, y, C=9, loss=objective[1])).objective == (
        9 * whole.objective
    )


@given(tame_data(), st.sampled_from([so.Linear(), so.Polynomial(2, F(1, 3), 1), so.RBF(F(1, 3))]))
def test_a_hard_margin_exists_for_thirds_if_it_does_for_whole_rows(data, kernel):
    X, y = data
    rows = X.astype(int).astype(object) * F(1, 3) + F(1, 7)
    try:
        so.prove(so.HardMargin(X, y, kernel=kernel))
    except so.NotSeparable:
        with pytest.raises(so.NotSeparable) as raised:
            so.prove(so.HardMargin(rows, y, kernel=kernel))
        signed = np.array(raised.value.witness) * y
        assert (signed.sum(), abs(signed).sum(), (signed @ rows).any()) == (0, 1, False)
    else:
        proved_every_way(so.HardMargin(rows, y, kernel=kernel))


def test_what_equals_its_doubles_is_proved_and_saved_as_they_are(tmp_path):
    for name, (x, C) in {"float": (0.25, 0.5), "fraction": (F(1, 4), D("0.5"))}.items():
        problem = so.SoftMargin([[0], [x]], SIDES, C=C, kernel=so.RBF(x), sample_weight=[1, x])
        so.save(so.prove(problem), tmp_path / name)
    assert (tmp_path / "float").read_bytes() == (tmp_path / "fraction").read_bytes()
    assert json.loads((tmp_path / "float").read_text())["version"] == 1


@pytest.mark.parametrize(
    "stated",
    [
        lambda x: so.SoftMargin([[0], [x]], SIDES),
        lambda x: so.SoftMargin([[0], [1]], SIDES, C=x),
        lambda x: so.SoftMargin([[0], [1]], SIDES, sample_weight=[x, 1]),
        lambda x: so.SoftMargin([[0], [1]], SIDES, kernel=so.RBF(x)),
        lambda x: so.NormConstrained([[-1], [1]], SIDES, so.Model.linear([1]), radius=x),
    ],
)
def test_a_proof_about_the_doubles_is_no_proof_about_the_fractions(stated, tmp_path):
    exact, doubles = stated(F(1, 3)), stated(1 / 3)
    assert so.solve(exact).objective == so.solve(doubles).objective
    with pytest.raises(so.InvalidProof, match="nearest doubles"):
        so.verify(so.prove(doubles), exact)
    proof = so.prove(exact, width=1e-30)
    for other in (doubles, stated(F(1, 3) + F(1, 10**25))):
        with pytest.raises(so.InvalidProof):
            so.verify(proof, other)
    so.bundle(proof, exact, tmp_path)
    assert all(verdict(tmp_path).startswith("FAILED") for _ in alterations(tmp_path))
    body = json.loads((tmp_path / "proof.json").read_text())
    assert (body.pop("version"), body.pop("checksum")[:6]) == (2, "sha256")
    body["version"] = 1
    (tmp_path / "proof.json").write_text(json.dumps(body | {"checksum": _checksum(body)}))
    with pytest.raises(so.FormatError, match="plain form"):
        so.load(tmp_path / "proof.json")


def test_a_file_of_version_2_still_verifies(tmp_path):
    (tmp_path / "proof.json").write_text(VERSION_2)
    problem = so.SoftMargin(THIRDS, SIDES, C=D("0.1"), kernel=so.Polynomial(1, F(1, 3), 0))
    assert so.verify(proof := so.load(tmp_path / "proof.json"), problem)
    assert proof.objective == F(1, 5) - F(1, 5400)
    assert "Polynomial(degree=1, gamma=1/3, coef0=0.0), C=1/10" in repr(proof)


def test_a_changed_problem_keeps_only_what_still_applies():
    problem = so.SoftMargin(THIRDS, SIDES, C=F(1, 3), kernel=so.RBF(F(1, 3)))
    assert F(1, 3) == as_given(with_options(problem, fit_bias=False)).C
    assert as_given(with_options(problem, C=1 / 3)).C == 1 / 3
    assert as_given(with_rows(problem, np.eye(2))).X.dtype == float
    assert as_given(problem).X[1, 0] == F(1, 3)
    again = so.SoftMargin(THIRDS, SIDES, C=F(1, 3), kernel=so.prove(problem).statement.kernel)
    assert so.prove(again) == so.prove(problem)
    assert again.kernel == replace(again.kernel) == so.RBF(1 / 3)


def test_what_cannot_be_exact_is_refused_by_prove_alone(monkeypatch):
    hair = F(1, 10**30)
    monkeypatch.setattr(unrounded, "MOST_CELLS", 4)
    for problem, cause in [
        (so.SoftMargin([[D("1e-999999999")], [1]], SIDES), "too close to 0"),
        (so.SoftMargin([[1, hair], [0, 1]], SIDES, kernel=so.Precomputed()), "asymmetric"),
        (so.SoftMargin([[1, 1], [1, 1 - hair]], SIDES, kernel=so.Precomputed()), "indefinite"),
        (so.SoftMargin([[0, 0, 0], [0, 0, hair]], SIDES), "at most 4 cells"),
    ]:
        assert so.solve(problem).status == "optimal"
        with pytest.raises(so.InvalidProblem, match=cause):
            so.prove(problem)


@pytest.mark.parametrize("number", [D("NaN"), D("sNaN"), D("Infinity"), D("1e999"), F(10**400)])
def test_a_number_beyond_the_doubles_is_refused(number):
    with pytest.raises(so.InvalidProblem):
        so.SoftMargin(THIRDS, SIDES, C=number)
    with pytest.raises(so.InvalidProblem):
        so.SoftMargin([[0], [number]], SIDES)


VERSION_2 = """
{"format": "svmopt-proof", "version": 2, "lower": "1079/5400", "upper": "1079/5400", "data_hash":
"exact-sha256:ca4bea886c581f26dac175cea623625d9218ab4ac7870f247eedc3bb0665825c", "problem":
{"kind": "SoftMargin", "kernel": {"name": "polynomial", "degree": 1, "gamma": "1/3", "coef0":
0.0}, "fit_bias": true, "penalty": "squared", "loss": "hinge", "C": "1/10", "sample_weight": null,
"targets": null, "radius": null, "fixed_bias": 0.0}, "precision": 128, "scale": "1", "bias":
"-1/540", "bias_interval": ["-1", "269/270"], "w": null, "dual": {"length": 2, "nonzero": {"0":
"1/10", "1": "1/10"}}, "roles": ["inside", "inside"], "checksum":
"sha256:a1ed78bbcf6a6717122561b81997020850a1727ec4abab79da78a80d47fc318e"}
"""
