"""Two coordinates for rows of any width, chosen so that the figure tells no lie.

A slice or a projection of the features would put rows on the wrong side of the boundary. Here the
first coordinate is g(x) itself, so every side, margin and slack is exact. The second only spreads
the rows out.
"""

from __future__ import annotations

import numpy as np

from svmopt.models.classifier import prepared
from svmopt.plot.scenes import Scene
from svmopt.support import arrays
from svmopt.support.arrays import Floats, Rows

POWER_STEPS = 50


def side_view(scene: Scene) -> tuple[Floats, str]:
    """The rows' two coordinates, and the name of the second."""
    if scene.model.kernel.is_precomputed:
        spread, name = np.arange(len(scene.y), dtype=float), "row"
    elif scene.X.shape[1] == 1:
        spread, name = arrays.dense(scene.X)[:, 0], scene.feature(0)
    else:
        rows, (model,) = prepared(scene.classifier, scene.X)
        linear = scene.slope is not None
        spread = _widest_component(rows, model.w if linear else np.zeros(rows.shape[1]))
        name = "widest direction along the boundary" if linear else "first principal component"
    return np.column_stack([scene.scores, spread]), name


def _widest_component(X: Rows, w: Floats) -> Floats:
    """The first principal component at right angles to w, by power steps that keep X sparse."""
    normal = w / (np.linalg.norm(w) or 1.0)
    component = np.random.default_rng(0).normal(size=X.shape[0])
    for _ in range(POWER_STEPS):
        component = component - component.mean()
        direction = X.T @ (component / (np.abs(component).max() or 1.0))
        direction -= (direction @ normal) * normal
        component = X @ (direction / (np.linalg.norm(direction) or 1.0))
    return component - component.mean()
