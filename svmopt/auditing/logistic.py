"""Which problem scikit-learn's LogisticRegression was meant to solve."""

from __future__ import annotations

import math
from typing import Any

from svmopt.errors import InvalidProblem
from svmopt.terms import L1, ElasticNet, Logistic

ONE_EACH = "Wrap it in a OneVsRestClassifier, which fits a two-class model for each class."


def logistic_settings(model: Any) -> dict[str, Any]:
    """The loss, the penalty and the bias, as a Claim has them."""
    if hasattr(model, "Cs_"):
        raise InvalidProblem(
            f"A {type(model).__name__} cannot be audited. Fit a LogisticRegression with its C_."
        )
    by_liblinear, scheme = model.solver == "liblinear", getattr(model, "multi_class", None)
    several = len(model.classes_) > 2 and not by_liblinear
    if several and scheme == "ovr":
        raise InvalidProblem(f'multi_class="ovr" is audited only with liblinear. {ONE_EACH}')
    if several or scheme == "multinomial":
        raise InvalidProblem(
            "A multinomial LogisticRegression solves one joint problem over all classes, and an "
            f"audit takes two classes at a time. {ONE_EACH}"
        )
    penalised_bias = by_liblinear and model.fit_intercept
    return {
        "loss": Logistic(),
        "penalty": _penalty(model),
        "fit_bias": bool(model.fit_intercept and not by_liblinear),
        "constant": float(model.intercept_scaling) if penalised_bias else 0.0,
    }


def _penalty(model: Any) -> Any:
    """Since scikit-learn 1.8 `l1_ratio` alone states it, unless `penalty` is given as well."""
    name = getattr(model, "penalty", "deprecated")
    if name is None or math.isinf(model.C):
        raise InvalidProblem(
            "A LogisticRegression with no penalty (C=inf, or penalty=None) cannot be audited, as "
            "its lower bound needs one. Fit it with a large finite C."
        )
    ratio = {"l2": 0.0, "l1": 1.0}.get(name, model.l1_ratio or 0.0)
    return {0.0: "squared", 1.0: L1()}.get(ratio) or ElasticNet(ratio)
