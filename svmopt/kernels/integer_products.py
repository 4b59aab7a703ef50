"""Rough products of wide dense rows, from entries that are rounded to 16-bit integers.

An x86 processor multiplies and adds two pairs of those in the time that it takes for one pair of
singles. BLAS has no such product. The integer sums are exact, so only the rounding of the rows is
lost: about 10⁻⁵ of the product of two rows' lengths.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.core.codegen import get_host_cpu_features
from numba.extending import intrinsic

from svmopt.kernels.strips import CACHE_LINE, repeated, zero_strips
from svmopt.support import arrays
from svmopt.support.arrays import Floats, Indices
from svmopt.support.compiling import emit_prefetch, in_place, smaller

_asked_for = numba.config.CPU_FEATURES
_FEATURES = (get_host_cpu_features() if _asked_for is None else _asked_for).split(",")

# Without its VNNI instructions, AVX-512 is as quick in singles.
IS_QUICK = ("+avx512vnni" if "+avx512f" in _FEATURES else "+avx2") in _FEATURES
IS_QUICK &= not numba.config.DISABLE_JIT

# A register has so many lanes, and HEIGHT × WIDTH sums fill three quarters of the registers.
HEIGHT = 6
if "+avx512vnni" in _FEATURES:
    LANES, WIDTH, INSTRUCTION = 16, 64, "llvm.x86.avx512.pmaddw.d.512"
else:
    LANES, WIDTH, INSTRUCTION = 8, 16, "llvm.x86.avx2.pmadd.wd"

# A *run* of so many pairs is added up in 32 bits. By Cauchy and Schwarz its sum fits, if no row's
# run is longer than √2³¹ = 46,341. Both limits leave room for the rounding.
RUN = 64
LONGEST_RUN, LARGEST_ENTRY = 46_300, 32_760
LEAST_UNIT = 1e-15  # the product of two is still a normal single


class Strips(NamedTuple):
    pairs: Any
    units: Any


class IntegerRows:
    """Each row is about its *unit* times some integers, which are stored in pairs.

    `rows_in(part)` gives a part of the rows. Their squares must fit in singles.
    Only use this if `IS_QUICK`: another processor may lack the instruction.
    """

    def __init__(self, rows_in: Callable[[slice], Floats], count: int, width: int) -> None:
        whole: Any = np.zeros((count, width + width % 2), np.int16)
        self.pairs, self.units = whole.view(np.int32), np.empty(count, np.float32)

        def round_off(part: slice) -> None:
            squares = np.square(z := rows_in(part).astype(np.float32))
            runs = np.add.reduceat(squares, np.arange(0, width, 2 * RUN), axis=1)
            needed = runs.max(axis=1) / LONGEST_RUN**2, squares.max(axis=1) / LARGEST_ENTRY**2
            self.units[part] = np.maximum(np.sqrt(np.maximum(*needed)), LEAST_UNIT)
            z /= self.units[part, None]
            whole[part, :width] = np.rint(z, out=z)

        arrays.in_blocks(round_off, whole)

    def strips(self, rows: Indices) -> Strips:
        """The right side of any number of products."""
        filled = _filled_up(rows, WIDTH)
        pairs = zero_strips(len(filled), self.pairs.shape[1], WIDTH, np.int32)
        pairs[:] = self.pairs[filled.reshape(-1, WIDTH)].swapaxes(1, 2)
        return Strips(pairs, self.units[filled])

    def products(self, rows: Indices, right: Strips) -> Any:
        """In singles, with further columns that fill up the last strip."""
        filled = _filled_up(rows, HEIGHT)
        result = np.empty((len(filled), len(right.units)), np.float32)
        _products(self.pairs, self.units, filled, *right, result)
        return result[: len(rows)]


def _filled_up(rows: Indices, multiple: int) -> Indices:
    filled = np.zeros(len(rows) + -len(rows) % multiple, np.intp)
    filled[: len(rows)] = rows
    return filled


@in_place
def _products(pairs: Any, units: Any, rows: Indices, strips: Any, across: Any, result: Any) -> None:
    count, depth, _ = strips.shape
    for s in range(count):
        for start in range(0, depth, RUN):
            span = start, smaller(start + RUN, depth)
            for i in range(0, len(rows), HEIGHT):
                _add_run((pairs, units, rows, strips, across, result), span, i, s)


def _typed_add_run(_: Any, operands: Any, span: Any, i: Any, s: Any) -> Any:
    """Multiply rows[i : i + HEIGHT] by strip s, over the pairs in range(*span).

    The first run is written to the result, and the later ones are added to it.
    """

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> None:
        given, (start, stop) = (cgutils.unpack_tuple(builder, each) for each in arguments[:2])
        pairs, units, rows, strips, across, result = (
            context.make_array(kind)(context, builder, value)
            for kind, value in zip(operands, given, strict=True)
        )
        (first, strip), whole = arguments[2:], start.type
        count, depth, _ = cgutils.unpack_tuple(builder, strips.shape)

        def entry(array: Any, index: Any) -> Any:
            return builder.load(builder.gep(array.data, [index]))

        def line(array: Any, kind: Any, index: Any) -> Any:
            return builder.gep(builder.bitcast(array.data, kind.as_pointer()), [index])

        lines = line(strips, _INTEGERS, builder.mul(strip, depth))
        own = [builder.add(first, whole(k)) for k in range(HEIGHT)]
        at = [entry(rows, k) for k in own]
        totals = [cgutils.alloca_once_value(builder, _INTEGERS(None)) for _ in own]

        # The first few calls for a run share out the fetching of the next one from memory.
        turn = builder.urem(builder.udiv(first, whole(HEIGHT)), whole(4 * WIDTH // CACHE_LINE))
        ahead = builder.bitcast(builder.gep(lines, [stop]), _CACHE_LINE.as_pointer())
        ahead = builder.gep(ahead, [builder.sub(builder.mul(turn, whole(RUN)), start)])
        with cgutils.for_range(builder, stop, start=start) as loop:
            emit_prefetch(builder, builder.gep(ahead, [loop.index]), level=2)
            for row, total in zip(at, totals, strict=True):
                pair = entry(pairs, builder.add(builder.mul(row, depth), loop.index))
                _add_products(builder, total, pair, builder.gep(lines, [loop.index]))

        scales = builder.load(line(across, _SINGLES, strip), align=1)
        for k, row, total in zip(own, at, totals, strict=True):
            place = line(result, _SINGLES, builder.add(builder.mul(k, count), strip))
            scale = builder.fmul(scales, repeated(builder, entry(units, row), WIDTH))
            value = builder.fmul(builder.sitofp(builder.load(total), _SINGLES), scale)
            added = builder.fadd(builder.load(place, align=1), value)
            value = builder.select(builder.icmp_signed(">", start, whole(0)), added, value)
            builder.store(value, place, align=1)

    return numba.void(operands, span, numba.intp, numba.intp), generate


_add_run = intrinsic(_typed_add_run)
_INTEGERS, _SINGLES = ir.VectorType(ir.IntType(32), WIDTH), ir.VectorType(ir.FloatType(), WIDTH)
_CACHE_LINE = ir.ArrayType(ir.IntType(8), CACHE_LINE)


def _add_products(builder: Any, total: Any, pair: Any, line: Any) -> None:
    """total += a·a′ + b·b′, for one pair (a, b) and each pair (a′, b′) in a line of a strip.

    The instruction is named, since older versions of LLVM do not find it by themselves.
    """
    sums, shorts = ir.VectorType(ir.IntType(32), LANES), ir.VectorType(ir.IntType(16), 2 * LANES)
    kind = ir.FunctionType(sums, [shorts, shorts])
    multiply = cgutils.get_or_insert_function(builder.module, kind, INSTRUCTION)
    left = builder.bitcast(repeated(builder, pair, LANES), shorts)
    for k in map(ir.IntType(32), range(WIDTH // LANES)):
        right = builder.load(builder.gep(builder.bitcast(line, shorts.as_pointer()), [k]), align=1)
        own = builder.gep(builder.bitcast(total, sums.as_pointer()), [k])
        builder.store(builder.add(builder.load(own), builder.call(multiply, [left, right])), own)
