"""What a small model practises on: the rows, and many more points that the teacher labels.

A few dozen free centres can learn the rows by heart. New points near the boundary, which cost
nothing but the teacher's time, make them learn the teacher instead.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy import sparse

from svmopt.compression.distillation.coordinates import Frame, Points, joined, without_outliers
from svmopt.compression.distillation.teacher_margins import verdicts
from svmopt.models.expansion import Expansion
from svmopt.support import arrays
from svmopt.support.arrays import Floats, Indices, Rows
from svmopt.support.threads import for_each, tiles

# New points are limited by the number of rows, in number, in the memory that they take (entries),
# and in the teacher's work (multiplications, with each kernel value counted as this many more).
PER_ROW, MOST_POINTS, MOST_ENTRIES = 20, 300_000, 8e7
MOST_WORK, PER_VALUE = 1.6e11, 60

ANCHORS, CANDIDATES, NEIGHBOURS = 6000, 12_000, 100
NEIGHBOURHOOD = 0.05  # the most that a row's neighbours may be, as a share of the candidates
STRANGERS = 0.5  # the share of blends with any row, which fill the gaps between clusters of rows
FAR_ROWS = 0.02  # the weight of a row far from the boundary, beside 1 for a row on it
BLOCK_ENTRIES, PART_ENTRIES = 2**23, 2**17


@dataclass(frozen=True)
class Practice:
    """Points, the class that wins each, and its margins, in multiples of `unit`.

    The first `real` are rows of the data.
    """

    frame: Frame
    points: Points
    winners: Indices
    margins: Floats
    real: int
    unit: float = 1.0

    @property
    def classes(self) -> int:
        return int(self.margins.shape[1]) + 1

    def gathered(self, at: Indices) -> Points:
        return self.frame.unpacked(self.points[at])

    def sample(self, most: int, random: Generator) -> Indices:
        """Up to `most` rows and as many new points, which in one sample would hide the rows."""
        rows, made = (
            random.choice(count, min(most, count), replace=False)
            for count in (self.real, len(self.points) - self.real)
        )
        return np.sort(np.append(rows, self.real + made))


def practice_for(teacher: Expansion, classes: int, X: Rows, random: Generator) -> Practice:
    X = without_outliers(teacher.kernel, X)
    frame = Frame(teacher, X)
    blocks, labels = [frame.points(X)], [verdicts(teacher, classes, X)]
    # The steps suit margins of about 1, and would drown those of a teacher with a tiny C.
    unit = min(float(np.abs(labels[0][1]).max()), 1.0) or 1.0
    anchors, near = _neighbourhoods(blocks[0], labels[0][1] / unit, frame, random)
    entries = 1 + (3 * X.nnz // X.shape[0] if sparse.issparse(X) else X.shape[1])
    work = teacher.centers.shape[0] * (entries + PER_VALUE)
    limits = PER_ROW * X.shape[0], MOST_POINTS, MOST_ENTRIES / (entries + classes), MOST_WORK / work
    for part in tiles(int(min(limits)), BLOCK_ENTRIES // entries + 1):
        made = _new_points(X, anchors, near, part.stop - part.start, entries, random)
        blocks.append(frame.points(made))
        labels.append(verdicts(teacher, classes, made))
    winners, margins = (np.concatenate(column) for column in zip(*labels, strict=True))
    return Practice(frame, joined(blocks), winners, margins / unit, X.shape[0], unit)


def near_the_boundary(margins: Floats, most: int, random: Generator) -> Indices:
    """Up to `most` different points, in random order, each the likelier the smaller its margin."""
    weights = FAR_ROWS + np.cosh(np.minimum(np.abs(margins.min(axis=1)), 20)) ** -2
    return random.permutation(np.argsort(random.exponential(size=len(weights)) / weights)[:most])


def _neighbourhoods(
    rows: Points, margins: Floats, frame: Frame, random: Generator
) -> tuple[Indices, Indices]:
    """Some rows to start from, and for each the rows nearest to it, of any class."""
    anchors = near_the_boundary(margins, ANCHORS, random)
    candidates = near_the_boundary(margins, CANDIDATES, random)
    count = min(int(np.clip(NEIGHBOURHOOD * len(candidates), 8, NEIGHBOURS)), len(candidates))
    others, near = frame.unpacked(rows[candidates]), np.empty((len(anchors), count), dtype=np.intp)
    right = others.X.T.tocsr() if sparse.issparse(others.X) else others.X.T

    def find(part: slice) -> None:
        products = arrays.dense(frame.unpacked(rows[anchors[part]]).X @ right)
        near[part] = np.argpartition(others.heights - 2 * products, count - 1, axis=1)[:, :count]

    for_each(find, tiles(len(anchors), 256))
    return anchors, candidates[near]


def _new_points(
    X: Rows, anchors: Indices, near: Indices, total: int, entries: int, random: Generator
) -> Rows:
    """Each is a row blended with another, b. Half also move as two of its neighbours differ."""
    parts = tiles(total, PART_ENTRIES // entries + 1)
    made, randoms = dict[int, Rows](), random.spawn(len(parts))

    def make(index: int) -> None:
        own, count = randoms[index], parts[index].stop - parts[index].start
        first = own.integers(len(anchors), size=count)
        b, c, d = near[first, own.integers(near.shape[1], size=(3, count))]
        b = np.where(own.random(count) < STRANGERS, own.choice(anchors, count), b)
        A, moves = X[anchors[first]], np.maximum(own.uniform(-1, 1, count), 0)
        made[index] = A + _part_of(X[b] - A, own) + sparse.diags_array(moves) @ (X[c] - X[d])

    for_each(make, list(range(len(parts))))
    return arrays.stack([made[index] for index in range(len(parts))])


def _part_of(changes: Rows, random: Generator) -> Rows:
    """Of each row, a share of every entry (a mixture) or some whole entries (a crossover)."""
    count = changes.shape[0]
    shares, crossed = random.random(count), random.random(count) < 0.5
    if sparse.issparse(changes):
        at = np.repeat(np.arange(count), np.diff(changes.indptr))
        changes.data *= np.where(crossed[at], random.random(len(at)) < shares[at], shares[at])
    else:
        changes[crossed] *= random.random((crossed.sum(), changes.shape[1])) < shares[crossed, None]
        changes[~crossed] *= shares[~crossed, None]
    return changes
