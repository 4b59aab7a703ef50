"""The commands on CSV files and on standard input."""

import csv
import gzip
import io
from pathlib import Path

import numpy as np
import pytest

import svmopt as so
from svmopt.cli.spreadsheets import as_cell, as_line

NAMES = ["isle=N", "isle=S", "mass"]


@pytest.fixture
def predict(run):
    """A model that says 1.50 where mass > 0 on isle N, or mass > 10 on isle S, and else 007."""

    def predict(content, flags="--json", names=NAMES):
        model = so.Model.linear([0, -10, 1])
        so.save(so.Classifier([model], ("007", "1.50"), feature_names=names), "model")
        Path("new").write_text(content)
        return run(f"predict model new {flags}")

    return predict


@pytest.fixture
def _table(rows):
    lines = [
        f"{k},{','.join(map(str, x))},c{y}\n" for k, (x, y) in enumerate(zip(*rows, strict=True))
    ]
    Path("table").write_text("id,a,b,c,kind\n" + "".join(lines))


@pytest.mark.parametrize(
    ("content", "correct"),
    [
        ("isle,mass\nN,5\nS,5\n", None),
        ("Mass ;note;ISLE\n5,5;x;N\n5;y;S\n", None),
        ("mass,kind,isle\n5,1.50,N\n5,1.50,S\n", 1),
        ("mass,kind,isle\n5,1.5,N\n5,7,S\n", 2),
        ("mass,kind,isle\n5,?,N\n5,,S\n", None),
        ("mass,kind,isle\n5,,N\n5,007,S\n", 1),
        ("isle=S,isle=N,mass\n0,1,5\n1,0,5\n", None),
        ("N,5\nS,5\n", None),
        ("1.50,N,5\n007,S,5\n", 2),
    ],
)
def test_columns_are_matched_and_labels_are_optional(predict, content, correct):
    report = predict(content).json
    assert (report["predictions"], report["correct"]) == (["1.50", "007"], correct)


@pytest.mark.parametrize(
    ("content", "flags", "code", "message"),
    [
        ("isle,weight\nN,5\n", "", 1, "no column 'mass'"),
        ("isle,mass,mass\nN,5,6\n", "", 1, "--drop 3"),
        ("isle,mass\nW,5\n", "", 1, "line 2, column 1 ('isle'): the model knows 'N', 'S'"),
        ("isle,mass\nN,5\nN,\n", "", 1, "--missing drop"),
        ("N,5,6\nS,5,8\n", "", 1, "3 columns to use, but the model takes 2"),
        ("isle,mass\nN,5\n", "--drop mass", 2, "needs column 2"),
        ("isle,mass\nN,5\n", "--one-hot mass", 2, "not trained with --one-hot mass"),
        ("isle,mass\nN,5\n", "--index-base 1", 2, "is CSV"),
    ],
)
def test_rows_that_do_not_fit_the_model(predict, content, flags, code, message):
    assert message in predict(content, flags).refusal(code)


def test_a_row_that_is_left_out_keeps_its_line(predict):
    content = "isle,mass\nN,NA\nS,5\nW,5\nN,5\n"
    outcome = predict(content, "--missing drop")
    assert outcome.out == "\n007\n\n1.50\n"
    assert "left out 2 of 4 rows" in outcome.err
    assert predict(content, "--missing drop --json").json["predictions"][:2] == [None, "007"]
    assert predict("isle,mass\nW,5\n", "--missing keep").out == "1.50\n"


def test_without_a_header_the_model_remembers_where_its_columns_were(predict):
    names = ["column 2", "column 3", "column 4"]
    for content in ("007,0,1,5,99", "0,1,5", "0,1,5,007"):
        assert predict(content, "", names).out == "007\n"
    assert "--drop" in predict("0,1,5,99", "", names).refusal()


def test_a_file_of_labels_is_safe_for_a_spreadsheet(predict):
    outcome = predict("isle,mass\nN,5\nS,5\n", "-o labels.csv")
    assert Path("labels.csv").read_text() == "'1.50\n'007\n"
    assert "--json" in outcome.err


