from contextlib import suppress
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import dump_svmlight_file

import svmopt as so
from svmopt.io.data import libsvm as libsvm_data
from svmopt.io.data.data_file import Choices
from svmopt.io.data.libsvm import LARGEST_INDEX
from svmopt.io.data.reading import read_data


@pytest.mark.parametrize(
    "content",
    [
        "1 1:0.5 3:-2\n-1\n",
        "+1 1:.5 3:-2.\n-1.0",
        "1e0 1:5E-1 003:-2e+0\n-1 2:0\n",
        "1 3:-2 1:0.5\n-1\n",
        "\ufeff1 1:0.5 3:-2\r\n-1\r\n",
        "\n  1\t1:0.5 \t3:-2  \n\n-1 \n\n",
        "1\u00a01:0.5\u00a03:-2\n-1\n",
        "# title\n1 1:0.5 3:-2 # 4:4\n-1#\n",
        "1 qid:7 1:0.5 3:-2\n-1 qid:7\n",
        "# café\n1 1:0.5 3:-2\n-1\n".encode("cp1252"),
        "1 0:0.5 2:-2\n-1\n",
    ],
)
def test_ordinary_spellings_give_the_same_rows(file, content):
    X, y = so.read(file(content))
    assert X.toarray().tolist() == [[0.5, 0, -2], [0, 0, 0]]
    assert (y.tolist(), y.dtype.kind) == ([1, -1], "i")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("1 2:1 1:1 2:3", "index 2 appears twice"),
        ("1 1:nan", "not a finite number"),
        ("1 1:-inf", "not a finite number"),
        ("1 1:1e999", "too large"),
        ("1 1:", "not a finite number"),
        ("1 1:1_000", "not a finite number"),
        ("1 1:1:1", "not a finite number"),
        ("1 1:0,5", "with a point"),
        ("1 1:1\0\0", "not a finite number"),
        ("1:1 2:1", "label is missing"),
        ("nan 1:1", "the label 'nan'"),
        ("spam 1:1", "the label 'spam'"),
        ("9007199254740993 1:1", "too large"),
        ("1,2 1:1", "list of labels"),
        ("5.1;3.5;1", "CSV"),
        ("1 0.5 0.25", "expected index:value"),
        ("1 -1:1", "the index"),
        ("1 1.5:1", "the index"),
        (f"1 {LARGEST_INDEX + 1}:1", "above the limit"),
        pytest.param(f"1 {'9' * 5000}:1", "the index", id="endless index"),
    ],
)
def test_a_fault_is_named_with_its_line(file, line, message):
    with pytest.raises(so.FormatError, match=f"line 3: .*{message}"):
        so.read(file(f"# comments count as lines\n1 1:1\n{line}\n"))


@pytest.mark.parametrize("content", ["", "\n\n", "# only a comment\n"])
def test_a_file_without_rows_is_refused(file, content):
    with pytest.raises(so.FormatError, match="no rows"):
        so.read(file(content))


def test_the_index_base_is_guessed_from_the_whole_file_unless_given(file):
    late_zero = read_data(file("1 1:5\n-1 0:7\n"), Choices())
    assert (late_zero.index_base, late_zero.X.toarray().tolist()) == (0, [[0, 5], [7, 0]])
    assert read_data(file("1 1:5\n"), Choices()).index_base == 1
    assert so.read(file("1 1:5\n"), index_base=0)[0].toarray().tolist() == [[0, 5]]
    with pytest.raises(so.FormatError, match=r"line 1: .*index 0"):
        so.read(file("1 0:5\n"), index_base=1)
    with pytest.raises(so.InvalidProblem, match="index_base"):
        so.read(file("1 1:5\n"), index_base=2)


def test_labels_need_not_be_whole(file):
    assert so.read(file("0.5 1:1\n2 1:1\n"))[1].tolist() == [0.5, 2]


@pytest.mark.parametrize("zero_based", [True, False])
def test_what_scikit_learn_writes_comes_back(file, zero_based):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(30, 6)).round(9) * (rng.random((30, 6)) < 0.4), rng.integers(3, size=30)
    path = str(file(""))
    dump_svmlight_file(X, y, path, zero_based=zero_based, comment="a header", query_id=y)
    found, labels = so.read(path)
    assert np.array_equal(found.toarray(), X)
    assert np.array_equal(labels, y)


@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1))
def test_every_double_is_read_exactly(file, values):
    pairs = " ".join(f"{index}:{value!r}" for index, value in enumerate(values, 1))
    assert so.read(file(f"1 {pairs}"))[0].toarray().tolist() == [values]


@given(st.text("019:.e+- \t\n#,qid\x1c\x85٣") | st.binary())
def test_anything_is_read_as_finite_rows_or_refused(file, content):
    with suppress(so.FormatError):
        X, y = so.read(file(content))
        assert X.shape[0] == len(y)
        assert np.isfinite(X.data).all()


WORDS = [
    "1",
    "-2.5",
    "0",
    "12",
    "3e1",
    "1e999",
    ".",
    "+",
    "qid:4",
    "#",
    "007",
    ":",
    " ",
    "\t",
    "\n",
]
PAIRS = [" 1:1", " 20:-.5", " 0:2", " 300:1e-3", " 4:", "\n1", "\n-1 "]


@given(st.lists(st.sampled_from(WORDS + PAIRS * 3)).map("".join), st.sampled_from([None, 0, 1]))
def test_the_quick_parser_agrees_with_the_plain_one(text, base):
    def outcome():
        try:
            rows = libsvm_data.read_libsvm(f"1{text}", "data", base)
        except so.FormatError as error:
            return str(error)
        X = rows.X
        return [a.tolist() for a in (X.data, X.indices, X.indptr, rows.y)], rows.index_base

    quick = outcome()
    with patch.object(libsvm_data, "parsed", return_value=None):
        assert quick == outcome()


def test_ordinary_lines_take_the_quick_path():
    labels, indices, values, counts = libsvm_data.parsed("+1 qid:3 12:.5 3:-2 # é\n\n-1\n2 100:1e1")
    assert (labels.tolist(), counts.tolist()) == ([1, -1, 2], [2, 0, 1])
    assert (indices.tolist(), values.tolist()) == ([12, 3, 100], [0.5, -2, 10])


def test_rows_and_line_numbers_carry_across_blocks(file, monkeypatch):
    monkeypatch.setattr(libsvm_data, "BLOCK", 7)
    content = "".join(f"{k} {k}:{k}\n" for k in range(1, 21))
    assert np.array_equal(so.read(file(content))[0].toarray(), np.diag(range(1, 21)))
    with pytest.raises(so.FormatError, match="line 21"):
        so.read(file(content + "1 1:x"))
