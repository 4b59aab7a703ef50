"""Results print well, in a terminal and in a notebook."""

import json

import numpy as np

import svmopt as so


def test_a_solution_prints_as_a_table():
    lines = repr(so.solve(so.SoftMargin([[0], [2], [3], [5], [9]], [0, 1, 0, 1, 1]))).splitlines()
    facts = dict(line.split(maxsplit=1) for line in lines[1:])
    assert lines[0] == "Solution"
    assert facts["problem"].startswith("SoftMargin(5 × 1, kernel=Linear(), C=1.0")
    assert (facts["status"], facts["objective"]) == ("optimal", "2.48")
    assert facts["support"] == "4 of 5 rows"
    assert {"lower", "upper", "gap", "iterations"} <= set(facts)


def test_a_certificate_shows_its_notes_and_escapes_them_for_a_notebook():
    certificate = so.Certificate(1, 2, 0.5, repairs=("a < b", "c"))
    assert repr(certificate).splitlines()[-1].split(maxsplit=1) == ["repairs", "a < b; c"]
    assert "a &lt; b; c" in certificate._repr_html_()
    assert "assumptions" not in certificate._repr_html_()


def test_a_status_is_a_string():
    assert repr(so.Status.STALLED) == "'stalled'"
    assert json.dumps(so.Status.TIME_LIMIT) == '"time_limit"'


def test_large_models_print_briefly():
    assert len(repr(so.Model.linear(np.arange(10_000)))) < 200
    model = so.Model(so.RBF(2), np.eye(50), np.ones(50))
    assert repr(model) == "Model(RBF(gamma=2.0), size=50, bias=0, classes=(-1, 1))"
    assert repr(so.Classifier([model], "ab")).endswith("size=50, classes=('a', 'b'))")
