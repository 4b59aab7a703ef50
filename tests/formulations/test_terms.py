"""Every mix of terms has a statement, a primal and a dual, which agree with the textbook."""

import re

import numpy as np
import pandas as pd
import pytest

import svmopt as so
from svmopt import terms
from tests.mixes import by_the_textbook, random_mix

X, y = [[0, 0], [0, 1], [2, 0], [3, 1], [1, 1]], ["no", "no", "yes", "yes", "yes"]


class Trough(terms.Loss):
    """A loss of one's own, whose first piece pays for a margin that is too large."""

    def definition(self, cp, z):
        return cp.square(cp.pos(z - 1.5)) + 2 * cp.pos(1 - z)

    def pieces(self):
        return [terms.Piece(sign=-1, target=-1.5, curvature=0.5), terms.Piece(ceiling=2)]


def squeezed(thing):
    return " ".join(thing.statement.text.split())


def require_sound_statements(problem):
    assert problem.statement.latex.isascii()
    for form in ("primal", "dual"):
        f = so.formulate(problem, form)
        parts, kernel = problem._parts(form), "coef" in f.variables
        assert set(parts.constraints) | ({"expansion"} if kernel else set()) == set(f.constraints)
        assert len(parts.symbols) == len(f.variables)
        assert f.statement.latex.isascii()
        assert not re.search(r"_(\w|\{\w+\}) *_", f.statement.latex)  # TeX refuses two subscripts


@pytest.mark.parametrize("seed", range(48))
def test_the_primal_and_the_dual_have_the_textbooks_optimum(seed):
    problem = random_mix(seed)
    optimum = by_the_textbook(problem)[0]
    require_sound_statements(problem)
    for form in ("primal", "dual"):
        f = so.formulate(problem, form)
        answer = f.solve()
        assert answer.objective == pytest.approx(optimum, rel=1e-6, abs=1e-7)
        prices = f._written.unknowns.answer().prices
        bounds = so.certify(problem, answer.model, answer.dual, prices)
        assert (bounds.lower, bounds.upper) == pytest.approx((optimum, optimum), 1e-5, 1e-6)


@pytest.mark.parametrize("form", ["primal", "dual"])
@pytest.mark.parametrize("loss", [Trough(), Trough() + terms.Logistic(), terms.Pinball(0)], ids=str)
def test_a_loss_needs_only_its_definition_and_its_pieces(loss, form):
    problem = so.SoftMargin(X, y, C=3, loss=loss, sample_weight=[1, 2, 0, 1, 1])
    require_sound_statements(problem)
    answer = so.formulate(problem, form).solve()
    assert answer.objective == pytest.approx(by_the_textbook(problem)[0], rel=1e-6)
    assert so.certify(problem, answer.model, answer.dual).gap < 1e-6


def test_the_name_of_a_loss_stays_text():
    def definition(self, cp, z):
        return cp.pos(1 - z)

    loss = type("$\\frac_\n", (terms.Pinball,), {"definition": definition})(0)
    statement = so.SoftMargin(X, y, loss=loss).statement
    assert r"ℓ(z) = $\frac_\n(tau=0.0)(z)" in statement.text
    assert r"\frac" not in statement.latex
    assert not re.search(r"(?<!\\)\$", statement.latex)


@pytest.mark.parametrize(
    ("definition", "message"),
    [
        (terms.Loss.definition, "needs a method definition"),
        (lambda self, cp, z: cp.sum(cp.pos(1 - z)), "shape of z"),
        (lambda self, cp, z: -cp.pos(z), "is convex"),
    ],
)
def test_a_faulty_definition_is_refused(definition, message):
    loss = type("Faulty", (Trough,), {"definition": definition})()
    with pytest.raises(so.InvalidProblem, match=message):
        so.formulate(so.SoftMargin(X, y, loss=loss))


