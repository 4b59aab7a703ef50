"""Proofs about mixes of terms: known optima, degenerate problems, and proofs that were altered."""

from dataclasses import replace
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest

import svmopt as so
from svmopt import terms
from svmopt.results.proof import quiet
from svmopt.solvers.exact.general.search import lines_of, prove_mix
from svmopt.terms import (
    L1,
    Ball,
    Bounds,
    ElasticNet,
    Hinge,
    HuberHinge,
    LinearConstraint,
    Logistic,
    Pinball,
    ScoreConstraint,
)
from tests.mixes import by_the_textbook, degenerate_mix, random_mix

X = np.array([[0, 1], [2, 0], [3, 3], [5, 1], [1, 4], [4, 5]], dtype=float)
Y = np.array([-1, 1, -1, 1, -1, 1])
HAIR = Fraction(1, 10**25)
EQUAL_MEANS = ScoreConstraint(X, 0, 0, weights=[1, 1, 1, -1, -1, -1])


class DeadZone(terms.Loss):
    """|z − 1|, less the first quarter."""

    def __init__(self, slope=1.0):
        self.slope = slope

    def definition(self, cp, z):
        return self.slope * cp.pos(cp.abs(z - 1) - 0.25)

    def pieces(self):
        return [terms.Piece(1, 0.75, self.slope), terms.Piece(-1, -1.25, self.slope)]


def soft(**options):
    return so.SoftMargin(X, Y, **options)


def proved(problem, **options):
    proof = so.prove(problem, **options)
    assert so.verify(proof, problem)
    return proof


@pytest.mark.parametrize(
    ("problem", "optimum"),
    [
        (soft(C=0.25, loss=HuberHinge(0.5)), "47/80"),
        (soft(loss=Pinball(0.5)), "136/45"),
        (soft(C=0.25, loss=Hinge() + 2 * Hinge(0)), "40/49"),
        (soft(C=0.375, penalty=L1()), "8/5"),
        (so.SoftMargin(X[:, [0, 1, 0]], Y, penalty=L1()), "3"),
        (so.HardMargin(X, Y, penalty=L1()), "14"),
        (soft(penalty=ElasticNet(0.5)), "377/144"),
        (soft(constraints=[Bounds(0)]), "26/9"),
        (soft(constraints=[LinearConstraint([[1, 1]], 1, 1)]), "13/4"),
        (soft(constraints=[ScoreConstraint([[5, 1], [0, 1]], -1, 1, [1, -1])]), "39/10"),
        (soft(constraints=[ScoreConstraint([[3, 3]], 1)]), "118/49"),
        (soft(loss=Hinge(0), kernel=so.RBF(1), penalty="norm"), "0"),
        (soft(penalty=Ball(100)), "0"),
        (soft(penalty=Ball(100), kernel=so.RBF(1), loss="squared_hinge"), "0"),
    ],
)
def test_known_fractions(problem, optimum):
    assert proved(problem).objective == Fraction(optimum)


@pytest.mark.parametrize("width", [1e-12, 1e-60])
@pytest.mark.parametrize(
    ("problem", "optimum"),
    [(soft(loss=Logistic()), 2.6588675), (soft(penalty=Ball(0.5)), 2.7350889)],
)
def test_known_intervals(problem, optimum, width):
    proof = proved(problem, width=width)
    assert 0 < proof.upper - proof.lower <= Fraction(width) * proof.lower
    assert float(proof.lower) == pytest.approx(optimum, abs=1e-7)


def is_rational(problem):
    smooth = "Logistic" in repr(getattr(problem, "loss", ""))
    curved = problem.penalty == "norm" or isinstance(problem.penalty, Ball)
    return problem.kernel.is_rational and not (smooth or curved)


@pytest.mark.parametrize("seed", range(30))
def test_random_mixes_have_the_textbooks_optimum(seed):
    proof = proved(problem := random_mix(seed))
    assert float(proof.upper) == pytest.approx(by_the_textbook(problem)[0], rel=1e-5, abs=1e-6)
    assert proof.upper - proof.lower <= Fraction(1e-12) * proof.lower * (not is_rational(problem))


@pytest.mark.parametrize("seed", range(16, 46))
def test_degenerate_mixes_need_no_start(seed):
    problem = degenerate_mix(seed)
    try:
        warm = proved(problem)
    except so.Infeasible:
        with pytest.raises(so.Infeasible):
            prove_mix(problem, lines_of(problem), None, 1e-12, quiet)
    else:
        cold = prove_mix(problem, lines_of(problem), None, 1e-12, quiet)
        assert max(warm.lower, cold.lower) <= min(warm.upper, cold.upper)
        assert (warm.exact and cold.exact) or not is_rational(problem)


def test_a_weight_of_zero_is_exact_even_in_an_interval():
    proof = proved(soft(C=0.5, penalty=L1(), loss=Logistic()))
    assert not proof.exact
    assert [bool(weight) for weight in proof.w] == [True, False]


def test_a_price_is_the_exact_slope_of_the_optimum():
    def at(total):
        return proved(soft(constraints=[LinearConstraint([1, 1], total, total)]))

    step = 2.0**-10
    slope = (at(2 + step).objective - at(2 - step).objective) / Fraction(2 * step)
    assert at(2).prices == ((slope,),)


