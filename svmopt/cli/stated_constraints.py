"""A command's constraints, as terms for the solver and in the user's own words for the reports."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from svmopt.errors import Infeasible, NotSeparable
from svmopt.estimators.training.fairness import compared, fairness
from svmopt.io.data.columns import title_of
from svmopt.io.data.data_file import DataFile, listed, quoted
from svmopt.support.arrays import Floats, Indices, Rows
from svmopt.terms import Bounds, ScoreConstraint

MOST_LISTED = 12

Entry = dict[str, Any]


@dataclass(frozen=True, eq=False)
class StatedConstraints:
    """The bounds, if any, are for the file's own columns, which the solver sees times `factor`.

    `groups` gives each row's group as an index into `values`, which are those of the column `fair`.
    """

    data: DataFile
    lower: Floats
    upper: Floats
    factor: Floats
    fair: str | None
    gap: float
    groups: Indices | None
    values: tuple[Any, ...]

    @cached_property
    def bounds(self) -> tuple[Bounds, ...]:
        """A feature that scaling turns into 0 has no weight to speak of, so any bound will do."""
        if not np.isfinite([self.lower, self.upper]).any():
            return ()
        with np.errstate(over="ignore"):
            sides = [
                side / np.where(self.factor, self.factor, 1) for side in (self.lower, self.upper)
            ]
        return (Bounds(*(side[0] if (side == side[0]).all() else side for side in sides)),)

    def fairness(self, X: Rows, rows: Any = slice(None)) -> tuple[ScoreConstraint, ...]:
        """X holds these `rows` of the file."""
        return () if self.groups is None else fairness(X, self.groups[rows], self.gap)

    def entries(self, prices: Sequence[Any], rows: Any = slice(None)) -> list[Entry]:
        """Each limit of the problem on these rows, with its price."""
        entries: list[Entry] = []
        for k in np.flatnonzero(np.isfinite(self.lower) | np.isfinite(self.upper)).tolist():
            price = float(prices[0][k]) / self.factor[k] if self.factor[k] else 0.0
            limits = {"lower": self.lower[k], "upper": self.upper[k], "price": price + 0.0}
            entries.append({"kind": "bound", "column": self._title(k), **limits})
        for k, pair in enumerate([] if self.groups is None else compared(self.groups[rows])):
            about = {"kind": "fair", "column": self.fair, "groups": [self.values[g] for g in pair]}
            limits = {
                "lower": 0.0 - self.gap,
                "upper": self.gap,
                "price": float(prices[-1][k]) + 0.0,
            }
            entries.append(about | limits)
        return entries

    def facts(self, entries: list[Entry]) -> dict[str, object]:
        ranked = sorted(entries, key=lambda entry: (entry["kind"] != "fair", -abs(entry["price"])))
        lines = [f"{_in_words(entry)}: {entry['price']:.6g}" for entry in ranked[:MOST_LISTED]]
        if rest := ranked[MOST_LISTED:]:
            binding = sum(entry["price"] != 0 for entry in rest)
            lines.append(f"and {len(rest):,} more, of which {binding:,} have a price")
        use = (
            "also a feature"
            if self.data.groups and self.data.groups.is_feature
            else "not a feature"
        )
        groups = (
            f"{len(self.values)} groups by the column {quoted(self.fair or '')}, which is {use}"
        )
        return {"fairness": None if self.fair is None else groups, "prices": lines or None}

    def zeros(self, exact: Any, provable: Any) -> dict[str, list[str] | None]:
        """From the features' places to their names."""
        return {
            name: None if places is None else [self._title(k) for k in sorted(places)]
            for name, places in (("exact", exact), ("provable", provable))
        }

    def zero_facts(self, zeros: dict[str, Any] | None, where: str = "") -> dict[str, object]:
        if zeros is None:
            return {}
        exact, provable = zeros["exact"], zeros["provable"]
        lines = [
            f"{len(exact):,} of {self.data.X.shape[1]:,} weights are exactly 0{where}{_few(exact)}"
        ]
        if provable is not None:
            lines.append(f"{len(provable):,} are provably 0 at every optimum{_few(provable)}")
        return {"zeros": lines}

    def _title(self, feature: Any) -> str:
        return title_of(self.data, int(feature))

    @contextmanager
    def explaining_conflicts(self, radius: Any) -> Iterator[None]:
        """Name the options that are in conflict, where the library names its terms."""
        try:
            yield
        except NotSeparable:
            raise
        except Infeasible as error:
            dual, prices = error.witness
            flags = [
                f"--lower {self._title(k)}={self.lower[k]:g}"
                if price > 0
                else f"--upper {self._title(k)}={self.upper[k]:g}"
                for k, price in enumerate(prices[0] if self.bounds else ())
                if price
            ]
            flags = [listed(flags)] if flags else []
            if len(prices) > len(self.bounds) and any(prices[-1]):
                flags.append(f"--fair {self.fair} --fair-gap {self.gap:g}")
            flags += ["--hard"] * any(dual) + [f"--radius {radius}"] * ("Ball" in str(error))
            where = "".join(f" {note}" for note in getattr(error, "__notes__", ()))
            raise Infeasible(
                f"No model meets all of these{where}: {', '.join(flags)}. Relax or remove one.",
                error.witness,
            ) from None


def _in_words(entry: Entry) -> str:
    lower, upper = entry["lower"], entry["upper"]
    subject = f"w[{entry['column']}]"
    if entry["kind"] == "fair":
        subject = "mean[{}] - mean[{}]".format(*entry["groups"])
    if lower == upper:
        return f"{subject} = {upper:g}"
    if upper == math.inf:
        return f"{subject} >= {lower:g}"
    return f"{lower:g} <= " * bool(lower > -math.inf) + f"{subject} <= {upper:g}"


def _few(names: list[str]) -> str:
    return f": {listed(names, MOST_LISTED)}" if names else ""
