"""One teacher and its rows, set up once for small models of any size."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from svmopt import arrays
from svmopt.arrays import Indices
from svmopt.classifier import Classifier, prepared
from svmopt.errors import InvalidProblem
from svmopt.model import Model
from svmopt.reduction.compressed import Compressed
from svmopt.reduction.descent import fitted
from svmopt.reduction.fidelity import binomial_bound, differences
from svmopt.reduction.frame import Frame
from svmopt.reduction.practice import Practice, practice_for
from svmopt.reduction.teachers import Teacher, as_teacher
from svmopt.validation import as_labels


class Compression:
    def __init__(
        self, teacher: Any, X: Any, y: Any, held_out: Any, share: float, seed: int
    ) -> None:
        self.given, self.seed = as_teacher(teacher), seed
        given = self.given
        self.whole = given if isinstance(given, Classifier) else Classifier([given], given.classes)
        self.X, self.pairs = prepared(self.whole, X)
        if not self.X.shape[0]:
            raise InvalidProblem("X has no rows. Pass rows like those that the model is to label.")
        self.labels = None if y is None else _places(y, self.X.shape[0], self.whole.classes)
        distinct = np.unique(arrays.first_copies(self.X))
        distinct = np.random.default_rng(seed).permutation(distinct)
        held = int(share * len(distinct))
        self.held, self.fitting = self.X[distinct[:held]], self.X[distinct[held:]]
        self.bare = Classifier(self.pairs, self.whole.classes)
        self.size = Teacher(self.pairs, len(self.whole.classes)).size
        self.columns = arrays.used_columns(self.fitting)

    @cached_property
    def practice(self) -> tuple[Practice, Frame]:
        teacher = Teacher(self.pairs, len(self.whole.classes))
        X = self.fitting
        if arrays.density(X) >= arrays.BOTH_SIDES_DENSE:
            X = arrays.dense(X)
        frame = Frame(teacher.kernel, X, abs(X).sum(axis=0))
        return practice_for(teacher, X, frame, np.random.default_rng([self.seed, 0])), frame

    def small(self, size: int) -> Classifier:
        if size >= self.size:
            return self.bare
        practice, frame = self.practice
        size = min(size, len(practice.winners))
        student = fitted(practice, frame, size, np.random.default_rng([self.seed, size]))
        centers = frame.rows(student.centers.T)
        centers = centers if sparse.issparse(self.X) else centers.toarray()
        coef = student.coef * np.exp(student.log_amplitudes().astype(float))
        pairs = [
            Model(old.kernel, centers, row, float(bias), old.classes)
            for old, row, bias in zip(self.pairs, coef, student.bias, strict=True)
        ]
        return Classifier(pairs, self.whole.classes)

    def report(self, small: Classifier, tries: int) -> Compressed:
        rows = self.held.shape[0]
        count = int((small.predict(self.held) != self.bare.predict(self.held)).sum()) if rows else 0
        model: Any = small.pairs[0]
        if isinstance(self.given, Classifier):
            old = self.given
            model = Classifier(
                small.pairs,
                old.classes,
                scaling=old.scaling,
                feature_names=old.feature_names,
                index_base=old.index_base,
            )
        size = self.size if small is self.bare else small.pairs[0].size
        bound = 0.0 if small is self.bare else binomial_bound(count, rows, tries)
        lost = differences(self.bare, small, self.X, self.labels)
        return Compressed(model, size, self.size, rows, count, bound, *lost)


def _places(y: Any, length: int, classes: tuple[Any, ...]) -> Indices:
    labels, found = as_labels(y, length)
    if strangers := [label for label in found if label not in classes]:
        raise InvalidProblem(
            f"y has the label {strangers[0]!r}, but the teacher's classes are {classes}."
        )
    return np.array([classes.index(label) for label in found])[
        np.unique(labels, return_inverse=True)[1]
    ]
