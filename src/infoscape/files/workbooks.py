"""Spreadsheets. A sheet's cells become text, so that it follows the rules of a text table."""

import io
from collections.abc import Sequence
from typing import TYPE_CHECKING

from infoscape.errors import listing, notify, unknown
from infoscape.files.choices import Choices
from infoscape.files.delimited import read_grid
from infoscape.files.libraries import reading

if TYPE_CHECKING:
    import pandas as pd

ZIP_SIGNATURE = b"PK\x03\x04"
SIGNATURES = (ZIP_SIGNATURE, b"\xd0\xcf\x11\xe0")
"""How xlsx, xlsb and ods files start, and how xls files do."""


def read_workbook(raw: bytes, choices: Choices) -> "pd.DataFrame":
    with reading("a workbook", "python-calamine"):
        from python_calamine import CalamineWorkbook

        book = CalamineWorkbook.from_filelike(io.BytesIO(raw))
        names = book.sheet_names if choices.sheet is None else [sheet_named(choices.sheet, book.sheet_names)]
        sheets = [book.get_sheet_by_name(name, load_merged_cells=False) for name in names]
        largest = max(sheets, key=lambda sheet: sheet.height * sheet.width)  # a sheet of notes often comes first
        rows = largest.to_python(skip_empty_area=False)
    if others := [sheet.name for sheet in sheets if sheet.height and sheet is not largest]:
        notify(f"Read the largest sheet, {largest.name!r}. The sheet option chooses another: {listing(others)}.")
    return read_grid([[_text(cell) for cell in row] for row in rows], choices)


def sheet_named(key: str | int, names: Sequence[str]) -> str:
    """By name, or else by zero-based position."""
    if key in names:
        return str(key)
    if str(key).isdecimal() and int(key) < len(names):
        return names[int(key)]
    raise unknown("sheet", key, names)


def _text(cell: object) -> str:
    """A workbook stores whole numbers as floats."""
    return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)
