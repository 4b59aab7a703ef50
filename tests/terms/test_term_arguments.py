"""The terms as a new user meets them: each input works, or gets an error that says what to do."""

import pickle
from dataclasses import FrozenInstanceError
from math import inf, nan

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, sparse

import svmopt as so
from svmopt import terms
from svmopt.problems import form_of
from svmopt.terms import (
    L1,
    Ball,
    Bounds,
    ElasticNet,
    Hinge,
    HuberHinge,
    LinearConstraint,
    Logistic,
    Loss,
    Piece,
    Pinball,
    ScoreConstraint,
    SquaredHinge,
)

X = np.array([[0.0, 1], [2, 0], [3, 3], [5, 1], [1, 4], [4, 5]])
y = [-1, 1, -1, 1, -1, 1]
FRAME = pd.DataFrame(X, columns=["age", "debt"])


class Own(Loss):
    def __init__(self, listed):
        self.listed = listed

    def pieces(self):
        return self.listed


@pytest.mark.parametrize(
    ("term", "arguments", "message"),
    [
        (Hinge, [nan], "at must be a finite number"),
        (SquaredHinge, ["1"], "at must be a finite number"),
        (HuberHinge, [0], "delta must be greater than 0"),
        (Pinball, [-1], "tau must be at least 0"),
        (ElasticNet, [1.5], "from 0 to 1"),
        (Ball, [-1], "greater than 0"),
        (Ball, [np.ones(2)], "radius must be a finite number"),
        (Hinge().__mul__, [0], "multiple must be greater than 0"),
        (Bounds, [nan], "-inf for no limit"),
        (Bounds, [0, None], "inf for no limit"),
        (Bounds, [inf], "-inf for no limit"),
        (Bounds, [[0, 2], 1], "lower is above upper at entry 1"),
        (Bounds, [[[0, 0]]], "a number or a vector"),
        (Bounds, [{"age": [1, 2]}], "one number for each column"),
        (Bounds, [pd.Series([1, 2], ["age", "age"])], "names a column twice"),
        (LinearConstraint, [[1, nan], 0], r"A\[0, 1\] is nan"),
        (LinearConstraint, [[1, 1], [0, 0]], "lower has 2 entries"),
        (LinearConstraint, [[], 0], "A is empty"),
        (ScoreConstraint, [[1, 2], 0], "two dimensions"),
        (ScoreConstraint, [X[:0], 0], "rows is empty"),
        (ScoreConstraint, [X, 0, 1, [1, 2]], "weights has 2 entries, but there are 6 rows"),
    ],
)
def test_a_bad_term_is_refused(term, arguments, message):
    with pytest.raises(so.InvalidProblem, match=message):
        term(*arguments)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"loss": Logistic}, "Logistic is a class. Call it"),
        ({"penalty": L1}, "L1 is a class. Call it"),
        ({"constraints": [Bounds]}, "Bounds is a class. Call it"),
        ({"loss": "logistic"}, r"terms.Logistic\(\)"),
        ({"penalty": "l1"}, r"terms.L1\(\)"),
        ({"loss": L1()}, "loss must be"),
        ({"penalty": Hinge()}, "penalty must be"),
        ({"penalty": Ball(0)}, "radius must be from"),
        ({"loss": Hinge(1e-200)}, "0, or of size"),
        ({"loss": 1e40 * Hinge()}, "0, or of size"),
        ({"constraints": optimize.Bounds(0, 1)}, "svmopt.terms' Bounds.*not scipy"),
        ({"constraints": [optimize.LinearConstraint([1, 1], 0)]}, "not scipy"),
        ({"constraints": np.ones(2)}, "constraints must be a list"),
        ({"constraints": 0}, "constraints must be a list"),
        ({"constraints": [Bounds([0, 0, 0])]}, "3 entries, but there are 2 features"),
        ({"constraints": [Bounds({"wage": 0})]}, "X has 'age', 'debt'"),
        ({"constraints": [Bounds({"age": 0})], "X": X}, "Pass a data frame"),
        ({"constraints": [Bounds({"age": 1}, {"age": 0})]}, "lower is above upper"),
        ({"constraints": [Bounds({"age": 1, 0: 0})]}, "names a column twice"),
        ({"constraints": [LinearConstraint([1, 1, 1], 0)]}, "3 columns, but X has 2"),
        ({"constraints": [LinearConstraint([1e60, 1], 0)]}, "too large"),
        ({"constraints": [LinearConstraint(FRAME[["debt", "age"]], 0)]}, "same order"),
        ({"constraints": [LinearConstraint(pd.Series({"debt": 1, "age": 2}), 0)]}, "same order"),
        ({"constraints": [ScoreConstraint(FRAME[["debt", "age"]], 0)]}, "same order"),
        ({"constraints": [Bounds(0)], "kernel": so.RBF(1)}, "Use the linear kernel"),
        ({"penalty": L1(), "kernel": so.RBF(1)}, "Use the linear kernel"),
        (
            {
                "X": X @ X.T,
                "kernel": so.Precomputed(),
                "constraints": ScoreConstraint([[1] * 6], 0),
            },
            "rows of the Gram matrix",
        ),
    ],
)
def test_a_bad_problem_is_refused_when_it_is_made(options, message):
    with pytest.raises(so.InvalidProblem, match=message):
        so.SoftMargin(**{"X": FRAME, "y": y} | options)


