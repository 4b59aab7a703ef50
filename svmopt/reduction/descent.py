"""Adam on centres and coefficients together, on the points where the student has most to learn."""

from __future__ import annotations

import math

import numpy as np
from scipy.special import expit

from svmopt import arrays
from svmopt.kernels import RBF
from svmopt.reduction.frame import Frame
from svmopt.reduction.practice import Practice
from svmopt.reduction.student import Student
from svmopt.threads import tiles

SHARPNESS = 3.0
BATCH, ROUNDS, STEPS = 256, 20, 8000
RATE, LEVEL_RATE, COEF_RATE = 0.1, 0.02, 0.02
PER_CENTRE = True
REAL = 1.0
UNBIAS = 1.0
DECAY = 0.0
B2 = 0.99
LOOK = 100_000


def fitted(practice: Practice, frame: Frame, size: int, random: np.random.Generator) -> Student:
    student = _start(practice, frame, size, random)
    steps = min(STEPS, max(ROUNDS * 10, 100 * len(practice.winners) // BATCH))
    targets = expit(SHARPNESS * practice.margins)
    reach = 1.0 if isinstance(frame.kernel, RBF) else math.sqrt(practice.points.heights.mean()) / 3
    rates = [RATE * reach / math.sqrt(len(student.centers)), LEVEL_RATE, COEF_RATE, COEF_RATE]
    means = [np.zeros_like(p) for p in student.parameters]
    squares = [0.0] * 4
    step = 0
    for part in tiles(steps, steps // ROUNDS):
        rows, weights = _draw(student, practice, targets, (part.stop - part.start) * BATCH, random)
        for batch in tiles(len(rows), BATCH):
            at = rows[batch]
            points, winners = practice.points[at], practice.winners[at]
            features, slopes = student.features(points)
            pulls = expit(SHARPNESS * student.margins(features, winners)) - targets[at]
            gradient = student.gradient(
                points, features, slopes, winners, pulls * weights[batch, None]
            )
            step += 1
            pace = min(step / 50, 1 - step / (steps + 1))
            if DECAY:
                student.centers -= DECAY * pace * (student.centers - student.homes)
            for k, (p, g) in enumerate(zip(student.parameters, gradient, strict=False)):
                means[k] *= 0.9
                means[k] += 0.1 * g
                square = (
                    np.einsum("ij,ij->j", g, g) / len(g)
                    if (k == 0 and PER_CENTRE) or k == 2
                    else g * g
                )
                squares[k] = B2 * squares[k] + (1 - B2) * square
                p -= means[k] * (rates[k] * pace / (np.sqrt(squares[k] / (1 - B2**step)) + 1e-8))
    return student


def _draw(student, practice, targets, count, random):
    total = len(targets)
    seen = np.arange(total) if total <= LOOK else np.sort(random.choice(total, LOOK, replace=False))
    need = np.empty(len(seen))
    for part in tiles(len(seen), 2048):
        at = seen[part]
        own = expit(
            SHARPNESS
            * student.margins(student.features(practice.points[at])[0], practice.winners[at])
        )
        t = targets[at]
        need[part] = (np.abs(own - t) + 0.5 * own * (1 - own)).sum(axis=1)
    need += 0.1 * need.mean() + 1e-12
    chances = need * np.where(seen < practice.real, REAL, 1)
    drawn = random.permutation(
        np.repeat(np.arange(len(seen)), random.multinomial(count, chances / chances.sum()))
    )
    weights = need[drawn] ** -UNBIAS
    return seen[drawn], (weights / weights.mean()).astype(targets.dtype)


GREEDY = True


def _start(practice: Practice, frame: Frame, size: int, random: np.random.Generator) -> Student:
    least = practice.margins.min(axis=1).astype(float)
    doubt = 0.02 + expit(SHARPNESS * (1 - least))
    order = np.argsort(random.exponential(size=len(least)) / doubt)
    classes = practice.margins.shape[1] + 1
    sample = random.permutation(order[: max(6000, 4 * size)])
    candidates = arrays.dense(practice.points.X[sample[: max(1000, 2 * size)]])
    K = Student(frame, candidates, 2).features(practice.points[sample])[0]
    norms = np.sqrt((K * K).mean(axis=0)) + 1e-30
    K = K / norms
    K -= K.mean(axis=0)
    winners = practice.winners[sample]
    Y = np.eye(classes)[winners] * np.clip(least[sample], 0, 1)[:, None]
    if classes == 2:
        Y = Y[:, 1:] - Y[:, :1]
    G, c = (K.T @ K).astype(float), K.T @ Y
    left = G.diagonal() + 1e-3 * len(K)
    L, chosen = np.zeros((size, len(G))), []
    for j in range(size):
        gain = (c * c).sum(axis=1) / np.maximum(left, 1e-9)
        gain[chosen] = -1
        best = int(gain.argmax()) if GREEDY else j
        chosen.append(best)
        root = math.sqrt(max(left[best], 1e-9))
        L[j] = (G[best] - L[:j, best] @ L[:j]) / root
        c -= np.outer(L[j], c[best] / root)
        left -= L[j] ** 2
    student = Student(frame, candidates[chosen], classes)
    student.levels -= np.log(norms[chosen]) + LEVEL0
    return student


LEVEL0 = 1.0
