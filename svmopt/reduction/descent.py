"""Descent on centres and coefficients together, on the points where the student has most to learn.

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
from svmopt.reduction.adam import Adam
from svmopt.reduction.placing import placed
from svmopt.reduction.practice import Practice
from svmopt.reduction.student import Student
from svmopt.threads import for_each, tiles

SHARPNESS = 2.0  # s, for two classes
BATCH, CHUNK = 256, 2048  # points in one step, and points gathered at once
ROUND, REVIEWED = 500, 50_000  # steps between two reviews, and the points that one looks at
REAL_WEIGHT = 2.0  # how much more a row of the data counts than a point that was made up

# A step costs about as much as if the points had this many more columns than they have.
OVERHEAD, PER_CLASS = 300, 12
MOST_WORK, MOST_PASSES, FEWEST_STEPS = 3.8e6, 30, 300

CENTER_RATE, LEVEL_RATE, COEF_RATE = 0.3, 0.04, 0.05
DECAY = 1.2e-3  # the share of the way back to its start that the student is pulled in a step

# So few centres can stick in a poor place, so several starts each get a share of the steps.
FEW_CENTERS, STARTS, TRIAL_SHARE = 16, 4, 8


def trained(practice: Practice, size: int, random: Generator) -> Student:
    descent, steps = _Descent(practice, random), _steps(practice)
    if size > FEW_CENTERS:
        return descent.run(placed(practice, size, random), steps)
    short = steps // TRIAL_SHARE
    trials = [descent.run(placed(practice, size, random), short) for _ in range(STARTS)]
    seen = descent.some_points()
    best = min(trials, key=lambda trial: descent.review(trial, seen)[0].sum())
    return descent.run(best, steps - 2 * short)


class _Descent:
    def __init__(self, practice: Practice, random: Generator) -> None:
        self.practice, self.frame, self.random = practice, practice.frame, random
        # Most rival classes are far behind, and together they must not outweigh the nearest.
        self.sharpness = SHARPNESS + math.log(practice.classes - 1)
        self.targets = expit(self.sharpness * practice.margins).astype(self.frame.dtype)

    def run(self, student: Student, steps: int) -> Student:
        adam = Adam(student.parameters, _rates(self.practice), steps)
        for part in tiles(steps, min(ROUND, steps // 2)):
            drawn, weights = self._draw(student, (part.stop - part.start) * BATCH)
            for chunk in tiles(len(drawn), CHUNK):
                self._learn(student, adam, drawn[chunk], weights[chunk, None])
                student.pull_home(DECAY * adam.pace * CHUNK / BATCH)
        return student

    def some_points(self) -> Indices:
        count = len(self.targets)
        return np.sort(self.random.choice(count, min(REVIEWED, count), replace=False))

    def review(self, student: Student, seen: Indices) -> Floats:
        """Two rows: how far the student misses each point, and how much it doubts it."""
        found = np.empty((2, len(seen)))

        def fill(part: slice) -> None:
            at = seen[part]
            values = student.features(self.frame.unpacked(self.practice.points[at]))[0]
            own = expit(self.sharpness * student.margins(values, self.practice.winners[at]))
            found[0, part] = np.abs(own - self.targets[at]).sum(axis=1)
            found[1, part] = (own * (1 - own)).sum(axis=1)

        for_each(fill, tiles(len(seen), CHUNK // 2))
        return found

    def _draw(self, student: Student, count: int) -> tuple[Indices, Floats]:
        """Points for the next steps, each the likelier the more the student misses or doubts it.

        Their weights undo half of that preference, so hard points still count for more.
        """
        seen = self.some_points()
        misses, doubts = self.review(student, seen)
        needs = misses + doubts / 2
        needs += needs.mean() / 10 + 1e-12
        chances = needs * np.where(seen < self.practice.real, REAL_WEIGHT, 1)
        copies = self.random.multinomial(count, chances / chances.sum())
        drawn = self.random.permutation(np.repeat(np.arange(len(seen)), copies))
        weights = needs[drawn] ** -0.5
        return seen[drawn], (weights / weights.mean()).astype(self.frame.dtype)

    def _learn(self, student: Student, adam: Adam, drawn: Indices, weights: Floats) -> None:
        gathered = self.frame.unpacked(self.practice.points[drawn])
        for batch in tiles(len(drawn), BATCH):
            points, winners = gathered[batch], self.practice.winners[drawn[batch]]
            features = student.features(points)
            own = expit(self.sharpness * student.margins(features[0], winners))
            pulls = (own - self.targets[drawn[batch]]) * weights[batch]
            adam.step(student.gradient(points, features, winners, pulls))


def _steps(practice: Practice) -> int:
    columns = len(practice.frame.columns) / (1 if practice.frame.by_blas else 4)
    affordable = MOST_WORK / (columns + OVERHEAD + PER_CLASS * (practice.classes - 2))
    return max(int(min(affordable, MOST_PASSES * len(practice.points) / BATCH)), FEWEST_STEPS)


def _rates(practice: Practice) -> list[float]:
    """The unit of a centre's step is the RBF kernel's width, or else goes with a row's length."""
    frame, unit = practice.frame, 1.0
    if not isinstance(frame.kernel, RBF):
        unit = 1.5 * math.sqrt(practice.points.heights.mean()) / frame.kernel.degree
    coef = COEF_RATE / math.sqrt(practice.classes - 1)
    return [CENTER_RATE * unit / math.sqrt(len(frame.columns)), LEVEL_RATE, coef, coef]
