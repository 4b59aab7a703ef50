"""Whatever may be compressed, as one set of centres with a row of coefficients for each pair."""

from __future__ import annotations

import os
from itertools import combinations
from typing import Any

import numpy as np
from scipy import sparse

from svmopt import arrays
from svmopt.arrays import Floats, Indices, Rows
from svmopt.classifier import Classifier
from svmopt.compiled_rbf import CompiledRBF, fastest
from svmopt.errors import InvalidProblem
from svmopt.gram import Gram
from svmopt.io.storage import load_model
from svmopt.kernels import RBF, Linear, Polynomial
from svmopt.model import WORTH_COMPILING, Model
from svmopt.results import Solution
from svmopt.threads import tiles

BLOCK_ENTRIES = 2**22


def as_teacher(teacher: Any) -> Model | Classifier:
    if isinstance(teacher, str | os.PathLike):
        teacher = load_model(teacher)
    elif isinstance(teacher, Solution):
        teacher = teacher.model
    elif not isinstance(teacher, Model | Classifier):
        teacher = _from_estimator(teacher)
    pairs = teacher.pairs if isinstance(teacher, Classifier) else [teacher]
    kernel = pairs[0].kernel
    if isinstance(kernel, Linear):
        raise InvalidProblem(
            "A linear model needs only one vector, w: there is nothing to compress."
        )
    if not isinstance(kernel, RBF | Polynomial):
        raise InvalidProblem(
            "A precomputed kernel has no features in which centres could move. Use sparsify, "
            "whose centres stay among the rows."
        )
    if any(pair.kernel != kernel for pair in pairs):
        raise InvalidProblem(
            "The pairs have different kernels, so they cannot share centres. Compress each alone."
        )
    return teacher  # type: ignore[no-any-return]


def _from_estimator(estimator: Any) -> Classifier:
    if isinstance(held := getattr(estimator, "classifier_", None), Classifier):
        return held
    if not hasattr(estimator, "fit"):
        raise InvalidProblem(
            "teacher must be a Model, a Classifier, a Solution, a fitted SVC or the path of a "
            f"model file, not {type(estimator).__name__}."
        )
    from svmopt.io.sklearn_model import from_sklearn

    return from_sklearn(estimator)


def pairs_of(classes: int) -> tuple[Indices, Floats]:
    """For each class, the pairs that it is in, and +1 where it is the greater of the two, or −1."""
    pairs = np.array(list(combinations(range(classes), 2)))
    at = np.array([np.flatnonzero((pairs == own).any(axis=1)) for own in range(classes)])
    return at, np.where(pairs[at, 1] == np.arange(classes)[:, None], 1.0, -1.0)


class Teacher:
    """Labels any points, quickly and in single precision: fit for practice, not for a report."""

    def __init__(self, pairs: tuple[Model, ...], classes: int) -> None:
        kernel = pairs[0].kernel
        assert isinstance(kernel, RBF | Polynomial)
        self.kernel, self.classes = kernel, classes
        everyone = arrays.stack([pair.centers for pair in pairs])
        distinct, at = np.unique(arrays.first_copies(everyone), return_inverse=True)
        owners = np.repeat(np.arange(len(pairs)), [pair.size for pair in pairs])
        self.centers, self.size = everyone[distinct], len(distinct)
        self.coef = sparse.csr_array(
            (np.concatenate([pair.coef for pair in pairs]), (owners, at)), (len(pairs), self.size)
        )
        self.bias = np.array([pair.bias for pair in pairs])

    def margins(self, X: Rows) -> tuple[Indices, Floats]:
        """The class that wins each point, and its decision value against each of the others.

        A model that keeps those values positive votes for the same class, whatever its other
        pairs say.
        """
        at, signs = pairs_of(self.classes)
        winners = np.empty(X.shape[0], dtype=np.intp)
        margins = np.empty((X.shape[0], self.classes - 1))
        for part in tiles(X.shape[0], max(1, 4 * BLOCK_ENTRIES // max(at.size, _entries(X)))):
            values = self._values(X[part])[:, at] * signs
            winners[part] = (values > 0).sum(axis=2).argmax(axis=1)
            margins[part] = values[np.arange(len(values)), winners[part]]
        return winners, margins

    def _values(self, X: Rows) -> Floats:
        count = X.shape[0]
        gram = Gram(self.kernel, arrays.stack([X, self.centers]))
        if count * self.size > WORTH_COMPILING:
            gram = fastest(gram)
        if isinstance(gram, CompiledRBF):
            single = gram.in_single_precision()
            if single and single.error * np.linalg.norm(self.coef.data) < 1e-2:
                gram = single
        rows, centers = np.arange(count), count + np.arange(self.size)
        if self.classes == 2:
            return gram.times(rows, centers, self.coef.toarray()[0])[:, None] + self.bias
        parts = tiles(count, max(1, BLOCK_ENTRIES // self.size))
        values = [self.coef @ gram.block(centers, rows[part]) for part in parts]
        return np.hstack(values).T + self.bias


def _entries(X: Rows) -> int:
    return int(X.nnz // X.shape[0] if sparse.issparse(X) else X.shape[1])
