"""Cells that a model cannot use: missing values, and categories that it has never seen."""

from __future__ import annotations

from collections.abc import Collection, Sequence

import numpy as np

from svmopt.io.data.csv.cells import is_missing
from svmopt.io.data.csv.table import Table
from svmopt.io.data.data_file import listed, quoted
from svmopt.support.arrays import Mask


def complete_rows(
    table: Table, gaps: dict[int, Mask], texts: Collection[int], droppable: Collection[int]
) -> Mask:
    """The rows with no gap, which must be all of them unless the user said to drop the others."""
    lacking = np.logical_or.reduce([np.zeros(len(table.lines), dtype=bool), *gaps.values()])
    if not lacking.any():
        return ~lacking
    count, spelled = f"{lacking.sum():,} of {len(lacking):,} rows", table.choices.spelled
    if table.choices.missing != "drop" or lacking.all():
        row = int(lacking.argmax())
        column = max((c for c in sorted(gaps) if gaps[c][row]), key=lambda c: gaps[c].all())
        cell = table.columns[column][row].strip()
        ways = ["Fill it in"]
        if not lacking.all():
            ways.append(f"leave those rows out with {spelled('missing', 'drop')}")
        if column in droppable:
            ways.append(f"leave the column out with {table.option('drop', column)}")
        if column in texts and cell:
            ways.append(f"take {quoted(cell)} for a value with {spelled('missing', 'keep')}")
        what = quoted(cell) if cell else "an empty cell"
        fault = f"{what} gives no value to use, and {count} lack one. {', or '.join(ways)}."
        raise table.fault(row, column, fault)
    lines = listed([str(table.lines[row]) for row in np.flatnonzero(lacking)])
    table.warnings.append(f"{table.name}: left out {count}, which lack a value (line {lines}).")
    return ~lacking


def unknown_categories(table: Table, column: int, texts: Sequence[str], known: set[str]) -> Mask:
    """The rows for which a one-hot column counts as missing."""
    unknown = np.array([text not in known for text in texts])
    new = {text for text in set(texts) - known if not is_missing(text)}
    spelled = table.choices.spelled
    if new and table.choices.missing is None:
        row = next(row for row, text in enumerate(texts) if text in new)
        raise table.fault(
            row,
            column,
            f"the model knows {listed(list(map(quoted, sorted(known))))}, but not "
            f"{quoted(texts[row])}. Leave such rows out with {spelled('missing', 'drop')}, or give "
            f"them 0 for every category with {spelled('missing', 'keep')}.",
        )
    if table.choices.missing != "keep":
        return unknown
    if unknown.any():
        table.warnings.append(
            f"{table.name}: in {unknown.sum():,} of {len(texts):,} rows, {table.mention(column)} "
            "has a value that is new to the model, and so 0 for every category."
        )
    return np.zeros_like(unknown)
