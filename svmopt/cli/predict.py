"""`svmopt predict`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from svmopt.cli.options import AsJson, DataPath, IndexBaseOverride, ModelPath, check_output
from svmopt.cli.output import note, print_facts, print_json, printable, warn
from svmopt.cli.progress import working
from svmopt.cli.saved_models import open_with_data
from svmopt.io.files import replacing

LabelsOutput = Annotated[
    Path | None, typer.Option("-o", "--output", metavar="FILE", help="Write the labels here.")
]


def predict(
    model: ModelPath,
    data: DataPath,
    index_base: IndexBaseOverride = None,
    output: LabelsOutput = None,
    as_json: AsJson = False,
) -> None:
    """Print a label for each row, and the accuracy."""
    check_output(output, model, data)
    classifier, rows = open_with_data(model, data, index_base)
    with working("Predicting"):
        labels = classifier.predict(rows.X).tolist()
    lines = [f"{printable(label)}\n" for label in labels]
    if output is not None:
        with replacing(output) as stream:
            stream.write("".join(lines).encode())
    total, correct = len(labels), _count_correct(labels, rows.y.tolist(), classifier.classes)
    accuracy = None if correct is None else correct / total
    score = "unknown" if accuracy is None else f"{accuracy:.2%} ({correct:,} of {total:,} rows)"
    if as_json:
        print_json({"rows": total, "correct": correct, "accuracy": accuracy, "predictions": labels})
    elif output is not None:
        print_facts({"accuracy": score, "saved": output})
    else:
        print(*lines, sep="", end="", flush=True)
        note(f"accuracy  {score}")


def _count_correct(predicted: list[Any], given: list[Any], classes: tuple[Any, ...]) -> int | None:
    """None if no given label is a class, as when a file of new rows has 0 for every label."""
    strange = [label for label in given if label not in classes]
    if len(strange) == len(given):
        return None
    if strange:
        warn(
            f"{len(strange):,} of the labels, such as {strange[0]}, are not among the model's "
            f"classes {classes}. They count as errors."
        )
    return sum(ours == theirs for ours, theirs in zip(predicted, given, strict=True))
