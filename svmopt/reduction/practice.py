"""Points on which a small model practises: the rows, and many more that the teacher labels."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from svmopt import arrays
from svmopt.arrays import Floats, Indices, Rows
from svmopt.reduction.frame import Frame, Points
from svmopt.reduction.teachers import Teacher
from svmopt.threads import for_each, tiles

PER_ROW = 10
ANCHORS, CANDIDATES, NEIGHBOURS = 6000, 16000, 20
CROSS = 0.5
FLOOR = 0.02
SHARP = 2.0
MOST = 1.0


@dataclass(frozen=True)
class Practice:
    """Points, the class that wins each, and its margins. The first `real` are rows of the data."""

    points: Points
    winners: Indices
    margins: Floats
    real: int


def practice_for(teacher: Teacher, X: Rows, frame: Frame, random: np.random.Generator) -> Practice:
    rows, labels = frame.points(X), [teacher.margins(X)]
    winners, margins = labels[0]
    doubt = FLOOR + 1 / np.cosh(np.minimum(SHARP * np.abs(margins.min(axis=1)) / 2, 20)) ** 2
    anchors = _some(doubt, ANCHORS, random)
    candidates = _some(doubt, CANDIDATES, random)
    near = candidates[_nearest(rows[anchors], rows[candidates])]
    blocks = [rows]
    for part in tiles(PER_ROW * len(rows), 2**15):
        count = part.stop - part.start
        first = random.integers(len(anchors), size=count)
        second = near[first, random.integers(near.shape[1], size=count)]
        made = _blends(X[anchors[first]], X[second], random)
        blocks.append(frame.points(made))
        labels.append(teacher.margins(made))
    points = Points(
        arrays.stack([block.X for block in blocks]),
        np.concatenate([block.heights for block in blocks]),
    )
    winners, margins = (np.concatenate(column) for column in zip(*labels, strict=True))
    return Practice(points, winners, margins.astype(frame.dtype), len(rows))


def _some(weights: Floats, most: int, random: np.random.Generator) -> Indices:
    """Up to `most` different rows, each the likelier the more it weighs."""
    return np.argsort(random.exponential(size=len(weights)) / weights)[:most]


def _nearest(anchors: Points, candidates: Points) -> Indices:
    count = min(NEIGHBOURS, len(candidates))
    near = np.empty((len(anchors), count), dtype=np.intp)
    right = candidates.X.T
    if arrays.density(right) >= arrays.ONE_SIDE_DENSE:
        right = np.ascontiguousarray(arrays.dense(right))

    def find(part: slice) -> None:
        distances = candidates.heights - 2 * arrays.dense(anchors.X[part] @ right)
        near[part] = np.argpartition(distances, count - 1, axis=1)[:, :count]

    for_each(find, tiles(len(anchors), 256))
    return near


def _blends(A: Rows, B: Rows, random: np.random.Generator) -> Rows:
    count = A.shape[0]
    share, crossed = MOST * random.random(count), random.random(count) < CROSS
    change: Any = B - A
    if sparse.issparse(A):
        at = np.repeat(np.arange(count), np.diff(change.indptr))
        change.data *= np.where(crossed[at], random.random(change.nnz) < share[at], share[at])
    else:
        change[crossed] *= (
            random.random((crossed.sum(), A.shape[1]), np.float32) < share[crossed, None]
        )
        change[~crossed] *= share[~crossed, None]
    return A + change
