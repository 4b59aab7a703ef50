"""The transfer set: the points on which the student learns, with the teacher's answers on them.

A few dozen free centres can learn the rows of the data by heart. So the set also holds synthetic
rows near the teacher's boundary, which make them learn the teacher instead. These need no labels,
and cost only the teacher's time.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from svmopt.compression.distillation.coordinates import (
    Coordinates,
    Points,
    joined,
    without_outliers,
)
from svmopt.compression.distillation.synthetic_rows import RowMaker
from svmopt.compression.distillation.teacher_margins import winners_and_margins
from svmopt.models.expansion import Expansion
from svmopt.support.arrays import Floats, Indices, Rows
from svmopt.support.threads import tiles

# The limits on synthetic rows.
PER_REAL_ROW, MOST_ROWS = 20, 300_000
MOST_ENTRIES = 8e7  # in memory, with their margins
MOST_WORK = 1.6e11  # multiplications, for the teacher to label them
WORK_PER_KERNEL_VALUE = 60  # besides the inner product

BLOCK_ENTRIES = 2**23  # they are made and labelled in blocks of this size, to bound the memory


@dataclass(frozen=True)
class TransferSet:
    """The first `real` points are rows of the data, and the others are synthetic.

    For each, `winners` has the class that the teacher picks, and `margins` has its lead over every
    other class, in multiples of `unit`.
    """

    coordinates: Coordinates
    points: Points
    winners: Indices
    margins: Floats
    real: int
    unit: float

    @property
    def classes(self) -> int:
        return int(self.margins.shape[1]) + 1

    def gathered(self, at: Indices) -> Points:
        return self.coordinates.unpacked(self.points[at])

    def sample(self, most: int, random: Generator) -> Indices:
        """Up to `most` points of each kind. In one sample, the synthetic would hide the real."""
        synthetic = len(self.points) - self.real
        from_real = random.choice(self.real, min(most, self.real), replace=False)
        from_synthetic = random.choice(synthetic, min(most, synthetic), replace=False)
        return np.sort(np.append(from_real, self.real + from_synthetic))


def transfer_set_for(teacher: Expansion, classes: int, X: Rows, random: Generator) -> TransferSet:
    # First the teacher labels the real rows, which shows where its boundary is.
    X = without_outliers(teacher.kernel, X)
    coordinates = Coordinates(teacher, X)
    points = coordinates.points(X)
    winners, margins = winners_and_margins(teacher, classes, X)
    # The descent's steps suit margins of about 1, and would drown those of a teacher with a tiny C.
    unit = min(float(np.abs(margins).max()), 1.0) or 1.0

    # Then it labels synthetic rows, which are made around that boundary.
    maker = RowMaker(X, coordinates, points, margins / unit, random)
    count = _affordable_rows(teacher, classes, X.shape[0], maker.entries)
    blocks = [(points, winners, margins)]
    for block in tiles(count, BLOCK_ENTRIES // maker.entries + 1):
        rows = maker.make(block.stop - block.start, random)
        blocks.append((coordinates.points(rows), *winners_and_margins(teacher, classes, rows)))

    all_points, all_winners, all_margins = zip(*blocks, strict=True)
    winners, margins = np.concatenate(all_winners), np.concatenate(all_margins)
    return TransferSet(coordinates, joined(all_points), winners, margins / unit, X.shape[0], unit)


def _affordable_rows(teacher: Expansion, classes: int, real_rows: int, entries: int) -> int:
    """How many synthetic rows to make, if each has so many entries."""
    by_memory = MOST_ENTRIES / (entries + classes)
    by_time = MOST_WORK / (teacher.centers.shape[0] * (entries + WORK_PER_KERNEL_VALUE))
    return int(min(PER_REAL_ROW * real_rows, MOST_ROWS, by_memory, by_time))
