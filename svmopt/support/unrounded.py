"""What doubles lose of the numbers that a user gave. It is set aside, and only a proof reads it."""

from __future__ import annotations

import copy
import math
from collections.abc import Mapping
from decimal import Decimal
from fractions import Fraction
from numbers import Number, Rational
from types import MappingProxyType
from typing import Any, Self, TypeAlias

import numpy as np
from scipy import sparse

from svmopt.errors import InvalidProblem
from svmopt.support.arrays import Rows
from svmopt.support.validation import read_only

# Where an array's doubles differ from the numbers given, as an index into it; and those numbers.
Lost: TypeAlias = tuple[tuple[Any, ...], list[Any]]

MOST_CELLS = 2**27
WHOLE_UP_TO = 2.0**53  # doubles hold every integer below this
_ORDINARY = {float, int, bool, np.float64, np.float32, np.int64, np.int32, np.bool_}


class KeepsUnrounded:
    """Its fields hold doubles. `_lost` has, by field, what they lost: a number, or a `Lost`."""

    _lost: Mapping[str, Any] = MappingProxyType({})

    def _keep(self, **lost: Any) -> None:
        """None says that a field has lost nothing."""
        kept = {name: part for name, part in {**self._lost, **lost}.items() if part is not None}
        vars(self).pop("_lost", None)
        if kept:
            vars(self)["_lost"] = kept

    def _unrounded(self, name: str) -> Any:
        """A field as it was given: a Fraction, or a dense array of floats and Fractions."""
        doubles, lost = getattr(self, name), self._lost.get(name)
        if lost is None:
            return doubles
        return (
            _fraction(lost, name) if isinstance(doubles, float) else _restored(doubles, lost, name)
        )

    def _as_given(self) -> Self:
        """With every field unrounded. That suits exact arithmetic, and no other."""
        if not self._lost:
            return self
        twin = copy.copy(self)
        vars(twin).update({name: self._unrounded(name) for name in vars(twin).pop("_lost")})
        return twin


class NotesRounding:
    """It holds only doubles. `_rounded` says whether it was made from other numbers."""

    _rounded = False

    def __new__(cls, *arguments: Any, **options: Any) -> Self:
        made = super().__new__(cls)
        if not all(map(is_in_doubles, (*arguments, *options.values()))):
            vars(made)["_rounded"] = True
        return made


def is_in_doubles(given: Any) -> bool:
    """False only for numbers of which doubles would lose something."""
    if isinstance(given, float):
        return True
    if isinstance(given, Mapping | Number):
        given = list(given.values()) if isinstance(given, Mapping) else [given]
    try:
        array: Any = given if sparse.issparse(given) else np.asarray(given)
        if array.dtype.kind not in "iufO":
            return True
        doubles = array.tocsr() if sparse.issparse(array) else array
        return lost_entries(given, array, doubles.astype(float, copy=False)) is None
    except (TypeError, ValueError, OverflowError):  # it is not an array of numbers
        return True


def lost_number(given: Any, double: float) -> Any:
    """`given`, if it is not the double."""
    if isinstance(given, float):
        return None
    if isinstance(given, str | bytes):  # NumPy reads text, if it is in an array of objects
        given = Decimal(given if isinstance(given, str) else given.decode())
    number = given.item() if isinstance(given, np.generic) else given  # or NumPy would round it
    if isinstance(number, Rational):
        number = Fraction(int(number.numerator), int(number.denominator))
    return None if number == double else number


def lost_entries(given: Any, array: Any, doubles: Rows) -> Lost | None:
    """What `doubles` lost of `given`, of which NumPy made `array`."""
    if not _may_have_rounded(given, array, doubles):
        return None
    if sparse.issparse(given):
        entries = sparse.coo_array(given, copy=True)
        entries.sum_duplicates()
        at, numbers, rounded = entries.coords, entries.data, doubles[entries.coords]
    else:
        at = tuple(np.indices(doubles.shape).reshape(doubles.ndim, -1))
        numbers, rounded = _entries(given).ravel(), doubles.ravel()
    lost = list(map(lost_number, numbers, rounded.tolist()))
    places = [place for place, number in enumerate(lost) if number is not None]
    return (tuple(axis[places] for axis in at), [lost[k] for k in places]) if places else None


def _may_have_rounded(given: Any, array: Any, doubles: Rows) -> bool:
    """Quickly, so that ordinary input does not pay."""
    kind, size = array.dtype.kind, array.dtype.itemsize
    if kind == "O":
        if not (_has_plain_columns(given) or set(map(type, array.flat)) <= _ORDINARY):
            return True
    elif size != 8 or (kind == "f" and given is array):
        return size > 8  # a long double
    elif _is_polars(given) and any(dtype.is_decimal() for dtype in _polars_types(given)):
        return True
    values = doubles.data if sparse.issparse(doubles) else doubles
    return bool(max(values.max(initial=0), -values.min(initial=0)) >= WHOLE_UP_TO)


def _has_plain_columns(given: Any) -> bool:
    """pandas makes objects of floats that are beside a column of booleans."""
    is_frame = hasattr(given, "iloc") and given.ndim == 2
    return is_frame and all(dtype.type in _ORDINARY for dtype in set(given.dtypes))


def _entries(given: Any) -> Any:
    """As objects. A data frame's own array would round integers that are beside floats."""
    if _is_polars(given):
        given = given.rows() if hasattr(given, "rows") else given.to_list()
    elif hasattr(given, "iloc"):
        given = given.astype(object)
    return np.asarray(given, dtype=object)


def _is_polars(given: Any) -> bool:
    return type(given).__module__.startswith("polars.")


def _polars_types(given: Any) -> list[Any]:
    return given.dtypes if hasattr(given, "rows") else [given.dtype]


def _restored(doubles: Rows, lost: Lost, name: str) -> Any:
    if math.prod(doubles.shape) > MOST_CELLS:
        raise InvalidProblem(
            f"{name} has numbers that are not doubles, and then a proof takes at most "
            f"{MOST_CELLS:,} cells, zeros included. Use fewer, or prove the problem in doubles."
        )
    array, filled = np.empty(doubles.shape, dtype=object), doubles.nonzero()
    array.fill(0.0)  # one object serves them all
    if len(filled[0]):
        array[filled] = doubles[filled]
    array[lost[0]] = [_fraction(number, name) for number in lost[1]]
    return read_only(array)


def _fraction(number: Any, name: str) -> Fraction:
    if float(number) == 0:  # and as a fraction, 1e-999999999 would fill the memory
        raise InvalidProblem(
            f"{name} has a number that is too close to 0 for double precision, in which a proof "
            "begins. Scale it, or make it 0."
        )
    if not hasattr(number, "as_integer_ratio"):
        raise InvalidProblem(
            f"{name} has a {type(number).__name__}, whose exact value is unknown. Pass a Fraction, "
            "a Decimal or a float."
        )
    return Fraction(*map(int, number.as_integer_ratio()))
