"""A model as a landscape, after sections 1 to 3 of Sheldon's *Notes on Support Vector Machines*.

g(x) = ⟨w, x⟩ + b is a tilted plane, and the boundary is its shoreline. Slope is rise over run, so a
row's distance from the shore is its height divided by ‖w‖. With a kernel, all of this holds in the
feature space.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.linalg import null_space

from svmopt.errors import InvalidProblem
from svmopt.models.classifier import as_model
from svmopt.models.model import Model
from svmopt.support.arrays import Floats
from svmopt.support.validation import as_number
from svmopt.theory.arguments import as_signs


@dataclass(frozen=True, eq=False)
class Contour:
    """Its `point` nearest the origin, plus any combination of the orthonormal rows of `along`."""

    point: Floats
    along: Floats


def slope(model: Model) -> float:
    """The rise of g for each unit of run in its steepest direction, which is ‖w‖.

    Parameters
    ----------
    model : Model

    Returns
    -------
    float

    Examples
    --------
    >>> import svmopt as so
    >>> from svmopt import theory
    >>> theory.slope(so.Model.linear([3, 4]))
    5.0
    """
    return as_model(model, "model").norm


def contour(model: Model, level: float = 0.0) -> Contour:
    """Where a linear model has g(x) = `level`. In two dimensions this is a line.

    Parameters
    ----------
    model : Model
    level : float

    Returns
    -------
    Contour
        Its `point` nearest the origin, and the directions `along` it.

    Examples
    --------
    >>> import svmopt as so
    >>> from svmopt import theory
    >>> theory.contour(so.Model.linear([2, 0], bias=-4)).point
    array([2., 0.])
    """
    w, rise = _direction(model), as_number(level, "level") - as_model(model, "model").bias
    return Contour(w * rise / slope(model), null_space(w[None, :]).T)


def heights(model: Model, X: Any, y: Any) -> Floats:
    """y_i g(x_i): how far each row is above sea level, or below it if its label is negative.

    Parameters
    ----------
    model : Model
    X, y : array
        The rows, and their labels.

    Returns
    -------
    ndarray

    Examples
    --------
    >>> import svmopt as so
    >>> from svmopt import theory
    >>> theory.heights(so.Model.linear([2]), [[-1], [3]], [-1, 1])
    array([2., 6.])
    """
    model = as_model(model, "model")
    g = model.decision_function(X)
    return as_signs(y, model, len(g)) * g


def distances(model: Model, X: Any, y: Any) -> Floats:
    """Each row's distance from the boundary, which is negative on the wrong side.

    Parameters
    ----------
    model : Model
    X, y : array
        The rows, and their labels.

    Returns
    -------
    ndarray

    Examples
    --------
    >>> import svmopt as so
    >>> from svmopt import theory
    >>> theory.distances(so.Model.linear([2]), [[1], [3]], [-1, 1])
    array([-1.,  3.])
    """
    return heights(model, X, y) / _nonzero_slope(model)


def margin(model: Model, X: Any, y: Any) -> float:
    """The least of the `distances`. It is positive exactly when the model separates the rows.

    Parameters
    ----------
    model : Model
    X, y : array
        The rows, and their labels.

    Returns
    -------
    float

    Examples
    --------
    >>> import svmopt as so
    >>> from svmopt import theory
    >>> theory.margin(so.Model.linear([2]), [[-1], [3]], [-1, 1])
    1.0
    """
    return float(distances(model, X, y).min(initial=math.inf))


def angle(model: Model, other: Model) -> float:
    """The angle between two linear models' w, in degrees.

    Parameters
    ----------
    model, other : Model

    Returns
    -------
    float

    Examples
    --------
    >>> import svmopt as so
    >>> from svmopt import theory
    >>> round(theory.angle(so.Model.linear([1, 0]), so.Model.linear([1, 1])), 6)
    45.0
    """
    u, v = _direction(model), _direction(other)
    if len(u) != len(v):
        raise InvalidProblem(f"One model has {len(u)} features, and the other {len(v)}.")
    # The arccosine of ⟨u, v⟩ would lose half the digits of a small angle.
    return math.degrees(2 * math.atan2(np.linalg.norm(u - v), np.linalg.norm(u + v)))


def _nonzero_slope(model: Model) -> float:
    if not (steepness := slope(model)):
        raise InvalidProblem("This model has w = 0. It is flat, so it has no boundary.")
    return steepness


def _direction(model: Model) -> Floats:
    model = as_model(model, "model")
    if not model.kernel.is_linear:
        raise InvalidProblem(f"This needs a linear model, not one with {model.kernel}.")
    return model.w / _nonzero_slope(model)
