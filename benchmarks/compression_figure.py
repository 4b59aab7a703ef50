"""The README's figure, from the measurements of `benchmarks.compression`."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from matplotlib import rc_context
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter

from svmopt.io.files import replacing
from svmopt.plot.style import BLUE, GREEN, INK, VERMILION

TEACHER, OURS, PAPER, NYSTROEM = "teacher", "compress", "sparsify", "Nystroem"
STYLES: dict[str, dict[str, Any]] = {
    OURS: {"label": "svmopt.compress", "color": BLUE, "marker": "o", "zorder": 4},
    PAPER: {"label": "the paper's method", "color": VERMILION, "marker": "^", "linestyle": "--"},
    NYSTROEM: {"label": "Nystroem + linear SVM", "color": GREEN, "marker": "s", "linestyle": "-."},
    TEACHER: {"label": "the full SVM", "color": INK, "marker": "D", "linestyle": ":"},
}


def draw(points: list[dict[str, Any]], path: Path) -> None:
    """A column a set: test error above, and the gain in prediction time below."""
    names = list(dict.fromkeys(point["name"] for point in points))
    figure = Figure(figsize=(max(2.6 * len(names), 8), 4.8), layout="constrained")
    grid = figure.subplots(2, len(names), sharex="col", squeeze=False, height_ratios=[3, 2])
    for name, (errors, gains) in zip(names, grid.T, strict=True):
        for method, style in STYLES.items():
            own = [p for p in points if p["name"] == name and p["method"].startswith(method)]
            own = sorted((p for p in own if p["size"]), key=lambda point: point["size"])
            for ax, field in ((errors, "error"), (gains, "gain")):
                ax.plot([p["size"] for p in own], [p[field] for p in own], markersize=4, **style)
            if method == TEACHER:
                errors.axhline(own[0]["error"], color=INK, linestyle=":", linewidth=1)
        errors.set(title=name, xscale="log")
        gains.set(xlabel="centres", yscale="log")
        gains.xaxis.set_major_formatter("{x:,g}")
        gains.yaxis.set(major_locator=LogLocator(subs=(1, 3)), minor_formatter=NullFormatter())
        gains.yaxis.set_major_formatter("{x:g}×")
        for ax in (errors, gains):
            ax.grid(color="#E6E6E6", linewidth=0.6)
            ax.spines[["top", "right"]].set_visible(False)
    grid[0, 0].set_ylabel("test error, %")
    grid[1, 0].set_ylabel("faster prediction")
    figure.align_ylabels()
    handles, labels = grid[0, 0].get_legend_handles_labels()
    figure.legend(handles, labels, loc="outside lower center", ncols=len(STYLES), frameon=False)
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "svmopt"}), replacing(path) as stream:
        figure.savefig(stream, format=path.suffix[1:], dpi=130, metadata={"Date": None})
