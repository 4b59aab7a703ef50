"""The options that add constraints: bounds on the weights by column, and fairness to groups."""

import dataclasses
import math
from typing import Annotated, Any

import numpy as np
import typer

from svmopt.cli.errors import UsageError
from svmopt.cli.options import refuse
from svmopt.cli.stated_constraints import StatedConstraints
from svmopt.io.data.columns import features_of, title_of
from svmopt.io.data.data_file import DataFile, quoted
from svmopt.io.data.libsvm import LineError, parse_number
from svmopt.support.arrays import Floats

MOST_GROUPS = 10  # each two have a limit

Lower = Annotated[
    list[str] | None,
    typer.Option(
        metavar="COLUMNS=X", help="Keep these weights at least X, as a,b=0. A lone X is for all."
    ),
]
Upper = Annotated[
    list[str] | None, typer.Option(metavar="COLUMNS=X", help="Keep these weights at most X.")
]
Fair = Annotated[
    str | None,
    typer.Option(metavar="COLUMN", help="Give the groups in this column equal mean scores."),
]
FairGap = Annotated[
    float | None, typer.Option(help="For --fair: let the means be so far apart. By default, 0.")
]


@dataclasses.dataclass(frozen=True)
class ConstraintOptions:
    lower: Lower = None
    upper: Upper = None
    fair: Fair = None
    fair_gap: FairGap = None

    def __post_init__(self) -> None:
        if self.fair is None:
            refuse({"--fair-gap": self.fair_gap}, "needs --fair")
        if not 0 <= float(self.fair_gap or 0) < math.inf:
            raise UsageError("--fair-gap must be a finite number of at least 0.")
        self._settings()

    @property
    def has_bounds(self) -> bool:
        return bool(self.lower or self.upper)

    def constraints_on(self, rows: DataFile, scaling: Any = None) -> StatedConstraints:
        """`rows` were read with this `fair`. `scaling` is what the model does to them."""
        bounds = self._bounds(rows, scaling) if self.has_bounds else (np.empty(0),) * 3
        gap = float(self.fair_gap or 0)
        return StatedConstraints(rows, *bounds, self.fair, gap, *self._groups(rows))

    def _bounds(self, rows: DataFile, scaling: Any) -> tuple[Floats, Floats, Floats]:
        """Of several limits on one weight, the tightest holds."""
        width = rows.X.shape[1]
        lower, upper, factor = np.full(width, -math.inf), np.full(width, math.inf), np.ones(width)
        for flag, columns, limit in self._settings():
            at = slice(None) if columns is None else features_of(rows, columns, flag)
            side, tighter = (lower, np.maximum) if flag == "--lower" else (upper, np.minimum)
            side[at] = tighter(side[at], limit)
        if scaling is not None:
            factor[: len(scaling[0])] = scaling[0][:width]
        for k in np.flatnonzero(lower > upper).tolist():
            name = quoted(title_of(rows, k))
            raise UsageError(f"--lower and --upper cross for {name}: {lower[k]:g} > {upper[k]:g}.")
        for k in np.flatnonzero((factor == 0) & ((lower > 0) | (upper < 0))).tolist():
            raise UsageError(
                f"{quoted(title_of(rows, k))} never varies, so --scale gives it a weight of 0, "
                "which its bounds rule out. Leave out the bound, or --scale."
            )
        return lower, upper, factor

    def _settings(self) -> list[tuple[str, str | None, float]]:
        """The flag, the columns and the limit. A one-hot feature has an = in its name."""
        settings = []
        for flag, texts in ("--lower", self.lower), ("--upper", self.upper):
            for text in texts or ():
                columns, sign, limit = text.rpartition("=")
                try:
                    number = parse_number(limit.strip(), "the limit")
                except LineError as error:
                    raise UsageError(f"{flag} {text} should read COLUMNS=X: {error}.") from None
                settings.append((flag, columns if sign else None, number))
        return settings

    def _groups(self, rows: DataFile) -> tuple[Any, tuple[Any, ...]]:
        if rows.groups is None:
            return None, ()
        values, codes = np.unique(rows.groups.values, return_inverse=True)
        if not 2 <= len(values) <= MOST_GROUPS:
            raise UsageError(
                f"--fair needs a column with 2 to {MOST_GROUPS} values, one for each group, but "
                f"{quoted(self.fair or '')} has {len(values):,}."
            )
        return codes, tuple(values.tolist())
