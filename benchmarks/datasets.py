"""Public data sets, from a folder that the user names."""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import Any

import numpy as np

import svmopt as so
from svmopt.support.arrays import widen

RBF_SETTINGS = {
    "a9a": (1.0, 0.1),
    "w8a": (10.0, 0.1),
    "ijcnn1": (32.0, 2.0),
    "mnist8": (10.0, 0.02),
}
MNIST_ROWS = 20_000

Data = tuple[Any, Any]


def arguments(description: str | None, sets: list[str]) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("folder", type=Path, help="holds NAME.bz2, NAME.t.bz2 and mnist.npz")
    parser.add_argument("--sets", nargs="+", default=sets, metavar="NAME")
    parser.add_argument("--runs", type=int, default=3, help="the median of these is reported")
    return parser


def training(folder: Path, name: str) -> Data:
    if name != "mnist8":
        return so.read(folder / f"{name}.bz2")
    with np.load(folder / "mnist.npz") as mnist:
        return _eights(mnist["X"][:MNIST_ROWS], mnist["y"][:MNIST_ROWS])


def training_and_test(folder: Path, name: str) -> tuple[Data, Data]:
    X, y = training(folder, name)
    if name == "mnist8":
        with np.load(folder / "mnist.npz") as mnist:
            return (X, y), _eights(mnist["Xt"], mnist["yt"])
    Xt, yt = so.read(folder / f"{name}.t.bz2", index_base=1)
    width = max(X.shape[1], Xt.shape[1])
    return (widen(X, width), y), (widen(Xt, width), yt)


def rbf_problem(name: str, X: Any, y: Any) -> so.SoftMargin:
    C, gamma = RBF_SETTINGS[name]
    return so.SoftMargin(X, y, C=C, kernel=so.RBF(gamma))


def _eights(pixels: Any, digits: Any) -> Data:
    return pixels / 255, np.where(digits == 8, 1, -1)
