"""What a user deploys: a Model for each pair of classes, and how raw rows become its input."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import combinations, pairwise
from typing import Any

import numpy as np
from scipy import sparse

from svmopt import arrays
from svmopt.arrays import Floats, Rows
from svmopt.errors import InvalidProblem
from svmopt.kernels import Precomputed
from svmopt.model import Model
from svmopt.validation import as_rows, as_vector, plain


@dataclass(frozen=True, eq=False, init=False, repr=False)
class Classifier:
    """One Model for each pair of classes; they vote, and a tie goes to the lesser label.

    `pairs` follows the order of `itertools.combinations(classes, 2)`.
    `scaling` is (factor, offset): the models see x·factor + offset.
    `index_base` is the index of the first feature in the LIBSVM file that it was trained on.
    Such files do not state their width, so with it set, sparse rows of any width are accepted.
    """

    pairs: tuple[Model, ...]
    classes: tuple[Any, ...]
    scaling: tuple[Floats, Floats] | None
    feature_names: tuple[str, ...] | None
    index_base: int | None

    def __init__(
        self,
        pairs: Iterable[Model],
        classes: Iterable[Any],
        *,
        scaling: tuple[Any, Any] | None = None,
        feature_names: Iterable[str] | None = None,
        index_base: int | None = None,
    ) -> None:
        classes = _as_classes(classes)
        pairs = _as_pairs(pairs, classes)
        width = _width(pairs[0])
        if width is None and any(o is not None for o in (scaling, feature_names, index_base)):
            raise InvalidProblem("A precomputed kernel has no features to scale, name or index.")
        if scaling is not None:
            if not isinstance(scaling, tuple | list) or len(scaling) != 2:
                raise InvalidProblem("scaling must be two vectors, (factor, offset).")
            scaling = as_vector(scaling[0], "factor", width), as_vector(scaling[1], "offset", width)
        if feature_names is not None:
            feature_names = tuple(map(str, feature_names))
            if len(feature_names) != width:
                raise InvalidProblem(f"feature_names must name all {width} features.")
        if index_base not in (None, 0, 1):
            raise InvalidProblem(f"index_base must be 0, 1 or None, not {index_base!r}.")
        self.__dict__.update(
            pairs=pairs,
            classes=classes,
            scaling=scaling,
            feature_names=feature_names,
            index_base=None if index_base is None else int(index_base),
        )

    @property
    def size(self) -> int:
        """The number of centres, summed over the pairs."""
        return sum(model.size for model in self.pairs)

    def decision_function(self, X: Any) -> Floats:
        """One column a pair, positive for its greater label. Two classes give a plain vector."""
        rows, models = prepared(self, X)
        values = np.column_stack([model.decision_function(rows) for model in models])
        return values[:, 0] if len(models) == 1 else values

    def predict(self, X: Any) -> np.ndarray[Any, Any]:
        """The label of each row of X."""
        values = self.decision_function(X).reshape(-1, len(self.pairs))
        votes = np.zeros((len(values), len(self.classes)), dtype=int)
        for column, (lesser, greater) in enumerate(combinations(range(len(self.classes)), 2)):
            votes[:, greater] += values[:, column] > 0
            votes[:, lesser] += values[:, column] <= 0
        return np.array(self.classes)[votes.argmax(axis=1)]

    def __repr__(self) -> str:
        return f"Classifier({self.pairs[0].kernel}, size={self.size}, classes={self.classes})"


def prepared(classifier: Classifier, X: Any) -> tuple[Rows, tuple[Model, ...]]:
    """The rows as the models see them, and the models, both of one width."""
    rows, models, scaling = as_rows(X), classifier.pairs, classifier.scaling
    width = _width(models[0])
    if width is None:
        return rows, models
    names = classifier.feature_names
    if names and hasattr(X, "columns") and tuple(map(str, X.columns)) != names:
        raise InvalidProblem(f"X must have the columns {names}, in that order.")
    if classifier.index_base is not None and sparse.issparse(rows):
        rows = arrays.widen(rows, max(width, rows.shape[1]))
    elif rows.shape[1] != width:
        raise InvalidProblem(f"X has {rows.shape[1]} features, but the model has {width}.")
    extra = rows.shape[1] - width
    if extra:  # the centres are zero there, and an RBF distance must count it
        models = tuple(
            Model(m.kernel, arrays.widen(m.centers, rows.shape[1]), m.coef, m.bias, m.classes)
            for m in models
        )
    if scaling is not None:
        factor = np.pad(scaling[0], (0, extra), constant_values=1)
        if sparse.issparse(rows) and not scaling[1].any():
            rows = as_rows(rows.multiply(factor))
        else:
            rows = arrays.dense(rows) * factor + np.pad(scaling[1], (0, extra))
    return rows, models


def as_model(model: Any, name: str) -> Model:
    """A Model, or the only pair of a Classifier that takes its rows as they come."""
    if isinstance(model, Classifier):
        if len(model.pairs) > 1 or model.scaling is not None:
            raise InvalidProblem(
                f"{name} has several classes or scales its input. Pass one of its pairs, "
                "with rows as that pair sees them."
            )
        return model.pairs[0]
    if not isinstance(model, Model):
        raise InvalidProblem(
            f"{name} must be a Model, such as solve(problem).model, not {type(model).__name__}."
        )
    return model


def _width(model: Model) -> int | None:
    return None if isinstance(model.kernel, Precomputed) else model.centers.shape[1]


def _as_classes(classes: Any) -> tuple[Any, ...]:
    try:
        labels = tuple(map(plain, classes))
        if len(labels) > 1 and all(a < b for a, b in pairwise(labels)):
            return labels
    except TypeError:
        pass
    raise InvalidProblem(f"classes must be two or more labels in rising order, not {classes!r}.")


def _as_pairs(pairs: Any, classes: tuple[Any, ...]) -> tuple[Model, ...]:
    models = tuple(pairs) if isinstance(pairs, Iterable) else ()
    count = len(classes) * (len(classes) - 1) // 2
    if len(models) != count or not all(isinstance(model, Model) for model in models):
        raise InvalidProblem(f"pairs must be a list of {count} Models, one a pair of classes.")
    for model, pair in zip(models, combinations(classes, 2), strict=True):
        if model.classes not in (pair, (-1, 1)):
            raise InvalidProblem(f"The model for classes {pair} has classes {model.classes}.")
        if _width(model) != _width(models[0]):
            raise InvalidProblem("All pairs must take the same features.")
    return models
