"""Probabilities by LIBSVM's method: a sigmoid for each pair of classes, and then their coupling.

With d a pair's value in LIBSVM's sign, which is minus ours, the lesser class has the probability
1/(1 + exp(A·d + B)).
"""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from svmopt.models.model import Model, annotated
from svmopt.support.arrays import Floats
from svmopt.support.threads import tiles

MOST_ENTRIES = 2**20  # of the rows' matrices that are held at a time
LEAST = 1e-7  # no pair is ever certain


def calibrated(pairs: Iterable[Model], A: Floats, B: Floats) -> list[Model]:
    return [
        annotated(model, _sigmoid=(float(a), float(b)))
        for model, a, b in zip(pairs, A, B, strict=True)
    ]


def coupled(values: Floats, A: Floats, B: Floats, count: int) -> Floats:
    """A probability for each row and each of `count` classes."""
    parts = tiles(len(values), MOST_ENTRIES // count**2 + 1)
    return np.vstack([_coupled(values[part], A, B, count) for part in parts])


def _coupled(values: Floats, A: Floats, B: Floats, count: int) -> Floats:
    """The p that adds up to 1 and minimises Σ (r_ji p_i − r_ij p_j)², for the pairs' chances r."""
    chances = np.clip(np.exp(-np.logaddexp(0, B - A * values)), LEAST, 1 - LEAST)
    (lesser, greater), own = np.triu_indices(count, 1), np.arange(count)
    r = np.zeros((len(values), count, count))
    r[:, lesser, greater], r[:, greater, lesser] = chances, 1 - chances
    Q = -r * r.transpose(0, 2, 1)
    Q[:, own, own] = np.square(r).sum(axis=1)
    # Qp is a multiple of the ones, and so is (Q + 11ᵀ)p, whose matrix is never singular.
    p = np.linalg.solve(Q + 1, np.ones((len(values), count, 1)))[:, :, 0].clip(np.finfo(float).tiny)
    return p / p.sum(axis=1, keepdims=True)
