"""Open a saved model together with the rows that it is to see."""

from pathlib import Path

import svmopt as so
from svmopt.cli.data_options import DataOptions
from svmopt.cli.output import warn
from svmopt.cli.progress import working
from svmopt.io.data_file import DataFile
from svmopt.io.storage import load_model


def open_with_data(
    model: Path, data: Path, reading: DataOptions | int | None
) -> tuple[so.Classifier, DataFile]:
    """The classifier has an index base, and so takes rows of any width."""
    if not isinstance(reading, DataOptions):  # LEFTOVER
        reading = DataOptions(index_base=reading)
    with working("Reading"):
        saved = load_model(model)
        if isinstance(saved, so.Model):
            saved = so.Classifier([saved], saved.classes)
        if isinstance(saved.pairs[0].kernel, so.Precomputed):
            raise so.InvalidProblem(
                f"{model} has a precomputed kernel, which takes a Gram matrix. Use it from Python."
            )
    rows = reading.read_for(saved, data)
    if reading.index_base is None and _looks_shifted(rows, saved.pairs[0].centers.shape[1]):
        warn(
            f"The model's indices start at 0, but {data} has no index 0 and ends one further. "
            "If it counts from 1, pass --index-base 1."
        )
    classifier = so.Classifier(
        saved.pairs,
        saved.classes,
        scaling=saved.scaling,
        feature_names=saved.feature_names,
        index_base=rows.index_base if saved.index_base is None else saved.index_base,
    )
    return classifier, rows


def _looks_shifted(rows: DataFile, width: int) -> bool:
    return rows.index_base == 0 and rows.X.shape[1] == width + 1 and 0 not in rows.X.indices
