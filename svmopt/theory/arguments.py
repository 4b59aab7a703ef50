"""The checks on arguments that several parts of the theory share."""

from __future__ import annotations

from typing import Any

import numpy as np

from svmopt.errors import InvalidProblem
from svmopt.models.model import Model
from svmopt.support.arrays import Floats
from svmopt.support.validation import as_labels, as_number


def as_nonnegative(value: Any, name: str) -> float:
    if as_number(value, name) < 0:
        raise InvalidProblem(f"{name} must be at least 0, not {value!r}.")
    return float(value)


def as_delta(delta: Any) -> float:
    if not 0 < as_number(delta, "delta") < 1:
        raise InvalidProblem(f"delta is a chance of failure, between 0 and 1, not {delta!r}.")
    return float(delta)


def as_generator(seed: Any) -> np.random.Generator:
    try:
        return np.random.default_rng(seed)
    except (TypeError, ValueError):
        raise InvalidProblem(
            f"seed must be a whole number of at least 0, or a NumPy Generator, not {seed!r}."
        ) from None


def as_signs(y: Any, model: Model, length: int) -> Floats:
    """±1 for each label. A model that was given no classes takes the greater label as +1."""
    labels, classes = as_labels(y, length)
    if set(classes) <= set(model.classes):
        classes = model.classes
    elif model.classes != (-1, 1) or len(classes) != 2:
        raise InvalidProblem(f"The model has the classes {model.classes}, but y has {classes[:5]}.")
    return np.where(labels == classes[1], 1.0, -1.0)
