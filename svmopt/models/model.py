"""One function, g(x) = Σ coef_j K(center_j, x) + bias."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import sparse

from svmopt.errors import InvalidProblem
from svmopt.kernels import Kernel, Linear, as_kernel
from svmopt.kernels.gram import WORTH_COMPILING, Gram
from svmopt.models.small_models import DirectScores
from svmopt.support import arrays
from svmopt.support.arrays import Floats, Indices, Rows
from svmopt.support.caching import CachesStayBehind
from svmopt.support.encoding import for_stdout
from svmopt.support.validation import as_number, as_rows, as_vector, plain, read_only

if TYPE_CHECKING:
    from svmopt.results.provenance import Provenance

REGRESSION: tuple[Any, ...] = ()  # the `classes` of such a model
ONE_CLASS: tuple[Any, ...] = (1,)


def task_of(classes: tuple[Any, ...]) -> str:
    return ("regression", "novelty detection", "classification")[min(len(classes), 2)]


def labels_of(classes: tuple[Any, ...]) -> tuple[Any, ...]:
    """What a model with these classes may predict."""
    return (-1, 1) if len(classes) == 1 else classes


@dataclass(frozen=True)
class GramFacts:
    """What only the training Gram matrix can tell about a model with a precomputed kernel."""

    rows: int
    norm: float


@dataclass(frozen=True, eq=False, init=False, repr=False)
class Model(CachesStayBehind):
    """The function g(x) = Σ coef_j K(center_j, x) + bias.

    With two classes, it predicts `classes[1]` where g(x) > 0. With one, it predicts 1 there, and
    −1 for an outlier. With none it is a regression, and predicts g(x) itself.

    Parameters
    ----------
    kernel : Linear, RBF, Polynomial, Sigmoid or Precomputed
        K.
    centers : array or sparse matrix
        One row a centre. With a precomputed kernel, the indices of training rows.
    coef : array
        One number a centre.
    bias : float
        The constant term.
    classes : tuple of labels
        Two, with the lesser (negative) one first; `(1,)` for one class; or `()` for regression.

    Attributes
    ----------
    provenance : Provenance or None
        For a model as svmopt solved it: the problem's `kind` and `options`, the `status` and
        `certificate`, the number of `rows` and their `data_hash`, and svmopt's `version`.

    Examples
    --------
    >>> import svmopt as so
    >>> model = so.Model(so.RBF(1), [[0], [3]], [-1, 1], classes=("no", "yes"))
    >>> model.predict([[1], [2]]).tolist()
    ['no', 'yes']
    """

    kernel: Kernel
    centers: Rows
    coef: Floats
    bias: float
    classes: tuple[Any, ...]
    _facts: GramFacts | None
    # The constructor takes neither, so no changed model can keep them.
    provenance: Provenance | None = None
    _sigmoid: tuple[float, float] | None = None  # see calibration.py

    def __init__(
        self, kernel: Kernel, centers: Any, coef: Any, bias: float = 0.0, classes: Any = (-1, 1)
    ) -> None:
        precomputed = as_kernel(kernel).is_precomputed
        centers = _as_row_indices(centers) if precomputed else as_rows(centers, "centers")
        self.__dict__.update(
            kernel=kernel,
            centers=centers,
            coef=as_vector(coef, "coef", centers.shape[0]),
            bias=as_number(bias, "bias"),
            classes=_as_classes(classes),
            _facts=None,
        )

    @classmethod
    def linear(cls, w: Any, bias: float = 0.0, classes: Any = (-1, 1)) -> Model:
        """g(x) = ⟨w, x⟩ + bias. Its one centre is w.

        Parameters
        ----------
        w : array
            One weight a feature.
        bias, classes
            As for a Model.

        Returns
        -------
        Model

        Examples
        --------
        >>> import svmopt as so
        >>> so.Model.linear([3, 4], bias=-1).norm
        5.0
        """
        return cls(Linear(), as_vector(w, "w")[None, :], [1.0], bias, classes)

    @property
    def task(self) -> str:
        """What it is for: "classification", "regression" or "novelty detection"."""
        return task_of(self.classes)

    @property
    def size(self) -> int:
        """The number of centres, which is what a prediction costs."""
        return len(self.coef)

    @cached_property
    def w(self) -> Floats:
        """The weight vector of a linear model. It is dense, even where `centers` is sparse."""
        if not self.kernel.is_linear:
            raise AttributeError(f"Only a linear model has w. With {self.kernel}, use coef.")
        return read_only(self.centers.T @ self.coef)

    @cached_property
    def _w_row(self) -> Rows:
        """w as a matrix of one row. It is CSR if the centres are wide and sparse."""
        centers = self.centers
        if not (sparse.issparse(centers) and arrays.is_mostly_empty(centers)):
            return self.w[None, :]
        if _is_its_centre(self):
            return centers
        columns = arrays.used_columns(centers)
        values = arrays.take_columns(centers, columns).T @ self.coef
        return arrays.one_row(values, columns, centers.shape[1])

    @cached_property
    def norm(self) -> float:
        """‖w‖ in the kernel's feature space. The bias has no part in it."""
        self.kernel.require_semidefinite()
        if self.kernel.is_linear:
            return float(np.linalg.norm(arrays.stored(self._w_row)))
        if self._facts is not None:
            return self._facts.norm
        if self.kernel.is_precomputed:
            raise InvalidProblem(
                "This model does not hold its Gram matrix K. Its squared norm is "
                "coef @ K[centers][:, centers] @ coef."
            )
        return _norm(Gram(self.kernel, self.centers), np.arange(self.size), self.coef)

    @cached_property
    def _direct_scores(self) -> DirectScores:
        return DirectScores(self.kernel, self.centers, self.coef)

    def decision_function(self, X: Any) -> Floats:
        """g(x) for each row of X.

        Parameters
        ----------
        X : array or sparse matrix
            One row an example. With a precomputed kernel, K(new, training).

        Returns
        -------
        array
            One value a row, which is positive for the greater label.
        """
        X = as_rows(X, borrow=True)
        require_width(self, X.shape[1])
        scores = self._direct_scores(X)
        if scores is None:
            scores = scores_and_norm(self, X, with_norm=False)[0]
        return scores + self.bias

    def predict(self, X: Any) -> np.ndarray[Any, Any]:
        """The label of each row of X, or the estimate of its target.

        Parameters
        ----------
        X : array or sparse matrix
            One row an example. With a precomputed kernel, K(new, training).

        Returns
        -------
        array
            One of `classes` for each row; with one class, 1 or −1; with none, g(x).
        """
        scores, labels = self.decision_function(X), labels_of(self.classes)
        return np.array(labels)[(scores > 0).astype(int)] if labels else scores

    def __repr__(self) -> str:
        if self.kernel.is_linear and sparse.issparse(w := self._w_row):
            body = f"w=<{w.nnz:,} non-zeros of {w.shape[1]:,}>"
        elif self.kernel.is_linear:
            body = "w=" + np.array2string(self.w, precision=6, threshold=6, separator=", ")
        else:
            body = f"size={self.size}"
        classes = for_stdout(repr(self.classes))
        return f"Model({self.kernel}, {body}, bias={self.bias:.6g}, classes={classes})"