def test_a_loss_of_ones_own_is_proved_as_its_pieces():
    proof = proved(problem := soft(loss=DeadZone(), penalty=L1()))
    assert float(proof.objective) == pytest.approx(by_the_textbook(problem)[0])
    with pytest.raises(so.InvalidProof, match="differs in loss"):
        so.verify(proof, soft(loss=DeadZone(2.0), penalty=L1()))


def test_a_precomputed_kernel_gives_the_linear_answer():
    def options(rows):
        return {"loss": HuberHinge(0.5), "constraints": [ScoreConstraint(rows[[2]], 1)]}

    gram = so.SoftMargin(X @ X.T, Y, kernel=so.Precomputed(), **options(X @ X.T))
    assert proved(gram).objective == proved(soft(**options(X))).objective


def test_rows_in_fractions_are_proved_as_given():
    thirds = so.HardMargin([[0], [Fraction(1, 3)]], [-1, 1], penalty=L1(), constraints=[Bounds(0)])
    assert proved(thirds).objective == 6


def test_what_doubles_cannot_decide_is_decided():
    def limited(gap):
        return so.HardMargin([[0], [gap]], [-1, 1], constraints=[Bounds(upper=6)])

    assert proved(limited(Fraction(1, 3))).objective == 18  # the nearest double is too little
    with pytest.raises(so.Infeasible, match=r"w\[0\] ≤ 6"):
        so.prove(limited(Fraction(1, 3) - HAIR))


@pytest.mark.parametrize(
    "options",
    [
        {"loss": Pinball(Fraction(1, 3))},
        {"loss": Hinge(1 + HAIR)},
        {"loss": Logistic() + Fraction(1, 3) * Hinge()},
        {"loss": 2 * (Hinge() + HuberHinge(Decimal("0.1")))},
        {"loss": DeadZone(Fraction(1, 3))},
        {"penalty": ElasticNet(1 - HAIR)},
        {"penalty": Ball(radius=Decimal("0.1"))},
        {"constraints": [Bounds({0: Fraction(1, 3)})]},
        {"constraints": [LinearConstraint([Fraction(1, 3), 1], 0)]},
        {"constraints": [ScoreConstraint(X[:2], upper=[1, 2**53 + 1])]},
    ],
)
def test_a_term_is_never_rounded_in_silence(options):
    with pytest.raises(so.InvalidProblem, match="not a double"):
        so.prove(soft(**options))


def test_a_fraction_that_is_a_double_is_taken():
    assert proved(soft(loss=Pinball(Fraction(1, 2)))).objective == Fraction(136, 45)


def test_too_many_features_are_refused_at_once():
    with pytest.raises(so.SolverFailed, match="at most 500 features"):
        so.prove(so.SoftMargin(np.eye(2, 501) + 1, [-1, 1], penalty=L1()))


def alterations(proof, step):
    """The proof, with each of its numbers in turn moved up and down."""

    def moved(values, k, change):
        return (*values[:k], values[k] + change, *values[k + 1 :])

    yield replace(proof, lower=proof.upper + HAIR)
    yield replace(proof, upper=proof.lower - HAIR)
    for change in step, -step:
        yield replace(proof, bias=proof.bias + change)
        yield replace(proof, scale=proof.scale + change)
        for name in "dual", "alpha", "w", "coef", "scores":
            for k in range(len(values := getattr(proof, name) or ())):
                yield replace(proof, **{name: moved(values, k, change)})
        for c, prices in enumerate(proof.prices):
            for k in range(len(prices)):
                changed = (*proof.prices[:c], moved(prices, k, change), *proof.prices[c + 1 :])
                yield replace(proof, prices=changed)
    if proof.correction:
        yield from (replace(proof, correction=size) for size in (Fraction(0), HAIR**8, step))
        yield replace(proof, scores=None)


ALTERED = [
    (
        soft(
            loss=HuberHinge(0.5) + DeadZone(), penalty=ElasticNet(0.5), constraints=[Bounds(0.125)]
        ),
        HAIR,
    ),
    (so.HardMargin(X, Y, penalty=L1(), constraints=[LinearConstraint([1, 1], 3)]), HAIR),
    (soft(loss=Logistic(), penalty=Ball(0.5), constraints=[EQUAL_MEANS]), Fraction(1, 10**4)),
    (soft(kernel=so.RBF(0.2), penalty="norm", constraints=[EQUAL_MEANS]), Fraction(1, 10**4)),
]


@pytest.mark.parametrize(("problem", "step"), ALTERED)
def test_no_altered_proof_holds(problem, step):
    for altered in alterations(proved(problem), step):
        with pytest.raises(so.InvalidProof):
            so.verify(altered, problem)


def test_a_proof_is_about_its_own_constraints():
    proof = proved(soft(constraints=[Bounds(0)]))
    assert so.verify(proof, soft(constraints=[Bounds({0: 0, 1: 0})]))
    with pytest.raises(so.InvalidProof, match="differs in constraints"):
        so.verify(proof, soft(constraints=[Bounds(-1)]))