@pytest.mark.parametrize(
    ("loss", "message"),
    [
        (Loss(), r"needs a method pieces\(\)"),
        (Own(None), "a list of 1 to 64 pieces"),
        (Own(Piece(ceiling=1)), "a list of 1 to 64 pieces"),
        (Own([(1, 1, 1)]), "expected a terms.Piece"),
        (Own([Piece()]), "the loss is infinite"),
        (Own([Piece(sign=0, ceiling=1)]), "sign must be"),
        (Own([Piece(ceiling=nan)]), "ceiling must be a finite number"),
        (Own([Piece(ceiling=np.ones(6))]), "ceiling must be a finite number"),
        (Own([Piece(ceiling=1, multiple="2")]), "multiple must be a finite number"),
        (Own([Piece(ceiling=2, floor=1)]), "floor ≤ 0 ≤ ceiling"),
        (Own([Piece(ceiling=1, curvature=-1)]), "not convex"),
        (Own([Piece(ceiling=2, logistic=True)]), "a logistic piece has ceiling=1"),
    ],
)
def test_bad_pieces_are_refused_alone_and_in_a_sum(loss, message):
    for whole in (loss, Hinge() + 2 * loss):
        with pytest.raises(so.InvalidProblem, match=message):
            so.SoftMargin(X, y, loss=whole)


@pytest.mark.parametrize("prices", [[0, 0], [[0]], [[nan, 0]], "none"])
def test_bad_prices_are_refused(prices):
    problem = so.SoftMargin(X, y, constraints=[Bounds(0)])
    with pytest.raises(so.InvalidProblem, match="prices"):
        so.certify(problem, so.Model.linear([1, 1]), np.zeros(6), prices)


@pytest.mark.parametrize("lower", [{"debt": 2}, {1: 2}, pd.Series({"debt": 2}), [-inf, 2]])
def test_bounds_find_their_column(lower):
    problem = so.SoftMargin(FRAME, y, constraints=Bounds(lower))
    assert form_of(problem).limits.w_lower.tolist() == [-inf, 2]


@pytest.mark.parametrize("A", [FRAME, pd.DataFrame(X), sparse.coo_matrix(X), X.tolist()])
def test_a_matrix_may_come_in_any_form(A):
    problem = so.SoftMargin(FRAME, y, constraints=[LinearConstraint(A, 0)])
    assert problem.constraints == (LinearConstraint(X, 0),)


EXAMPLES = [
    *(Hinge(), Hinge(0), SquaredHinge(), HuberHinge(1), Pinball(1), Logistic()),
    *(np.float64(2) * Hinge(), sum([Hinge(), Logistic()]), L1(), ElasticNet(0.5), Ball(1)),
    *(Bounds(0), Bounds(upper=0), Bounds([0, 0]), Bounds({"age": 0}), LinearConstraint([1, 1], 0)),
    *(ScoreConstraint([[1, 1]], 0), ScoreConstraint([[1, 1]], 0, weights=[2])),
]


@pytest.mark.parametrize("term", EXAMPLES, ids=repr)
def test_a_term_is_a_value(term):
    for twin in pickle.loads(pickle.dumps(term)), eval(repr(term), vars(terms).copy()):
        assert [other for other in EXAMPLES if other == twin] == [term]
        assert hash(twin) == hash(term)
    with pytest.raises(FrozenInstanceError):
        term.lower = 1


def test_a_constraint_keeps_its_own_copy():
    rows, lower = X.copy(), {"age": 0}
    on_scores, on_weights = ScoreConstraint(rows, 0), Bounds(lower)
    rows[:], lower["age"] = 7, 7
    assert (on_scores, on_weights) == (ScoreConstraint(X, 0), Bounds({"age": 0}))


def test_a_pickled_problem_keeps_its_terms_and_names():
    problem = so.SoftMargin(FRAME, y, loss=2 * Logistic(), constraints=[Bounds({"debt": 0})])
    model = so.Model.linear([1, -1])
    assert so.certify(pickle.loads(pickle.dumps(problem)), model) == so.certify(problem, model)
