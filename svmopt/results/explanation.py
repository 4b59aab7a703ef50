"""A solution, row by row: where each row lies, how hard it pushes, and what it costs."""

from __future__ import annotations

from dataclasses import dataclass
from html import escape
from typing import Any

import numpy as np

from svmopt.errors import InvalidProblem
from svmopt.models.model import Model
from svmopt.problems import Problem, StandardForm, form_of
from svmopt.support.arrays import Floats, Indices
from svmopt.support.encoding import for_stdout
from svmopt.support.typesetting import printable
from svmopt.support.validation import as_positive

MOST_ROWS, ROWS_A_ROLE = 30, 6

ROLES = {
    "wrong": "misclassified, or on the boundary",
    "inside": "right, but inside the margin",
    "on": "on the margin",
    "outside": "outside the margin",
    "beyond": "outside the margin, where this loss still has a cost",
    "right": "classified rightly, under a loss that has no margin",
    "worst": "as far short of its target as any row",
    "better": "better off than the worst rows",
    "ignored": "has no part in the problem",
}


@dataclass(frozen=True, eq=False, repr=False)
class Explanation:
    """One entry in each array for each of `row`.

    Parameters
    ----------
    row, label : array
        The rows' indices and labels.
    role : array of str
        Where each row lies, such as "inside", "on" or "outside" the margin.
    margin : array
        z = y·g(x).
    multiplier : array
        α, or p.
    slack : array
        max(0, m − z). The margin m is 1, or a hinge's `at`: the greatest, in a sum of losses. The
        logistic loss has m = 0. In C.1 and D.1 it is h − z, whose largest value is the objective.

    Examples
    --------
    >>> import svmopt as so
    >>> so.solve(so.HardMargin([[-1], [1], [5]], [-1, 1, 1])).explain().margin.round(3)
    array([1., 1., 5.])
    """

    row: Indices
    label: np.ndarray[Any, Any]
    role: np.ndarray[Any, Any]
    margin: Floats
    multiplier: Floats
    slack: Floats
    _abridge: bool

    def __repr__(self) -> str:
        table = self._table()
        widths = [max(map(len, column)) for column in zip(*table, strict=True)]
        lines = ["  ".join(map(str.rjust, cells, widths)) for cells in table]
        return for_stdout("\n".join([*lines, "", *self._notes()]))

    def _repr_html_(self) -> str:
        rows = "".join(
            "<tr>" + "".join(f"<{tag}>{_inert(cell)}</{tag}>" for cell in cells) + "</tr>"
            for i, cells in enumerate(self._table())
            for tag in ["td" if i else "th"]
        )
        return f"<table>{rows}</table><p>{'<br>'.join(map(escape, self._notes()))}</p>"

    def _shown(self) -> Indices:
        if not self._abridge:
            return np.arange(len(self.row))
        order = np.lexsort((self.margin, -self.slack))
        return np.concatenate([order[self.role[order] == role][:ROWS_A_ROLE] for role in ROLES])

    def _table(self) -> list[list[str]]:
        return [["row", "label", "role", "margin", "multiplier", "slack"]] + [
            [
                str(self.row[i]),
                printable(str(self.label[i])),
                str(self.role[i]),
                f"{self.margin[i]:z.4f}",
                f"{self.multiplier[i]:.4g}",
                f"{self.slack[i]:z.4f}",
            ]
            for i in self._shown()
        ]

    def _notes(self) -> list[str]:
        counts = {role: int((self.role == role).sum()) for role in ROLES}
        notes = [f"{count:,} {role}: {ROLES[role]}" for role, count in counts.items() if count]
        idle = np.isin(self.role, ("outside", "better"))
        sizes = np.abs(self.multiplier)
        if stray := int((sizes[idle] > 1e-6 * sizes.max(initial=0)).sum()):
            notes.append(
                f"{stray:,} with room to spare and yet a multiplier, which at the exact optimum "
                "is 0. A smaller tol settles that."
            )
        if (shown := len(self._shown())) < len(self.row):
            notes.append(
                f"Shown: {shown} of {len(self.row):,} rows. explain(rows) shows any others."
            )
        return notes


def explain(problem: Problem, model: Model, dual: Floats, rows: Any, within: float) -> Explanation:
    within, count = as_positive(within, "within"), len(problem.y)
    chosen = np.arange(count) if rows is None else _as_rows_of(rows, count)
    form = form_of(problem)
    z = problem.y * model.decision_function(form.X)
    if form.is_minimax:
        slack = form.target - z
        role = np.where(slack >= slack[form.counts].max() - within, "worst", "better")
    else:
        role, slack = _under_a_loss(form, problem.y, z, within)
    role = np.where(form.counts[:count], role, "ignored")
    label = np.array(problem.classes)[(problem.y > 0).astype(int)]
    abridge = rows is None and count > MOST_ROWS
    return Explanation(
        chosen, label[chosen], role[chosen], z[chosen], dual[chosen], slack[chosen], abridge
    )


def _under_a_loss(form: StandardForm, y: Floats, z: Floats, within: float) -> tuple[Any, Floats]:
    """Each row's role and slack."""
    signs, targets = (form.sign * y[form.row]).reshape(-1, len(y)), form.target.reshape(-1, len(y))
    if (np.abs(signs) != 1).any() or np.ptp(signs, axis=1).any() or np.ptp(targets, axis=1).any():
        raise InvalidProblem("explain does not know the roles of the rows in such a problem.")
    rising, target, logistic = signs[:, 0] < 0, targets[:, 0], form.logistic[:: len(y)]
    if not (has_margin := ~rising & ~logistic).any():
        return np.where(z <= 0, "wrong", "right"), np.maximum(0.0, -z)
    margin = target[has_margin].max()
    paying = logistic.any() | (-z <= target[rising].max(initial=-np.inf) + within)
    tests = [z <= 0, z < margin - within, z <= margin + within, paying]
    role = np.select(tests, ["wrong", "inside", "on", "beyond"], "outside")
    return role, np.maximum(0.0, margin - z)


def _as_rows_of(rows: Any, count: int) -> Indices:
    try:
        return np.arange(count)[rows].reshape(-1)
    except (IndexError, TypeError, ValueError):
        raise InvalidProblem(
            f"rows must be indices, a slice or a mask that picks among the {count} rows."
        ) from None


def _inert(text: str) -> str:
    """A notebook also looks for mathematics in HTML, except inside <code>."""
    return "".join(f"<code>{c}</code>" if c in "$\\" else escape(c) for c in text)
