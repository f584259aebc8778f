"""Tables saved as text."""

import csv
import io
import re
import warnings
from collections import Counter
from collections.abc import Collection, Hashable, Iterator
from itertools import islice
from typing import TYPE_CHECKING

from infoscape.errors import InfoscapeError, notify
from infoscape.files.cells import GAPS, interpret, looks_numeric, parse_number
from infoscape.files.choices import Choices, is_listed
from infoscape.files.grids import Grid, Layout, filled, find_layout, ragged, turned

if TYPE_CHECKING:
    import pandas as pd

SPACES = " "
SEPARATORS = ("\t", ";", ",", "|")
HEAD_ROWS = 200
HEAD_CHARACTERS = 2**18
HEAD_CELLS = 64
_TOTAL = re.compile(r"((grand )?totals?|sum|mean|average):?", re.IGNORECASE)


def read_delimited(raw: bytes, choices: Choices) -> "pd.DataFrame":
    if choices.sheet is not None:
        raise InfoscapeError("A text file has no sheets. Leave out the sheet option.")
    text = _decoded(raw)
    try:
        separator, head = _separated_head(text)
        if choices.variables_in_rows:
            return read_grid(list(_rows(text, separator)), choices, separator)
        return _read(text, separator, head, choices)
    except csv.Error as error:
        raise InfoscapeError(f"The file is not a table of text: {error}.") from None


def read_grid(grid: Grid, choices: Choices, separator: str = "\t") -> "pd.DataFrame":
    """Cells that are already apart. Their separator, if they had one, hints at the decimal mark."""
    grid = turned(grid) if choices.variables_in_rows else grid
    text, separator = io.StringIO(), "\t" if separator == SPACES else separator
    csv.writer(text, delimiter=separator).writerows(grid)
    return _read(text.getvalue(), separator, grid[:HEAD_ROWS], choices)


def _read(text: str, separator: str, head: Grid, choices: Choices) -> "pd.DataFrame":
    layout = find_layout(head, choices.header)
    decimal = _decimal_mark(head[layout.first_row :], separator)
    names = layout.names[layout.skipped :]
    as_text = {
        layout.skipped + j
        for j in range(len(names))
        if is_listed(j, names, choices.labels) or not (choices.wanted is None or is_listed(j, names, choices.wanted))
    }
    cells = _without_total(_parsed(text, separator, decimal, layout, as_text))
    return _named(cells, layout, decimal, as_text, "column" if choices.variables_in_rows else "line")


def _decoded(raw: bytes) -> str:
    from charset_normalizer import from_bytes

    match = from_bytes(raw, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1.0).best()
    if match is None or "\0" in str(match):
        raise InfoscapeError("The file is not text in UTF-8, UTF-16 or Windows-1252. Save it as CSV in UTF-8.")
    return str(match).removeprefix("\ufeff")


