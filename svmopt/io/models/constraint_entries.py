"""Constraints as plain JSON, with every number, as a proof file needs them."""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy import sparse

from svmopt.io.data.libsvm import LARGEST_INDEX
from svmopt.results.term_entries import CONSTRAINTS, built, with_infinities, with_nulls
from svmopt.support.arrays import Rows, entries_by_row
from svmopt.support.validation import as_count, as_number
from svmopt.terms import Bounds

_MATRICES = ("A", "rows", "weights")


def constraint_entry(constraint: Any) -> dict[str, Any]:
    given = vars(constraint)
    matrices = {name: _matrix_entry(given[name]) for name in _MATRICES if name in given}
    sides = {side: with_nulls(np.asarray(given[side]).tolist()) for side in ("lower", "upper")}
    return {"name": type(constraint).__name__, **sides, **matrices}


def constraint_from(entry: dict[str, Any]) -> Any:
    matrices = {name: _matrix_from(entry[name]) for name in _MATRICES if name in entry}
    sides = {side: with_infinities(entry[side], side) for side in ("lower", "upper")}
    constraint = built({"name": entry["name"], **sides, **matrices}, CONSTRAINTS)
    if isinstance(constraint, Bounds) and not all(isinstance(s, list) for s in sides.values()):
        raise ValueError("its bounds do not have an entry a feature")
    return constraint


def _matrix_entry(matrix: Rows | None) -> dict[str, Any] | None:
    if matrix is None:
        return None
    rows = [{str(k): value for k, value in row} for row in entries_by_row(matrix)]
    return {"columns": matrix.shape[1], "rows": rows}


def _matrix_from(entry: dict[str, Any] | None) -> Rows | None:
    if entry is None:
        return None
    if as_count(entry["columns"], "columns") > LARGEST_INDEX + 1:
        raise ValueError("a matrix is too wide")
    cells = [(i, int(k), x) for i, row in enumerate(entry["rows"]) for k, x in row.items()]
    values = np.array([as_number(x, "an entry") for _, _, x in cells])
    at = np.array([cell[:2] for cell in cells], np.int64).reshape(-1, 2).T
    return sparse.csr_array((values, tuple(at)), shape=(len(entry["rows"]), entry["columns"]))
