"""A model whose centres are parameters, with the gradient of its loss."""

from __future__ import annotations

import numpy as np

from svmopt.arrays import Floats, Indices
from svmopt.kernels import RBF
from svmopt.reduction.frame import Frame, Points
from svmopt.reduction.teachers import pairs_of

HOLD = 1.0
LEAST_EXPONENT = -40.0  # products with anything less could be subnormal, and slow


class Student:
    """g(x) = Σ_j coef_j · exp(level_j) · K(centre_j, x) + bias, for each pair of classes."""

    def __init__(self, frame: Frame, centers: Floats, classes: int) -> None:
        self.kernel, dtype = frame.kernel, frame.dtype
        self.pairs, signs = pairs_of(classes)
        self.signs = signs.astype(dtype)
        self.centers = np.array(centers.T, dtype=dtype, order="C")  # one a column
        self.homes = self.centers.copy()
        self.levels = np.zeros(len(centers), dtype)
        self.coef = np.zeros((self.pairs.max() + 1, len(centers)), dtype)
        self.bias = np.zeros(len(self.coef), dtype)

    @property
    def parameters(self) -> list[Floats]:
        return [self.centers, self.levels, self.coef, self.bias]

    def log_amplitudes(self) -> Floats:
        if not isinstance(self.kernel, RBF):
            return self.levels
        moved = self.centers - self.homes
        return self.levels + HOLD * np.einsum("ij,ij->j", moved, moved)

    def features(self, points: Points) -> tuple[Floats, Floats]:
        """exp(level)·K for each point and centre, and its derivative in ⟨x, centre⟩."""
        products = points.X @ self.centers
        if isinstance(self.kernel, RBF):
            products *= 2
            products += self.log_amplitudes() - np.einsum("ij,ij->j", self.centers, self.centers)
            products -= points.heights[:, None]
            np.maximum(products, LEAST_EXPONENT, out=products)
            return np.exp(products, out=products), products
        products += self.kernel.coef0
        slopes = np.exp(self.levels) * np.ones_like(products)
        for _ in range(self.kernel.degree - 1):
            slopes *= products
        return slopes * products, self.kernel.degree * slopes

    def margins(self, features: Floats, winners: Indices) -> Floats:
        if len(self.coef) == 1:
            return (features @ self.coef.T + self.bias) * self.signs[winners]
        values = np.empty((len(winners), self.pairs.shape[1]), features.dtype)
        for rows, pairs in self._groups(winners):
            values[rows] = features[rows] @ self.coef[pairs].T + self.bias[pairs]
        return values * self.signs[winners]

    def gradient(
        self, points: Points, features: Floats, slopes: Floats, winners: Indices, pulls: Floats
    ) -> list[Floats]:
        """Of Σ pulls · margins, in the order of `parameters`."""
        pulls = pulls * self.signs[winners]
        if len(self.coef) == 1:
            coef, bias = pulls.T @ features, pulls.sum(axis=0)
            centers = (points.X.T @ (slopes * pulls)) * self.coef
        else:
            coef, bias = np.zeros_like(self.coef), np.zeros_like(self.bias)
            back = np.empty_like(features)
            for rows, pairs in self._groups(winners):
                coef[pairs] += pulls[rows].T @ features[rows]
                bias[pairs] += pulls[rows].sum(axis=0)
                back[rows] = pulls[rows] @ self.coef[pairs]
            centers = points.X.T @ np.multiply(back, slopes, out=back)
        levels = np.einsum("ij,ij->j", coef, self.coef)
        if isinstance(self.kernel, RBF):
            centers = 2 * (
                centers
                - levels
                * (self.homes if HOLD == 1 else self.centers - HOLD * (self.centers - self.homes))
            )
        return [centers, levels, coef, bias]

    def _groups(self, winners: Indices) -> list[tuple[Indices, Indices]]:
        return [(np.flatnonzero(winners == own), self.pairs[own]) for own in np.unique(winners)]