def from_row(w: Rows, bias: float, classes: Any) -> Model:
    """The linear model of a matrix of one row, which it holds sparsely if that is mostly empty."""
    row = arrays.compressed(w) if arrays.is_mostly_empty(w) else arrays.dense(w)
    return Model(Linear(), row, [1.0], bias, classes)


def _is_its_centre(model: Model) -> bool:
    return model.kernel.is_linear and model.size == 1 and model.coef[0] == 1


def on_rows(kernel: Kernel, X: Rows, coef: Floats, bias: float, classes: Any) -> Model:
    """The model whose centres are the rows of X that have a non-zero coefficient.

    X is in the form that `as_rows` gives.
    """
    support = np.flatnonzero(coef)
    if not kernel.is_precomputed:
        rest = as_vector(coef[support], "coef"), as_number(bias, "bias"), _as_classes(classes)
        return unvalidated(kernel, arrays.take_rows(X, support), *rest)  # one copy of the rows
    facts = GramFacts(X.shape[0], _norm(Gram(kernel, X), support, coef[support]))
    return with_facts(Model(kernel, support, coef[support], bias, classes), facts)


def unvalidated(kernel: Kernel, centers: Rows, coef: Floats, bias: float, classes: Any) -> Model:
    """From parts that are in the form that a Model keeps, and that nothing else will change."""
    is_dense = isinstance(centers, np.ndarray)
    for part in (
        (coef, centers) if is_dense else (coef, centers.data, centers.indices, centers.indptr)
    ):
        part.setflags(write=False)
    model = object.__new__(Model)
    vars(model).update(
        kernel=kernel, centers=centers, coef=coef, bias=bias, classes=classes, _facts=None
    )
    return model


