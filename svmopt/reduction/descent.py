"""Adam on centres and coefficients together, on the points where the student has most to learn.

The loss is the cross-entropy of σ(s·student) against σ(s·teacher). It is least where the two agree,
and it spends nothing on points that both put far on the same side.
"""

from __future__ import annotations

import math

import numpy as np
from numpy.random import Generator
from scipy.special import expit

from svmopt.arrays import Floats, Indices
from svmopt.kernels import RBF
from svmopt.reduction.placing import placed
from svmopt.reduction.practice import Practice
from svmopt.reduction.student import Student, column_squares
from svmopt.threads import for_each, tiles

SHARPNESS = 2.0  # s
BATCH, CHUNK = 256, 2048

# A step costs about as much as if the points had OVERHEAD more columns than they have.
MOST_WORK, OVERHEAD, FEWEST_STEPS, MOST_PASSES = 3.8e6, 300, 300, 30
ROUND, REVIEWED = 500, 50_000  # steps between two reviews, and the points that one looks at

CENTER_RATE, LEVEL_RATE, COEF_RATE = 0.3, 0.04, 0.05
DECAY = 7e-4
REAL_WEIGHT = 3.0  # how much more a row of the data counts than a point that was made up
WARM_UP, MOMENTUM, MEMORY = 50, 0.9, 0.99


def trained(practice: Practice, size: int, random: Generator) -> Student:
    student, frame = placed(practice, size, random), practice.frame
    targets = expit(SHARPNESS * practice.margins).astype(frame.dtype)
    steps = _steps(practice)
    adam = _Adam(student, _rates(practice, student), steps)
    for part in tiles(steps, min(ROUND, steps // 4)):
        drawn, weights = _draw(student, practice, targets, (part.stop - part.start) * BATCH, random)
        for chunk in tiles(len(drawn), CHUNK):
            gathered = frame.unpacked(practice.points[drawn[chunk]])
            for batch in tiles(len(gathered), BATCH):
                points, at = gathered[batch], drawn[chunk][batch]
                features, winners = student.features(points), practice.winners[at]
                misses = expit(SHARPNESS * student.margins(features[0], winners)) - targets[at]
                pulls = misses * weights[chunk][batch, None]
                adam.step(student.gradient(points, features, winners, pulls))
            student.pull_home(DECAY * adam.pace * CHUNK / BATCH)
    return student


def _steps(practice: Practice) -> int:
    frame = practice.frame
    columns = len(frame.columns) / (1 if frame.by_blas else 4)
    most = min(MOST_WORK / (columns + OVERHEAD), MOST_PASSES * len(practice.points) / BATCH)
    return max(int(most), FEWEST_STEPS)


def _rates(practice: Practice, student: Student) -> list[float]:
    """The unit of a centre's step is the RBF kernel's width, or else the length of a row."""
    unit = 1.0
    if not isinstance(student.kernel, RBF):
        unit = POLY * math.sqrt(practice.points.heights.mean()) / student.kernel.degree
    size = len(student.levels)
    coef = COEF_RATE * min(1, (64 / size) ** COEF_POWER)
    return [CENTER_RATE * unit / math.sqrt(len(student.centers)), LEVEL_RATE, coef, COEF_RATE]


POLY, COEF_POWER = 0.3, 0.0


def _draw(
    student: Student, practice: Practice, targets: Floats, count: int, random: Generator
) -> tuple[Indices, Floats]:
    """Points for the next steps, each the likelier the more the student misses or doubts it.

    Their weights undo half of that preference, so hard points still count for more.
    """
    seen = np.sort(random.choice(len(targets), min(REVIEWED, len(targets)), replace=False))
    needs = np.empty(len(seen))

    def review(part: slice) -> None:
        at = seen[part]
        features = student.features(practice.frame.unpacked(practice.points[at]))[0]
        own = expit(SHARPNESS * student.margins(features, practice.winners[at]))
        needs[part] = (np.abs(own - targets[at]) + own * (1 - own) / 2).sum(axis=1)

    for_each(review, tiles(len(seen), CHUNK // 2))
    needs += needs.mean() / 10 + 1e-12
    chances = needs * np.where(seen < practice.real, REAL_WEIGHT, 1)
    copies = random.multinomial(count, chances / chances.sum())
    drawn = random.permutation(np.repeat(np.arange(len(seen)), copies))
    weights = needs[drawn] ** -0.5
    return seen[drawn], (weights / weights.mean()).astype(targets.dtype)


class _Adam:
    """With one second moment for each centre, and a pace that rises and then falls to nothing."""

    def __init__(self, student: Student, rates: list[float], steps: int) -> None:
        self.parameters, self.rates, self.steps = student.parameters, rates, steps
        self.means = [np.zeros_like(parameter) for parameter in self.parameters]
        self.squares = [np.zeros(p.shape[-1], p.dtype) for p in self.parameters]
        self.done, self.pace = 0, 0.0

    def step(self, gradients: list[Floats]) -> None:
        self.done += 1
        self.pace = min(self.done / WARM_UP, 1 - self.done / (self.steps + 1))
        scale = self.pace * (1 - MOMENTUM) * math.sqrt((1 - MEMORY**self.done) / (1 - MEMORY))
        for parameter, gradient, mean, square, rate in zip(
            self.parameters, gradients, self.means, self.squares, self.rates, strict=True
        ):
            mean *= MOMENTUM
            mean += gradient
            square *= MEMORY
            square += column_squares(gradient) / len(gradient) if mean.ndim > 1 else gradient**2
            parameter -= mean * (rate * scale / (np.sqrt(square) + 1e-7))
