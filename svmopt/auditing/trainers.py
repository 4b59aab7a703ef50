"""Which problem a model file, a Model, a Classifier or a bare (w, b) was meant to solve."""

from __future__ import annotations

import os
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from svmopt.auditing.claims import NU_CAVEAT, Claim, Trainer, linear_claim
from svmopt.auditing.options import Options
from svmopt.auditing.records import with_records
from svmopt.errors import InvalidProblem
from svmopt.io.models.libsvm_model import LiblinearModel, LibsvmModel
from svmopt.io.storage import load_model
from svmopt.models.classifier import Classifier, prepared
from svmopt.models.model import Model
from svmopt.problems.options import as_constraints, as_loss, as_penalty, on_columns
from svmopt.support import arrays
from svmopt.support.arrays import Indices, Rows
from svmopt.support.validation import as_flag, as_labels, as_rows, as_vector
from svmopt.terms import L1, Constraint, Logistic

LIBLINEAR_TERMS: dict[str, tuple[Any, Any]] = {  # the penalty and the loss
    "L2R_LR": ("squared", Logistic()),
    "L2R_L2LOSS_SVC_DUAL": ("squared", "squared_hinge"),
    "L2R_L2LOSS_SVC": ("squared", "squared_hinge"),
    "L2R_L1LOSS_SVC_DUAL": ("squared", "hinge"),
    "L1R_L2LOSS_SVC": (L1(), "squared_hinge"),
    "L1R_LR": (L1(), Logistic()),
    "L2R_LR_DUAL": ("squared", Logistic()),
}


def claim_of(model: Any, X: Any, y: Any, options: Options) -> Claim:
    if isinstance(model, str | os.PathLike):
        model = load_model(model)
    if isinstance(model, LibsvmModel):
        return _libsvm(model, X, options)
    if isinstance(model, LiblinearModel):
        return _liblinear(model, X, options)
    if isinstance(model, Model | Classifier | tuple | list):
        return _function(model, X, y, options)
    if hasattr(model, "get_params"):
        from svmopt.auditing.estimators import claim_of_estimator  # loads scikit-learn

        return claim_of_estimator(model, X, y, options)
    raise InvalidProblem(
        "model must be a fitted scikit-learn SVM, the path of a model file, a Model, a Classifier "
        f"or a pair (w, b), not {type(model).__name__}."
    )


def _libsvm(file: LibsvmModel, X: Any, options: Options) -> Claim:
    X, models = as_rows(X), file.expansions
    if models[0].kernel.is_precomputed:
        X = _without_serial_numbers(X)
    else:
        X, models = _one_width(X, Classifier(models, file.classes, index_base=file.index_base))
    trainer = Trainer(
        f"LIBSVM model file ({file.svm_type})",
        "svm-train stopped too soon: lower its -e. If it had -w options, give those class weights.",
        is_libsvm=True,
    )
    if file.svm_type == "nu_svc":
        options.allow("a nu_svc model")
        # Either a multiplier has reached C, or none has, and any C from the largest up will do.
        Cs = [float(np.abs(model.coef).max(initial=0.0)) for model in models]
        trainer = replace(
            trainer, advice="svm-train stopped too soon: lower its -e.", notes=(NU_CAVEAT,)
        )
        return Claim(trainer, X, file.classes, models, Cs)
    options.allow("a LIBSVM model", "C", "class_weight", "sample_weight")
    C = options.required_C("a LIBSVM model", " (svm-train's -c, which is 1 by default)")
    return Claim(
        replace(trainer, guessed=("C",)),
        X,
        file.classes,
        models,
        [C] * len(models),
        class_weight=options.class_weights(file.classes),
    )