def with_facts(model: Model, facts: GramFacts | None) -> Model:
    model.__dict__["_facts"] = facts
    return model


def annotated(model: Model, **facts: Any) -> Model:
    """The very same function, with a `provenance` or a `_sigmoid` that is true of it."""
    other = object.__new__(Model)
    vars(other).update(vars(model), **facts)
    return other


def rescaled(model: Model, factor: float, bias: float) -> Model:
    """The model with w multiplied by `factor`, and the given bias."""
    if factor == 1 and bias == model.bias:
        return model
    if _is_its_centre(model):
        return Model(model.kernel, factor * model._w_row, [1.0], bias, model.classes)
    facts = model._facts and GramFacts(model._facts.rows, abs(factor) * model._facts.norm)
    result = Model(model.kernel, model.centers, factor * model.coef, bias, model.classes)
    return with_facts(result, facts)


def require_width(model: Model, width: int) -> None:
    if not model.kernel.is_precomputed:
        if width != model.centers.shape[1]:
            raise InvalidProblem(
                f"X has {width} features, but the model has {model.centers.shape[1]}."
            )
    elif width <= model.centers.max(initial=-1) or (model._facts and width != model._facts.rows):
        raise InvalidProblem(
            f"X has {width} columns, but a model with a precomputed kernel needs "
            "K(new, training), with one column for each training row."
        )


def scores_and_norm(model: Model, X: Rows, *, with_norm: bool = True) -> tuple[Floats, float]:
    """⟨w, Φ(x)⟩ for each row, and ‖w‖ (or NaN), which is free if the centres are among the rows."""
    if model.kernel.is_linear:
        w = model._w_row
        return arrays.row_by_row(X, [w])[:, 0] if sparse.issparse(w) else X @ model.w, model.norm
    count = X.shape[0]
    if model.kernel.is_precomputed:
        gram, points = Gram(model.kernel, X), np.arange(count)
        scores = gram.times(points, model.centers, model.coef)
        return scores, _root(model.coef, scores[model.centers]) if with_norm else math.nan
    points = arrays.stack([X, model.centers])
    first = arrays.first_copies(points)
    merged = np.bincount(first[count:], weights=model.coef, minlength=len(first)).astype(float)
    centers, rows = np.flatnonzero(merged), np.unique(first if with_norm else first[:count])
    scores = np.zeros(len(first))
    gram = Gram(model.kernel, points, compiled=len(rows) * len(centers) > WORTH_COMPILING)
    scores[rows] = gram.times(rows, centers, merged[centers])
    return scores[first[:count]], _root(merged, scores) if with_norm else math.nan


def _norm(gram: Gram, centers: Indices, coef: Floats) -> float:
    return _root(coef, gram.times(centers, centers, coef))


def _root(coef: Floats, scores: Floats) -> float:
    """√⟨coef, scores⟩, taken in a unit in which the square stays within the doubles."""
    unit = 2.0 ** (math.frexp(np.abs(coef).max(initial=0.0))[1] - 1)
    return unit * math.sqrt(max(float((coef / unit) @ (scores / unit)), 0.0))


def _as_row_indices(centers: Any) -> Indices:
    values = as_vector(centers, "centers (row indices, for a precomputed kernel)")
    if (values < 0).any() or (values > 2**53).any() or (values != np.floor(values)).any():
        raise InvalidProblem("With a precomputed kernel, centers must be row indices.")
    return read_only(values.astype(np.intp))


def has_no_pairs(classes: Any) -> bool:
    return isinstance(classes, tuple | list) and tuple(classes) in (REGRESSION, ONE_CLASS)


def _as_classes(classes: Any) -> tuple[Any, ...]:
    if has_no_pairs(classes):
        return ONE_CLASS if classes else REGRESSION
    try:
        negative, positive = map(plain, classes)
        ordered = bool(negative < positive)
    except (TypeError, ValueError):
        ordered = False
    if not ordered:
        raise InvalidProblem(
            f"classes must be two labels, the lesser (negative) one first, not {classes!r}."
        )
    return negative, positive
