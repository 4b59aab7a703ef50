"""`svmopt predict`."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from svmopt.cli.data_options import DataOptions
from svmopt.cli.options import AsJson, DataPath, ModelPath, check_output, takes_options
from svmopt.cli.output import note, print_facts, print_json, warn
from svmopt.cli.progress import working
from svmopt.cli.saved_models import open_with_data
from svmopt.cli.spreadsheets import as_cell, as_line
from svmopt.io.data.data_file import DataFile
from svmopt.io.files import replacing

LabelsOutput = Annotated[
    Path | None,
    typer.Option(
        "-o", "--output", metavar="FILE", help="Write the labels here, safe for a spreadsheet."
    ),
]


@takes_options
def predict(
    model: ModelPath,
    data: DataPath,
    reading: DataOptions,
    output: LabelsOutput = None,
    as_json: AsJson = False,
) -> None:
    """Print a label for each row, and the accuracy if the rows have labels."""
    check_output(output, model, data)
    classifier, rows = open_with_data(model, data, reading, need_labels=False)
    with working("Predicting"):
        predicted = classifier.predict(rows.X).tolist()
    correct, scored = _score(predicted, rows, classifier.classes)
    accuracy = None if correct is None else correct / scored
    score = "unknown" if accuracy is None else f"{accuracy:.2%} ({correct:,} of {scored:,} rows)"
    labels = _for_every_row(predicted, rows)
    if output is not None:
        text = _lines(labels, as_cell)
        # Excel takes a .csv file for UTF-8 only if it starts with a byte-order mark.
        marked = output.suffix.lower() == ".csv" and not text.isascii()
        with replacing(output) as stream:
            stream.write(text.encode("utf-8-sig" if marked else "utf-8"))
    if as_json:
        counts = {"rows": len(labels), "scored": scored, "correct": correct}
        print_json(counts | {"accuracy": accuracy, "predictions": labels})
    elif output is not None:
        print_facts({"accuracy": score, "saved": output})
    else:
        print(_lines(labels, as_line), end="", flush=True)
        note(f"accuracy  {score}")


def _for_every_row(predicted: list[Any], rows: DataFile) -> list[Any]:
    """None stands for a row that was left out, so that the others keep their places."""
    labels = iter(predicted)
    return predicted if rows.kept is None else [next(labels) if k else None for k in rows.kept]


def _lines(labels: list[Any], written: Callable[[Any], str]) -> str:
    texts = {label: "" if label is None else written(label) for label in dict.fromkeys(labels)}
    for label, text in texts.items():
        if text.startswith(("'", "\"'")) and text != label:
            note(
                f"svmopt: {label} is written {text} to stay text in a spreadsheet; --json is exact."
            )
            break
    return "".join(f"{texts[label]}\n" for label in labels)


def _score(
    predicted: list[Any], rows: DataFile, classes: tuple[Any, ...]
) -> tuple[int | None, int]:
    """How many rows are right, and of how many.

    None of 0 if no given label is a class, as when a file of new rows has 0 for every label.
    """
    given = [None] * len(predicted) if rows.y is None else rows.y.tolist()
    scored = [pair for pair in zip(predicted, given, strict=True) if pair[1] is not None]
    strange = [label for _, label in scored if label not in classes]
    if len(strange) == len(scored):
        return None, 0
    if strange:
        warn(
            f"{len(strange):,} of the labels, such as {strange[0]}, are not among the model's "
            f"classes {classes}. They count as errors."
        )
    return sum(ours == theirs for ours, theirs in scored), len(scored)
