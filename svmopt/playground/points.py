"""The points on the board, as (x₁, x₂, label), and some sets to start from."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from svmopt.support.arrays import Floats

Points: TypeAlias = list[list[float]]

REACH = 3.0  # the board spans ±REACH in both directions
MOST_POINTS = 200
LABELS = np.tile([-1, 1], 14)


def _clouds(distance: float, spread: float) -> Floats:
    return _noise(spread) + np.outer(LABELS, [0.85, 0.5]) * distance


def _moons() -> Floats:
    angle = np.linspace(0, np.pi, len(LABELS))
    arc = np.column_stack([1.5 * np.cos(angle) + 0.75, 0.35 - 1.6 * np.sin(angle)])
    return LABELS[:, None] * arc + _noise(0.15)


def _ring() -> Floats:
    angle, radius = np.linspace(0, 2 * np.pi, len(LABELS), endpoint=False), 1.4 - 0.8 * LABELS
    return radius[:, None] * np.column_stack([np.cos(angle), np.sin(angle)]) + _noise(0.2)


def _noise(spread: float) -> Floats:
    return np.random.default_rng(3).uniform(-1.8, 1.8, (len(LABELS), 2)) * spread


PRESETS: dict[str, Callable[[], Floats]] = {
    "Two clouds": lambda: _clouds(1.6, 0.55),
    "Overlapping clouds": lambda: _clouds(0.85, 1.1),
    "Moons": _moons,
    "Ring": _ring,
    "Empty": lambda: np.empty((0, 2)),
}


def preset(name: str) -> Points:
    places = PRESETS[name]().round(2)
    return np.column_stack([places, LABELS[: len(places)]]).tolist()