def _rows(text: str, separator: str) -> Iterator[list[str]]:
    lines = (match[0] for match in re.finditer(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+", text))
    if separator == SPACES:
        lines = (line.strip().replace("\t", SPACES) for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _head(text: str, separator: str) -> Grid:
    head, size = [], 0
    for row in islice(_rows(text, separator), HEAD_ROWS):
        head.append(row)
        size += sum(map(len, row))
        if size > HEAD_CHARACTERS and len(head) > 20:
            break
    return head


def _separated_head(text: str) -> tuple[str, Grid]:
    """The separator that splits the top rows most evenly, and those rows."""

    def evenness(head: Grid) -> float:
        widths = [len(row) for row in head if filled(row)]
        split = Counter(width for width in widths if width > 1)
        return max(split.values()) / len(widths) if split else 0.0

    heads = {separator: _head(text, separator) for separator in SEPARATORS}
    best = max(SEPARATORS, key=lambda separator: round(evenness(heads[separator]), 1))
    if evenness(heads[best]) > 0.3:
        _refuse_lone_decimal_column(heads[best], best)
        return best, heads[best]
    spaced = _head(text, SPACES)
    has_numbers = any(looks_numeric(cell) for row in spaced[-3:] for cell in row[:HEAD_CELLS])
    return (SPACES, spaced) if evenness(spaced) > 0.8 and has_numbers else ("\t", heads["\t"])


def _refuse_lone_decimal_column(head: Grid, separator: str) -> None:
    rows = [row for row in head if filled(row)]
    if separator == "," and len(rows[0]) == 1 and all(re.fullmatch(r"-?\d+(,\d+)?", ",".join(r)) for r in rows[1:]):
        raise InfoscapeError(
            f"{','.join(rows[-1])!r} could be one number with a decimal comma or two columns. "
            "Use decimal points, or name both columns."
        )


def _decimal_mark(body: Grid, separator: str) -> str:
    """The mark under which more cells are numbers. Where cells like 1,234 are all there is, commas group."""
    cells = [cell for row in body for cell in row[:HEAD_CELLS] if "," in cell or "." in cell]
    point, comma = (sum(parse_number(cell, mark) is not None for cell in cells) for mark in ".,")
    is_comma = comma > point or (comma == point and separator == ";" and any("," in cell for cell in cells))
    return "," if is_comma and separator != "," else "."


def _parsed(text: str, separator: str, decimal: str, layout: Layout, as_text: Collection[int]) -> "pd.DataFrame":
    import pandas as pd

    width = len(layout.names)
    try:
        with warnings.catch_warnings(action="error", category=pd.errors.ParserWarning):
            warnings.simplefilter("ignore", pd.errors.DtypeWarning)
            cells = pd.read_csv(
                io.BytesIO(text.encode()),
                sep=r"\s+" if separator == SPACES else separator,
                decimal=decimal,
                names=range(width),
                index_col=False,
                skiprows=layout.first_row,
                skip_blank_lines=False,
                skipinitialspace=True,
                keep_default_na=False,
                na_values=sorted(GAPS),
                dtype=dict.fromkeys(as_text, str),
            )
    except (pd.errors.ParserError, pd.errors.ParserWarning) as error:
        _refuse_ragged(text, separator, layout)
        raise InfoscapeError(f"The file is not a table: {error}") from None
    # pandas fills a short line with gaps, so gaps in the last column call for a second look.
    if (ends_in_gap := cells[width - 1].isna()).any():
        is_blank = cells[ends_in_gap].isna().all(axis=1)
        cells = cells.drop(is_blank.index[is_blank]) if is_blank.any() else cells
        above = sum(len(row[1:]) for row in islice(_rows(text, separator), layout.first_row))
        unquoted = "".join(text.split('"')[::2])
        if separator == SPACES or unquoted.count(separator) != above + (width - 1) * len(cells):
            _refuse_ragged(text, separator, layout)
    return cells


def _without_total(cells: "pd.DataFrame") -> "pd.DataFrame":
    for position, cell in enumerate(cells.iloc[-1, :2] if len(cells) > 2 else ()):
        if _TOTAL.fullmatch(str(cell).strip()) and (cells[position] == cell).sum() == 1:
            notify(f"Left out the last line, {cell!r}, which sums up the others.")
            return cells.iloc[:-1]
    return cells


def _refuse_ragged(text: str, separator: str, layout: Layout) -> None:
    for line, row in islice(enumerate(_rows(text, separator), 1), layout.first_row, None):
        if filled(row) and len(row) != len(layout.names):
            raise ragged(line, len(row), len(layout.names))


def _named(cells: "pd.DataFrame", layout: Layout, decimal: str, as_text: Collection[int], line: str) -> "pd.DataFrame":
    """`line` is what the file calls the place of a row."""
    import pandas as pd

    if cells.empty:
        raise InfoscapeError("The file has a header but no rows.")
    columns: dict[Hashable, pd.Series] = {}
    for position, name in islice(enumerate(layout.names), layout.skipped, None):
        column = cells[position]
        if name == "" and column.isna().all():
            continue
        name = f"column {position}" if name == "" else name
        if position in as_text:
            column = column.str.strip()
        elif column.dtype.kind not in "iufb":
            column = interpret(name, column, decimal, lambda row: f"{line} {layout.first_row + cells.index[row] + 1}")
        columns[name] = column
    return pd.DataFrame({name: column.array for name, column in columns.items()}, copy=False)
