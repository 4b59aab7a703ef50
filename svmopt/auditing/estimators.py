"""Which problem a fitted scikit-learn estimator was meant to solve."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from itertools import combinations
from typing import Any

import numpy as np
from sklearn.linear_model import LogisticRegression, SGDClassifier
from sklearn.multiclass import OneVsRestClassifier
from sklearn.svm import SVC, LinearSVC, NuSVC
from sklearn.utils.class_weight import compute_class_weight

from svmopt.auditing.claims import NU_CAVEAT, Claim, Trainer, linear_claim
from svmopt.auditing.logistic import logistic_settings
from svmopt.auditing.options import Options, class_codes
from svmopt.auditing.pipelines import replayed, transformed
from svmopt.errors import InvalidProblem
from svmopt.io.models.sklearn_model import (
    classes_of,
    expansions_of,
    scores_of,
    steps_of,
)
from svmopt.models.classifier import Classifier
from svmopt.problems import LOSSES
from svmopt.support.arrays import Floats, Indices, Rows
from svmopt.support.validation import as_rows
from svmopt.terms import L1

KNOWN = (SVC, NuSVC, LinearSVC, SGDClassifier, LogisticRegression, OneVsRestClassifier)

WEIGHTS = "If it was fitted with sample weights, which it does not keep, pass those."
REPEATED = "{} gives other rows in training than later, so the audit repeated its fit_transform."
LOST = (
    "{} gave other rows in training than it gives now, as its fit_transform is not its transform "
    "and could not be repeated. The verdict is about the rows that it gives now. Seed its "
    "randomness and fit again, or audit the last step on the rows that fit_transform returned."
)


def claim_of_estimator(estimator: Any, X: Any, y: Any, options: Options) -> Claim:
    *transformers, svm = steps_of(estimator) or [estimator]
    ours = isinstance(getattr(svm, "classifier_", None), Classifier) and hasattr(svm, "shape_fit_")
    if not ours:
        _require_fitted_and_known(svm)
    name = f"{'svmopt' if ours else 'scikit-learn'} {type(svm).__name__}"
    options.allow(f"a {name}", "sample_weight")
    if transformers:
        name += ", after " + ", ".join(type(step).__name__ for step in transformers)
    claim_on = partial(_claim_of_last_step, name, svm, ours, y, options)

    def second_look() -> Claim | None:
        rows, repeated, lost = replayed(transformers, X, y)
        if not (repeated or lost):
            return None
        claim = claim_on(rows)
        notes = (*claim.trainer.notes, *map(REPEATED.format, repeated))
        trainer = replace(claim.trainer, notes=notes)
        return replace(claim, trainer=trainer, mismatches=tuple(map(LOST.format, lost)))

    return replace(claim_on(transformed(transformers, X)), second_look=second_look)


def _require_fitted_and_known(svm: Any) -> None:
    ours = type(svm).__module__.startswith("svmopt.")
    if not (ours or isinstance(svm, KNOWN)):
        hint = " Pass its best_estimator_." if hasattr(svm, "best_estimator_") else ""
        raise InvalidProblem(
            f"Expected scikit-learn's {', '.join(kind.__name__ for kind in KNOWN[:-1])} or "
            f"{KNOWN[-1].__name__}, alone or ending a Pipeline, not {type(svm).__name__}.{hint}"
        )
    if ours or not (hasattr(svm, "intercept_") or hasattr(svm, "estimators_")):
        raise InvalidProblem(f"The {type(svm).__name__} is not fitted. Call its fit first.")


def _claim_of_last_step(name: str, svm: Any, ours: bool, y: Any, options: Options, X: Any) -> Claim:
    X = _as_it_sees(svm, X)
    codes = class_codes(y, X.shape[0], classes_of(svm))
    weights = options.sample_weights(len(codes))
    if ours:
        return _ours(name, svm, X)
    if isinstance(svm, SVC | NuSVC):
        return _libsvm(name, svm, X, codes, weights)
    if isinstance(svm, LinearSVC | LogisticRegression):
        return _linear(name, svm, X, codes, weights)
    if isinstance(svm, OneVsRestClassifier):
        return _one_against_the_rest(name, svm, X, codes, weights)
    return _stochastic(name, svm, X)


def _as_it_sees(svm: Any, X: Any) -> Rows:
    names = getattr(svm, "feature_names_in_", None)
    if names is not None and hasattr(X, "columns") and list(X.columns) != list(names):
        raise InvalidProblem(f"X must have the columns {tuple(names)}, in that order.")
    return as_rows(svm.kernel(X, X) if callable(getattr(svm, "kernel", None)) else X)


def _ours(name: str, svm: Any, X: Rows) -> Claim:
    _require_training_rows(svm, X)
    models, C, notes = svm.classifier_.pairs, svm.C, []
    advice = _lower_tol(svm)
    if hasattr(svm, "teacher_"):
        advice = "It is compressed, and gives up some of the objective to be small."
        notes.append("The verdict is about the small model, on the problem of its teacher_.")
    trainer = Trainer(name, advice, tuple(notes))
    return Claim(
        trainer, X, classes_of(svm), models, [C] * len(models), class_weight=svm.class_weight_
    )


def _require_training_rows(svm: Any, X: Rows) -> None:
    if svm.shape_fit_[0] != X.shape[0]:
        raise InvalidProblem(
            f"The model was fitted on {svm.shape_fit_[0]} rows, but X has {X.shape[0]}. "
            "An audit needs the rows that the model was trained on."
        )


def _libsvm(name: str, svm: Any, X: Rows, codes: Indices, weights: Floats) -> Claim:
    _require_training_rows(svm, X)
    models, notes, suspicions = expansions_of(svm), [], _out_of_iterations(svm, svm.fit_status_)
    if models[0].kernel.is_precomputed and not weights.all():
        suspicions += (
            "With a precomputed kernel and a weight of zero, scikit-learn numbers the support "
            "vectors as if that row were gone, and predicts from the wrong columns. Drop the row.",
        )
    Cs, class_weight = [svm.C] * len(models), svm.class_weight_
    if isinstance(svm, NuSVC):
        # LIBSVM holds Σα at ν·Σweight with α ≤ weight, and then multiplies α by the equivalent C.
        totals = map(sum, combinations(np.bincount(codes, weights), 2))
        Cs = [
            float(np.abs(model.coef).sum() / (svm.nu * (total or 1.0)))
            for model, total in zip(models, totals, strict=True)
        ]
        notes, class_weight = [NU_CAVEAT], None
        if svm.class_weight is not None:
            notes.append("NuSVC accepts class_weight but never uses it, so neither does the audit.")
    trainer = Trainer(name, _lower_tol(svm), tuple(notes), suspicions, is_libsvm=True)
    return Claim(trainer, X, classes_of(svm), models, Cs, class_weight=class_weight)


def _linear(name: str, svm: Any, X: Rows, codes: Indices, weights: Floats) -> Claim:
    settings = _liblinear_settings(svm) if isinstance(svm, LinearSVC) else logistic_settings(svm)
    suspicions = _out_of_iterations(svm, np.max(svm.n_iter_) >= svm.max_iter)
    trainer = Trainer(name, _lower_tol(svm), suspicions=suspicions)
    if not np.bincount(codes, weights).all():
        raise InvalidProblem("sample_weight must be positive on some row of each class.")
    # Unlike SVC, these count sample weights towards "balanced", and keep no result.
    settings["class_weight"] = compute_class_weight(
        svm.class_weight, classes=svm.classes_, y=svm.classes_[codes], sample_weight=weights
    )
    return linear_claim(trainer, X, classes_of(svm), *scores_of(svm), svm.C, **settings)


def _liblinear_settings(svm: Any) -> dict[str, Any]:
    if svm.multi_class != "ovr":
        raise InvalidProblem(
            "A crammer_singer model solves one joint problem over all classes, and an audit takes "
            'two classes at a time. Only multi_class="ovr" can be audited.'
        )
    return {
        "loss": svm.loss,
        "penalty": L1() if svm.penalty == "l1" else "squared",
        "fit_bias": False,
        "constant": float(svm.intercept_scaling) if svm.fit_intercept else 0.0,
    }


def _one_against_the_rest(name: str, svm: Any, X: Rows, codes: Indices, weights: Floats) -> Claim:
    """Each of its estimators was fitted to the labels 0, for the rest, and 1."""
    if svm.multilabel_ or not all(
        isinstance(each, LinearSVC | LogisticRegression) for each in svm.estimators_
    ):
        raise InvalidProblem(
            "A OneVsRestClassifier is audited around a LogisticRegression or a LinearSVC, with "
            "one label a row. Audit each of its estimators_, on the labels 1 and 0 that it saw."
        )
    name += f" of {type(svm.estimator).__name__}"
    several = len(svm.classes_) > 2
    claims = [
        _linear(name, each, X, 1 * (codes == k), weights)
        for k, each in enumerate(svm.estimators_, 0 if several else 1)
    ]
    class_weight = np.array([claim.class_weight for claim in claims])
    return replace(
        max(claims, key=lambda claim: len(claim.trainer.suspicions)),
        classes=classes_of(svm),
        models=[claim.models[0] for claim in claims],
        Cs=[claim.Cs[0] for claim in claims],
        against_rest=several,
        class_weight=class_weight if several else class_weight[0],
    )


def _stochastic(name: str, svm: Any, X: Rows) -> Claim:
    """It minimises α·½‖w‖² + (1/n) Σ weight_i loss(z_i), which is ours times α."""
    if svm.loss not in LOSSES:
        raise InvalidProblem(
            f"With loss={svm.loss!r} an SGDClassifier is not a support vector machine. "
            'Only "hinge" and "squared_hinge" can be audited.'
        )
    if svm.penalty != "l2":
        raise InvalidProblem(
            f'An SGDClassifier is audited only with penalty="l2", and not penalty={svm.penalty!r}.'
        )
    if svm.alpha == 0 or svm.learning_rate in ("pa1", "pa2"):
        raise InvalidProblem(
            "With alpha=0 or a passive-aggressive learning rate, an SGDClassifier has no penalty "
            "and so no problem to be audited against."
        )
    suspicions = _out_of_iterations(svm, svm.tol is not None and svm.n_iter_ >= svm.max_iter)
    if svm.early_stopping:
        suspicions += (
            "With early_stopping=True it held back some rows, and stopped on their accuracy. "
            "It does not say which, so the audit uses all rows.",
        )
    trainer = Trainer(
        name,
        "Stochastic steps near the optimum slowly, and stop on a noisy test: set tol=None and "
        f"raise max_iter, or raise alpha. {WEIGHTS}",
        (f"C is 1/(alpha·n), for alpha = {svm.alpha:g} and n = {X.shape[0]} rows.",),
        suspicions,
    )
    return linear_claim(
        trainer,
        X,
        classes_of(svm),
        *scores_of(svm),
        1 / (svm.alpha * X.shape[0]),
        loss=svm.loss,
        fit_bias=svm.fit_intercept,
        class_weight=svm._expanded_class_weight,
    )


def _lower_tol(svm: Any) -> str:
    return f"It stopped too soon: lower its tol from {svm.tol:g}. {WEIGHTS}"


def _out_of_iterations(svm: Any, ran_out: Any) -> tuple[str, ...]:
    return (f"It ran out of iterations: raise max_iter from {svm.max_iter}.",) if ran_out else ()
