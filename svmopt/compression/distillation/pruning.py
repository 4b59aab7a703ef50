"""Take centres from a student, and let the others make up for them.

This is Hassibi and Stork's optimal brain surgeon, on the coefficients alone.
"""

from __future__ import annotations

import numpy as np

from svmopt.compression.distillation.student import column_squares
from svmopt.support.arrays import Floats, Indices

DAMPING = 1e-3  # features that are nearly alike must not be given huge coefficients that cancel


def backward_elimination(
    features: Floats, weights: Floats, coef: Floats, count: int
) -> tuple[Indices, Floats]:
    """The `count` features to keep, and coefficients for them that change the values least.

    `coef` has a row for each function, and its last column is the bias, which stays. The change is
    a sum of squares over the rows of `features`, with `weights`.
    """
    A = np.column_stack([features, np.ones(len(features))])
    hessian = (A.T * weights) @ A
    inverse = np.linalg.inv(hessian + np.diag(DAMPING * hessian.diagonal() + 1e-9))
    coef, kept = coef.astype(float), list(range(features.shape[1]))
    while len(kept) > count:
        drop = kept.pop(int(np.argmin(column_squares(coef[:, kept]) / inverse.diagonal()[kept])))
        shares = inverse[drop] / inverse[drop, drop]
        coef -= np.outer(coef[:, drop], shares)
        inverse -= np.outer(inverse[:, drop], shares)
    return np.array(kept), coef[:, [*kept, -1]]
