from pathlib import Path

import numpy as np
import pytest

import svmopt as so


def test_labels_go_to_stdout_and_the_accuracy_to_stderr(run, rows):
    X, y = rows
    run("fit train -o model")
    expected = so.load("model").predict(X)
    outcome = run("predict model train")
    assert (outcome.code, outcome.out.split()) == (0, [str(label) for label in expected])
    assert f"({np.sum(expected == y)} of 120 rows)" in outcome.err


def test_the_file_and_the_json_hold_the_same_labels(run, rows):
    run("fit train -o model")
    report = run("predict model train -o labels --json").json
    assert Path("labels").read_text().split() == [str(label) for label in report["predictions"]]
    assert report["correct"] == np.sum(rows[1] == report["predictions"])
    assert report["accuracy"] == report["correct"] / report["rows"] > 0.7
    assert run("predict model train -o labels").facts["saved"] == "labels"


@pytest.mark.parametrize(("base", "labels"), [(0, [-1, 1]), (1, [1, -1])])
def test_rows_are_read_with_the_models_index_base(run, base, labels):
    so.save(so.Classifier([so.Model.linear([1, -1, 1])], (-1, 1), index_base=base), "model")
    Path("new").write_text("1 1:1\n1 2:1\n")
    assert run("predict model new --json").json["predictions"] == labels
    overridden = run(f"predict model new --json --index-base {1 - base}")
    assert overridden.json["predictions"] == labels[::-1]


def test_a_shifted_file_never_passes_in_silence(run):
    run("fit train -o model")
    assert "index base" in run("predict model train0").refusal()
    run("fit train0 -o model")
    assert "--index-base 1" in run("predict model train --json").err
    assert run("predict model train --json --index-base 1").err == ""


@pytest.mark.parametrize(("row", "label"), [("1", 1), ("1 1:0.1", 1), ("1 1:0.1 9:2", -1)])
def test_any_width_is_accepted_and_extra_columns_count(run, row, label):
    so.save(so.Model(so.RBF(1), [[0, 0]], [1], bias=-0.5), "model")
    Path("new").write_text(row)
    assert run("predict model new --json").json["predictions"] == [label]


def test_labels_that_the_model_does_not_know(run):
    so.save(so.Model.linear([1]), "model")
    Path("unlabelled").write_text("0 1:1\n0 1:-1\n")
    Path("mixed").write_text("1 1:1\n0 1:-1\n")
    assert run("predict model unlabelled --json").json["accuracy"] is None
    mixed = run("predict model mixed --json")
    assert mixed.json["accuracy"] == 0.5
    assert "count as errors" in mixed.err


def test_text_labels_are_neither_markup_nor_escapes(run):
    classes = ("\x1b[2J\n", "[bold]é:smile:")
    so.save(so.Model.linear([1], classes=classes), "model")
    Path("new").write_text("0 1:-1\n0 1:1\n")
    assert run("predict model new").out == "\\x1b[2J\\n\n[bold]é:smile:\n"
    assert run("predict model new --json").json["predictions"] == list(classes)


def test_a_model_that_cannot_be_used(run):
    assert "not an svmopt model" in run("predict train train").refusal()
    run("fit train -o model")
    assert "saved model" in run("predict model model").refusal()
    Path("cut").write_bytes(Path("model").read_bytes()[:100])
    assert "damaged" in run("predict cut train").refusal()
    so.save(so.Model(so.Precomputed(), [0], [1]), "gram")
    assert "precomputed" in run("predict gram train").refusal()


@pytest.mark.parametrize("output", ["model", "train"])
def test_neither_input_is_overwritten(run, output):
    run("fit train -o model")
    assert "overwrite" in run(f"predict model train -o {output}").refusal(2)


def test_a_libsvm_model_predicts_too(run):
    header = "svm_type c_svc\nkernel_type rbf\ngamma 1\nnr_class 2\ntotal_sv 2\nrho 0\n"
    Path("model").write_text(f"{header}label 7 3\nnr_sv 1 1\nSV\n1 1:1\n-1 1:-1\n")
    Path("new").write_text("7 1:0.5\n3 1:-0.5 2:1\n")
    assert run("predict model new --json").json["predictions"] == [7, 3]
    assert run("sparsify model new -o small --json").json["violation"] <= 0.5
