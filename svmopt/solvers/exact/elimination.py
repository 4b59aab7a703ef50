"""Linear equations in fractions that may be dependent, solved near a given point."""

from __future__ import annotations

from typing import Any

import numpy as np
from flint import fmpq, fmpq_mat, nmod_mat

PRIME = 2**61 - 1

Objects = Any  # a NumPy array of FLINT's numbers


def objects(values: Any) -> Objects:
    return np.array(values, dtype=object)


def filled(shape: Any, value: Any) -> Objects:
    array = np.empty(shape, dtype=object)
    array.fill(value)
    return array


def as_matrix(A: Objects, kind: Any = fmpq_mat) -> Any:
    return kind(*A.shape, A.ravel().tolist())


def as_objects(matrix: Any) -> Objects:
    entries = matrix.entries()
    return np.fromiter(entries, object, len(entries)).reshape(matrix.nrows(), matrix.ncols())


def pivot_columns(matrix: Any) -> list[int]:
    """The first columns that span the others. What is independent modulo a prime is so truly."""
    echelon, rank = nmod_mat(matrix.numer_denom()[0], PRIME).rref()
    pivots, column = [], 0
    for row in range(rank):
        while not int(echelon[row, column]):
            column += 1
        pivots.append(column)
    return pivots


def solution_near(A: Objects, wanted: Objects, guess: Objects) -> Objects:
    """An x with Ax = wanted, if there is one. Unknowns that this leaves free keep their guess."""
    x = objects(guess)
    if not A.size or not (columns := pivot_columns(as_matrix(A))):
        return x
    rows = pivot_columns(as_matrix(A[:, columns].T))
    x[columns] = fmpq(0)
    rest = as_matrix(wanted[rows, None]) - as_matrix(A[rows]) * as_matrix(x[:, None])
    x[columns] = as_matrix(A[np.ix_(rows, columns)]).solve(rest).entries()
    return x


def balanced(multipliers: Objects, bias: Objects) -> Objects:
    """With the heavier side scaled down until Σ multiplier·bias = 0. Every box holds 0."""
    pulls = multipliers * bias
    up, down = sum(pulls[pulls > 0], fmpq(0)), -sum(pulls[pulls < 0], fmpq(0))
    if up == down:
        return multipliers
    heavier = pulls > 0 if up > down else pulls < 0
    return np.where(heavier, multipliers * (min(up, down) / max(up, down)), multipliers)