def _liblinear(file: LiblinearModel, X: Any, options: Options) -> Claim:
    if file.solver_type not in LIBLINEAR_TERMS:
        raise InvalidProblem(
            f"LIBLINEAR's {file.solver_type} (-s 4) solves one joint problem over all classes, "
            "and an audit takes two classes at a time."
        )
    # The file does not record -R, which frees the bias of -B.
    frees = ["fit_bias"] if file.constant and options.fit_bias is True else []
    options.allow("a LIBLINEAR model", "C", "class_weight", "sample_weight", *frees)
    penalty, loss = LIBLINEAR_TERMS[file.solver_type]
    C = options.required_C("a LIBLINEAR model", " (the trainer's -c, which is 1 by default)")
    X = _one_width(as_rows(X), file)[0]
    trainer = Trainer(
        f"LIBLINEAR model file ({file.solver_type})",
        "LIBLINEAR stopped too soon: lower its -e, whose default is loose. If it had -w options, "
        "give those class weights.",
        guessed=("C", "-R") if file.constant and not frees else ("C",),
    )
    return linear_claim(
        trainer,
        X,
        file.classes,
        np.pad(file.weights, [(0, 0), (0, X.shape[1] - file.weights.shape[1])]),
        file.biases,
        C,
        loss=loss,
        penalty=penalty,
        fit_bias=bool(frees),
        constant=0.0 if frees else file.constant,
        class_weight=options.class_weights(file.classes),
    )


def _function(model: Any, X: Any, y: Any, options: Options) -> Claim:
    """A function says nothing of its problem but the kernel, unless it has a provenance."""
    name = "bare (w, b)" if isinstance(model, tuple | list) else f"svmopt {type(model).__name__}"
    columns = getattr(model, "feature_names", None) or getattr(X, "columns", None)
    if isinstance(model, Classifier):
        (X, models), classes = prepared(model, X), model.classes
    else:
        X, models = as_rows(X), (model if isinstance(model, Model) else _from_pair(model),)
        classes, found = models[0].classes, as_labels(y, X.shape[0])[1]
        if classes == (-1, 1) and len(found) == 2:  # the default stands for any two labels
            classes = found
    trainer = Trainer(
        name,
        "The solver stopped too soon, or it was given another problem: check C, the loss, the "
        "weights and the rows.",
        guessed=("C", "loss", "bias"),
    )
    pairs = model.pairs if isinstance(model, Classifier) else models  # before any widening
    records = [pair.provenance for pair in pairs if pair.provenance]
    recorded = len(records) == len(pairs)
    kernel, names = models[0].kernel, None if columns is None else tuple(map(str, columns))
    given = on_columns(as_constraints(options.constraints, X, kernel, names), X.shape[1], names)

    def constraints(pair: int, own: Rows, rows: Indices) -> list[Constraint]:
        return [*given, *(options.fairness(own, rows) if options.fairness else ())]

    bare = Claim(
        trainer,
        X,
        classes,
        models,
        [] if recorded and options.C is None else [options.required_C("the model")] * len(models),
        "hinge" if options.loss is None else as_loss(options.loss),
        options.fit_bias is None or as_flag(options.fit_bias, "fit_bias"),
        class_weight=options.class_weights(classes),
        penalty="squared" if options.penalty is None else as_penalty(options.penalty, kernel),
        constraints=constraints,
    )
    return with_records(bare, records, options) if recorded else bare


def _from_pair(pair: Any) -> Model:
    """(w, b), also in the shapes of a two-class estimator's (coef_, intercept_)."""
    if len(pair) != 2:
        raise InvalidProblem(f"A bare model must be the pair (w, b), not {len(pair)} things.")
    w, bias = (np.atleast_1d(np.squeeze(np.array(arrays.dense(part), object))) for part in pair)
    return Model.linear(w, as_vector(bias, "b", 1)[0])


def _one_width(X: Rows, file: Classifier) -> tuple[Rows, tuple[Model, ...]]:
    """A model file does not show columns on the right that are zero in all of its vectors."""
    wider = X.shape[1] > file.pairs[0].centers.shape[1]
    return prepared(file, sparse.csr_array(X) if wider else X)


def _without_serial_numbers(X: Rows) -> Rows:
    """LIBSVM's precomputed data has each row's number, from 1, before its kernel values."""
    count, width = X.shape
    numbered = np.array_equal(arrays.dense(X[:, :1]).ravel(), np.arange(1, count + 1))
    return as_rows(X[:, 1:]) if width == count + 1 and numbered else X
