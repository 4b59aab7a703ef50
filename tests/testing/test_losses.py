"""`check_term` passes right losses, and says where a wrong one is wrong."""

import math
import re

import pytest

import svmopt as so
from svmopt import terms
from svmopt.terms import Piece
from svmopt.testing import Counterexample, check_term
from svmopt.testing.mixes import ANY_LOSS


class Stated(terms.Loss):
    def __init__(self, definition, *pieces):
        self.defined, self.listed = definition, pieces

    def definition(self, cp, z):
        return self.defined(cp, z)

    def pieces(self):
        return list(self.listed)


class Steep(terms.Loss):
    """Its pieces forget its slope."""

    def __init__(self, slope):
        self.slope = slope

    def definition(self, cp, z):
        return self.slope * cp.pos(1 - z)

    def pieces(self):
        return [Piece(ceiling=1)]


def hinge(cp, z):
    return cp.pos(1 - z)


EXTREMES = [
    term(size)
    for term in (terms.Hinge, terms.SquaredHinge, terms.HuberHinge)
    for size in (1e-9, 1 / 3, 1e9)
]


@pytest.mark.parametrize(
    "loss", [*ANY_LOSS, *EXTREMES, terms.Pinball(1e-9), 1e12 * sum(ANY_LOSS), 1e-12 * sum(EXTREMES)]
)
def test_our_losses_and_their_sums_pass(loss):
    assert check_term(loss) is None


@pytest.mark.parametrize(
    "loss",
    [
        Stated(lambda cp, z: 3 * cp.pos(z - 2), Piece(sign=-1, target=-2, ceiling=3)),
        Stated(lambda cp, z: 3 * cp.pos(2 - z) ** 2, Piece(target=2, curvature=1 / 6)),
        Stated(lambda cp, z: 3 * cp.abs(2 - z), Piece(target=2, floor=-3, ceiling=3)),
        Stated(lambda cp, z: 3 * (2 - z) ** 2, Piece(target=2, floor=-math.inf, curvature=1 / 6)),
        Stated(lambda cp, z: cp.huber(cp.pos(2 - z), 3) / 2, Piece(1, 2, ceiling=3, curvature=1)),
        Stated(lambda cp, z: cp.maximum(1 - z, (z - 1) / 2), Piece(-1, -1, 0.5, floor=-1)),
        Stated(lambda cp, z: cp.maximum(1, 1.1 - z) - 1, Piece(target=0.1, ceiling=1)),
        Stated(lambda cp, z: cp.logistic(z) - z, *terms.Logistic().pieces()),
    ],
)
def test_the_guide_s_table_passes_and_so_do_definitions_that_cancel_digits(loss):
    assert check_term(loss) is None


HINGE = Piece(ceiling=1)
WRONG = {
    "target": (Stated(hinge, Piece(target=0, ceiling=1)), (0, 1, 0)),
    "slope": (Stated(hinge, Piece(ceiling=2)), (0, 1, 2)),
    "sign": (Stated(hinge, Piece(sign=-1, ceiling=1)), (-1, 2, 0)),
    "floor": (Stated(hinge, Piece(floor=-0.5, ceiling=1)), (2, 0, 0.5)),
    "curvature": (Stated(lambda cp, z: hinge(cp, z) ** 2, Piece(curvature=1)), (0, 1, 0.5)),
    "missing": (Stated(lambda cp, z: hinge(cp, z) + cp.pos(z - 500), HINGE), (1000, 500, 0)),
    "offset": (Stated(lambda cp, z: hinge(cp, z) + 0.25, HINGE), (0, 1.25, 1)),
    "slight": (Stated(hinge, Piece(target=1 + 1e-10, ceiling=1)), (0, 1, 1 + 1e-10)),
    "in a sum": (terms.Hinge(at=0) + 2 * Steep(3), (0, 6, 2)),
    "near a corner": (
        Stated(
            lambda cp, z: cp.pos(0.123 - z),
            Piece(target=0.123 + 5e-7, ceiling=1, curvature=1e-6),
        ),
        (0.1229996, 4e-7, 4.05e-7),
    ),
}


@pytest.mark.parametrize("mistake", WRONG)
def test_a_failure_names_the_margin_and_both_values(mistake):
    loss, expected = WRONG[mistake]
    with pytest.raises(Counterexample, match=r"^pieces fails") as caught:
        check_term(loss)
    said = re.search(
        r"z = (\S+), its definition gives (\S+), but its pieces (\S+)\.", str(caught.value)
    )
    assert list(map(float, said.groups())) == pytest.approx(expected, rel=1e-9, abs=0)
    assert ("differ by a constant" in str(caught.value)) == (mistake == "offset")


def test_a_definition_must_be_convex_by_the_rules():
    with pytest.raises(Counterexample, match=r"^convexity fails"):
        check_term(Stated(lambda cp, z: -cp.pos(z - 1) + cp.abs(1 - z), HINGE))


def test_the_printed_test_fails_again():
    with pytest.raises(Counterexample) as caught:
        check_term(terms.Logistic() + 2 * Steep(3))
    pasted = {}
    exec(caught.value.test, pasted)
    with pytest.raises(Counterexample, match=re.escape(str(caught.value))):
        pasted["test_pieces"]()


@pytest.mark.parametrize(
    ("loss", "message"),
    [
        ("hinge", "takes a loss"),
        (terms.L1(), "takes a loss"),
        (terms.Loss(), "needs a method pieces"),
        (Stated(hinge, Piece(curvature=-1)), "not convex"),
        (Stated(lambda cp, z: cp.sum(hinge(cp, z)), HINGE), "the shape of z"),
        (Stated(lambda cp, z: hinge(cp, z + cp.Variable()), HINGE), "no variable but z"),
    ],
)
def test_what_is_no_loss_is_refused(loss, message):
    with pytest.raises(so.InvalidProblem, match=message):
        check_term(loss)
