"""The eight ways in which Sheldon's *Notes on Support Vector Machines* write the widest margin.

Each function states one of them in CVXPY just as it stands, convex or not. `z` holds the rows'
heights y_i⟨w, x_i⟩, with y = ±1 where the notes have 1 and 0.

Where CVXPY refuses a form, `at_least(t)` says in convex terms that its objective is t or more.
It returns each row's room to spare, which must be ≥ 0, and constraints that can always be met.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

import cvxpy as cp

from svmopt.support.arrays import Floats, Rows

LevelSet: TypeAlias = Callable[[Any], tuple[Any, list[Any]]]

CHOSEN_GAMMA = 2.0  # any γ > 0 will do in (13)-(14)


@dataclass(frozen=True)
class Rewriting:
    equations: tuple[int, ...]
    change: str
    objective: str
    constraints: tuple[str, ...]
    program: Any
    weights: Any
    why_not: str | None = None
    at_least: LevelSet | None = None
    assumes: str | None = None


def _weights_and_heights(X: Rows, y: Floats, name: str) -> tuple[Any, Any]:
    weights = cp.Variable(X.shape[1], name=name)
    return weights, cp.multiply(y, X @ weights)


def _far_enough(z: Any, w: Any, d: Any) -> LevelSet:
    """Once d is fixed, z ≥ d‖w‖ is a convex cone. A mean height of 1 cuts off its tip, w = 0."""
    return lambda t: (z - t * cp.norm(w), [d == t, cp.mean(z) == 1])


def by_distance(X: Rows, y: Floats) -> Rewriting:
    (w, z), d = _weights_and_heights(X, y, "w"), cp.Variable(name="d")
    distances = z / cp.norm(w)
    return Rewriting(
        (5, 6),
        "The goal itself: keep every row at least d from the boundary, for the largest d.",
        "d",
        ("dᵢ(w) ≥ d for all i",),
        cp.Problem(cp.Maximize(d), [distances >= d]),
        w,
        why_not="A row's distance from the boundary is not a concave function of w.",
        at_least=_far_enough(z, w, d),
        assumes="w ≠ 0",
    )


def by_height_over_slope(X: Rows, y: Floats) -> Rewriting:
    (w, z), d = _weights_and_heights(X, y, "w"), cp.Variable(name="d")
    return Rewriting(
        (7, 8),
        "Spell out the distance: it is the row's height over the slope.",
        "d",
        ("yᵢ⟨w, xᵢ⟩/‖w‖ ≥ d for all i",),
        cp.Problem(cp.Maximize(d), [z / cp.norm(w) >= d]),
        w,
        why_not="The constraint divides by ‖w‖, and that ratio is not concave.",
        at_least=_far_enough(z, w, d),
        assumes="w ≠ 0",
    )


def multiplied_out(X: Rows, y: Floats) -> Rewriting:
    (w, z), d = _weights_and_heights(X, y, "w"), cp.Variable(name="d")
    return Rewriting(
        (9, 10),
        "Multiply by ‖w‖. This lets in w = 0, which would allow any d.",
        "d",
        ("yᵢ⟨w, xᵢ⟩ ≥ d‖w‖ for all i",),
        cp.Problem(cp.Maximize(d), [z >= d * cp.norm(w)]),
        w,
        why_not="The constraint multiplies two unknowns, d and ‖w‖.",
        at_least=_far_enough(z, w, d),
        assumes="w ≠ 0",
    )


def by_least_height(X: Rows, y: Floats) -> Rewriting:
    (w, z), gamma = _weights_and_heights(X, y, "w"), cp.Variable(name="γ")
    return Rewriting(
        (11, 12),
        "Let γ = d‖w‖, the height of the lowest row, so that d = γ/‖w‖.",
        "γ/‖w‖",
        ("yᵢ⟨w, xᵢ⟩ ≥ γ for all i",),
        cp.Problem(cp.Maximize(gamma / cp.norm(w)), [z >= gamma]),
        w,
        why_not="The constraints are linear now, but the objective is a ratio of unknowns.",
        at_least=lambda t: (z - gamma, [gamma >= t * cp.norm(w), cp.mean(z) == 1]),
        assumes="w ≠ 0",
    )


def rescaled(X: Rows, y: Floats) -> Rewriting:
    (v, z), gamma = _weights_and_heights(X, y, "v"), cp.Variable(name="γ")
    return Rewriting(
        (13, 14),
        "Let v = w/γ. As γ is positive, ‖w‖ = γ‖v‖.",
        "1/‖v‖",
        ("γ yᵢ⟨v, xᵢ⟩ ≥ γ for all i",),
        cp.Problem(cp.Maximize(1 / cp.norm(v)), [gamma * z >= gamma]),
        v,
        why_not="1/‖v‖ is not concave, and the constraint multiplies two unknowns, γ and v.",
        at_least=lambda t: (
            CHOSEN_GAMMA * z - gamma,
            [t * cp.norm(v) <= 1, gamma == CHOSEN_GAMMA],
        ),
        assumes="γ > 0",
    )


def cancelled(X: Rows, y: Floats) -> Rewriting:
    v, z = _weights_and_heights(X, y, "v")
    return Rewriting(
        (15, 16),
        "Divide each constraint by γ, which then appears nowhere.",
        "1/‖v‖",
        ("yᵢ⟨v, xᵢ⟩ ≥ 1 for all i",),
        cp.Problem(cp.Maximize(1 / cp.norm(v)), [z >= 1]),
        v,
        why_not="The constraints are linear again, but 1/‖v‖ is not concave.",
        at_least=lambda t: (z - 1, [t * cp.norm(v) <= 1]),
    )


def inverted(X: Rows, y: Floats) -> Rewriting:
    v, z = _weights_and_heights(X, y, "v")
    return Rewriting(
        (17, 18),
        "Turn the objective over: 1/‖v‖ is largest where ‖v‖ is least.",
        "‖v‖",
        ("yᵢ⟨v, xᵢ⟩ ≥ 1 for all i",),
        cp.Problem(cp.Minimize(cp.norm(v)), [z >= 1]),
        v,
    )


def by_class(X: Rows, y: Floats) -> Rewriting:
    w = cp.Variable(X.shape[1], name="w")
    return Rewriting(
        (19, 20, 21),
        "Rename v to w, and give each class its own constraint.",
        "‖w‖",
        ("⟨w, xᵢ⟩ ≥ 1 where yᵢ = +1", "⟨w, xᵢ⟩ ≤ −1 where yᵢ = −1"),
        cp.Problem(cp.Minimize(cp.norm(w)), [X[y > 0] @ w >= 1, X[y < 0] @ w <= -1]),
        w,
    )


REWRITINGS = (
    by_distance,
    by_height_over_slope,
    multiplied_out,
    by_least_height,
    rescaled,
    cancelled,
    inverted,
    by_class,
)
