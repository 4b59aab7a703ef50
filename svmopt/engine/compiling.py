"""How our loops are compiled: cached on disk, and free of the GIL so that threads can run them."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

import numba

Loop = TypeVar("Loop", bound=Callable[..., object])


def compiled(loop: Loop, **options: Any) -> Loop:
    options |= {"nogil": True, "error_model": "numpy"}
    try:
        return numba.njit(cache=True, **options)(loop)
    except RuntimeError:  # nowhere to write the cache
        return numba.njit(**options)(loop)


def vectorised(loop: Loop) -> Loop:
    """For loops over finite numbers, whose sums may be added up in any order."""
    return compiled(loop, fastmath={"contract", "reassoc", "nnan", "nsz"})
