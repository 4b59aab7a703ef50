"""Small problems whose answers are known, each of which catches some way of being wrong."""

from dataclasses import dataclass, field
from fractions import Fraction as F

import numpy as np

import svmopt as so


@dataclass(frozen=True)
class Case:
    """`bias` is the interval of optimal biases. With RBF, `objective` is only approximate."""

    name: str
    why: str
    kind: type
    X: list
    y: list
    options: dict = field(default_factory=dict)
    objective: F | float | None = None
    w: list | None = None
    bias: tuple | None = None
    witness: list | None = None

    def problem(self):
        return self.kind(self.X, self.y, **self.options)

    def __str__(self):
        return self.name


def _column(*values):
    return [[value] for value in values]


def _solved(name, why, kind, X, y, *, objective, w, bias, **options):
    ends = bias if isinstance(bias, tuple) else (bias, bias)
    return Case(name, why, kind, X, y, options, F(objective), list(map(F, w)), tuple(map(F, ends)))


def _unscaled(scale):
    why = "the larger the feature, the shorter each step on a pair of multipliers"
    X, y = _column(*(scale * x for x in (1, 2, 4, 7))), [-1, 1, -1, 1]
    answer = {"objective": F(8, 3) + F(1, 18 * scale**2), "w": [F(1, 3 * scale)], "bias": "-4/3"}
    return _solved(f"unscaled-{scale}", why, so.SoftMargin, X, y, **answer)


def _rounded_gram(rows, gamma, objective):
    why = "in doubles, this Gram matrix has eigenvalues just below zero"
    X, y = np.linspace(0, 1, rows)[:, None].tolist(), [-1] * (rows // 2) + [1] * (rows // 2)
    options = {"kernel": so.RBF(gamma)}
    return Case(f"rounded-gram-{rows}", why, so.SoftMargin, X, y, options, objective)


# fmt: off
EXACT = [
    _solved(
        "textbook", "two rows lie on the margin and two inside it",
        so.SoftMargin, _column(0, 2, 3, 5), [-1, 1, -1, 1],
        objective="62/25", w=["2/5"], bias=-1,
    ),
    _solved(
        "tiny-gap", "imitating the hard margin with a large C falls short here",
        so.HardMargin, _column(0, 1e-4), [-1, 1],
        objective=2 * 10**8, w=[20_000], bias=-1,
    ),
    _solved(
        "needle", "to a cone solver, so thin a margin looks like none",
        so.HardMargin, _column(-1, 0, 1e-7, 1), [-1, -1, 1, 1],
        objective=2 * 10**14, w=[2 * 10**7], bias=-1,
    ),
    _unscaled(1),
    _unscaled(1000),
    _unscaled(1_000_000),
    _solved(
        "far-from-origin", "in single precision, these rows' products hide their differences",
        so.SoftMargin, _column(100_000, 100_001, 100_003, 100_004), [-1, -1, 1, 1],
        objective="1/2", w=[1], bias=-100_002,
    ),
    _solved(
        "free-bias", "a solver that penalises the bias finds w = 30/577",
        so.SoftMargin, _column(20, 21, 23, 24), [-1, -1, 1, 1],
        objective="1/2", w=[1], bias=-22,
    ),
    _solved(
        "hinge", "the squared hinge would give another w",
        so.SoftMargin, _column(-1, 1), [-1, 1], C=0.25, fit_bias=False,
        objective="3/8", w=["1/2"], bias=0,
    ),
    _solved(
        "squared-hinge", "the plain hinge would give another w",
        so.SoftMargin, _column(-1, 1), [-1, 1], fit_bias=False, loss="squared_hinge",
        objective="2/5", w=["4/5"], bias=0,
    ),
    _solved(
        "bias-interval", "no row lies on the margin, so nothing pins the bias down",
        so.SoftMargin, _column(0, 1, 3, 8), [-1, -1, 1, 1], C=0.01,
        objective="7/200", w=["1/10"], bias=(-1, "1/5"),
    ),
    _solved(
        "zero-weight-vector", "the best model ignores the feature",
        so.SoftMargin, _column(-6, 3, 4, 0, 2), [1, 1, 1, -1, -1],
        objective=4, w=[0], bias=1,
    ),
    _solved(
        "tiny-objective", "the whole optimum is smaller than a usual absolute tolerance",
        so.SoftMargin, _column(0, 1000, 3000, 4000), [-1, -1, 1, 1],
        objective="1/2000000", w=["1/1000"], bias=-2,
    ),
    _solved(
        "same-row-both-labels", "the dual has no curvature along that pair of rows",
        so.SoftMargin, _column(-2, 0, 0, 2), [-1, -1, 1, 1],
        objective="17/8", w=["1/2"], bias=0,
    ),
    _solved(
        "through-the-origin", "the hard margin as Sheldon's notes state it, without a bias",
        so.HardMargin, [[1, 0], [0, 2], [-3, -3]], [1, 1, -1], fit_bias=False,
        objective="5/8", w=[1, "1/2"], bias=0,
    ),
    _solved(
        "norm-penalty-off", "below C = 1/2, the unsquared norm costs more than it saves",
        so.SoftMargin, _column(-1, 1), [-1, 1], C=0.4, fit_bias=False, penalty="norm",
        objective="4/5", w=[0], bias=0,
    ),
    _solved(
        "norm-penalty-on", "above C = 1/2, w jumps straight to the hard margin's",
        so.SoftMargin, _column(-1, 1), [-1, 1], C=0.6, fit_bias=False, penalty="norm",
        objective=1, w=[1], bias=0,
    ),
    _solved(
        "zero-weight-row", "this is the textbook case, with one more row that must not count",
        so.SoftMargin, _column(0, 2, 3, 5, 9), [-1, 1, -1, 1, -1], sample_weight=[1, 1, 1, 1, 0],
        objective="62/25", w=["2/5"], bias=-1,
    ),
]

APPROXIMATE = [_rounded_gram(30, 50, 4.9264164), _rounded_gram(60, 1, 18.2870051)]

INSEPARABLE = [
    Case(
        "not-separable", "the negative row lies between the positive ones",
        so.HardMargin, _column(1, 2, 4), [1, -1, 1], witness=[F(1, 3), F(1, 2), F(1, 6)],
    ),
    Case(
        "needs-a-bias", "both rows are on one side of the origin",
        so.HardMargin, _column(1, 2), [-1, 1], {"fit_bias": False}, witness=[F(2, 3), F(1, 3)],
    ),
]

INVALID = [
    Case(
        "negative-weight", "a reward for loss makes the problem non-convex",
        so.SoftMargin, _column(0, 1), [-1, 1], {"sample_weight": [1, -1]},
    ),
    Case("one-class", "there is no second class", so.SoftMargin, _column(0, 1), [1, 1]),
    Case(
        "indefinite-kernel", "no inner product has an eigenvalue of −2",
        so.SoftMargin, [[1, 3], [3, 1]], [-1, 1], {"kernel": so.Precomputed()},
    ),
]
# fmt: on

SOLVABLE = EXACT + APPROXIMATE

# Linear, with a bias, on scikit-learn's breast cancer data as it comes: C (None for the hard
# margin) and the optimum, proved in rational arithmetic.
BREAST_CANCER = {1.0: 48.87572571450434, 1000.0: 21734.766884611032, None: 292126013.454731}
