"""A scaling x·factor + offset as a range file, which `svm-scale -r` restores.

svm-scale maps each feature's [min, max] onto one [lower, upper], and prints six digits.
"""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from svmopt.errors import InvalidProblem
from svmopt.models.expansion import Expansion
from svmopt.support import arrays
from svmopt.support.arrays import Floats

FAR = 10.0  # from the origin, in the kernel's widths: there, six digits have become five
NEGLIGIBLE = 2.0**-500  # stands for a factor of 0, which no range can state


def for_svm_scale(
    expansion: Expansion, factor: Floats, offset: Floats, base: int
) -> tuple[Expansion, tuple[Floats, Floats]]:
    """The same function, with the scaled rows' origin moved where svm-scale needs it."""
    kernel: Any = expansion.kernel
    centers, shift = expansion.centers, np.zeros(len(offset))
    if kernel.is_radial:
        corner = arrays.nearest_corner(centers)
        shift = np.where(np.sqrt(kernel.gamma) * np.abs(corner) > FAR, corner, 0.0)
    if base == 0 and offset[0] != shift[0]:  # svm-scale skips an index 0 that a row leaves out
        if not (kernel.is_radial or kernel.is_linear) or abs(offset[0]) > FAR**2:
            raise InvalidProblem(
                "This model's indices start at 0, and svm-scale cannot add an offset to feature "
                "0. Train on a file whose indices start at 1, or export to ONNX or C."
            )
        shift[0] = offset[0]
    if kernel.is_radial:
        everywhere = sparse.csr_array(np.ones((centers.shape[0], 1))) @ sparse.csr_array([shift])
        expansion = replace(expansion, centers=sparse.csr_array(centers) - everywhere)
    else:
        expansion = replace(expansion, bias=expansion.bias + expansion.coef.T @ (centers @ shift))
    return expansion, (factor, offset - shift)


def range_text(factor: Floats, offset: Floats, base: int) -> str:
    """With lower = 0, a value becomes upper · (x − min) / (max − min)."""
    upper = max(1.0, float(np.abs(offset).max()))  # so that max − min does not cancel
    dropped = (factor == 0) & (offset == 0)  # svm-scale leaves a feature out if min = max
    factor = np.where(factor == 0, NEGLIGIBLE, factor)
    with np.errstate(over="ignore", invalid="ignore"):
        least = 0.0 - offset / factor
        most = np.where(dropped, least, least + upper / factor)
        if not np.isfinite(upper * (most - least)).all():
            raise InvalidProblem("The scaling is too extreme for svm-scale. Export to ONNX or C.")
    ranges = enumerate(zip(least.tolist(), most.tolist(), strict=True), base)
    return f"x\n0 {upper!r}\n" + "".join(f"{at} {low!r} {high!r}\n" for at, (low, high) in ranges)
