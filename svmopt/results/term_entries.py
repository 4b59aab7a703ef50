"""Terms as the plain JSON of a provenance, and back. See docs/reference/model-files.md."""

from __future__ import annotations

import math
from dataclasses import fields
from typing import Any

import numpy as np
from scipy import sparse

from svmopt import terms
from svmopt.errors import InvalidProblem
from svmopt.problems.options import pieces_of
from svmopt.problems.stating import OUR_LOSSES
from svmopt.results.hashing import digest
from svmopt.support import arrays
from svmopt.support.arrays import Rows
from svmopt.terms.base import Sum
from svmopt.terms.listed import ListedLoss

MOST_NUMBERS = 4096  # in one array. Of a larger one, only the hash is kept.
MOST_SHOWN, DEEPEST = 12, 6
TRAINING_ROWS = "X"

_OTHERS = (terms.L1, terms.ElasticNet, terms.Ball)
_CONSTRAINTS = (terms.Bounds, terms.LinearConstraint, terms.ScoreConstraint)
_KINDS: dict[str, Any] = OUR_LOSSES | {kind.__name__: kind for kind in (*_OTHERS, *_CONSTRAINTS)}
_NO_LIMIT = {"lower": -math.inf, "floor": -math.inf, "upper": math.inf, "ceiling": math.inf}


def term_entry(term: Any) -> Any:
    """A loss or a penalty. A name stays a name."""
    if isinstance(term, Sum):
        return {"term": "Sum", "summands": [[m, term_entry(each)] for m, each in term.summands]}
    if type(term) in _KINDS.values():
        options = {field.name: getattr(term, field.name) for field in fields(term)}
        return {"term": type(term).__name__, **options}
    if not isinstance(term, terms.Loss):
        return term
    name = term.name if isinstance(term, ListedLoss) else type(term).__name__
    pieces = [{k: _finite(v) for k, v in piece._asdict().items()} for piece in pieces_of(term)]
    return {"term": "Loss", "name": name, "pieces": pieces}


def constraint_entry(constraint: Any, X: Rows) -> dict[str, Any]:
    """`constraint` has no names in it. Numbers that belong to the rows of X are data, like X."""
    values = {field.name: getattr(constraint, field.name) for field in fields(constraint)}
    entry: dict[str, Any] = {"term": type(constraint).__name__}
    on_X = "rows" in values and _are_the_same(values["rows"], X)
    by_row = ("lower", "upper") if values.get("weights") is None else ("weights",)
    for name, value in values.items():
        if not np.ndim(value):
            entry[name] = _finite(value)
        elif on_X and name == "rows":
            entry[name] = {"shape": list(X.shape), "same_as": TRAINING_ROWS}
        elif isinstance(constraint, terms.Bounds) and np.isfinite(value).sum() <= MOST_NUMBERS:
            limited = np.flatnonzero(np.isfinite(value))
            entry[name] = {"by_column": {str(k): float(value[k]) for k in limited}}
        elif (on_X and name in by_row) or math.prod(value.shape) > MOST_NUMBERS:
            entry[name] = {"shape": list(value.shape), "hash": _hash(value)}
        else:
            entry[name] = list(map(_finite, arrays.dense(value).tolist()))
    return entry


def hashed_parts(entry: Any) -> list[str]:
    """The arguments of a constraint that cannot be had from its entry."""
    parts = entry.items() if isinstance(entry, dict) else ()
    return [name for name, value in parts if isinstance(value, dict) and "hash" in value]


def term_from(entry: Any, X: Rows | None = None) -> Any:
    """It builds only our own classes. A user's loss comes back as its pieces."""
    try:
        return _term(entry, X)
    except InvalidProblem:
        raise
    except (TypeError, ValueError, LookupError, AttributeError, OverflowError, RecursionError):
        raise InvalidProblem(f"{text_of(entry):.200} is not a term that svmopt knows.") from None


def text_of(entry: Any, depth: int = 0) -> str:
    """Any JSON on one line, with terms about as one would type them."""

    def inner(value: Any) -> str:
        return text_of(value, depth + 1) if depth < DEEPEST else "..."

    match entry:
        case {"term": "Sum", "summands": list(summands)} if all(map(_is_pair, summands)):
            return " + ".join(f"{inner(m)} * " * (m != 1) + inner(loss) for m, loss in summands)
        case {"term": "Loss", "name": str(name), "pieces": list(pieces)}:
            return f"<{name!a}, of {len(pieces)} piece{'s' * (len(pieces) > 1)}>"
        case {"term": str(kind), **options} if kind.isidentifier():
            given = (f"{name}={inner(v)}" for name, v in options.items() if v is not None)
            return f"{kind}({', '.join(given)})"
        case {"same_as": "X"}:
            return TRAINING_ROWS
        case {"shape": list(shape), "hash": _}:
            return f"<{' × '.join(map(inner, shape))} numbers>"
        case {"by_column": dict(limits)}:
            shown = ", ".join(f"{k}: {inner(v)}" for k, v in list(limits.items())[:MOST_SHOWN])
            return "{" + shown + ", ..." * (len(limits) > MOST_SHOWN) + "}"
        case list():
            more = ["..."] * (len(entry) > MOST_SHOWN)
            return f"[{', '.join([*map(inner, entry[:MOST_SHOWN]), *more])}]"
    return repr(entry)


def _term(entry: Any, X: Rows | None) -> Any:
    match entry:
        case str():
            return entry
        case {"term": "Sum", "summands": summands}:
            return Sum(tuple((float(m), _summand(each)) for m, each in summands))
        case {"term": "Loss", "name": str(name), "pieces": pieces}:
            return ListedLoss(name, tuple(terms.Piece(**_arguments(p, None)) for p in pieces))
    options = {name: value for name, value in entry.items() if name != "term"}
    return _KINDS[entry["term"]](**_arguments(options, X))


def _summand(entry: Any) -> terms.Loss:
    if not isinstance(loss := _term(entry, None), terms.Loss):
        raise TypeError
    return loss


def _arguments(options: dict[str, Any], X: Rows | None) -> dict[str, Any]:
    def argument(name: str, value: Any) -> Any:
        match value:
            case {"same_as": "X", "shape": shape} if X is not None:
                if shape != list(X.shape):
                    raise InvalidProblem(
                        f"The model's constraint is on its training rows, of shape {shape}, but "
                        f"these have {list(X.shape)}."
                    )
                return X
            case {"by_column": limits}:
                return {int(column): limit for column, limit in limits.items()}
            case list() if name in _NO_LIMIT:
                return [_NO_LIMIT[name] if limit is None else limit for limit in value]
        return _NO_LIMIT.get(name) if value is None else value

    return {name: argument(name, value) for name, value in options.items()}


def _finite(number: Any) -> Any:
    """JSON has no infinity, so a limit that is missing is null."""
    return None if number in (math.inf, -math.inf) else number


def _is_pair(entry: Any) -> bool:
    return isinstance(entry, list) and len(entry) == 2


def _are_the_same(rows: Rows, X: Rows) -> bool:
    if rows.shape != X.shape:
        return False
    return arrays.are_equal(
        arrays.compressed(rows) if sparse.issparse(X) else arrays.dense(rows), X
    )


def _hash(values: Rows) -> str:
    if values.ndim == 1:
        return f"xxh128:{digest(values)}"
    matrix = arrays.compressed(values)
    return f"xxh128-csr:{digest(matrix.indptr, matrix.indices, matrix.data)}"
