"""The playground's figures, as SVG."""

from __future__ import annotations

import io
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patheffects import withStroke

from svmopt import plot
from svmopt.models.model import Model
from svmopt.playground.experiment import Answer, Refusal, Settings
from svmopt.playground.points import REACH, Points
from svmopt.plot.canvas import draw_rings, draw_rows, heights
from svmopt.plot.style import GREEN, GREY, INK, PURPLE, SIDES
from svmopt.problems import as_imitation, form_of

BOARD_INCHES = (5.6, 6.3)
FRAME = (0.55, 1.25, 4.95)  # the left, the bottom and the side of the board's axes, in inches
MOST_NUMBERED = 12
NUMBER_STYLE: dict[str, Any] = {
    "fontsize": "small",
    "path_effects": [withStroke(linewidth=2, foreground="white")],
    "zorder": 7,
}


def board(points: Points, settings: Settings, outcome: Answer | Refusal) -> str:
    """Its axes never move, so that the page can turn a click into coordinates."""
    (width, height), (left, bottom, side) = BOARD_INCHES, FRAME
    figure = Figure(figsize=BOARD_INCHES)
    ax = figure.add_axes((left / width, bottom / height, side / width, side / height))
    ax.set(xlim=(-REACH, REACH), ylim=(-REACH, REACH), xlabel="$x_1$", ylabel="$x_2$")
    table = np.array(points, dtype=float).reshape(-1, 3)
    X, y = table[:, :2], table[:, 2].astype(int)
    weights = outcome.dual if isinstance(outcome, Answer) else np.array(outcome.witness, float)
    if isinstance(outcome, Answer):
        slacks = form_of(outcome.problem).is_penalised
        plot.boundary(outcome.model, X, y, dual=weights, slacks=slacks, ax=ax)
        _draw_extras(ax, outcome)
    elif outcome.witness and settings.kernel == "Linear":
        plot.hulls(X, y, ax=ax).set_title("")
    else:
        draw_rows(ax, X, y, (-1, 1))
        draw_rings(ax, X[np.flatnonzero(weights)], len(y), "row of the witness")
    if np.count_nonzero(weights) <= MOST_NUMBERED:
        for row in np.flatnonzero(weights):
            ax.annotate(str(row), X[row], (6, 6), textcoords="offset points", **NUMBER_STYLE)
    _legend_below(ax, 0.1)
    return _svg(figure)


def charts(answer: Answer) -> str:
    """Each row's multiplier, above the two bounds."""
    figure = Figure(figsize=(5.6, 4.9))  # a fixed layout is quicker, and holds still
    spacing = {"left": 0.13, "right": 0.98, "bottom": 0.17, "top": 0.94, "hspace": 0.55}
    above, below = figure.subplots(2, 1, gridspec_kw=spacing)
    _draw_multipliers(above, answer)
    plot.bounds(answer.history, ax=below)
    below.set_title("The bounds close on the optimum", fontsize="medium")
    _legend_below(below, 0.3)
    return _svg(figure)


def _draw_extras(ax: Axes, answer: Answer) -> None:
    problem, step = answer.problem, answer.step
    if form_of(problem).is_minimax:
        teacher = as_imitation(problem, "The board").teacher
        _draw_outline(ax, teacher, "teacher's boundary", GREY, "-.")
    if step is not None:
        newest, best = (model.decision_function(problem.X) for model in (step.current, step.model))
        if not np.allclose(newest, best):
            _draw_outline(ax, step.current, "newest iterate", PURPLE, ":")
        if len(step.rows):
            places = problem.X[step.rows].T
            ax.plot(*places, "s", color=GREEN, ms=15, fillstyle="none", label="row of this step")


def _draw_outline(ax: Axes, model: Model, label: str, colour: str, dashes: str) -> None:
    grid = heights(ax, model.decision_function)
    if grid[2].min() < 0 < grid[2].max():
        ax.contour(*grid, levels=[0], colors=colour, linestyles=dashes, linewidths=2)
        ax.plot([], [], color=colour, linestyle=dashes, linewidth=2, label=label)


def _draw_multipliers(ax: Axes, answer: Answer) -> None:
    form = form_of(answer.problem)
    for side in SIDES:
        rows = np.flatnonzero(form.sign == side.sign)
        ax.vlines(rows, 0, answer.dual[rows], color=side.colour)
        ax.plot(rows, answer.dual[rows], side.marker, color=side.colour, markersize=4.5)
    title = "How hard each row pushes: its multiplier"
    top = answer.dual.max() or 1.0
    if form.boxes_only and top > form.C / 3:
        ax.axhline(form.C, color=INK, linestyle="--", linewidth=0.9)
        title, top = f"{title}, at most $C$", form.C
    symbol = "p" if form.is_minimax else "α"
    ax.set(xlabel="row", ylabel=f"${symbol}_i$", ylim=(-0.08 * top, 1.12 * top))
    ax.locator_params(axis="x", integer=True)
    ax.set_title(title, fontsize="medium")


def _legend_below(ax: Axes, drop: float) -> None:
    place: dict[str, Any] = {"loc": "upper center", "bbox_to_anchor": (0.47, -drop)}
    ax.legend(**place, ncols=3, columnspacing=1, fontsize="small", frameon=False)


def _svg(figure: Figure) -> str:
    text = io.StringIO()
    figure.savefig(text, format="svg")
    return text.getvalue()
