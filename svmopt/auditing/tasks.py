"""What a model claims to have solved, and the two-class problems that this comes to."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
from scipy import sparse

from svmopt.errors import InvalidProblem
from svmopt.kernels import Precomputed
from svmopt.models.model import Model, require_width
from svmopt.problems import SoftMargin, altered
from svmopt.support.arrays import Floats, Indices, Rows
from svmopt.support.validation import as_rows


@dataclass(frozen=True)
class Trainer:
    """What is known of the program that made the model, for the report."""

    name: str
    advice: str  # what to say of a failure that nothing else explains
    notes: tuple[str, ...] = ()  # how its problem differs from what one might expect
    suspicions: tuple[str, ...] = ()  # faults of this fit that show before any solve
    guessed: tuple[str, ...] = ()  # the settings that the model does not record
    is_libsvm: bool = False


@dataclass(frozen=True)
class Claim:
    """`models` are meant to minimise ½‖w‖² + C Σ weight_i loss(z_i) on the rows X.

    There is a model and a C for each pair of classes, or with `against_rest` for each class.
    `constant` is the value of an added column whose weight, times that value, is the bias.
    """

    trainer: Trainer
    X: Rows
    classes: tuple[Any, ...]
    models: Sequence[Model]
    Cs: Sequence[float]
    loss: str = "hinge"
    fit_bias: bool = True
    constant: float = 0.0
    against_rest: bool = False
    class_weight: Floats | None = None


@dataclass(frozen=True)
class Task:
    """One two-class problem on the `rows` of the data, and the model's answer to it.

    `all_rows` is the whole of the data as this problem's models take it.
    """

    name: str
    statement: str
    problem: SoftMargin
    model: Model
    rows: Indices
    all_rows: Rows


def tasks_of(claim: Claim, codes: Indices, sample_weight: Floats) -> Iterator[Task]:
    """`codes` gives each row's class as an index into `claim.classes`."""
    X, models = claim.X, claim.models
    if isinstance(models[0].kernel, Precomputed) and X.shape[0] != X.shape[1]:
        raise InvalidProblem(
            f"The kernel is precomputed, so X must be K(training, training), not {X.shape}."
        )
    for model in models:
        require_width(model, X.shape[1])
    if claim.constant:
        X, models = with_constant(X, claim.constant), [absorbed(m, claim.constant) for m in models]
    for model, C, side in zip(models, claim.Cs, _sides(claim, codes), strict=True):
        name, y, class_weight = side
        if model.bias != 0 and not claim.fit_bias:  # the checker would drop it, and judge the rest
            raise InvalidProblem(f"The problem has no bias, but the model's is {model.bias:.6g}.")
        rows, all_rows, centers = np.flatnonzero(y), X, model.centers
        if isinstance(model.kernel, Precomputed):
            rows = np.union1d(rows, centers)  # a centre from a third class joins with no weight
            all_rows, centers = X[:, rows], np.searchsorted(rows, centers)
        weights = (sample_weight * class_weight * np.abs(y))[rows]
        try:
            problem = SoftMargin(
                all_rows[rows],
                np.where(y[rows] > 0, 1, -1),
                C=C,
                kernel=model.kernel,
                fit_bias=claim.fit_bias,
                loss=claim.loss,
                sample_weight=None if (weights == 1).all() else weights,
            )
        except InvalidProblem as error:
            raise InvalidProblem(f"For {name}: {error}") from None
        if len(rows) == len(codes) and not isinstance(model.kernel, Precomputed):
            problem = altered(problem, X=X)  # one copy of the rows serves every class
        answer = Model(model.kernel, centers, model.coef, model.bias)
        yield Task(name, _statement(name, problem, claim.constant), problem, answer, rows, all_rows)


def winners(claim: Claim, values: list[Floats]) -> Indices:
    """The class that each row is given, from the decision values of every task."""
    if claim.against_rest:
        return np.argmax(values, axis=0)
    votes = np.zeros((len(claim.classes), len(values[0])), dtype=int)
    for value, (lesser, greater) in zip(values, combinations(range(len(votes)), 2), strict=True):
        votes[greater] += value > 0
        votes[lesser] += value <= 0
    return votes.argmax(axis=0)


def with_constant(X: Rows, constant: float) -> Rows:
    column = np.full((X.shape[0], 1), constant)
    return as_rows(sparse.hstack([X, column]) if sparse.issparse(X) else np.hstack([X, column]))


def absorbed(model: Model, constant: float) -> Model:
    """The same linear function on rows `with_constant`, and so with no bias."""
    return Model.linear(np.append(model.w, model.bias / constant))


def _statement(name: str, problem: SoftMargin, constant: float) -> str:
    weight = "" if problem.sample_weight is None else "weight·"
    bias = "a free bias" if problem.fit_bias else "no bias"
    if constant:
        bias = f"no free bias: it is penalised, as the weight of a constant column of {constant:g}"
    return (
        f"Minimise ½‖w‖² + C·Σ {weight}{problem.loss.replace('_', ' ')} for {name}, on "
        f"{len(problem.y)} rows, with C = {problem.C:.6g}, the kernel {problem.kernel} and {bias}."
    )


def _sides(claim: Claim, codes: Indices) -> Iterator[tuple[str, Any, Floats]]:
    """Each problem's name, its labels (0 for a row that it leaves out) and its class weights."""
    classes = claim.classes
    weights = np.ones(len(codes)) if claim.class_weight is None else claim.class_weight[codes]
    if claim.against_rest:
        for k, label in enumerate(classes):
            # LIBLINEAR and SGDClassifier weight the one class, and leave the rest at 1.
            own = codes == k
            yield f"class {label!r} against the rest", 2 * own - 1, np.where(own, weights, 1.0)
        return
    for lesser, greater in combinations(range(len(classes)), 2):
        name = f"class {classes[greater]!r} against {classes[lesser]!r}"
        yield name, 1 * (codes == greater) - (codes == lesser), weights
