"""Data in LIBSVM's format: `label index:value ...`, one row a line."""

from __future__ import annotations

import math
import re
from array import array
from itertools import pairwise
from typing import Any

import numpy as np
from scipy import sparse

from svmopt.arrays import Rows
from svmopt.errors import FormatError, InvalidProblem
from svmopt.io.data_file import DataFile
from svmopt.io.files import PathLike, numbered_lines

LARGEST_INDEX = 2**26  # a linear model holds a double for each feature

_NUMBER = r"[+-]?+(?:[0-9]++\.?+[0-9]*+|\.[0-9]++)(?:[eE][+-]?+[0-9]++)?+"
_IS_NUMBER = re.compile(_NUMBER).fullmatch
_IS_PAIRS = re.compile(rf"(?:[0-9]{{1,18}}+:{_NUMBER}(?:\s++|$))*+").fullmatch


class LineError(Exception):
    """What is wrong with one line. The caller knows the file and the line's number."""


def read(path: PathLike, *, index_base: int | None = None) -> tuple[Rows, np.ndarray[Any, Any]]:
    """Read a LIBSVM file, plain or compressed, as sparse rows X and labels y.

    Indices start at 1, or at 0 if the file holds an index 0. That guess can shift a test file
    against its training file, so pass the training file's `index_base` for it.
    """
    data = read_data(path, index_base)
    return data.X, data.y


def read_data(path: PathLike, index_base: int | None = None) -> DataFile:
    if index_base not in (None, 0, 1):
        raise InvalidProblem(f"index_base must be 0, 1 or None, not {index_base!r}.")
    labels, rows = [], SparseRows(index_base)
    for number, line in numbered_lines(path):
        label, *rest = line.partition("#")[0].split(maxsplit=1) or [""]
        if not label:
            continue
        try:
            labels.append(_label(label))
            rows.append(re.sub(r"^qid:[0-9]+(\s+|$)", "", rest[0]) if rest else "")
        except LineError as error:
            raise FormatError(f"{path}, line {number}: {error}.") from None
    if not labels:
        raise FormatError(f"{path} holds no rows. Each line should read: label index:value ...")
    return DataFile(rows.matrix(), np.array(labels), rows.index_base)


class SparseRows:
    """Collects lines of `index:value` pairs into a matrix."""

    def __init__(self, index_base: int | None) -> None:
        self._given_base, self.index_base = index_base, 1 if index_base is None else index_base
        self._indices, self._values, self._ends = array("i"), array("d"), array("q", [0])

    def append(self, pairs: str) -> None:
        if not _IS_PAIRS(pairs):
            raise LineError(_fault(next(p for p in pairs.split() if not _IS_PAIRS(p))))
        fields = pairs.replace(":", " ").split()
        indices, values = list(map(int, fields[::2])), list(map(float, fields[1::2]))
        if len(set(indices)) < len(indices):
            repeated = next(a for a, b in pairwise(sorted(indices)) if a == b)
            raise LineError(f"index {repeated} appears twice")
        if max(indices, default=0) > LARGEST_INDEX:
            raise LineError(f"index {max(indices)} is above the limit of {LARGEST_INDEX:,}")
        if math.inf in values or -math.inf in values:
            raise LineError("a value is too large for double precision")
        if 0 in indices:
            if self._given_base == 1:
                raise LineError(
                    "it has an index 0, but the index base is 1. If this file alone counts from "
                    "0, read it with index base 0; if the training file does too, train with that"
                )
            self.index_base = 0
        self._indices.extend(indices)
        self._values.extend(values)
        self._ends.append(len(self._indices))

    def matrix(self) -> Rows:
        indices = np.array(self._indices, dtype=np.int32) - self.index_base
        ends = np.array(self._ends, dtype=np.int32 if len(indices) < 2**31 else np.int64)
        shape = len(ends) - 1, int(indices.max(initial=0)) + 1
        X = sparse.csr_array((np.array(self._values), indices, ends), shape=shape)
        X.sort_indices()
        return X


def parse_number(text: str, what: str) -> float:
    if not _IS_NUMBER(text) or not math.isfinite(float(text)):
        raise LineError(f"{what} {_quoted(text)} is not a finite number")
    return float(text)


def _label(text: str) -> int | float:
    if ":" in text:
        raise LineError(f"the label is missing: the line starts with {_quoted(text)}")
    if "," in text or ";" in text:
        raise LineError(
            f"{_quoted(text)} is not a label. This looks like CSV or a list of labels, and each "
            "line should read: label index:value index:value"
        )
    value = parse_number(text, "the label")
    if abs(value) >= 2**53:
        raise LineError(f"the label {_quoted(text)} is too large to tell from its neighbours")
    return int(value) if value.is_integer() else value


def _fault(pair: str) -> str:
    index, colon, value = pair.partition(":")
    if not colon:
        return f"expected index:value, found {_quoted(pair)}"
    if not (index.isascii() and index.isdigit() and len(index) <= 18):
        return f"the index in {_quoted(pair)} is not a whole number from 0 to {LARGEST_INDEX:,}"
    hint = " (write decimals with a point, and put blanks between pairs)" if "," in value else ""
    return f"the value in {_quoted(pair)} is not a finite number{hint}"


def _quoted(text: str) -> str:
    return repr(text if len(text) <= 30 else text[:27] + "...")
