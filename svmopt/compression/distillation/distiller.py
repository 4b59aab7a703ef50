"""One teacher and its rows, set up once for small models of any size."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from svmopt.compression.distillation.descent import require_finite, trained
from svmopt.compression.distillation.fidelity import binomial_bound, differences
from svmopt.compression.distillation.report import Compressed
from svmopt.compression.distillation.transfer_set import TransferSet, transfer_set_for
from svmopt.compression.teachers import as_classifier, as_teacher
from svmopt.errors import InvalidProblem
from svmopt.models.classifier import Classifier, prepared, replaced, with_pairs
from svmopt.models.expansion import expansion_of
from svmopt.models.model import Model
from svmopt.support import arrays
from svmopt.support.arrays import Indices, Rows
from svmopt.support.validation import as_labels


class Distiller:
    """Until `report`, models take the rows as the teacher's pairs see them: scaled already."""

    def __init__(self, teacher: Any, X: Any, y: Any, held_out: Any, seed: int) -> None:
        self.given, self.seed = as_teacher(teacher), seed
        whole = as_classifier(self.given)
        _require_movable_centers(whole)
        self.X, pairs = prepared(whole, X)
        if not self.X.shape[0]:
            raise InvalidProblem("X has no rows. Pass rows like those that the model is to label.")
        self.labels = None if y is None else _places(y, self.X.shape[0], whole.classes)
        # An index base lets it take held-out rows that are wider than X.
        self.teacher = Classifier(pairs, whole.classes, index_base=0, tie_order=whole.tie_order)
        self.size = self.teacher.distinct_size
        distinct = np.unique(arrays.first_copies(self.X))
        self.fitting = self.X[np.random.default_rng(seed).permutation(distinct)]
        self.held = self.fitting[:0] if held_out is None else self._new_rows(whole, held_out)

    def hold_out(self, count: int) -> None:
        """Set rows aside, and their repeats with them. Call it before the first fit."""
        self.held, self.fitting = self.fitting[:count], self.fitting[count:]

    @np.errstate(all="ignore")  # a fit that overflows is refused
    def small(self, size: int) -> Classifier:
        """It depends on the size, the seed and the fitting rows, and on no earlier call."""
        if size >= self.size:
            return self.teacher
        transfer, used = self._transfer_set
        student = trained(transfer, size, np.random.default_rng([self.seed, size]))
        centers = sparse.csr_array(transfer.coordinates.restored(student.centers.T))
        places = used[transfer.coordinates.columns][centers.indices]
        shape = centers.shape[0], self.X.shape[1]
        centers = sparse.csr_array((centers.data, places, centers.indptr), shape)
        centers = centers if sparse.issparse(self.X) else centers.toarray()
        coef = student.coef * (transfer.unit * np.exp(student.log_amplitudes().astype(float)))
        require_finite(coef, student.bias, student.centers)
        pairs = [
            Model(old.kernel, centers, row, transfer.unit * float(bias), old.classes)
            for old, row, bias in zip(self.teacher.pairs, coef, student.bias, strict=True)
        ]
        return replaced(self.teacher, pairs=pairs)

    def disagreements(self, small: Classifier) -> int:
        if small is self.teacher or not self.held.shape[0]:
            return 0
        return int(np.sum(small.predict(self.held) != self._held_labels))

    def report(self, small: Classifier, tries: int) -> Compressed:
        """`tries` is the number of models among which the held-out rows might have chosen."""
        rows, count = self.held.shape[0], self.disagreements(small)
        distance, shift, f = differences(self.teacher, small, self.X, self.labels)
        if small is self.teacher:
            return Compressed(self.given, self.size, self.size, rows, 0, 0.0, 0.0, 0.0, f)
        bound, given = binomial_bound(count, rows, tries), self.given
        model = small.pairs[0] if isinstance(given, Model) else with_pairs(given, small.pairs)
        return Compressed(
            model, small.distinct_size, self.size, rows, count, bound, distance, shift, f
        )

    @cached_property
    def _transfer_set(self) -> tuple[TransferSet, Indices]:
        """On those columns alone that anything uses, which are returned with it."""
        teacher = expansion_of(self.teacher.pairs)
        used = np.union1d(arrays.used_columns(self.fitting), arrays.used_columns(teacher.centers))
        X, centers = (arrays.take_columns(rows, used) for rows in (self.fitting, teacher.centers))
        full = arrays.non_zeros(X) >= arrays.BOTH_SIDES_DENSE * X.shape[0] * X.shape[1]
        X, centers = map(arrays.dense if full else sparse.csr_array, (X, centers))
        classes, random = len(self.teacher.classes), np.random.default_rng([self.seed, 0, 1])
        return transfer_set_for(replace(teacher, centers=centers), classes, X, random), used

    @cached_property
    def _held_labels(self) -> np.ndarray[Any, Any]:
        return self.teacher.predict(self.held)

    def _new_rows(self, whole: Classifier, held_out: Any) -> Rows:
        try:
            rows = prepared(whole, held_out)[0]
        except InvalidProblem as error:
            raise InvalidProblem(f"held_out must be rows like those of X. {error}") from None
        count, width = self.fitting.shape[0], max(rows.shape[1], self.X.shape[1])
        both = arrays.stack([arrays.widen(part, width) for part in (self.fitting, rows)])
        distinct = np.unique(arrays.first_copies(both))
        if distinct[-1] < count:
            raise InvalidProblem("held_out has no row that is not in X. Pass other rows, or none.")
        return both[distinct[distinct >= count]]


def _require_movable_centers(teacher: Classifier) -> None:
    kernel, *others = {pair.kernel for pair in teacher.pairs}
    if others:
        raise InvalidProblem(
            "The pairs have different kernels, so they cannot share centres. Compress each alone."
        )
    kernel.differentiable()  # or it refuses


def _places(y: Any, length: int, classes: tuple[Any, ...]) -> Indices:
    labels, found = as_labels(y, length)
    if strangers := [label for label in found if label not in classes]:
        raise InvalidProblem(
            f"The labels include {strangers[0]!r}, but the teacher's classes are {classes}."
        )
    places = np.array([classes.index(label) for label in found])
    return places[np.unique(labels, return_inverse=True)[1]]