@pytest.mark.parametrize("label", [-1, 2.0, "-1", "0.5", "cat", "Iris-setosa", "猫", "a\u00a0b"])
def test_a_plain_label_is_written_as_it_is(label):
    assert as_cell(label) == as_line(label) == str(label)


@pytest.mark.parametrize(
    "label", ["007", "1.50", "TRUE", "2024-01-02", "1/2", "SEPT2", "1e3", "5%"]
)
def test_a_label_that_would_be_converted(label):
    assert (as_cell(label), as_line(label)) == (f"'{label}", label)


@pytest.mark.parametrize(
    "label", ["=1+1", "+A1", "-2+3", "@x", " =1", '"=1', "a,=1", "a;=1", "\t=1"]
)
@pytest.mark.parametrize("delimiter", ",;\t")
def test_no_label_becomes_a_formula(label, delimiter):
    for text in (as_cell(label), as_line(label)):
        (cells,) = csv.reader([text], delimiter=delimiter)
        assert not any(cell.lstrip().startswith(tuple("=+-@")) for cell in cells)


@pytest.mark.usefixtures("_table")
def test_a_table_gives_the_model_that_its_libsvm_file_gives(run):
    outcome = run("fit table --drop id --kernel rbf -o model --json")
    assert "the labels are in column 5 ('kind')" in outcome.err
    plain = run("fit train --kernel rbf -o plain --json").json
    assert outcome.json["objective"] == pytest.approx(plain["objective"], rel=2e-6)
    expected = run("predict plain train --json").json
    assert run("predict model table").out.split() == [f"c{y}" for y in expected["predictions"]]
    assert run("audit model table -C 1 --class-weight c2=1 --json").json["passed"]


@pytest.mark.usefixtures("_table")
def test_a_proof_does_not_depend_on_the_format(run):
    run("prove table --drop id -o proof")
    assert run("verify proof train").facts["status"] == "verified"
    assert run("verify proof table --drop id").facts["status"] == "verified"
    Path("three").write_text("1.5,a\n2.5,b\n3.5,c\n4.5,c\n")
    assert "two classes, but the data has 3" in run("prove three").err


def test_a_scaled_model_of_three_classes_is_audited_and_drawn(run):
    y = np.tile(["007", "b", "c"], 10)
    X = np.random.default_rng(0).normal(size=(30, 2)) * [1, 100] + (y == "b")[:, None]
    lines = [f"{a},{b},{label}\n" for (a, b), label in zip(X, y, strict=True)]
    Path("three").write_text("".join([*lines, "NA,1,b\n"]))
    Path("weights").write_text("1\n" * 31)
    run("fit three --missing drop --scale -o model")
    audit = run("audit model three --missing drop -C 1 --sample-weights weights --json").json
    assert (audit["passed"], len(audit["pairs"])) == (True, 3)
    assert run("plot model three --missing drop --pair 007 c -o pair.svg").code == 0
    assert "of 20 rows misclassified" in Path("pair.svg").read_text()


def test_standard_input(run, monkeypatch):
    expected = run("fit train --json").json["objective"]
    packed = io.BytesIO(gzip.compress(Path("train").read_bytes()))
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(packed))
    assert run("fit - --json").json["objective"] == expected
    assert "standard input holds no rows" in run("fit -").refusal()


def test_a_redirected_input_is_not_overwritten(start):
    with open("train") as source:
        process = start("fit - -o train", stdin=source)
    assert "overwrite" in process.communicate()[1]


@pytest.mark.parametrize(
    "line",
    ["fit - --test -", "compress m - --size 2 --held-out -", "audit m - --sample-weights -"],
)
def test_standard_input_is_read_only_once(run, line):
    assert "cannot both be standard input" in run(line).refusal(2)


@pytest.mark.usefixtures("_table")
def test_a_test_file_without_labels_is_named(run):
    Path("new").write_text("id,a,b,c\n1,2,3,4\n")
    outcome = run("fit table --drop id --test new")
    assert outcome.code == 1
    assert "error: new needs labels" in outcome.err
