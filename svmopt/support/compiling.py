"""How our loops are compiled: cached on disk, and free of the GIL so that threads can run them."""

from __future__ import annotations

import logging
from collections.abc import Callable
from typing import Any, TypeVar

import numba
from llvmlite import ir
from numba.core import event
from numba.extending import intrinsic

Loop = TypeVar("Loop", bound=Callable[..., object])

FAST_MATH = {"contract", "reassoc", "nnan", "nsz"}


class _Notice(event.Listener):  # type: ignore[misc]
    """Says once why a first run pauses. Loading from the cache is no such event."""

    given = False

    def on_start(self, happening: Any) -> None:
        if not self.given and happening.data["dispatcher"].py_func.__module__.startswith("svmopt."):
            self.given = True
            logging.getLogger("svmopt").warning(
                "svmopt is compiling its inner loops for a first run."
            )

    def on_end(self, happening: Any) -> None:
        pass


event.register("numba:compile", _Notice())


def compiled(loop: Loop, **options: Any) -> Loop:
    options |= {"nogil": True, "error_model": "numpy"}
    try:
        return numba.njit(cache=True, **options)(loop)
    except RuntimeError:  # nowhere to write the cache
        return numba.njit(**options)(loop)


def vectorised(loop: Loop) -> Loop:
    """For loops over finite numbers, whose sums may be added up in any order."""
    return compiled(loop, fastmath=FAST_MATH)


def _prefetch(_: Any, array: Any, index: Any) -> Any:
    """Start to load the flat entry `index` of `array`. Any index is safe: it is only a hint."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(array)(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), ir.IntType(8).as_pointer())
        flags = [ir.IntType(32)(flag) for flag in (0, 3, 1)]  # to read, and keep, data
        kind = ir.FunctionType(ir.VoidType(), [value.type for value in (address, *flags)])
        builder.call(
            builder.module.declare_intrinsic("llvm.prefetch", [address.type], kind),
            [address, *flags],
        )

    return numba.void(array, numba.intp), generate


prefetch = intrinsic(_prefetch)
