"""Generated and resampled sets, so that the RBF engine is not measured on four shapes alone."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.datasets import RBF_SETTINGS, Data, training
from benchmarks.scale import waves


def noisy_digits(folder: Path, count: int = 10_000) -> Data:
    """Odd against even, with noise on every pixel and 5% of the labels turned over."""
    with np.load(folder / "mnist.npz") as mnist:
        X, odd = mnist["X"][:count] / 255, mnist["y"][:count] % 2 == 1
    rng = np.random.default_rng(0)
    X = np.clip(X + rng.normal(size=X.shape) / 4, 0, 1)
    return X, np.where(odd ^ (rng.random(len(X)) < 0.05), 1, -1)


def letter_halves(folder: Path) -> Data:
    """A to M against N to Z."""
    X, y = training(folder, "letter.scale")
    return X, np.where(y > 13, 1, -1)


def clouds(_: Path) -> Data:
    """Twenty overlapping Gaussians in 100 dimensions, half of them in each class."""
    rng = np.random.default_rng(0)
    cloud = rng.integers(20, size=15_000)
    return rng.normal(size=(20, 100))[cloud] / 3 + rng.normal(size=(15_000, 100)), cloud % 2 * 2 - 1


def few_waves(_: Path) -> Data:
    problem = waves(50_000)
    return problem.X, problem.y


SHAPES: dict[str, tuple[Callable[[Path], Data], float, float]] = {
    "noisy-digits": (noisy_digits, 1.0, 0.01),
    "noisy-digits-C10": (noisy_digits, 10.0, 0.01),
    "noisy-digits-20k": (partial(noisy_digits, count=20_000), 1.0, 0.01),
    "letter-halves": (letter_halves, 16.0, 4.0),
    "clouds": (clouds, 1.0, 0.01),
    "waves": (few_waves, 10.0, 0.3),
}


def rbf_set(folder: Path, name: str) -> tuple[Data, float, float]:
    """One of these or of the public sets, with its C and γ."""
    if name in SHAPES:
        make, C, gamma = SHAPES[name]
        return make(folder), C, gamma
    return training(folder, name), *RBF_SETTINGS[name]
