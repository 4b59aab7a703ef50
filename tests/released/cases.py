"""The problems and objects whose results a release has recorded. It uses public names only."""

import inspect
from functools import cache
from itertools import product

import numpy as np
from scipy import sparse

import svmopt as so

# Multiples of 1/8 from a fixed rule, so that every machine has the same rows and exact kernels.
ROW = np.arange(24)
Y = np.where(ROW % 3, 1, -1)
OVERLAPPING = np.column_stack([ROW * 7 % 17 + 3 * Y, ROW * 5 % 13, ROW**2 % 11]) / 8 - 0.75
SEPARABLE = OVERLAPPING + np.outer(Y, [0.875, 0, 0])
WEIGHTS = ROW * 3 % 5 / 2  # some are zero
LABELS = np.array(["ash", "birch", "cedar"])[ROW % 3]

KERNELS = {
    "linear": so.Linear(),
    "rbf": so.RBF(0.5),
    "polynomial": so.Polynomial(2, 0.5, 1.0),
    "precomputed": so.Precomputed(),
}
VARIANTS = {
    "hard": (so.HardMargin, {}),
    "hard-norm-unbiased": (so.HardMargin, {"penalty": "norm", "fit_bias": False}),
    "hinge": (so.SoftMargin, {"C": 2}),
    "hinge-weighted-unbiased": (so.SoftMargin, {"sample_weight": WEIGHTS, "fit_bias": False}),
    "squared-hinge": (so.SoftMargin, {"C": 0.1, "loss": "squared_hinge", "sample_weight": WEIGHTS}),
    "soft-norm": (so.SoftMargin, {"penalty": "norm"}),
    "C.1": (so.NormConstrained, {}),
    "D.1": (so.BiasOptimized, {"radius": 1.5}),
}
METHODS = {"tuned": so.Tuned(), "subgradient": so.Subgradient(), "reference": so.Reference()}
PROBLEMS = [f"{variant}_{kernel}" for variant, kernel in product(VARIANTS, KERNELS)]


@cache
def problem_named(name):
    variant, kernel = name.split("_")
    (kind, options), kernel = VARIANTS[variant], KERNELS[kernel]
    X, centers = SEPARABLE if kind is so.HardMargin else OVERLAPPING, ROW
    if kernel == so.Precomputed():
        X = X @ X.T + np.eye(len(X))
    else:
        centers = X
    if kind in (so.HardMargin, so.SoftMargin):
        return kind(X, Y, kernel=kernel, **options)
    return kind(X, Y, so.Model(kernel, centers, np.where(Y > 0, 0.125, -0.25), 0.125), **options)


def printed(problem):
    forms = [so.formulate(problem, form) for form in ("primal", "dual")]
    texts = [text for thing in (problem, *forms) for text in (str(thing), thing.statement.latex)]
    return [*texts, *(", ".join(form.constraints) for form in forms)]


def poor_certificate(problem):
    """Of a model and a dual point that are far from optimal, and need every repair."""
    centers = ROW if problem.kernel == so.Precomputed() else problem.X
    return so.certify(problem, so.Model(problem.kernel, centers, Y / 2, -1.5), WEIGHTS * 2 - 0.5)


def models():
    """What `save` is given, by the name of its file."""
    solved = {name: so.solve(problem_named(f"hinge_{name}")).model for name in KERNELS}
    pairs = so.SVC().fit(OVERLAPPING, LABELS).classifier_
    scaled = so.Classifier(
        pairs.pairs,
        pairs.classes,
        scaling=([1, 2, 0.5], [0, 0.25, 0]),
        feature_names=["height", "girth", "age"],
        index_base=1,
    )
    thin = so.solve(so.SoftMargin(sparse.csr_array(OVERLAPPING), Y, kernel=so.RBF(1))).model
    return solved | {"with-tie-order": pairs, "scaled": scaled, "sparse": thin}


def objects():
    """What a user may have pickled. Predictions come first, since they fill caches."""
    X, rbf = OVERLAPPING, problem_named("hinge_rbf")
    teacher = so.solve(rbf).model
    imitation = so.BiasOptimized(X, Y, teacher)
    estimators = {
        "svc": so.SVC().fit(X, LABELS),
        "svc-linear": so.SVC(kernel="linear", class_weight="balanced").fit(X, Y),
        "svc-probability": so.SVC(probability=True, random_state=0).fit(X, LABELS),
        "compressed-svc": so.CompressedSVC(size=4, random_state=0).fit(X, Y),
    }
    for estimator in estimators.values():
        estimator.predict(X)
    solutions = {name: so.solve(problem_named(name)) for name in PROBLEMS}
    others = {
        "unfitted": so.SVC(C=3),
        "proof": so.prove(problem_named("hinge_linear")),
        "compressed": so.compress(teacher, X, size=4),
        "sparsified": so.sparsify(imitation),
        "audit": so.audit(estimators["svc"], X, LABELS),
        "error": so.NotSeparable("No margin.", (1, 0)),
    }
    return estimators | solutions | METHODS | others


def rows_for(model):
    kernel = model.pairs[0].kernel if isinstance(model, so.Classifier) else model.kernel
    return problem_named("hinge_precomputed").X if kernel == so.Precomputed() else OVERLAPPING


def behaviour(thing):
    """What an object says and computes: texts, which must stay, and numbers."""
    texts, numbers = [repr(thing)], []
    if isinstance(thing, so.Solution):
        texts += [repr(thing.explain()), str(thing.problem)]
        thing = thing.model
    if hasattr(thing, "fit") and not hasattr(thing, "classes_"):
        return {"texts": texts, "numbers": numbers}
    if hasattr(thing, "predict"):
        X = OVERLAPPING if hasattr(thing, "fit") else rows_for(thing)
        texts += list(map(str, thing.predict(X)))
        numbers += thing.decision_function(X).ravel().tolist()
        if hasattr(thing, "predict_proba"):
            numbers += thing.predict_proba(X).ravel().tolist()
    return {"texts": texts, "numbers": numbers}


def interface(thing):
    """Each parameter's kind and default, and a class's public attributes."""
    try:
        parameters = inspect.signature(thing).parameters.values()
    except ValueError:  # an exception with no constructor of its own
        parameters = []
    described = [
        [p.name, p.kind.name, None if p.default is p.empty else _plain(p.default)]
        for p in parameters
        if not p.name.startswith("_")
    ]
    owners = [c for c in getattr(thing, "__mro__", ()) if c.__module__.startswith("svmopt")]
    names = {name for c in owners for name in [*vars(c), *vars(c).get("__annotations__", ())]}
    return {"parameters": described, "attributes": sorted(n for n in names if n[0] != "_")}


def _plain(default):
    return default.__name__ if inspect.isfunction(default) else repr(default)
