"""RBF sums in single precision, with their worst errors. See docs/evidence/error-analysis.md."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from svmopt.certificate.arithmetic import FIRST_ORDER_LIMIT, SLACK, UNDERFLOW, times
from svmopt.certificate.expansion import FAR, Expansion
from svmopt.support.arrays import Floats, Indices
from svmopt.support.threads import even_tiles, for_each, mapped, tiles

ROUNDOFF = 2.0**-24
EXP = 16  # roundoffs: eight units in the last place, where NumPy states 2.52
TINY = 2.0**-80  # of the weights' sizes: more than is lost to underflow and to the cut-off

RUN = 32  # terms that are added in single precision
TILE_SUPPORT, TILE_ROWS = 16 * RUN, 512


def suits(expansion: Expansion) -> bool:
    """Whether the errors are small enough to be counted to first order."""
    return (expansion.depth + 7) * 2 * expansion.tallest * ROUNDOFF <= FIRST_ORDER_LIMIT


class InSingles:
    """Sums over the rows in `support`, which have these weights, one column a function."""

    def __init__(self, expansion: Expansion, support: Indices, weights: Floats) -> None:
        self.expansion = expansion
        self.shifts = np.frexp(np.abs(weights).max(axis=0))[1]  # powers of two that bring them to 1
        # In order of height, so that a tile's tallest can stand for all. Zeros fill the last run.
        order, spare = np.argsort(expansion.heights[support]), -len(support) % RUN
        support = np.pad(support[order], (0, spare), "edge")
        scaled = np.pad(np.ldexp(weights[order], -self.shifts), [(0, spare), (0, 0)])
        self.weights: Any = scaled.astype(np.float32)
        self.sizes = np.abs(self.weights)
        self.manner = math.sqrt(2 * expansion.gamma), np.float32  # of both sides
        parts = tiles(len(support), TILE_SUPPORT)
        self.rights = mapped(lambda at: (at, expansion.right(support[at], *self.manner)), parts)

    def on(self, rows: Indices) -> tuple[Floats, Floats]:
        """K[rows, support] @ weights, and how far each entry may be off."""
        expansion, functions = self.expansion, self.weights.shape[1]
        sums, reach, tall = np.zeros((3, len(rows), functions))
        cut_off = expansion.has_large or 4 * expansion.tallest > FAR

        def fill(part: slice) -> None:
            left = expansion.left(rows[part], *self.manner)
            for at, right in self.rights:
                K = expansion.kernel(left, right, cut_off=cut_off)
                runs = K.reshape(len(K), -1, RUN).swapaxes(0, 1)
                terms = times(runs, self.weights[at].reshape(-1, RUN, functions))
                sums[part] += terms.sum(axis=0, dtype=float)
                reach[part] += (own := times(K, self.sizes[at]))
                tall[part] += right.heights.max() * own

        for_each(fill, even_tiles(len(rows), TILE_ROWS))
        # The exponential, the large columns, a run, the weight, and all that is done in doubles.
        roundoffs = (EXP + expansion.from_large + RUN + 1 + 1) * reach
        roundoffs += (expansion.depth + 7) * (expansion.heights[rows, None] * reach + tall)
        errors = SLACK * ROUNDOFF * roundoffs + TINY * self.sizes.sum(axis=0, dtype=float)
        return np.ldexp(sums, self.shifts), np.ldexp(errors, self.shifts) + UNDERFLOW
