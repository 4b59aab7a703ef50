"""Whatever svmopt prints survives a stream that lacks its symbols."""

import io
import sys
from contextlib import redirect_stdout
from pathlib import Path

import pytest

import svmopt as so
from svmopt import theory
from svmopt.cli import main
from svmopt.support import typesetting
from svmopt.support.encoding import for_stdout
from svmopt.testing import Counterexample

X, Y = [[0.0], [2.0], [1.0], [3.0], [4.0]], ["é", "é", "猫", "猫", "猫"]


def printed(thing, encoding):
    with redirect_stdout(stream := io.TextIOWrapper(io.BytesIO(), encoding, newline="")):
        print(thing, [thing], sep="\n")
    assert (stream.encoding, stream.errors) == (encoding, "strict")
    stream.flush()
    return stream.buffer.getvalue().decode(encoding)


def raised(action):
    with pytest.raises(so.SvmoptError) as caught:
        action()
    return caught.value


@pytest.fixture(scope="module")
def things():
    problem = so.SoftMargin(X, Y, kernel=so.RBF(1))
    solution, audit = so.solve(problem), so.audit(([3.0], 0.0), X, Y, C=1)
    imitation = so.BiasOptimized(X, Y, solution.model)
    return [
        *(problem, problem.statement, imitation, so.formulate(problem)),
        *(solution, solution.model, solution.explain(), so.sparsify(imitation)),
        so.certify(so.SoftMargin(X, Y, penalty="norm", C=9), so.Model.linear([1]), [9, 9, 9, 9, 0]),
        so.prove(so.SoftMargin([[0.1], [0.7]], [0, 1], C=99)),
        *(audit, audit.worst, audit.worst.failures[0]),
        *(so.Classifier([solution.model], Y[1:3]), so.compress(solution.model, X, Y, size=1)),
        theory.derivation([[-2, 0], [2, 1], [2, -1]], [-1, 1, 1])[3],
        theory.compression_bound(0.0, k=10, n=1000, delta=0.1),
        raised(lambda: so.SoftMargin(X[:2], Y[2:4])),
        raised(lambda: so.audit(([3.0], 0.0), X, Y, C=1, class_weight={"犬": 2})),
        so.ConvergenceWarning("class '猫' fell short"),
        Counterexample("α = 1", "dual", problem, ""),
    ]


@pytest.mark.parametrize("encoding", ["ascii", "cp1252", "cp437", "shift_jis"])
def test_every_kind_of_result_and_error_prints(things, encoding):
    for thing in things:
        assert "\\u" not in printed(thing, encoding).replace("\\u732b", "").replace("\\u72ac", "")


def test_only_what_the_stream_lacks_is_changed():
    problem = so.SoftMargin(X, Y)
    assert printed(problem, "utf-8").startswith(problem.statement.text)
    assert "½||w||² + C sum_i s_i" in printed(problem, "cp1252")
    assert "y_i(<w, x_i> + b) >= 1 - s_i" in printed(problem, "ascii")
    assert "('é', '\\u732b')" in printed(so.solve(problem).model, "cp1252")


def test_every_symbol_that_has_latex_has_ascii(monkeypatch):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), "ascii"))
    assert "\\" not in for_stdout("".join(typesetting._SYMBOLS))
    assert for_stdout("Σᵢ αᵢyᵢΦ(xᵢ)") == "sum_i alpha_i y_i Phi(x_i)"


@pytest.mark.parametrize("encoding", ["ascii", "cp1252"])
def test_the_commands_print(encoding, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("猫.csv").write_text(
        "größe,kind\n" + "".join(f"{x + 0.1},{y}\n" for (x,), y in zip(X, Y, strict=True)), "utf-8"
    )
    for line in (
        "--help",
        "fit 猫.csv --kernel rbf --test 猫.csv -o 猫.svm",
        "predict 猫.svm 猫.csv",
        "info 猫.svm",
        "audit 猫.svm 猫.csv",
        "sparsify 猫.svm 猫.csv",
        "compress 猫.svm 猫.csv --size 1",
        "export 猫.svm -o 猫.c",
        "prove 猫.csv -o 猫.json",
        "verify 猫.json 猫.csv",
    ):
        with redirect_stdout(stream := io.TextIOWrapper(io.BytesIO(), encoding)):
            assert main(line.split()) == 0, line
        text = stream.buffer.getvalue().decode(encoding)
        assert text, line
        assert "\\u" not in text.replace("\\u732b", ""), line