def test_a_mix_in_a_terminal():
    constraints = [
        terms.Bounds(lower={"income": 0}),
        terms.LinearConstraint([1, 1], 1, 1),
        terms.ScoreConstraint(X[:2], -0.5, 0.5, weights=[1, -1]),
    ]
    frame, loss = pd.DataFrame(X, columns=["age", "income"]), terms.Pinball(0.5)
    problem = so.SoftMargin(frame, y, loss=loss, penalty=terms.L1(), constraints=constraints)
    assert problem.statement.text.splitlines()[1:-1] == [
        "  minimise    ‖w‖₁ + C Σᵢ ℓ(yᵢ(⟨w, xᵢ⟩ + b))    over w, b",
        "  subject to  w['income'] ≥ 0",
        "              A₂w = 1",
        "              W₃g(Z₃) ≥ −0.5",
        "              W₃g(Z₃) ≤ 0.5",
        "  where       ℓ(z) = max(1 − z, 0.5(z − 1))",
        "              C = 1",
        "              g(x) = ⟨w, x⟩ + b, for each row x",
        "              A₂ = (1, 1)",
        "              Z₃ = [matrix, 2 × 2]",
        "              W₃ = (1, −1)",
    ]
    assert (
        "maximise Σᵢ αᵢ + Σₖ l₂ₖλ₂ₖ + Σₖ min(l₃ₖλ₃ₖ, u₃ₖλ₃ₖ) "
        "over α, λ₁, λ₂, λ₃ alpha, prices_1, prices_2, prices_3 "
        "subject to αᵢ ≥ −0.5C for all i floor Σᵢ αᵢyᵢ + 1ᵀW₃ᵀλ₃ = 0 balance "
        "αᵢ ≤ C for all i box |vₖ| ≤ 1 for all k cube "
        "λ₁['income'] ≥ 0 lower_1 λ₁['age'] = 0 equal_1 "
        "v = Σᵢ αᵢyᵢxᵢ + λ₁ + A₂ᵀλ₂ + Z₃ᵀW₃ᵀλ₃ expansion"
    ) in squeezed(so.formulate(problem, "dual"))


@pytest.mark.parametrize(
    ("loss", "definition", "dual"),
    [
        (terms.Logistic(), "ln(1 + exp(−z))", "−½‖v‖² + Σᵢ C·H(αᵢ/C)"),
        (terms.SquaredHinge(at=2), "max(0, 2 − z)²", "2Σᵢ αᵢ − ½‖v‖² − Σᵢ αᵢ²/(4C)"),
        (
            terms.HuberHinge(0.25),
            "[max(0, 1 − z)²/0.5 for z ≥ 0.75, or else 1 − z − 0.125]",
            "Σᵢ αᵢ − ½‖v‖² − Σᵢ αᵢ²/(8C)",
        ),
        (
            terms.Hinge() + 2 * terms.Hinge(at=0),
            "max(0, 1 − z) + 2 · max(0, −z)",
            "Σᵢ αᵢ₁ − ½‖v‖²",
        ),
        (Trough(), "Trough(z)", "Σᵢ αᵢ₁ − 1.5Σᵢ αᵢ₂ − ½‖v‖² − Σᵢ αᵢ₂²/(4C)"),
    ],
    ids=str,
)
def test_each_loss_in_symbols(loss, definition, dual):
    problem = so.SoftMargin(X, y, loss=loss)
    assert f"ℓ(z) = {definition} C = 1" in squeezed(problem)
    assert f"maximise {dual} over" in squeezed(so.formulate(problem, "dual"))


def test_a_constraints_new_rows_join_a_kernels_expansion():
    far = terms.ScoreConstraint([[9, 9]], lower=3, upper=3)
    f = so.formulate(so.SoftMargin(X, y, kernel=so.RBF(1), fit_bias=False, constraints=[far]))
    assert f.variables["coef"].size == 6
    assert f.solve().model.decision_function(np.array([[9, 9]])) == pytest.approx([3])
