"""The solvers that we race, each as a function from data to a model and a dual point."""

from __future__ import annotations

import warnings
from importlib.util import find_spec
from typing import Any

import numpy as np

import svmopt as so

KERNEL_PEERS = ["scikit-learn", *(["intelex"] if find_spec("sklearnex") else [])]

Answer = tuple[so.Model, Any]


def fitted_svc(peer: str, X: Any, y: Any, C: float, gamma: float) -> Any:
    """At its best: X is dense, and the cache is large."""
    if peer == "intelex":
        from sklearnex.svm import SVC
    else:
        from sklearn.svm import SVC
    return SVC(C=C, gamma=gamma, cache_size=2000).fit(X, y)


def svc(peer: str, X: Any, y: Any, C: float, gamma: float) -> Answer:
    fitted, alpha = fitted_svc(peer, X, y, C, gamma), np.zeros(len(y))
    coef = fitted.dual_coef_[0]
    alpha[fitted.support_] = np.abs(coef)
    return so.Model(so.RBF(gamma), fitted.support_vectors_, coef, fitted.intercept_[0]), alpha


def liblinear(X: Any, y: Any, tol: float) -> so.Model:
    """Through scikit-learn. It does not hand out its dual point."""
    from sklearn.svm import LinearSVC

    options = {"loss": "hinge", "fit_intercept": False, "max_iter": 10**6, "random_state": 0}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return so.Model.linear(LinearSVC(tol=tol, **options).fit(X, y).coef_[0])
