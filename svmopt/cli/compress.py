"""`svmopt compress`."""

import time
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import typer

import svmopt as so
from svmopt.cli.data_options import DataOptions
from svmopt.cli.errors import UsageError
from svmopt.cli.options import (
    AsJson,
    DataPath,
    ModelOutput,
    ModelPath,
    check_inputs,
    check_output,
    takes_options,
)
from svmopt.cli.output import print_facts, print_json, warn
from svmopt.cli.progress import working
from svmopt.cli.saved_models import open_with_data, save_model
from svmopt.io.data.data_file import DataFile

REPORTED = (
    "size",
    "teacher_size",
    "held_out",
    "disagreements",
    "disagreement",
    "disagreement_bound",
    "distance",
    "bias_difference",
    "violation",
    "guaranteed",
)


def _share(value: float | None) -> float | None:
    if value is not None and not 0 < value < 1:
        raise typer.BadParameter(f"{value:g} is not a share between 0 and 1: 1% is 0.01.")
    return value


Size = Annotated[int | None, typer.Option(min=1, metavar="K", help="The number of centres.")]
MaxDisagreement = Annotated[
    float | None,
    typer.Option(
        callback=_share,
        metavar="P",
        help="In place of --size: the smallest model shown to change at most this share of labels.",
    ),
]
HeldOut = Annotated[
    Path | None,
    typer.Option(
        metavar="FILE",
        help="Count disagreement on these rows, best new to MODEL, and not on a part of DATA.",
    ),
]
Seed = Annotated[int, typer.Option(min=0, help="The same seed gives the same model.")]


@takes_options
def compress(
    model: ModelPath,
    data: DataPath,
    *,
    size: Size = None,
    max_disagreement: MaxDisagreement = None,
    held_out: HeldOut = None,
    seed: Seed = 0,
    reading: DataOptions,
    output: ModelOutput = None,
    as_json: AsJson = False,
) -> None:
    """Imitate a kernel model with a few free centres."""
    if (size is None) == (max_disagreement is None):
        raise UsageError("Give either --size K or --max-disagreement P.")
    check_inputs({"DATA": data, "--held-out": held_out})
    check_output(output, model, data, held_out)
    teacher, rows = open_with_data(model, data, reading, need_labels=False)
    held = held_out and reading.read_for(teacher, held_out, need_labels=False).X
    X, y = rows.X, _labels(rows, teacher)
    with working("Compressing"):
        started = time.perf_counter()
        result = so.compress(
            teacher, X, y, size=size, max_disagreement=max_disagreement, held_out=held, seed=seed
        )
        seconds = time.perf_counter() - started
        error, teacher_error = (
            None if y is None else float(np.mean(each.predict(X) != y))
            for each in (result.model, teacher)
        )
    save_model(result.model, output)
    if as_json:
        print_json(
            {name: getattr(result, name) for name in REPORTED}
            | {"error": error, "teacher_error": teacher_error, "rows": X.shape[0]}
            | {"seed": seed, "seconds": seconds}
        )
    else:
        facts = result._facts()
        if y is not None:
            facts["error"] = f"{error:.2%} of these rows; the teacher's is {teacher_error:.2%}"
        print_facts(facts | {"time": f"{seconds:.2f} s", "saved": output})
    if result.size == result.teacher_size:
        advice = "a smaller --size" if size else "a larger --max-disagreement, or more rows"
        warn(f"The result is the teacher itself. Try {advice}.")


def _labels(rows: DataFile, teacher: so.Classifier) -> Any:
    """A LIBSVM file without labels still has a first column, so unknown labels are no error."""
    if rows.y is not None and not set(rows.y.tolist()) <= set(teacher.classes):
        warn(
            "The data has labels other than the model's classes, so f and errors are not measured."
        )
        return None
    return rows.y
