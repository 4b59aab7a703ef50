import re

import pytest
from IPython.core.formatters import DisplayFormatter

import svmopt as so
from tests import datasets

X, y = [[0, 0], [0, 1], [2, 0], [3, 1]], ["no", "no", "yes", "yes"]


def squeezed(thing):
    return " ".join(thing.statement.text.split())


def test_a_problem_in_a_terminal():
    problem = so.SoftMargin(X, y, C=2.5, kernel=so.RBF(0.5))
    assert str(problem.statement).splitlines() == [
        "SoftMargin on 4 rows",
        "  minimise    ½‖w‖² + C Σᵢ sᵢ    over w, b, s",
        "  subject to  yᵢ(⟨w, Φ(xᵢ)⟩ + b) ≥ 1 − sᵢ for all i",
        "              sᵢ ≥ 0 for all i",
        "  where       C = 2.5",
        "              ⟨Φ(x), Φ(x′)⟩ = exp(−0.5‖x − x′‖²)",
        "              yᵢ = +1 for 'yes', and −1 for 'no'",
    ]
    assert "\n" not in repr(problem)


@pytest.mark.parametrize("make", [lambda problem: problem, so.formulate])
def test_a_notebook_gets_latex_and_nothing_that_outranks_it(make):
    shown, _ = DisplayFormatter().format(make(so.SoftMargin(X, y, C=1e-5)))
    assert set(shown) == {"text/plain", "text/latex"}
    assert "½‖w‖²" in shown["text/plain"]
    assert r"\tfrac12 \|w\|^2" in shown["text/latex"]
    assert r"C = 1\times 10^{-5}" in shown["text/latex"]


@pytest.mark.parametrize(
    ("name", "primal", "dual"),
    [
        ("hard", "½‖w‖² over w, b", "Σᵢ αᵢ − ½‖v‖² over"),
        ("hard-norm-unbiased", "‖w‖ over w subject to yᵢ⟨w, xᵢ⟩ ≥ 1 for", "Σᵢ αᵢ over"),
        ("hinge-unbiased", "½‖w‖² + C Σᵢ sᵢ over w, s", "Σᵢ αᵢ − ½‖v‖² over"),
        ("squared-hinge", "½‖w‖² + C Σᵢ sᵢ² over", "Σᵢ αᵢ − ½‖v‖² − Σᵢ αᵢ²/(4C) over"),
        ("soft-norm", "‖w‖ + C Σᵢ sᵢ over", "Σᵢ αᵢ over"),
        ("C.1", "max_(i ∈ A) [hᵢ − yᵢ(⟨u, xᵢ⟩ + b)] over u s", "Σᵢ pᵢ(hᵢ − yᵢb) − R‖v‖"),
        ("D.1", "max_(i ∈ A) [hᵢ − yᵢ(⟨u, xᵢ⟩ + β)] over u, β", "Σᵢ pᵢhᵢ − R‖v‖"),
    ],
)
def test_objectives(name, primal, dual):
    problem = datasets.variant(name, X, y, so.Linear())
    assert f"minimise {primal}" in squeezed(problem)
    assert f"maximise {dual}" in squeezed(so.formulate(problem, "dual"))


def every_problem():
    for kernel in so.Linear(), so.Polynomial(2, 1, 1):
        for name in datasets.VARIANTS:
            yield datasets.variant(name, [*X, [3, 1]], [*y, "no"], kernel)
    yield so.SoftMargin(X, y, sample_weight=[0, 1, 2, 1])


@pytest.mark.parametrize("form", ["primal", "dual"])
def test_the_statement_has_exactly_the_formulations_constraints(form):
    for problem in every_problem():
        formulation = so.formulate(problem, form)
        extra = {"expansion"} if "coef" in formulation.variables else set()
        assert set(problem._parts(form).constraints) | extra == set(formulation.constraints)
        assert formulation.statement.latex.isascii()
        assert problem.statement.latex.isascii()


def test_weights_and_the_other_kernels():
    weighted = so.formulate(so.SoftMargin(X, y, sample_weight=[0, 1, 2, 1]), "dual")
    assert "αᵢ ≤ cᵢ for all i box" in squeezed(weighted)
    assert "(2⟨x, x′⟩ + 1)^3" in squeezed(so.HardMargin(X, y, kernel=so.Polynomial(3, 2, 1)))
    assert "precomputed" in squeezed(
        so.HardMargin([[1, 0], [0, 1]], [0, 1], kernel=so.Precomputed())
    )
    assert "R = ∞" in squeezed(so.BiasOptimized(X, y, so.Model.linear([1, 0], -1), radius=1e999))


def test_labels_stay_text():
    problem = so.HardMargin([[0], [1]], [r"}$$\frac <b>_%&#^~`", "two\nlines\x1b"])
    latex = problem.statement.latex
    labels = latex[latex.index(r"\text{ for }") :].removesuffix("\\end{aligned}")
    assert all(not re.search(r"[\\{$<>_%&#^~`]", t) for t in re.findall(r"\\text\{(.*?)\}", labels))
    assert r"\frac" not in labels
    assert "<b" not in labels
    assert not re.search(r"(?<!\\)[$%#_]", labels)
    assert len(problem.statement.text.splitlines()) == 4
    assert "\x1b" not in problem.statement.text
