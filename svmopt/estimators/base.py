"""What SVC and CompressedSVC share: scikit-learn's conventions around a Classifier."""

from __future__ import annotations

import warnings
from typing import Any

import numpy as np
from scipy import sparse
from sklearn import exceptions
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_consistent_length, column_or_1d, compute_class_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from svmopt import errors
from svmopt.errors import InvalidProblem
from svmopt.estimators import settings
from svmopt.estimators.training.pairs import PairFit, complaint, fit_pairs
from svmopt.estimators.training.recipes import Recipe, Sample, sample_of
from svmopt.models.classifier import Classifier
from svmopt.support.arrays import Floats
from svmopt.support.encoding import for_stdout
from svmopt.support.validation import as_rows, as_vector


class ConvergenceWarning(errors.ConvergenceWarning, exceptions.ConvergenceWarning):  # type: ignore[misc]
    """A filter for svmopt's warning catches it, and so does one for scikit-learn's."""


class OneAgainstOne(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    classifier_: Classifier

    def decision_function(self, X: Any) -> Floats:
        """For two classes, a value that is positive for `classes_[1]`. For more, a column for each
        class ("ovr"), or for each pair of classes and positive for the first of them ("ovo")."""
        values = self._pair_values(X)
        if len(self.classes_) == 2:
            return values[:, 0]
        if self.decision_function_shape == "ovo":
            return -values
        # Votes, and a confidence that is squeezed so that it can only break their ties.
        own = sparse.eye_array(len(self.classes_), format="csr")
        lesser, greater = (own[side] for side in np.triu_indices(len(self.classes_), 1))
        confidence = values @ (greater - lesser)
        votes = (values > 0) @ greater + (values <= 0) @ lesser
        return votes + confidence / (3 * (np.abs(confidence) + 1))

    def predict(self, X: Any) -> np.ndarray[Any, Any]:
        """The class of each row of X."""
        check_is_fitted(self, "classifier_")
        if self.break_ties and self.decision_function_shape == "ovo":
            raise InvalidProblem("break_ties must be False when decision_function_shape is 'ovo'.")
        if self.break_ties and len(self.classes_) > 2:
            return self.classes_[self.decision_function(X).argmax(axis=1)]
        return self.classifier_.predict(self._rows(X)).astype(self.classes_.dtype)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.kernel == "precomputed"
        tags.input_tags.sparse = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "classifier_")

    def _pair_values(self, X: Any) -> Floats:
        rows = self._rows(X)
        return self.classifier_.decision_function(rows).reshape(-1, len(self.classifier_.pairs))

    def _rows(self, X: Any) -> Any:
        check_is_fitted(self)
        if callable(self.kernel):
            return self.kernel(X, self._training_rows)
        return validate_data(self, X, accept_sparse="csr", dtype=np.float64, reset=False)

    def _prepare(self, X: Any, y: Any, sample_weight: Any) -> tuple[Sample, Recipe, Floats | None]:
        """Check everything. The sample's weights include the classes'; those returned do not."""
        for name in [name for name in vars(self) if name.endswith("_")]:
            delattr(self, name)  # so that a fit that fails leaves no half of the last one
        settings.require_other_settings(self)
        C, by_gram_matrix = settings.C_of(self), settings.takes_gram_matrix(self)
        if callable(self.kernel):  # its rows may be anything, such as strings or graphs
            check_consistent_length(X, y)
            self._training_rows, X = X, as_rows(self.kernel(X, X), "kernel(X, X)")
        else:
            X, y = validate_data(self, X, y, accept_sparse="csr", dtype=np.float64)
        y = column_or_1d(y, warn=True)
        check_classification_targets(y)
        if by_gram_matrix and X.shape != (len(y), len(y)):
            raise InvalidProblem(
                f"A precomputed kernel must be a square matrix, K(training, training), with a row "
                f"for each of the {len(y)} labels, but its shape is {X.shape}."
            )
        classes, codes = np.unique(y, return_inverse=True)
        by_class = compute_class_weight(self.class_weight, classes=classes, y=y)
        settings.without_negatives(as_vector(by_class, "class_weight"), "class_weight")
        by_row = settings.as_sample_weight(sample_weight, len(y))
        weights = by_class[codes] * (1.0 if by_row is None else by_row)
        sample = sample_of(X, y, None if (weights == 1).all() else weights)
        present = np.unique(codes[weights > 0])
        self.classes_, self.class_weight_ = classes[present], by_class[present]
        self.shape_fit_ = getattr(
            self._training_rows if callable(self.kernel) else X, "shape", (len(y),)
        )
        return sample, Recipe(settings.kernel_of(self, sample.X, by_row), C), by_row

    def _train(self, sample: Sample, recipe: Recipe) -> list[PairFit]:
        effort = settings.effort_of(self)
        fits = fit_pairs(sample, recipe, effort, self.n_jobs)
        for fit in fits if self.verbose else []:
            print(
                f"[svmopt] {for_stdout(fit.name)}: {fit.status}, gap {fit.certificate.gap:.2g}, "
                f"objective {fit.objective:.9g}, {len(fit.support)} vectors, "
                f"{fit.iterations} iterations"
            )
        if text := complaint(fits, effort.tol):
            warnings.warn(text, ConvergenceWarning, stacklevel=3)
        self.n_iter_ = np.array([fit.iterations for fit in fits], dtype=np.int32)
        self.fit_status_ = int(text is not None)
        return fits

    def _joined(self, sample: Sample, fits: list[PairFit]) -> Classifier:
        by_name = not settings.takes_gram_matrix(self)
        return Classifier(
            [fit.model for fit in fits],
            sample.classes,
            feature_names=getattr(self, "feature_names_in_", None) if by_name else None,
            tie_order=sample.classes,
        )
