"""How our loops are compiled: cached on disk, and free of the GIL so that threads can run them."""

from __future__ import annotations

import logging
import operator
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from functools import partial
from typing import Any, TypeVar

import numpy as np

from svmopt.support.clock import CLOCK

with CLOCK.paused():  # this happens inside the first solve that needs a loop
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
    """A loop that Python calls must not return an array inside a tuple.

    Numba runs Python code to make each array. Ctrl-C then leaves a hole in the tuple, and becomes
    a SystemError.
    """
    options |= {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    try:
        dispatcher = numba.njit(cache=True, **options)(loop)
    except RuntimeError:  # nowhere to write the cache
        dispatcher = numba.njit(**options)(loop)
    if dispatcher is not loop:  # as it is under NUMBA_DISABLE_JIT
        dispatcher.compile = partial(_compile_aside, dispatcher.compile)
    return dispatcher


def _compile_aside(compile_: Callable[[Any], Any], signature: Any) -> Any:
    """Compile or load off the clock, and off the main thread: LLVM's callbacks drop a Ctrl-C."""

    def off_the_clock() -> Any:
        with CLOCK.paused():
            return compile_(signature)

    if threading.current_thread() is not threading.main_thread():
        return off_the_clock()
    result: Future[Any] = Future()

    def in_the_background() -> None:
        try:
            result.set_result(off_the_clock())
        except BaseException as error:
            result.set_exception(error)

    threading.Thread(target=in_the_background).start()
    while not wait([result], 0.1).done:  # on Windows, Ctrl-C does not break into a wait
        pass
    return result.result()


def vectorised(loop: Loop) -> Loop:
    """For loops over finite numbers, whose sums may be added up in any order."""
    return compiled(loop, fastmath=FAST_MATH)


def in_place(loop: Loop, **options: Any) -> Loop:
    """For a loop that makes no array, even in what it calls. It compiles sooner."""
    return compiled(loop, _nrt=False, **options)


def vectorised_in_place(loop: Loop) -> Loop:
    return in_place(loop, fastmath=FAST_MATH)


def inner(loop: Loop) -> Loop:
    """For a loop that only compiled code calls. It takes its caller's options, and its cache."""
    only_the_loop = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return numba.njit(error_model="numpy", **only_the_loop)(loop)


def _choice(comparison: Any) -> Callable[[Any, Any], Any]:
    """The second of two numbers if it compares so with the first, and otherwise the first."""

    def typed(typing: Any, first: Any, second: Any) -> Any:
        kind = typing.unify_types(*map(numba.types.unliteral, (first, second)))

        def generate(context: Any, builder: Any, _: Any, both: Any) -> Any:
            holds = context.get_function(comparison, numba.boolean(kind, kind))
            return builder.select(holds(builder, both[::-1]), *both[::-1])

        return kind(kind, kind), generate

    return intrinsic(typed)


# Numba compiles `max`, `min` and `view` as functions of their own, once for each mix of types.
# These are single instructions, which shorten the wait for a first fit.
larger, smaller = _choice(operator.gt), _choice(operator.lt)


def _same_bits(_: Any, value: Any, kind: Any) -> Any:
    """The number of another NumPy type, of the same size, that has the bits of `value`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.bitcast(arguments[0], context.get_value_type(signature.return_type))

    return kind.instance_type(value, kind), generate


same_bits = intrinsic(_same_bits)

if numba.config.DISABLE_JIT:  # the loops then run as plain Python, for a debugger
    larger, smaller, same_bits = max, min, lambda value, kind: np.asarray(value).view(kind)[()]


def emit_prefetch(builder: Any, pointer: Any, level: int = 1) -> None:
    """Start to load an address into that level of the cache. Any is safe: it is only a hint."""
    address = builder.bitcast(pointer, ir.IntType(8).as_pointer())
    flags = [ir.IntType(32)(flag) for flag in (0, 4 - level, 1)]  # to read, and keep, data
    kind = ir.FunctionType(ir.VoidType(), [value.type for value in (address, *flags)])
    hint = builder.module.declare_intrinsic("llvm.prefetch", [address.type], kind)
    builder.call(hint, [address, *flags])


def _prefetch(_: Any, array: Any, index: Any) -> Any:
    """Start to load the flat entry `index` of `array`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(array)(context, builder, arguments[0]).data
        emit_prefetch(builder, builder.gep(data, [arguments[1]]))

    return numba.void(array, numba.intp), generate


prefetch = intrinsic(_prefetch)
