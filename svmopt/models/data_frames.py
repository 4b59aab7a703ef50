"""Data frames, of pandas or Polars, whose columns are matched by name."""

from __future__ import annotations

from collections import Counter
from typing import Any

from svmopt.errors import InvalidProblem


def by_name(X: Any, names: tuple[str, ...] | None) -> Any:
    """Those columns of a data frame, in that order. Anything but a frame comes back as it is."""
    if names is None or not hasattr(X, "columns"):
        return X
    given = tuple(map(str, X.columns))
    if given == names:
        return X
    counts = Counter(given) | Counter(names)
    place = {name: at for at, name in enumerate(given)}
    for name in names:
        if name not in place:
            raise InvalidProblem(
                f"X has no column {name!r}, which the model needs. Rename X's columns, or pass "
                "an array with the features in the order of the model's feature_names."
            )
        if counts[name] > 1:
            raise InvalidProblem(f"{name!r} is the name of several columns. Rename them.")
    order = [place[name] for name in names]
    if hasattr(X, "iloc"):
        return X.iloc[:, order]
    return type(X)([X.to_series(at) for at in order])  # Polars' select reads ^name$ as a pattern
