"""Find the table among the rows of a CSV file: its titles, its header and its columns."""

from __future__ import annotations

import difflib
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

from svmopt.errors import FormatError
from svmopt.io.csv_cells import is_number, tidied
from svmopt.io.csv_header import folded, has_header
from svmopt.io.csv_rows import SAMPLE, Records, usual_width
from svmopt.io.data_file import Choices, Column, OptionMismatch, listed, quoted

_TOTAL = re.compile(r"(grand |sub)?(totals?|sum|mean|average):?", re.IGNORECASE)


@dataclass(frozen=True)
class Table:
    """Columns are counted from 0 here, and from 1 wherever the user sees them."""

    name: str
    header: tuple[str, ...] | None
    columns: list[tuple[str, ...]]
    lines: list[int]
    delimiter: str
    choices: Choices
    notes: list[str]
    warnings: list[str]

    def title(self, column: int) -> str:
        return (self.header and self.header[column]) or f"column {column + 1}"

    def mention(self, column: int) -> str:
        named = self.header and self.header[column]
        return f"column {column + 1}" + (f" ({quoted(named)})" if named else "")

    def option(self, option: str, column: int) -> str:
        """What the user would type to apply an option to this column."""
        unique = self.header and self.named(self.header[column]) == [column]
        return self.choices.spelled(option, self.title(column) if unique else str(column + 1))

    def fault(self, row: int, column: int, message: str) -> FormatError:
        return FormatError(
            f"{self.name}, line {self.lines[row]}, {self.mention(column)}: {message}"
        )

    def named(self, name: str) -> list[int]:
        """The columns of this name, or failing that, of this name but for case and blanks."""
        near = self._by_name.get(folded(name), [])
        return [column for column in near if self.title(column) == name] or near

    def chosen(self, option: str) -> list[int]:
        """The columns that the user gave to an option. One word may list several, as a,b."""
        given = getattr(self.choices, option)
        words = given if isinstance(given, tuple) else () if given is None else (given,)
        found = []
        for word in words:
            several = isinstance(word, str) and option != "label" and not self.named(word)
            found += [self._find(part, option) for part in (word.split(",") if several else [word])]
        return found

    @cached_property
    def _by_name(self) -> dict[str, list[int]]:
        places: dict[str, list[int]] = {}
        for column in range(len(self.columns)):
            places.setdefault(folded(self.title(column)), []).append(column)
        return places

    def _find(self, word: Column, option: str) -> int:
        width, place = len(self.columns), None
        start = f"{self.choices.spelled(option)} names {word!r}, but {self.name} has"
        if not isinstance(word, str):
            place = int(word)
        elif len(same := self.named(word)) > 1:
            both = listed([str(column + 1) for column in same])
            raise OptionMismatch(f"{start} several of that name. Give a number: {both}.")
        elif same:
            return same[0]
        elif re.fullmatch("-?[1-9][0-9]{0,9}", word.strip()):
            place = int(word) - (int(word) > 0)
        else:
            place = {"first": 0, "last": -1}.get(word.strip())
        if place is not None and -width <= place < width:
            return place % width
        if not self.header or place is not None:
            raise OptionMismatch(
                f"{start} columns 1 to {width}{'' if self.header else ', unnamed'}."
            )
        near = difflib.get_close_matches(str(word), self.header, 3) or self.header
        raise OptionMismatch(f"{start} no such column. It has {listed(list(map(quoted, near)))}.")


def table_of(found: Records, name: str, choices: Choices, known: Collection[str] = ()) -> Table:
    """`known` holds the names of a model's columns, which give a header away."""
    width = usual_width([row for row in found.rows[:SAMPLE] if not _is_comment(row)])
    rows, lines, skipped = _without_titles(found, width)
    if not rows:
        raise FormatError(f"{name} holds no rows.")
    if len(rows[0]) == width - 1 and not any(map(is_number, rows[0])):
        rows[0] = ["", *rows[0]]  # R gives the column of row names no cell in the header
    for place, row in enumerate(rows):
        if len(row) != width:
            rows[place] = _fitted(row, width, f"{name}, line {lines[place]}", rows[:SAMPLE])
    while width > 1 and not any(row[width - 1].strip() for row in rows):
        width -= 1  # every line ends with a delimiter
    header = None
    if has_header(
        [row[:width] for row in rows[:SAMPLE]], f"{name}, line {lines[0]}", choices, known
    ):
        first, _ = rows.pop(0), lines.pop(0)
        header = tuple(map(tidied, [first[0].removeprefix("# "), *first[1:width]]))
    if not rows:
        raise FormatError(f"{name} holds a header, but no rows.")
    notes = list(found.notes)
    if skipped:
        notes.append(f"skipped the title or comment on line {listed(list(map(str, skipped)))}")
    columns = list(zip(*rows, strict=False))[:width]
    table = Table(name, header, columns, lines, found.delimiter, choices, notes, [])
    for column, cells in enumerate(columns):
        if len(cells) > 2 and _TOTAL.fullmatch(cells[-1].strip()) and cells.count(cells[-1]) == 1:
            raise table.fault(-1, column, "this row sums up the others. Remove it from the file.")
    return table


def _without_titles(found: Records, width: int) -> tuple[list[list[str]], list[int], list[int]]:
    rows: list[list[str]] = []
    lines, skipped = [], []
    for place, (row, line) in enumerate(zip(found.rows, found.lines, strict=True)):
        if rows:
            aside = len(row) != width and _is_comment(row)
        else:
            aside = _is_title(row, width, found.rows[place + 1 : place + 4], found.delimiter)
        if aside:
            skipped.append(line)
        else:
            rows.append(row[1:] if row[0] == "#" and len(row) == width + 1 else row)
            lines.append(line)
    return rows, lines, skipped


def _is_comment(row: list[str]) -> bool:
    return row[0].startswith("#") and not (row[0][1:2].isalnum() and any(map(is_number, row)))


def _is_title(row: list[str], width: int, below: list[list[str]], delimiter: str) -> bool:
    """Words above the table. A row of data that is damaged must not pass for that."""
    filled = [cell for cell in row if cell.strip()]
    above_data = bool(below) and any(map(is_number, below[0]))
    if _is_comment(row):  # NumPy writes the header as a comment
        return not (above_data and len(row) - (row[0] == "#" and delimiter == " ") == width)
    if is_number(filled[0]) or not below:
        return False
    if len(row) == width - 1 > 1 and above_data and len({r[0] for r in below}) == len(below):
        return False  # R's header, or a row that lacks a cell
    if len(row) == width:  # a spreadsheet pads its titles
        return (len(filled) == 1 and bool(row[0].strip()) and width > 1 + above_data) or (
            2 * len(filled) <= width and not above_data
        )
    return (
        sum(map(is_number, filled)) <= (0 if above_data and len(filled) == 2 else 1)
        or not above_data
    )


def _fitted(row: list[str], width: int, where: str, others: Sequence[list[str]]) -> list[str]:
    """The row, if it differs from the others only by a delimiter at the end."""
    spare = all(not other[-1].strip() for other in others if len(other) == width)
    if len(row) > width and not "".join(row[width:]).strip():
        return row[:width]
    if len(row) == width - 1 and spare:
        return [*row, ""]
    raise FormatError(
        f"{where}: {len(row)} cells, where other rows have {width}. Give each row a cell for every "
        "column, and put quotation marks around a cell that holds the delimiter."
    )
