"""A sheet of a workbook, by way of calamine, which reads .xlsx, .xlsb, .xls and .ods."""

from __future__ import annotations

import io
import zipfile
from contextlib import suppress
from functools import partial
from typing import Any

from svmopt.errors import FormatError
from svmopt.io.data.data_file import Choices, OptionMismatch, listed, quoted
from svmopt.io.data.tables.records import Records, as_text, require_room
from svmopt.io.files import require_no_bomb
from svmopt.support.extras import require
from svmopt.support.spelling import folded

_BOOKS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}


def is_workbook(content: bytes) -> bool:
    books = (member.filename in _BOOKS for member in _members(content))
    return content.startswith(b"\xd0\xcf\x11\xe0") or any(books)


def excel_records(content: bytes, name: str, choices: Choices) -> Records:
    calamine = require("python_calamine", "Reading a workbook", "excel")
    require_no_bomb(sum(member.file_size for member in _members(content)), len(content), name)
    try:
        book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(content))
        shown = calamine.SheetTypeEnum.WorkSheet, calamine.SheetVisibleEnum.Visible
        visible = [each.name for each in book.sheets_metadata if (each.typ, each.visible) == shown]
        # calamine cannot find the merged cells of an .ods file, and refuses to try.
        is_ods = any(member.filename == "content.xml" for member in _members(content))
        load = partial(book.get_sheet_by_name, load_merged_cells=not is_ods)
        sheet = _chosen(load, book.sheet_names, visible, name, choices)
        require_room(sheet.end[0] + 1, sheet.end[1] + 1, name)
        cells = sheet.to_python(skip_empty_area=False)  # so that rows keep the sheet's numbers
    except calamine.CalamineError as error:
        raise FormatError(
            f"{name} is a workbook that is damaged or has a password: {str(error)[:200]}."
        ) from None
    rows = [[as_text(cell, choices.decimal) for cell in row] for row in cells]
    for (top, left), (bottom, right) in () if is_ods else sheet.merged_cell_ranges:
        # A cell that is merged downward shows its value for all of those rows.
        if left == right < len(rows[0]):
            for row in rows[top + 1 : bottom + 1]:
                row[left] = rows[top][left]
    found = Records("a workbook", notes=[f"the sheet is {quoted(sheet.name)}"])
    found.add(enumerate(rows, 1), name)
    return found


def _members(content: bytes) -> list[zipfile.ZipInfo]:
    if content.startswith(b"PK\x03\x04"):
        with suppress(zipfile.BadZipFile, NotImplementedError, ValueError):
            return zipfile.ZipFile(io.BytesIO(content)).infolist()
    return []


def _chosen(load: Any, names: list[str], visible: list[str], name: str, choices: Choices) -> Any:
    """The sheet that the user named, or else the only one with more than a row or a column."""
    if (wanted := choices.sheet) is not None:
        visible = [wanted] if wanted in names else [n for n in names if folded(n) == folded(wanted)]
        if not visible:
            raise OptionMismatch(
                f"{choices.spelled('sheet')} names {wanted!r}, but {name} has "
                f"{listed(list(map(quoted, names)))}."
            )
    filled = [sheet for sheet in map(load, visible) if sheet.end]
    sheets = [sheet for sheet in filled if min(sheet.height, sheet.width) > 1] or filled
    if not sheets:
        raise FormatError(f"{name} holds no rows.")
    if len(sheets) > 1:
        raise FormatError(
            f"{name} has the sheets {listed([quoted(sheet.name) for sheet in sheets])}. Say which "
            f"holds the data, as with {choices.spelled('sheet', sheets[0].name)}."
        )
    return sheets[0]
