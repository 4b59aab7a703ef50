"""What our own matrix products share.

Their right side is some rows, transposed and cut into narrow dense *strips* that each stay in the
cache: `strips[s, j, t]` is entry j of row s·width + t. Their innermost loops are in LLVM's own
language. Written as Python, those would load and store the sums for every term, at a third of the
speed.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from llvmlite import ir

CACHE_LINE = 64


def zero_strips(rows: int, depth: int, width: int, dtype: Any) -> Any:
    """Room for so many rows of `depth` entries, starting on a cache line."""
    count = -(-rows // width)
    memory = np.zeros(count * depth * width * np.dtype(dtype).itemsize + CACHE_LINE, np.uint8)
    aligned = memory[-memory.ctypes.data % CACHE_LINE :][: len(memory) - CACHE_LINE]
    return aligned.view(dtype).reshape(count, depth, width)


def repeated(builder: Any, value: Any, width: int) -> Any:
    """A vector with `value` in every place."""
    alone = builder.insert_element(ir.VectorType(value.type, width)(None), value, ir.IntType(32)(0))
    return builder.shuffle_vector(alone, alone, ir.VectorType(ir.IntType(32), width)(None))
