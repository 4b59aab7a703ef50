"""Losses against the margin z, and the two figures in which the paper orders them."""

from __future__ import annotations

import numpy as np
from matplotlib.axes import Axes

from svmopt import losses as formulas
from svmopt.plot.style import GREY, LINES, ORANGE, as_axes, finish_chart
from svmopt.support.validation import as_choice

LOSSES = {
    "hinge": ("hinge", formulas.hinge),
    "logistic": ("logistic", formulas.logistic),
    "zero_one": ("0/1", formulas.zero_one),
    "squared_hinge": ("squared hinge", formulas.squared_hinge),
    "slant": ("slant", formulas.slant),
    "smooth": ("smooth", formulas.smooth),
    "phi": ("φ", formulas.phi),
}
MARGIN = "margin $z = y\\,g(x)$"


def losses(*names: str, ax: Axes | None = None) -> Axes:
    """Draw losses against the margin z.

    Parameters
    ----------
    *names : {"hinge", "logistic", "zero_one", "squared_hinge", "slant", "smooth", "phi"}
        By default, the first three.
    ax : Axes, optional

    Returns
    -------
    Axes

    Examples
    --------
    >>> import svmopt as so
    >>> from svmopt import plot
    >>> ax = plot.losses("hinge", "slant")
    """
    names = names or ("hinge", "logistic", "zero_one")
    chosen = dict(LOSSES[as_choice(name, "A loss", tuple(LOSSES))] for name in names)
    ax, z = as_axes(ax), np.linspace(-2, 3, 2001)
    for (label, loss), style in zip(chosen.items(), LINES, strict=False):
        ax.plot(z, loss(z), **style, linewidth=2, label=label)
    ax.set(xlim=(-2, 3), ylim=(-0.1, min(3.1, ax.get_ylim()[1])))
    return finish_chart(ax, MARGIN, "loss")


def sandwich(loss: str, *, ax: Axes | None = None) -> Axes:
    """A smooth loss between the losses that bound it, as in Cotter, Shalev-Shwartz and Srebro.

    Parameters
    ----------
    loss : {"smooth", "phi"}
        The first gives their Figure 3, and the second their Figure 4.
    ax : Axes, optional

    Returns
    -------
    Axes

    Examples
    --------
    >>> import svmopt as so
    >>> from svmopt import plot
    >>> plot.sandwich("phi").get_title()
    '0/1(z)  ≤  φ(z)  ≤  hinge(z)'
    """
    loss = as_choice(loss, "loss", ("smooth", "phi"))
    ax, z = as_axes(ax), np.linspace(-1, 1.5, 2001)
    if loss == "smooth":
        below = {"slant(z)": formulas.slant(z)}
        above = {
            "slant(z − 1/6)": formulas.slant(z - 1 / 6),
            "hinge(z + 1/3)": formulas.hinge(z + 1 / 3),
        }
    else:
        below, above = {"0/1(z)": formulas.zero_one(z)}, {"hinge(z)": formulas.hinge(z)}
    name, between = LOSSES[loss]
    floor, ceiling = np.max(list(below.values()), axis=0), np.min(list(above.values()), axis=0)
    ax.fill_between(z, floor, ceiling, color=GREY, alpha=0.12, linewidth=0)
    ax.plot(z, between(z), **LINES[0], linewidth=2.2, label=f"{name}(z)")
    # The two upper bounds of Figure 3 coincide for the most part, so one is a broad underlay.
    styles = (LINES[2], LINES[1], {"color": ORANGE, "alpha": 0.35, "linewidth": 5, "zorder": 1.5})
    for (label, values), style in zip((below | above).items(), styles, strict=False):
        ax.plot(z, values, **style, label=label)
    ax.set_title(f"{', '.join(below)}  ≤  {name}(z)  ≤  {', '.join(above)}")
    ax.set(xlim=(-1, 1.5), ylim=(-0.05, 1.55))
    return finish_chart(ax, MARGIN, "loss")
