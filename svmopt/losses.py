"""Losses, as functions of the margin z = y·g(x)."""

from __future__ import annotations

import numpy as np

from svmopt.support.arrays import Floats


def hinge(z: Floats) -> Floats:
    """max(0, 1 − z), the loss of the soft margin.

    Parameters
    ----------
    z : array or float
        The margins.

    Returns
    -------
    array
        The loss at each.

    Examples
    --------
    >>> import svmopt as so
    >>> import svmopt.losses
    >>> print(so.losses.hinge(0.25))
    0.75
    """
    return np.maximum(0.0, 1 - z)


def squared_hinge(z: Floats) -> Floats:
    """max(0, 1 − z)².

    Parameters
    ----------
    z : array or float
        The margins.

    Returns
    -------
    array
        The loss at each.

    Examples
    --------
    >>> import svmopt as so
    >>> import svmopt.losses
    >>> print(so.losses.squared_hinge(0.25))
    0.5625
    """
    return hinge(z) ** 2


def slant(z: Floats) -> Floats:
    """The error rate of the rule that says +1 with probability clip(g + ½, 0, 1).

    Parameters
    ----------
    z : array or float
        The margins.

    Returns
    -------
    array
        The loss at each.

    Examples
    --------
    >>> import svmopt as so
    >>> import svmopt.losses
    >>> print(so.losses.slant(0.25))
    0.25
    """
    return np.clip(0.5 - z, 0.0, 1.0)


def zero_one(z: Floats) -> Floats:
    """1 for a mistake. A row on the boundary counts as one.

    Parameters
    ----------
    z : array or float
        The margins.

    Returns
    -------
    array
        The loss at each.

    Examples
    --------
    >>> import svmopt as so
    >>> import svmopt.losses
    >>> print(so.losses.zero_one(0.0))
    1.0
    """
    return np.heaviside(-z, 1.0)


def logistic(z: Floats) -> Floats:
    """ln(1 + e⁻ᶻ).

    Parameters
    ----------
    z : array or float
        The margins.

    Returns
    -------
    array
        The loss at each.

    Examples
    --------
    >>> import svmopt as so
    >>> import svmopt.losses
    >>> print(so.losses.logistic(0.0).round(3))
    0.693
    """
    return np.logaddexp(0.0, -z)


def smooth(z: Floats) -> Floats:
    """Half a cosine wave, from 1 at z = −½ to 0 at z = ⅔. It lies above the slant loss.

    Parameters
    ----------
    z : array or float
        The margins.

    Returns
    -------
    array
        The loss at each.

    Examples
    --------
    >>> import svmopt as so
    >>> import svmopt.losses
    >>> print(so.losses.smooth(0.0).round(3))
    0.611
    """
    return (1 + np.cos(np.pi * np.clip((6 * z + 3) / 7, 0.0, 1.0))) / 2


def phi(z: Floats) -> Floats:
    """A smooth loss between the 0/1 loss and the hinge, from 5/4 at z = −½ to 0 at z = 1.

    Parameters
    ----------
    z : array or float
        The margins.

    Returns
    -------
    array
        The loss at each.

    Examples
    --------
    >>> import svmopt as so
    >>> import svmopt.losses
    >>> print(so.losses.phi(0.5))
    0.375
    """
    z = np.clip(z, -0.5, 1.0)
    return np.where(z < 0, 1 - z - z**2, (1 - z) ** 2 * (1 + z))
