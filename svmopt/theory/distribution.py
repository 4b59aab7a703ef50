"""The distribution of Lemma 3.1 in Cotter, Shalev-Shwartz and Srebro, where sparsity has a price.

Its points are orthonormal, so a model built from some of them is 0 on all the rest, and must guess.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from svmopt.errors import InvalidProblem
from svmopt.models.classifier import as_model
from svmopt.models.model import Model
from svmopt.support.arrays import Floats
from svmopt.support.validation import as_count, as_number, as_vector, read_only
from svmopt.theory.arguments import as_generator, as_nonnegative


@dataclass(frozen=True, eq=False, init=False)
class OrthonormalDistribution:
    """x is one of `d` unit vectors, and y is `label` but for a chance of `hinge_loss`/2.

    Every expectation here is a finite sum, which makes this a test bed for the bounds too.

    Parameters
    ----------
    d : int
        The number of points. The lemma has d = R².
    hinge_loss : float
        The expected hinge loss of the `reference` model. The lemma has at most ¼.
    label : {1, -1}
    frequencies : array, optional
        How often each point occurs. By default they are equal, as in the lemma.

    Examples
    --------
    >>> import svmopt as so
    >>> from svmopt import losses, theory
    >>> world = theory.OrthonormalDistribution(4, hinge_loss=0.25)
    >>> world.expected(losses.hinge, world.reference), world.error_floor(2)
    (0.25, 0.25)
    """

    d: int
    hinge_loss: float
    label: int
    frequencies: Floats

    def __init__(
        self, d: int, hinge_loss: float = 0.0, *, label: int = 1, frequencies: Any = None
    ) -> None:
        d = as_count(d, "d")
        if as_nonnegative(hinge_loss, "hinge_loss") > 1:
            raise InvalidProblem(f"hinge_loss must be at most 1, not {hinge_loss!r}.")
        if as_number(label, "label") not in (-1, 1):
            raise InvalidProblem(f"label must be 1 or -1, not {label!r}.")
        weights = np.ones(d) if frequencies is None else as_vector(frequencies, "frequencies", d)
        if weights.min() < 0 or not weights.any():
            raise InvalidProblem("frequencies must be at least 0, and not all 0.")
        self.__dict__.update(
            d=d,
            hinge_loss=float(hinge_loss),
            label=int(label),
            frequencies=read_only(weights / weights.sum()),
        )

    @property
    def reference(self) -> Model:
        """u = (label, ..., label), whose norm is √d and whose expected hinge is `hinge_loss`."""
        return Model.linear(np.full(self.d, self.label))

    def sample(self, n: int, *, seed: Any = None) -> tuple[Floats, Floats]:
        """X and y for n independent rows."""
        n, rng = as_count(n, "n"), as_generator(seed)
        X = np.zeros((n, self.d))
        X[np.arange(n), rng.choice(self.d, n, p=self.frequencies)] = 1
        return X, self.label * np.where(rng.random(n) < self.hinge_loss / 2, -1.0, 1.0)

    def expected(self, loss: Callable[[Floats], Floats], model: Model) -> float:
        """The mean of loss(y·g(x)) over the whole distribution."""
        if not callable(loss):
            raise InvalidProblem(f"loss must be a function such as losses.hinge, not {loss!r}.")
        z = self.label * as_model(model, "model").decision_function(np.eye(self.d))
        flip = self.hinge_loss / 2
        return float(self.frequencies @ ((1 - flip) * loss(z) + flip * loss(-z)))

    def error_floor(self, k: int) -> float:
        """For the worse `label`, a model on k of the points, with no bias, errs at least so often.

        That is (d − k)/2d for equal frequencies, whatever rule turns g into a label.
        """
        k = 0 if k == 0 else as_count(k, "k")
        return float(np.sort(self.frequencies)[: max(self.d - k, 0)].sum() / 2)
