"""The variants that we race on, and each peer's statement of them. C = 1, and there is no bias.

A peer is a function that puts the data in the layout that suits it, which is not timed. It returns
the fit, which is: a function from a tolerance to the weights.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

import svmopt as so
from svmopt import terms
from svmopt.support import arrays

TAU, DELTA, UNFAIRNESS = 0.5, 0.5, 0.1
ENDLESS = 10**6  # iterations

Fit = Callable[[float], Any]


@dataclass(frozen=True)
class Variant:
    loss: terms.Loss
    l1_ratio: float
    peers: tuple[str, ...]
    non_negative: bool = False
    fair: bool = False

    def rows(self, X: Any) -> Any:
        """With no bias, non-negative weights on counts could only be 0. So add a column of −1."""
        if not self.non_negative:
            return X
        return arrays.stack([X.T, -np.ones((1, X.shape[0]))]).T.tocsr()

    def problem(self, X: Any, y: Any, contrast: Any, *, fit_bias: bool = False) -> so.SoftMargin:
        constraints: list[Any] = [terms.Bounds(lower=0)] * self.non_negative
        if self.fair:
            constraints.append(terms.ScoreConstraint(X, -UNFAIRNESS, UNFAIRNESS, contrast))
        options = {"loss": self.loss, "penalty": terms.ElasticNet(self.l1_ratio)}
        return so.SoftMargin(X, y, fit_bias=fit_bias, constraints=constraints, **options)


VARIANTS = {
    "pinball": Variant(terms.Pinball(TAU), 0, ("rehline",)),
    "huber": Variant(terms.HuberHinge(DELTA), 0, ("rehline",)),
    "non-negative": Variant(terms.Hinge(), 0, ("rehline",), non_negative=True),
    "fairness": Variant(terms.Hinge(), 0, ("rehline",), fair=True),
    "logistic": Variant(terms.Logistic(), 0, ("liblinear", "liblinear-dual", "skglm")),
    "l1-logistic": Variant(terms.Logistic(), 1, ("liblinear", "skglm")),
    "net-logistic": Variant(terms.Logistic(), 0.5, ("skglm",)),
    "l1-squared-hinge": Variant(terms.SquaredHinge(), 1, ("liblinear",)),
    "l1-hinge": Variant(terms.Hinge(), 1, ()),
}


def group_contrast(X: Any, y: Any) -> Any:
    """Weights for the difference of two groups' mean scores.

    The groups are the two sides of the mean of the feature that varies most with the label.
    """
    column = X @ np.eye(1, X.shape[1], np.abs(X.T @ (y - y.mean())).argmax())[0]
    group = column > column.mean()
    return np.where(group, 1 / group.sum(), -1 / (~group).sum())


def rehline(variant: Variant, X: Any, y: Any, contrast: Any) -> Fit:
    """Its loss is a sum of ReLU(U·score + V) and ReHU_Tau(S·score + T), with A·w + b ≥ 0."""
    from rehline import ReHLine_solver

    one, root = np.ones(len(y)), np.sqrt(DELTA)
    given: dict[str, Any] = {"U": np.array([-y]), "V": np.array([one])}
    if isinstance(variant.loss, terms.Pinball):
        given = {"U": np.array([-y, TAU * y]), "V": np.array([one, -TAU * one])}
    if isinstance(variant.loss, terms.HuberHinge):
        given = {"U": None, "V": None, "S": given["U"] / root, "T": given["V"] / root}
        given["Tau"] = np.array([root * one])
    if variant.non_negative:
        given |= {"A": sparse.eye_array(X.shape[1], format="csr"), "b": np.zeros(X.shape[1])}
    if variant.fair:
        given |= {"A": np.outer([1, -1], X.T @ contrast), "b": np.full(2, UNFAIRNESS)}
    X = _dense_if_full(X)
    return lambda tol: ReHLine_solver(X, tol=tol, max_iter=ENDLESS, verbose=0, **given).beta.copy()


def liblinear(variant: Variant, X: Any, y: Any, _: Any, *, dual: bool = False) -> Fit:
    """Through scikit-learn: its -s 0, 5, 6 and 7."""
    from sklearn.linear_model import LogisticRegression
    from sklearn.svm import LinearSVC

    options = {"fit_intercept": False, "max_iter": ENDLESS, "random_state": 0, "dual": dual}
    if isinstance(variant.loss, terms.Logistic):
        estimator = partial(LogisticRegression, solver="liblinear", l1_ratio=variant.l1_ratio)
    else:
        estimator = partial(LinearSVC, penalty="l1")
    return lambda tol: estimator(tol=tol, **options).fit(X, y).coef_[0]


def skglm(variant: Variant, X: Any, y: Any, _: Any) -> Fit:
    """By proximal Newton steps, or with no L1 term by L-BFGS. Its loss is a mean."""
    from skglm.datafits import Logistic
    from skglm.penalties import L2, L1_plus_L2
    from skglm.solvers import LBFGS, ProxNewton

    X = _dense_if_full(X)
    X = sparse.csc_matrix(X) if sparse.issparse(X) else np.asfortranarray(X)

    def fit(tol: float, most: int = 1000) -> Any:
        if variant.l1_ratio:
            solver = ProxNewton(tol=tol, max_iter=most, fit_intercept=False)
            return solver.solve(X, y, Logistic(), L1_plus_L2(1 / len(y), variant.l1_ratio))[0]
        return LBFGS(tol=tol, max_iter=most).solve(X, y, Logistic(), L2(1 / len(y)))[0]

    fit(1e-3, 1)  # it compiles at first use
    return fit


def clarabel(variant: Variant, X: Any, y: Any, contrast: Any) -> Fit:
    """Through CVXPY, whose time to build the program counts."""
    import cvxpy as cp

    def fit(tol: float) -> Any:
        w, r = cp.Variable(X.shape[1], nonneg=variant.non_negative), variant.l1_ratio
        loss = cp.sum(variant.loss.definition(cp, cp.multiply(y, X @ w)))
        penalty = (r * cp.norm1(w) if r else 0) + ((1 - r) / 2 * cp.sum_squares(w) if r < 1 else 0)
        fair = [cp.abs((X.T @ contrast) @ w) <= UNFAIRNESS] if variant.fair else []
        tolerances = dict.fromkeys(("tol_gap_abs", "tol_gap_rel", "tol_feas"), tol)
        cp.Problem(cp.Minimize(loss + penalty), fair).solve("CLARABEL", **tolerances)
        return w.value

    return fit


def _dense_if_full(X: Any) -> Any:
    return arrays.dense(X) if arrays.density(X) > 0.5 else X


@dataclass(frozen=True)
class Peer:
    prepare: Callable[[Variant, Any, Any, Any], Fit]
    package: str
    rival: str  # of the peers with one such name, the fastest counts
    loosest: int = 2  # half decades: the first tolerance to try


PEERS = {
    "rehline": Peer(rehline, "rehline", "ReHLine"),
    "liblinear": Peer(liblinear, "sklearn", "skglm or LIBLINEAR"),
    "liblinear-dual": Peer(partial(liblinear, dual=True), "sklearn", "skglm or LIBLINEAR", -2),
    "skglm": Peer(skglm, "skglm", "skglm or LIBLINEAR", 6),
    "clarabel": Peer(clarabel, "cvxpy", "Clarabel", 6),
}
