"""How the soft margin's solution moves with C."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np
from matplotlib.axes import Axes

from svmopt.errors import InvalidProblem
from svmopt.plot.scenes import ON_MARGIN
from svmopt.plot.style import GREY, LINES, SIDES, as_axes, finish_chart, literal
from svmopt.problems import as_soft_margin
from svmopt.results import Solution
from svmopt.support.arrays import Floats
from svmopt.support.validation import as_choice


def path(solutions: Iterable[Solution], of: str = "rows", *, ax: Axes | None = None) -> Axes:
    """Draw one quantity against C.

    Parameters
    ----------
    solutions : iterable of Solution
        Those of a soft margin on the same rows, for at least two values of C.
    of : {"rows", "margin", "weights", "multipliers"}
        How many rows are support vectors, have slack or are misclassified; 1/‖w‖; the weights of a
        linear model; or each row's α.
    ax : Axes, optional

    Returns
    -------
    Axes

    Examples
    --------
    >>> import svmopt as so
    >>> from svmopt import plot
    >>> X, y = [[0], [2], [1], [3]], [-1, -1, 1, 1]
    >>> ax = plot.path([so.solve(so.SoftMargin(X, y, C=C)) for C in (0.1, 1, 10)], "margin")
    """
    draw, name = _QUANTITIES[as_choice(of, "of", tuple(_QUANTITIES))]
    by_cost = _by_cost(solutions)
    ordered = list(by_cost.values())
    if of == "weights" and not ordered[0].model.kernel.is_linear:
        raise InvalidProblem('Only a linear model has weights. Try of="multipliers".')
    ax = as_axes(ax)
    ax.set_xscale("log")
    draw(ax, np.array(list(by_cost)), ordered)
    return finish_chart(ax, "$C$, the price of slack", name)


def _by_cost(solutions: Iterable[Solution]) -> dict[float, Solution]:
    by_cost = {}
    for solution in solutions if isinstance(solutions, Iterable) else ():
        if not isinstance(solution, Solution):
            raise InvalidProblem("Every entry of a path must be a Solution of a SoftMargin.")
        by_cost[as_soft_margin(solution.problem).C] = solution
    if len(by_cost) < 2:
        raise InvalidProblem("A path needs a list of Solutions, for at least two values of C.")
    problems = [solution.problem for solution in by_cost.values()]
    if len({(p.X.shape, p.y.tobytes(), p.kernel) for p in problems}) > 1:
        raise InvalidProblem("The solutions of a path must share their rows and their kernel.")
    return dict(sorted(by_cost.items()))


def _rows(ax: Axes, Cs: Floats, solutions: list[Solution]) -> None:
    z = np.array([s.problem.y * s.model.decision_function(s.problem.X) for s in solutions])
    counts = {
        "support vectors": [len(solution.support) for solution in solutions],
        "with slack": (z < 1 - ON_MARGIN).sum(axis=1),
        "misclassified": (z <= 0).sum(axis=1),
    }
    for (label, count), style in zip(counts.items(), LINES, strict=False):
        ax.plot(Cs, count, **style, label=label)
    ax.set_ylim(bottom=0)
    ax.locator_params(axis="y", integer=True)


def _margin(ax: Axes, Cs: Floats, solutions: list[Solution]) -> None:
    margins = [1 / (solution.model.norm or np.nan) for solution in solutions]
    ax.plot(Cs, margins, **LINES[0], marker=".")
    ax.set_yscale("log")


def _weights(ax: Axes, Cs: Floats, solutions: list[Solution]) -> None:
    """The largest are named, for as long as there are styles to tell them apart."""
    weights = np.array([solution.model.w for solution in solutions]).T
    named = np.sort(np.argsort(-np.abs(weights).max(axis=1), kind="stable")[: len(LINES)])
    for index, style in zip(named, LINES, strict=False):
        ax.plot(Cs, weights[index], **style, label=f"$w_{{{index + 1}}}$", zorder=3)
    others = np.delete(weights, named, axis=0)
    if len(others):
        ax.plot(Cs, others.T, color=GREY, linewidth=0.5, alpha=0.5)[0].set_label("the others")


def _multipliers(ax: Axes, Cs: Floats, solutions: list[Solution]) -> None:
    """α/C, since the box 0 ≤ α ≤ C grows with C."""
    problem = solutions[0].problem
    shares = np.array([solution.dual for solution in solutions]) / Cs[:, None]
    for side, label, style in zip(SIDES, problem.classes, LINES, strict=False):
        lines = ax.plot(Cs, shares[:, problem.y == side.sign], **style, linewidth=1, alpha=0.8)
        lines[0].set_label(f"a row of class {literal(label)}")


_QUANTITIES = {
    "rows": (_rows, "number of rows"),
    "margin": (_margin, "margin, 1/‖$w$‖"),
    "weights": (_weights, "weight"),
    "multipliers": (_multipliers, "multiplier $α_i / C$"),
}
