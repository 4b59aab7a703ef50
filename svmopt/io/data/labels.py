"""Labels as the user wrote them, and as a model knows them."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from decimal import Decimal
from typing import Any

import numpy as np

from svmopt.io.data.csv.cells import tidied
from svmopt.io.data.data_file import Labels

_WHOLE = re.compile(r"[+-]?(?:0|[1-9][0-9]{0,14})")
_NUMPY = re.compile(r"-?[0-9]\.[0-9]{18}e[+-][0-9]{2}")  # what savetxt writes for any number
_NUMBER = re.compile(r"[+-]?(?:[0-9]++[.,]?[0-9]*+|[.,][0-9]+)(?:[eE][+-]?[0-9]{1,3})?")


def labels_of(texts: Sequence[str]) -> Labels:
    """Numbers, if they would be printed as they were written. Otherwise text: 007, 1.50."""
    distinct = set(texts)
    values: dict[str, Any] = {text: text for text in distinct}
    if all(_NUMPY.fullmatch(text) or _prints_back(text) for text in distinct):
        values = {text: float(text) for text in distinct}
    elif all(_WHOLE.fullmatch(text.removesuffix(".0")) for text in distinct):
        values = {text: int(text.removesuffix(".0")) for text in distinct}
    return np.array([values[text] for text in texts])


def meaning(text: str) -> Decimal | str:
    """What is left of a label when its spelling is set aside."""
    text = tidied(text).replace("\u2212", "-")
    if _NUMPY.fullmatch(text):  # 0.1 with nineteen digits is still 0.1
        text = repr(float(text))
    return Decimal(text.replace(",", ".")) if _NUMBER.fullmatch(text) else text.casefold()


def classes_named(texts: Collection[str], classes: Sequence[Any]) -> dict[str, Any]:
    """The class that each text spells, or failing that the only one that it could mean."""
    exact = {str(label): label for label in classes}
    alike: dict[Decimal | str, list[Any]] = {}
    for label in classes:
        alike.setdefault(meaning(str(label)), []).append(label)
    found = {}
    for text in texts:
        if text in exact:
            found[text] = exact[text]
        elif len(near := alike.get(meaning(text), [])) == 1:
            found[text] = near[0]
    return found


def as_classes(texts: Sequence[str | None], classes: Sequence[Any]) -> Labels:
    """Each label as the model has it. Others keep their own form, and missing ones are None."""
    distinct = {text for text in texts if text is not None}
    values = classes_named(distinct, classes)
    for text in distinct - values.keys():
        values[text] = text if isinstance(classes[0], str) else labels_of([text])[0].item()
    labels = [None if text is None else values[text] for text in texts]
    mixed = None in texts or len({isinstance(value, str) for value in values.values()}) > 1
    return np.array(labels, dtype=object if mixed else None)


def _prints_back(text: str) -> bool:
    return (
        "." in text
        and "," not in text
        and bool(_NUMBER.fullmatch(text))
        and repr(float(text)) == text
    )
