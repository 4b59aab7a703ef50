"""Products of sparse rows with dense ones, with the sums held in vector registers."""

from __future__ import annotations

from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

from svmopt.kernels.strips import repeated, zero_strips
from svmopt.support.arrays import Floats, Indices, Rows
from svmopt.support.compiling import in_place

STRIP_BYTES = 256  # eight AVX registers: enough independent sums to keep the processor busy


class PackedRows:
    """X[rows].T for a CSR matrix X, in strips."""

    def __init__(self, X: Rows, rows: Indices) -> None:
        self.values = zero_strips(len(rows), X.shape[1], STRIP_BYTES // X.dtype.itemsize, X.dtype)
        _scatter(_parts(X), rows, self.values)

    def products(self, X: Rows, rows: Indices) -> Floats:
        """X[rows] times these columns, those that fill up the last strip included."""
        count, _, width = self.values.shape
        result = np.empty((len(rows), count * width), self.values.dtype)
        _products(_parts(X), rows, self.values, result)
        return result


def _parts(X: Rows) -> tuple[Floats, Indices, Indices]:
    return X.data, X.indices, X.indptr


@in_place
def _scatter(X: tuple[Floats, Indices, Indices], rows: Indices, strips: Floats) -> None:
    data, columns, starts = X
    width = strips.shape[2]
    for i, row in enumerate(rows):
        for k in range(starts[row], starts[row + 1]):
            strips[i // width, columns[k], i % width] = data[k]


@in_place
def _products(
    X: tuple[Floats, Indices, Indices], rows: Indices, strips: Floats, result: Floats
) -> None:
    data, columns, starts = X
    for s in range(len(strips)):
        strip, first = strips[s], s * strips.shape[2]
        for i, row in enumerate(rows):
            span = np.intp(starts[row]), np.intp(starts[row + 1])
            _add_up(data, columns, span, strip, result, i * result.shape[1] + first)


def _add_up_in_registers(
    _: Any, data: Any, columns: Any, span: Any, strip: Any, result: Any, at: Any
) -> Any:
    """result.flat[at : at + width] = Σ data[k]·strip[columns[k]], for k in range(*span)."""
    width = 8 * STRIP_BYTES // data.dtype.bitwidth

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        values, places, lines, out = (
            context.make_array(signature.args[k])(context, builder, arguments[k]).data
            for k in (0, 1, 3, 4)
        )
        vector = ir.VectorType(context.get_value_type(data.dtype), width)
        total = cgutils.alloca_once_value(builder, vector(None))
        start, stop = cgutils.unpack_tuple(builder, arguments[2])
        with cgutils.for_range(builder, stop, start=start) as loop:
            value, place = (builder.load(builder.gep(a, [loop.index])) for a in (values, places))
            line = builder.gep(builder.bitcast(lines, vector.as_pointer()), [place])
            factors = repeated(builder, value, width), builder.load(line, align=1)
            term = builder.fmul(*factors, flags=["contract"])
            builder.store(builder.fadd(builder.load(total), term, flags=["contract"]), total)
        target = builder.bitcast(builder.gep(out, [arguments[5]]), vector.as_pointer())
        builder.store(builder.load(total), target, align=1)

    return numba.void(data, columns, span, strip, result, numba.intp), generate


_add_up = intrinsic(_add_up_in_registers)
