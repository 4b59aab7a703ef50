import numpy as np
import pytest
from scipy import sparse

import svmopt as so
from svmopt import theory
from svmopt.theory import deriving

# The least w is (1, ½), and so the margin is 2/√5.
X, y = [[1, 0], [0, -2], [3, 3], [-2, -1]], ["yes", "no", "yes", "no"]
MARGIN = 2 / 5**0.5


@pytest.fixture(scope="module")
def forms():
    return theory.derivation(X, y)


def test_every_equation_is_there_once(forms):
    assert [number for form in forms for number in form.equations] == list(range(5, 22))


def test_only_the_last_two_are_convex_and_the_rest_say_why_not(forms):
    assert [form.convex for form in forms] == [False] * 6 + [True] * 2
    assert [form.why_not is None for form in forms] == [form.convex for form in forms]
    refused = [
        (not form.cvxpy.objective.is_dcp(), not form.cvxpy.constraints[0].is_dcp())
        for form in forms[:6]
    ]
    assert refused == [(False, True)] * 3 + [(True, False), (True, True), (True, False)]


def test_all_reach_the_same_separator(forms):
    for form in forms:
        assert form.model.w / form.model.norm == pytest.approx(np.array([1, 0.5]) * MARGIN)
        assert form.margin == pytest.approx(MARGIN)
        assert form.objective == pytest.approx(1 / MARGIN if form.convex else MARGIN)
        assert form.max_violation < 1e-8
        assert form.model.predict(X).tolist() == y


def test_the_changes_of_variable_carry_one_solution_to_the_next(forms):
    product, ratio, scaled = (form.values for form in forms[2:5])
    assert ratio["γ"] == pytest.approx(product["d"] * np.linalg.norm(product["w"]))
    assert scaled["v"] == pytest.approx(ratio["w"] / ratio["γ"])
    assert scaled["v"] == pytest.approx([1, 0.5])


@pytest.mark.parametrize(
    ("step", "values"), [(2, {"w": [0, 0], "d": 1e9}), (4, {"v": [1e-9, 0], "γ": 0})]
)
def test_without_its_assumption_a_form_is_unbounded(forms, step, values):
    program = forms[step].cvxpy
    for variable in program.variables():
        variable.value = np.array(values[variable.name()], dtype=float)
    assert all(constraint.value() for constraint in program.constraints)
    assert program.objective.value == pytest.approx(1e9)


def test_a_form_prints_its_mathematics(forms):
    text = " ".join(str(forms[3]).split())
    assert text.startswith("(11)-(12) Let γ = d‖w‖")
    assert "maximise γ/‖w‖ over w, γ subject to yᵢ⟨w, xᵢ⟩ ≥ γ for all i w ≠ 0 convex No." in text
    assert "0.894427, found by bisection" in text
    assert r"\gamma /\|w\|" in forms[3]._repr_latex_()
    assert all(form.statement.latex.isascii() for form in forms)


def test_sparse_rows_in_more_dimensions():
    rng = np.random.default_rng(0)
    rows = 50 * rng.normal(size=(40, 6))
    labels = rows @ rng.normal(size=6) > 0
    best = so.solve(so.HardMargin(rows, labels, fit_bias=False)).model
    angles = [
        theory.angle(f.model, best) for f in theory.derivation(sparse.csr_array(rows), labels)
    ]
    assert max(angles) < 1e-3


def test_a_form_that_misses_the_exact_margin_is_refused(monkeypatch):
    monkeypatch.setattr(deriving, "BISECTION_WIDTH", 0.9)
    with pytest.raises(so.SolverFailed, match=r"\(5\)-\(6\) reached a margin"):
        theory.derivation([[1, 0], [-2, -2], [9, 3]], [1, 0, 1])


def test_rows_that_need_a_bias():
    with pytest.raises(so.NotSeparable, match="Centre X"):
        theory.derivation([[1], [2]], [0, 1])
