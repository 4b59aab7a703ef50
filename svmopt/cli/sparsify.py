"""`svmopt sparsify`."""

import time
from typing import Annotated, Literal

import numpy as np
import typer

import svmopt as so
from svmopt.classifier import prepared
from svmopt.cli.options import (
    AsJson,
    DataPath,
    IndexBaseOverride,
    ModelOutput,
    ModelPath,
    check_output,
    positive,
)
from svmopt.cli.output import print_facts, print_json, rounded_up, warn
from svmopt.cli.progress import working
from svmopt.cli.saved_models import open_with_data

Eps = Annotated[
    float, typer.Option(callback=positive, help="The most that a row's margin may fall short.")
]
ProblemName = Annotated[
    Literal["C.1", "D.1"],
    typer.Option("--problem", help="C.1 keeps the model's bias; D.1 chooses a new one."),
]


def sparsify(
    model: ModelPath,
    data: DataPath,
    eps: Eps = 0.5,
    problem_name: ProblemName = "C.1",
    index_base: IndexBaseOverride = None,
    output: ModelOutput = None,
    as_json: AsJson = False,
) -> None:
    """Imitate a model on its training rows with fewer vectors."""
    check_output(output, model, data)
    classifier, rows = open_with_data(model, data, index_base)
    if len(classifier.classes) > 2:
        raise so.InvalidProblem(
            f"sparsify takes a model of two classes, but {model} has {len(classifier.classes)}."
        )
    if not set(rows.y.tolist()) <= set(classifier.classes):
        raise so.InvalidProblem(
            f"{data} has labels other than the model's classes, {classifier.classes}. "
            "Pass the rows that the model was trained on."
        )
    with working("Sparsifying"):
        started = time.perf_counter()
        X, (teacher,) = prepared(classifier, rows.X)
        kind = so.NormConstrained if problem_name == "C.1" else so.BiasOptimized
        problem = kind(X, rows.y, teacher)
        result = so.sparsify(problem, eps)
        seconds = time.perf_counter() - started
        error = float(np.mean(result.model.predict(X) != rows.y))
    teacher_error = float(np.mean(~problem.active))
    if output is not None:
        so.save(_in_place_of(classifier, result.model), output)
    if as_json:
        print_json(
            {
                "problem": problem_name,
                "eps": eps,
                "violation": result.violation,
                "steps": result.steps,
                "step_bound": result.step_bound,
                "vectors": result.model.size,
                "vector_bound": result.vector_bound,
                "teacher_vectors": teacher.size,
                "error": error,
                "teacher_error": teacher_error,
                "rows": X.shape[0],
                "features": X.shape[1],
                "seconds": seconds,
            }
        )
    else:
        print_facts(
            {
                "problem": f"{problem_name}, {problem!r}",
                "violation": f"{rounded_up(result.violation, 6)} (eps {eps:g})",
                "steps": f"{result.steps:,} (at most {result.step_bound:,}) in {seconds:.2f} s",
                "vectors": f"{result.model.size:,} (at most {result.vector_bound:,}); "
                f"the teacher has {teacher.size:,}",
                "error": f"{error:.2%} of these rows; the teacher's is {teacher_error:.2%}",
                "saved": output,
            }
        )
    if result.model.size >= teacher.size:
        linear = isinstance(teacher.kernel, so.Linear)
        advice = "A linear model needs only one vector, w." if linear else "Try a larger --eps."
        warn(f"The result is no smaller than its teacher. {advice}")


def _in_place_of(teacher: so.Classifier, model: so.Model) -> so.Classifier:
    """`model`, taking raw rows as the teacher does. Wider data has made it wider."""
    extra = model.centers.shape[1] - teacher.pairs[0].centers.shape[1]
    scaling = teacher.scaling and (
        np.pad(teacher.scaling[0], (0, extra), constant_values=1),
        np.pad(teacher.scaling[1], (0, extra)),
    )
    return so.Classifier(
        [model],
        teacher.classes,
        scaling=scaling,
        feature_names=None if extra else teacher.feature_names,
        index_base=teacher.index_base,
    )
