"""What all the figures share: colours, axes, legends, and how other people's text is shown."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from matplotlib.axes import Axes
from matplotlib.font_manager import FontProperties

from svmopt.errors import InvalidProblem
from svmopt.support.typesetting import printable

# Okabe and Ito's palette. Colour is never the only cue: markers or dashes differ as well.
BLUE, VERMILION, GREEN = "#0072B2", "#D55E00", "#009E73"
ORANGE, SKY, PURPLE = "#E69F00", "#56B4E9", "#CC79A7"
INK, GREY = "#1A1A1A", "#707070"
LINES: tuple[dict[str, Any], ...] = (
    {"color": BLUE, "linestyle": "-"},
    {"color": VERMILION, "linestyle": "--"},
    {"color": INK, "linestyle": ":"},
    {"color": GREEN, "linestyle": "-."},
    {"color": ORANGE, "linestyle": (0, (7, 2))},
    {"color": SKY, "linestyle": (0, (4, 1, 1, 1, 1, 1))},
    {"color": PURPLE, "linestyle": (0, (2, 2))},
)
LONGEST_TEXT = 30


@dataclass(frozen=True)
class Side:
    """How one class looks."""

    sign: int
    colour: str
    tint: str
    marker: str


SIDES = (Side(-1, BLUE, "#E3EFF7", "o"), Side(1, VERMILION, "#FBEBE0", "^"))


def as_axes(ax: Any, **options: Any) -> Axes:
    if ax is None:
        return new_axes(1, **options)
    if not isinstance(ax, Axes):
        raise InvalidProblem(f"ax must be one Matplotlib Axes, not {type(ax).__name__}.")
    return ax


def new_axes(columns: int, **options: Any) -> Any:
    from matplotlib import pyplot  # only here, so that a caller with axes needs no backend

    size = (6.4 if columns == 1 else 5.0 * columns, 4.8)
    return pyplot.subplots(1, columns, figsize=size, layout="constrained", subplot_kw=options)[1]


def literal(value: object) -> str:
    """A label as Matplotlib must get it to show it as it is, and never as mathematics."""
    text = printable(value)
    if len(text) > LONGEST_TEXT:
        text = text[: LONGEST_TEXT - 1] + "…"
    return text.replace("$", r"\$")


def add_legend(ax: Axes) -> None:
    """Below the axes, where it hides nothing, if the figure's layout will make room for it."""
    labels = ax.get_legend_handles_labels()[1]
    figure = ax.get_figure(root=True)
    if figure is None or figure.get_layout_engine() is None:
        ax.legend(loc="best", fontsize="small", framealpha=0.85)
        return
    em = FontProperties(size="small").get_size_in_points()
    room = 72 * ax.get_position(original=True).width * figure.get_figwidth()
    columns = int(room / (em * (4 + 0.5 * max(map(len, labels)))))
    ax.legend(
        loc="upper center",
        bbox_to_anchor=(0.5, 0),
        borderaxespad=1.5 if ax.name == "3d" else 4.2,
        ncols=max(1, min(columns, 4)),
        columnspacing=1.2,
        fontsize="small",
        frameon=False,
    )


def finish_chart(ax: Axes, xlabel: str, ylabel: str) -> Axes:
    ax.set(xlabel=xlabel, ylabel=ylabel)
    ax.grid(color="#E6E6E6", linewidth=0.6)
    ax.set_axisbelow(True)
    if ax.get_legend_handles_labels()[1]:
        add_legend(ax)
    return ax
