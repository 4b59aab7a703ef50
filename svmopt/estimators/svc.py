"""`SVC`: scikit-learn's interface, and a certificate."""

from __future__ import annotations

import math
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn import get_config
from sklearn.exceptions import NotFittedError
from sklearn.utils import check_random_state
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from svmopt.estimators import settings
from svmopt.estimators.base import OneAgainstOne
from svmopt.estimators.probabilities import sigmoids
from svmopt.estimators.training.coefficients import snapped
from svmopt.estimators.training.pairs import PairFit, worst_of
from svmopt.estimators.training.recipes import Sample
from svmopt.models.calibration import calibrated, coupled
from svmopt.models.classifier import replaced
from svmopt.support.arrays import Floats
from svmopt.support.validation import as_flag


def _wants_probabilities(svm: SVC) -> bool:
    return svm.probability != "deprecated" and as_flag(svm.probability, "probability")


class SVC(OneAgainstOne):
    """scikit-learn's `SVC`, solved until the checker certifies a relative gap of at most `tol`.

    Parameters
    ----------
    C : float
        The price of a shortfall from the margin. `inf` is the hard margin.
    kernel : {"rbf", "linear", "poly", "precomputed"} or callable
        The sigmoid kernel is refused, because its problem is not convex.
    degree, gamma, coef0
        The kernel's parameters, as in scikit-learn.
    tol : float
        The relative gap to certify for each pair of classes.
    n_jobs : int, optional
        Spreads the pairs of classes through joblib.
    shrinking, probability, cache_size, class_weight, verbose, max_iter
        As in scikit-learn.
    decision_function_shape, break_ties, random_state
        As in scikit-learn.

    Attributes
    ----------
    certificates_ : tuple of Certificate
        One for each pair of classes.
    certificate_ : Certificate
        The one with the widest gap.
    classifier_ : Classifier
        The model, to save or export. The other fitted attributes are scikit-learn's.

    Examples
    --------
    >>> import svmopt as so
    >>> svc = so.SVC().fit([[0], [1], [3], [4]], [0, 0, 1, 1])
    >>> svc.predict([[3.5]]), svc.certificate_.gap <= svc.tol
    (array([1]), True)
    """

    def __init__(
        self,
        *,
        C: float = 1.0,
        kernel: Any = "rbf",
        degree: int = 3,
        gamma: float | str = "scale",
        coef0: float = 0.0,
        shrinking: bool = True,
        probability: bool | str = "deprecated",
        tol: float = 1e-4,
        cache_size: float = 200,
        class_weight: Any = None,
        verbose: bool | int = False,
        max_iter: int = -1,
        decision_function_shape: str = "ovr",
        break_ties: bool = False,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.C = C
        self.kernel = kernel
        self.degree = degree
        self.gamma = gamma
        self.coef0 = coef0
        self.shrinking = shrinking
        self.probability = probability
        self.tol = tol
        self.cache_size = cache_size
        self.class_weight = class_weight
        self.verbose = verbose
        self.max_iter = max_iter
        self.decision_function_shape = decision_function_shape
        self.break_ties = break_ties
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Solve one problem for each pair of classes.

        Parameters
        ----------
        X : array, sparse array or data frame
            The rows.
        y : array
            A label for each row.
        sample_weight : array, optional
            Multiplies each row's C.

        Returns
        -------
        self
        """
        as_flag(self.shrinking, "shrinking")
        calibrate, random = _wants_probabilities(self), check_random_state(self.random_state)
        sample, recipe, by_row = self._prepare(X, y, sample_weight)
        fits = self._train(sample, recipe)
        self.certificates_ = tuple(fit.certificate for fit in fits)
        self.certificate_ = worst_of(fits).certificate
        ceilings = np.full(len(sample.codes), recipe.C)
        if math.isfinite(recipe.C):  # multiplied in scikit-learn's order, to round as there
            ceilings *= self.class_weight_[sample.codes]
            ceilings *= 1.0 if by_row is None else by_row
        self._lay_out(sample, fits, ceilings)
        self.probA_, self.probB_ = np.empty((2, 0))
        classifier = self._joined(sample, fits)
        if calibrate:
            effort, seed = settings.effort_of(self), random.randint(2**31 - 1)
            self.probA_, self.probB_ = sigmoids(sample, recipe, effort, seed, self.n_jobs)
            pairs = calibrated(classifier.pairs, self.probA_, self.probB_)
            classifier = replaced(classifier, pairs=pairs)
        self.classifier_ = classifier
        return self

    @property
    def coef_(self) -> Any:
        """With the linear kernel, the certified w of each pair of classes."""
        check_is_fitted(self)
        pairs = self.classifier_.pairs
        if not pairs[0].kernel.is_linear:
            raise AttributeError("coef_ is only available when using a linear kernel")
        weights = _sign(len(pairs)) * np.array([model.w for model in pairs])
        weights.flags.writeable = False
        return _as_sparse(weights) if sparse.issparse(self.support_vectors_) else weights

    @available_if(_wants_probabilities)  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> Floats:
        """A column for each class, by Platt's scaling. It needs `probability=True`."""
        values = self._pair_values(X)
        if not len(self.probA_):
            raise NotFittedError(
                "predict_proba is not available when fitted with probability=False"
            )
        return coupled(values, self.probA_, self.probB_, len(self.classes_))

    @available_if(_wants_probabilities)  # type: ignore[untyped-decorator]
    def predict_log_proba(self, X: Any) -> Floats:
        """The logarithm of `predict_proba`."""
        return np.log(self.predict_proba(X))

    def _lay_out(self, sample: Sample, fits: list[PairFit], ceilings: Floats) -> None:
        """LIBSVM's layout: the vectors class by class, with a coefficient for each other class."""
        used = np.unique(np.concatenate([fit.support for fit in fits]))
        support = used[np.argsort(sample.codes[used], kind="stable")]
        column = np.zeros(len(sample.codes), dtype=np.intp)
        column[support] = np.arange(len(support))
        coefs, sign = np.zeros((len(sample.classes) - 1, len(support))), _sign(len(fits))
        for (lesser, greater), fit in zip(sample.pairs, fits, strict=True):
            others = np.where(sample.codes[fit.support] == lesser, greater - 1, lesser)
            coefs[others, column[fit.support]] = sign * snapped(fit.coef, ceilings[fit.support])
        vectors = np.empty((0, 0)) if settings.takes_gram_matrix(self) else sample.X[support]
        if sparse.issparse(vectors):
            vectors, coefs = _as_sparse(vectors), _as_sparse(coefs)
        counts = np.bincount(sample.codes[support], minlength=len(sample.classes))
        self.support_, self.n_support_ = support.astype(np.int32), counts.astype(np.int32)
        self.support_vectors_, self.dual_coef_ = vectors, coefs
        self.intercept_ = sign * np.array([fit.model.bias for fit in fits])


def _sign(pairs: int) -> int:
    """Our values are positive for the greater class. scikit-learn's are so only for two classes."""
    return 1 if pairs == 1 else -1


def _as_sparse(matrix: Any) -> Any:
    as_array = get_config().get("sparse_interface") == "sparray"
    return sparse.csr_array(matrix) if as_array else sparse.csr_matrix(matrix)
