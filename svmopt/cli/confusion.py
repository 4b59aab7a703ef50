"""Accuracy on a test file, and which classes are taken for which."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from rich.cells import cell_len

from svmopt.cli.output import warn
from svmopt.cli.progress import working
from svmopt.errors import InvalidProblem
from svmopt.io.data.data_file import DataFile
from svmopt.models.classifier import Classifier
from svmopt.support.arrays import Indices
from svmopt.support.typesetting import printable


@dataclass(frozen=True)
class Confusion:
    """`counts[true, predicted]`. One more row, at the end, is for labels that are not classes."""

    classes: tuple[Any, ...]
    counts: Indices

    @classmethod
    def of(cls, classifier: Classifier, rows: DataFile) -> Self:
        classes = classifier.classes
        counts = np.zeros((len(classes) + 1, len(classes)), dtype=np.intp)
        with working("Testing"):
            places = _places(rows.labels, classes), _places(classifier.predict(rows.X), classes)
        np.add.at(counts, places, 1)
        return cls(classes, counts)

    @property
    def score(self) -> str:
        correct, total = self.counts.trace(), self.counts.sum()
        return f"{correct / total:.3%} ({correct:,} of {total:,} test rows)"

    def report(self) -> dict[str, object]:
        correct, total = int(self.counts.trace()), int(self.counts.sum())
        return {
            "rows": total,
            "correct": correct,
            "accuracy": correct / total,
            "confusion": self.counts[:-1].tolist(),
            "other": self.counts[-1].tolist(),
        }

    def table(self) -> list[str]:
        names = [printable(label) for label in self.classes]
        cells = [["true \\ predicted", *names]]
        cells += [
            [name, *map(str, row)]
            for name, row in zip([*names, "(other)"], self.counts, strict=True)
        ]
        cells = cells if self.counts[-1].any() else cells[:-1]
        widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
        return [
            "  ".join(" " * (width - cell_len(c)) + c for c, width in zip(row, widths, strict=True))
            for row in cells
        ]


def require_known_labels(rows: DataFile, classes: tuple[Any, ...], name: str) -> None:
    strange = rows.labels[_places(rows.labels, classes) == len(classes)].tolist()
    if len(strange) == len(rows.labels):
        raise InvalidProblem(
            f"No label in {name} is a class of the training data, such as {classes[0]!r}, so there "
            "is no accuracy to report. For new rows, use `svmopt predict`."
        )
    if strange:
        warn(
            f"{len(strange):,} of the labels in {name}, such as {strange[0]!r}, are not classes of "
            "the training data. They count as errors."
        )


def _places(labels: np.ndarray[Any, Any], classes: tuple[Any, ...]) -> Indices:
    place = {label: k for k, label in enumerate(classes)}
    return np.array([place.get(label, len(classes)) for label in labels.tolist()], dtype=np.intp)
