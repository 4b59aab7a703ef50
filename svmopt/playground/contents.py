"""Everything that the page shows for one state of its controls."""

from __future__ import annotations

import base64
import math
import threading
from dataclasses import dataclass
from html import escape

import numpy as np

from svmopt.playground import figures
from svmopt.playground.experiment import Answer, Refusal, Settings, run
from svmopt.playground.points import Points
from svmopt.problems import form_of
from svmopt.support.rounding import rounded_down, rounded_up

# Each browser tab has a thread, and neither Matplotlib nor the warning filters are safe in two.
ONE_AT_A_TIME = threading.Lock()


@dataclass(frozen=True)
class Contents:
    """`board` is an image's address, `statement` is LaTeX, and the rest is HTML."""

    board: str
    facts: str
    charts: str = ""
    statement: str = ""


def contents(points: Points, settings: Settings) -> Contents:
    with ONE_AT_A_TIME:
        outcome = run(points, settings)
        board = _address(figures.board(points, settings, outcome))
        if isinstance(outcome, Refusal):
            return Contents(board, _table(_refusal_facts(outcome)))
        words = "The multiplier of each row, and the two bounds at each iteration"
        charts = f'<img alt="{words}" width="100%" src="{_address(figures.charts(outcome))}">'
        return Contents(board, _table(_facts(outcome)), charts, outcome.problem.statement.latex)


def _facts(answer: Answer) -> dict[str, str]:
    problem, model, certificate = answer.problem, answer.model, answer.certificate
    rows = len(problem.y)
    wrong = np.sum(model.predict(problem.X) != problem.y)
    gap = f"{certificate.gap:.1e}" if math.isfinite(certificate.gap) else "∞: no separator yet"
    bounds = f"{rounded_down(certificate.lower, 7)} ≤ optimum ≤ {rounded_up(certificate.upper, 7)}"
    return {
        "status": str(answer.status),
        "certificate": bounds.replace("-", "−").replace("inf", "∞"),
        "absolute gap" if form_of(problem).absolute_gap else "relative gap": gap,
        **_size(answer),
        "rows": f"{rows}: {np.count_nonzero(answer.dual)} support vectors, {wrong} misclassified",
    }


def _size(answer: Answer) -> dict[str, str]:
    norm, radius = answer.model.norm, form_of(answer.problem).radius
    if radius < math.inf:
        return {"norm, ‖u‖": f"{norm:.4g}, of at most {radius:.4g}"}
    if math.isinf(answer.certificate.upper):
        return {"margin, 1/‖w‖": "none yet"}
    return {"margin, 1/‖w‖": f"{1 / norm:.4g}" if norm > 1e-9 else "∞, since w = 0"}


def _refusal_facts(refusal: Refusal) -> dict[str, str]:
    facts = {"status": refusal.reason}
    if refusal.witness:
        weights = (f"{float(a):.3g} on row {row}" for row, a in enumerate(refusal.witness) if a)
        facts["witness"] = ", ".join(weights)
    return facts


def _table(facts: dict[str, str]) -> str:
    cell = "text-align:left; vertical-align:top; padding:1px 12px 1px 0"
    rows = "".join(
        f'<tr><th style="{cell}; white-space:nowrap">{escape(name)}</th>'
        f'<td style="{cell}">{escape(value)}</td></tr>'
        for name, value in facts.items()
    )
    return f'<table id="facts" style="margin-bottom:1em" aria-live="polite">{rows}</table>'


def _address(svg: str) -> str:
    return "data:image/svg+xml;base64," + base64.b64encode(svg.encode()).decode()
