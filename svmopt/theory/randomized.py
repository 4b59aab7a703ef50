"""The randomised classifier of Cotter, Shalev-Shwartz and Srebro, whose error is the slant loss."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from svmopt import losses
from svmopt.models.classifier import as_model
from svmopt.models.model import Model
from svmopt.support.arrays import Floats
from svmopt.theory.arguments import as_generator
from svmopt.theory.geometry import heights


@dataclass(frozen=True)
class RandomizedClassifier:
    """Agrees with `model` where `|g| ≥ ½`, and tosses a weighted coin nearer the boundary.

    Parameters
    ----------
    model : Model

    Examples
    --------
    >>> import svmopt as so
    >>> from svmopt import theory
    >>> theory.RandomizedClassifier(so.Model.linear([1])).probability([[-1], [0.25], [1]])
    array([0.  , 0.75, 1.  ])
    """

    model: Model

    def __post_init__(self) -> None:
        object.__setattr__(self, "model", as_model(self.model, "model"))

    def probability(self, X: Any) -> Floats:
        """The chance of the positive class at each row: g + ½, clipped to [0, 1]."""
        return np.clip(self.model.decision_function(X) + 0.5, 0.0, 1.0)

    def predict(self, X: Any, *, seed: Any = None) -> np.ndarray[Any, Any]:
        """One draw for each row."""
        chances = self.probability(X)
        positive = as_generator(seed).random(len(chances)) < chances
        return np.array(self.model.classes)[positive.astype(int)]

    def error(self, X: Any, y: Any) -> float:
        """The expected share of mistakes on these rows, which is the model's mean slant loss."""
        return float(losses.slant(heights(self.model, X, y)).mean())
