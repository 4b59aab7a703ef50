"""Terms as plain JSON, for a proof file. Reading one builds our own classes, and runs no code."""

from __future__ import annotations

import math
from dataclasses import asdict
from typing import Any

import numpy as np
from scipy import sparse

from svmopt.io.data.libsvm import LARGEST_INDEX
from svmopt.problems.options import MOST_PIECES, as_loss
from svmopt.problems.stating import OUR_LOSSES
from svmopt.support.arrays import Rows, entries_by_row
from svmopt.support.validation import as_count, as_number, as_positive
from svmopt.terms import L1, Ball, Bounds, ElasticNet, LinearConstraint, Piece, ScoreConstraint
from svmopt.terms.base import Sum
from svmopt.terms.listed import ListedLoss

_PENALTIES = {kind.__name__: kind for kind in (L1, ElasticNet, Ball)}
_CONSTRAINTS = {kind.__name__: kind for kind in (Bounds, LinearConstraint, ScoreConstraint)}
_NO_LIMIT = {"lower": -math.inf, "upper": math.inf, "floor": -math.inf, "ceiling": math.inf}
_MATRICES = ("A", "rows", "weights")


def penalty_entry(penalty: Any) -> Any:
    return penalty if isinstance(penalty, str | None) else _named(penalty)


def penalty_from(entry: Any) -> Any:
    return entry if isinstance(entry, str) else _built(entry, _PENALTIES)


def loss_entry(loss: Any) -> Any:
    if isinstance(loss, str | None):
        return loss
    return [{"multiple": multiple, **_summand(each)} for multiple, each in loss._summands()]


def loss_from(entry: Any) -> Any:
    if isinstance(entry, str):
        return as_loss(entry)
    if len(entry) > MOST_PIECES:
        raise ValueError("its loss has too many parts")
    summands = tuple((as_positive(each["multiple"], "multiple"), _loss(each)) for each in entry)
    return as_loss(summands[0][1] if [m for m, _ in summands] == [1] else Sum(summands))


def constraint_entry(constraint: Any) -> dict[str, Any]:
    given = vars(constraint)
    matrices = {name: _matrix_entry(given[name]) for name in _MATRICES if name in given}
    sides = {side: _finite(np.asarray(given[side]).tolist()) for side in ("lower", "upper")}
    return {"name": type(constraint).__name__, **sides, **matrices}


def constraint_from(entry: dict[str, Any]) -> Any:
    matrices = {name: _matrix_from(entry[name]) for name in _MATRICES if name in entry}
    sides = {side: _infinite(entry[side], side) for side in ("lower", "upper")}
    constraint = _built({"name": entry["name"], **sides, **matrices}, _CONSTRAINTS)
    if isinstance(constraint, Bounds) and not all(isinstance(s, list) for s in sides.values()):
        raise ValueError("its bounds do not have an entry a feature")
    return constraint


def _named(term: Any) -> dict[str, Any]:
    return {"name": type(term).__name__, **asdict(term)}


def _built(entry: dict[str, Any], kinds: dict[str, Any]) -> Any:
    if entry["name"] not in kinds:
        raise ValueError(f"it has the unknown term {entry['name']!r:.40}")
    return kinds[entry["name"]](**{k: v for k, v in entry.items() if k not in ("name", "multiple")})


def _summand(loss: Any) -> dict[str, Any]:
    if not isinstance(loss, ListedLoss):
        return _named(loss)
    pieces = [{key: _finite(x) for key, x in piece._asdict().items()} for piece in loss.listed]
    return {"name": loss.name, "pieces": pieces}


def _loss(entry: dict[str, Any]) -> Any:
    if "pieces" not in entry:
        return _built(entry, OUR_LOSSES)
    pieces = (Piece(**{k: _infinite(x, k) for k, x in each.items()}) for each in entry["pieces"])
    return ListedLoss(str(entry["name"]), tuple(pieces))


def _finite(value: Any) -> Any:
    """JSON has no infinity, so null stands for no limit."""
    if isinstance(value, list):
        return list(map(_finite, value))
    return None if math.isinf(value) else value


def _infinite(value: Any, name: str) -> Any:
    if isinstance(value, list):
        return [_infinite(each, name) for each in value]
    if value is None:
        return _NO_LIMIT[name]
    return value if name == "logistic" else as_number(value, name)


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
